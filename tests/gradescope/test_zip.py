"""The Gradescope zip, run in the folders that Gradescope documents."""

import json
import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from importlib.metadata import version

import psutil
import pytest

from autograder import wasm_runtime
from examples.sample_class import CONTROL, answer, solved, write_class
from tests.commands import invoke


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    invoke(folder, "gradescope", CONTROL, "--out", "autograder.zip")
    return zipfile.ZipFile(folder / "autograder.zip")


NO_LANDLOCK = """
import autograder.sandbox.landlock
def missing(*arguments):
    raise OSError(38, "Function not implemented")
autograder.sandbox.landlock.call = missing
"""
GREEDY = "def q_learning(*a, **k):\n    kept = []\n    while True: kept.append(np.ones(10**6))"
JITTED = """
import numba
@numba.njit
def same(value):
    return value
plain = double_q_target
def double_q_target(*args, **kwargs):
    return same(float(plain(*args, **kwargs)))
"""


def run_autograder(root, archive, work, *, prelude="", edit=("", "")):
    """Return results.json, and the most memory that all its processes held at once, in MB."""
    archive.extractall(root / "source")
    (root / "venv").symlink_to(sys.prefix)  # What setup.sh would install.
    (root / "source" / "sitecustomize.py").write_text(prelude)
    script = archive.read("run_autograder").decode().replace(*edit)
    write_class(root / "submission", upload=work)
    variables = {"PATH": os.defpath, wasm_runtime.FOLDER_VARIABLE: str(wasm_runtime.folder())}
    process = psutil.Popen(["bash", "-c", script], cwd=root, env=variables)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.01)
    assert process.returncode == 0
    return json.loads((root / "results" / "results.json").read_text()), peak / 2**20


def test_its_scripts_are_at_the_root_and_executable(archive):
    for name in ("setup.sh", "run_autograder"):
        assert archive.getinfo(name).external_attr >> 16 & 0o111
        subprocess.run(["bash", "-n"], input=archive.read(name), check=True)


def shown(results, visibility):
    return {test["name"]: test for test in results["tests"] if test["visibility"] == visibility}


def test_it_installs_what_an_answer_can_import_locally(archive):
    installed = archive.read("requirements.txt").decode().split()
    assert {f"{name}=={version(name)}" for name in ("numba", "numpy", "scipy")} <= set(installed)


@pytest.mark.parametrize("sandbox", ["native", pytest.param("wasm", marks=pytest.mark.slow)])
def test_it_grades_within_768_mb_with_or_without_landlock(tmp_path, archive, capfd, sandbox):
    if sandbox == "wasm":
        wasm_runtime.fetch()
    work = solved(
        q_learning=GREEDY,
        q_learning_target=answer("control.q_learning_target", "Leaves out the discount"),
        double_q_target=answer("control.double_q_target") + JITTED,
    )
    prelude = NO_LANDLOCK if sandbox == "wasm" else ""
    results, peak = run_autograder(tmp_path, archive, work, prelude=prelude)
    assert f"Sandbox: {sandbox}." in capfd.readouterr().out
    assert peak < 768

    scored = shown(results, "after_due_date")
    lost = {
        name for name, test in scored.items() if test.get("score", 0) < test.get("max_score", 0)
    }
    assert lost == {"q_learning", "q_learning_target"}
    visible = shown(results, "visible")
    assert not any("score" in test for test in visible.values())
    assert "Leaves out the discount" in visible["q_learning_target, on the visible cases"]["output"]
    assert visible["double_q_target, on the visible cases"]["status"] == "passed"


@pytest.mark.slow
def test_a_run_that_is_out_of_time_keeps_its_scores_and_asks_for_a_person(tmp_path, archive):
    # The clock runs out at the second score, however fast the machine is.
    prelude = """
import os, sys
if "--minutes" in sys.orig_argv:
    from autograder.grading.grader import Grader
    grade = Grader.grade
    def hurried(self, document, on_score):
        return grade(self, document, lambda o: on_score(o) if len(o.scores) < 2 else os._exit(0))
    Grader.grade = hurried
"""
    edit = ("--minutes 10", "--minutes 10 --show-scores")
    results, _ = run_autograder(tmp_path, archive, solved(), prelude=prelude, edit=edit)
    person, first, second, *_ = shown(results, "visible").values()
    assert "did not finish" in person["output"]
    assert (first["score"], second["score"]) == (first["max_score"], 0)


def test_it_stops_before_gradescopes_time_out(tmp_path, archive):
    work = solved(optimistic_iteration="def optimistic_iteration(*a, **k):\n    while True: pass")
    results, _ = run_autograder(tmp_path, archive, work, edit=("--minutes 10", "--minutes 0.05"))
    assert "did not finish" in results["tests"][0]["output"]


@pytest.mark.parametrize("fault", ["no Python", pytest.param("no sandbox", marks=pytest.mark.slow)])
def test_a_broken_container_still_gives_a_result(tmp_path, archive, fault):
    broken = {
        "no Python": {"edit": ("exec venv/bin/python", "true")},
        "no sandbox": {"prelude": f"{NO_LANDLOCK}import sys; sys.modules['deno'] = None"},
    }
    results, _ = run_autograder(tmp_path, archive, solved(), **broken[fault])
    assert "Tell the staff" in results["output"]


def test_an_unreadable_upload_is_told_why(tmp_path, archive):
    assert "empty" in run_autograder(tmp_path, archive, b"")[0]["output"]
