"""`mfrl grade` on a folder: every file gets a row, and nothing is ever lost."""

import json
import os
import resource
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial

import nbformat
import psutil
import pytest
from nbconvert import PythonExporter

from autograder.batch import pools
from autograder.batch.pools import Pool
from autograder.batch.run import Request, grade
from autograder.course import Course
from autograder.errors import UserError
from autograder.gradebook.ledger import open_ledger
from examples.sample_class import CONTROL, answer, as_bytes, blank, solved, varied, write_class
from tests.commands import MFRL, gradebook, graded, invoke, mark, mfrl, rows
from tests.platforms.archives import HandIn, download

QUESTION = "why_off_policy"
SLIP = answer("control.q_learning_target", "Leaves out the discount")


def scores(table):
    return {student: (row["auto_score"], row["status"]) for student, row in table.items()}


def test_every_file_gets_a_row_and_an_unknown_score_is_empty(tmp_path):
    script = PythonExporter().from_notebook_node(nbformat.from_dict(solved()))[0]
    folder = write_class(
        tmp_path / "class",
        right=b"\xef\xbb\xbf" + as_bytes(solved()),
        slip=solved(q_learning_target=SLIP),
        untouched=blank(),
        cut=as_bytes(solved())[:3000],
        empty=b"",
        deep=b"[" * 100_000,
        **{"=1+1": blank(), "<b>": blank()},
    )
    (folder / "exported.py").write_text(script, encoding="utf-8")
    write_class(folder / "nested", **{"hw (1)": solved()})
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}

    output = mfrl(tmp_path, "grade", "class", "--csv", "grades.csv")

    table = rows(tmp_path / "grades.csv")
    full = table["right"]["auto_max"]
    assert {scores(table)[s] for s in ("right", "exported", "nested")} == {(full, "graded")}
    assert {scores(table)[s] for s in ("cut", "empty", "deep")} == {("", "unreadable")}
    assert {scores(table)[s] for s in ("untouched", "'=1+1", "<b>")} == {("0", "graded")}
    assert 0 < float(table["slip"]["auto_score"]) < float(full)
    assert "Leaves out the discount" in output
    assert before == {path: path.read_bytes() for path in folder.rglob("*.*")}
    with gradebook(tmp_path / "course") as book:
        assert book.find_submission(CONTROL, "right").code_score == float(full)
        assert not any("<" in student.id for student in book.students)


@pytest.mark.slow
def test_a_regrade_skips_what_is_unchanged_and_keeps_manual_marks(tmp_path):
    course, written = tmp_path / "course", {QUESTION: "My reasons."}
    write_class(tmp_path / "class", a=solved(**written), b=solved(**written), c=solved())
    _, first = graded(tmp_path, "class")
    for student in "ab":
        mark(course, student, QUESTION, 1.5, "Good.")
    assert " 0 checked" in graded(tmp_path, "class")[0]

    write_class(
        tmp_path / "class",
        a=solved(q_learning_target=SLIP, **written),
        b=solved(**{QUESTION: "Other reasons."}),
        c=b"",
    )
    output, rows = graded(tmp_path, "class")
    assert "→ 0 (new work; Leaves out the discount)" in output
    assert [row["status"] for row in rows.values()] == ["graded", "review", "review"]
    assert float(rows["a"]["total"]) == float(rows["a"]["auto_score"]) + 1.5
    assert rows["c"]["auto_score"] == first["c"]["auto_score"]
    assert (course / "submitted" / "c" / CONTROL / f"{CONTROL}.ipynb").stat().st_size
    assert len(list((course / "replaced").rglob("*.ipynb"))) == 2

    invoke(tmp_path, "accept", "b", "5")
    with (course / "course.toml").open("a") as settings:
        settings.write("[limits]\ncpu_seconds = 11\n")
    output, rows = graded(tmp_path)
    assert " 3 checked" in output
    assert [row["status"] for row in rows.values()] == ["graded", "graded", "review"]
    with gradebook(course) as book:
        assert book.find_grade(QUESTION, CONTROL, CONTROL, "b").manual_score == 1.5
        assert book.find_comment(QUESTION, CONTROL, CONTROL, "b").manual_comment == "Good."


def test_a_download_of_one_homework_cannot_change_the_grades_of_another(term):
    term.grade(term.files(**{"1": term.work(q_learning_target=SLIP)}))
    hand_ins = [HandIn(str(k), "Sample A", {"hw.ipynb": term.work("hw2")}) for k in (1, 2, 3)]
    hand_ins[0].files["old.ipynb"] = term.work()
    assert "is kept" in term.mfrl("grade", download(term.folder / "second.zip", "moodle", hand_ins))
    assert term.totals() == {"1": 0}


@pytest.fixture(scope="module")
def a_class(tmp_path_factory):
    """Return a class's folder, the seed of a course, and the scores of an undisturbed run."""
    root = tmp_path_factory.mktemp("undisturbed")
    folder = write_class(root / "class", **{f"s{k}": varied(k) for k in range(8)})
    expected = scores(graded(root, folder)[1])
    return folder, (root / "course" / ".mfrl" / "seed").read_text(), expected


def same_course(tmp_path, seed):
    (tmp_path / "course" / ".mfrl").mkdir(parents=True)
    (tmp_path / "course" / ".mfrl" / "seed").write_text(seed)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start_grading(tmp_path, *arguments):
    """Return the command's process once it has filed its first result."""
    command = [*MFRL, "grade", *map(str, arguments), "--csv", "grades.csv"]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    wait_until(lambda: any(tmp_path.glob("course/autograded/*/*/*.ipynb")))
    return process


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_a_rerun_finishes_it(tmp_path, a_class, how):
    folder, seed, expected = a_class
    same_course(tmp_path, seed)
    process = start_grading(tmp_path, folder)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    assert process.wait() != 0
    assert family
    alive = psutil.wait_procs(family, timeout=30)[1]
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    assert scores(graded(tmp_path, folder)[1]) == expected


def test_ctrl_c_while_the_workers_start_ends_with_no_traceback(tmp_path, a_class):
    process = subprocess.Popen(
        [*MFRL, "grade", str(a_class[0])],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )

    def worker_is_importing():
        with suppress(psutil.Error):
            workers = psutil.Process(process.pid).children()
            workers = [each for each in workers if "spawn_main" in " ".join(each.cmdline())]
            return any(each.cpu_times().user > 0.02 for each in workers)

    wait_until(worker_is_importing)
    os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
    errors = process.communicate()[1]
    assert errors.endswith("Aborted!\n")
    assert "Traceback" not in errors
    # Python ends by the signal if the interrupt passed through `exec`, as it may during an import.
    assert process.returncode in (1, -signal.SIGINT)


def test_a_dead_worker_and_a_second_grader_change_no_grade(tmp_path, a_class):
    folder, seed, expected = a_class
    same_course(tmp_path, seed)
    process = start_grading(tmp_path, folder)
    children = psutil.Process(process.pid).children()
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    second = mfrl(tmp_path, "grade", folder)
    assert process.wait() == 0
    assert scores(rows(tmp_path / "grades.csv")) == expected
    assert " 0 checked" in second


def test_a_write_that_fails_is_reported_and_a_rerun_finishes_the_job(tmp_path, a_class):
    folder, seed, expected = a_class
    same_course(tmp_path, seed)
    with open_ledger(Course.create(tmp_path / "course")) as ledger:
        ledger.register(ledger.course.assignment(CONTROL))
    room = (tmp_path / "course" / "gradebook.db").stat().st_size + 40_000

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    command = [*MFRL, "grade", str(folder)]
    ended = subprocess.run(
        command, cwd=tmp_path, preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert ended.returncode == 1
    assert "run this again" in ended.stderr
    assert scores(graded(tmp_path, folder)[1]) == expected


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_grades(tmp_path, a_class):
    pytest.importorskip("distributed")
    folder, seed, expected = a_class
    same_course(tmp_path, seed)
    contact, elsewhere = tmp_path / "scheduler.json", tmp_path / "cluster"
    elsewhere.mkdir()
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def dask(*arguments):
        command = [MFRL[0], "-m", "dask", *arguments, *shared, "--scheduler-file", str(contact)]
        return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    cluster = [dask("scheduler", "--port", "0")]
    try:
        cluster += [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        process = start_grading(tmp_path, folder, "--scheduler", address)
        os.kill(cluster[1].pid, signal.SIGKILL)
        assert process.wait(300) == 0
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    assert scores(rows(tmp_path / "grades.csv")) == expected


@pytest.mark.slow
def test_a_cluster_that_loses_its_workers_or_its_scheduler_says_so(monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr(pools, "PATIENCE_SECONDS", 2)
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}

    def jobs(mishap):
        yield "first", (0,)
        mishap()
        yield "second", (0,)

    for cause, mishap in (
        ("no workers", lambda c: c.scale(0)),
        ("lost|reached", lambda c: c.close()),
    ):
        with (
            distributed.LocalCluster(n_workers=1, **local) as cluster,
            pools.Cluster(cluster.scheduler_address) as pool,
            pytest.raises(UserError, match=cause),
        ):
            for _ in range(100):  # The news takes a moment to arrive.
                list(pool.run(time.sleep, jobs(partial(mishap, cluster))))
    assert "Waiting for a worker" in capsys.readouterr().err


def test_unconfined_subprocesses_give_the_same_grade(tmp_path, a_class):
    folder, seed, expected = a_class
    same_course(tmp_path, seed)
    with open_ledger(Course.create(tmp_path / "course")) as ledger, Pool(1) as pool:
        grade(ledger, pool, Request([folder / "s3.ipynb"], sandbox="unconfined"))
        assert ledger.record(CONTROL, "s3").outcome.total == float(expected["s3"][0])


def test_a_course_inside_the_folder_being_graded_is_not_a_student(tmp_path):
    write_class(tmp_path, a=blank())
    assert list(graded(tmp_path, ".")[1]) == list(graded(tmp_path, ".")[1]) == ["a"]
