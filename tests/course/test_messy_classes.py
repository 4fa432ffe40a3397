"""A term as it really goes: old downloads, stray notebooks, changed points and broken files."""

import csv
import io
import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.batch import filing, reading
from autograder.batch import run as batch
from autograder.errors import UserError
from autograder.gradebook.ledger import Ledger
from autograder.platforms import Person, Roster
from examples.sample_class import CONTROL, as_bytes, write_class
from mfrl_utils.checks.authoring.keys import answer_key
from tests.commands import gradebook, mark
from tests.course.term import QUESTION, RIGHT, SETTINGS, SLIP, TARGET


def test_a_regrade_keeps_each_submission_in_its_own_assignment(term):
    term.grade(term.files(a=term.work("hw2"), b=term.work("hw2")))
    untouched = term.course.assignment("hw1").released_text.encode()
    term.grade(term.files(a=untouched))
    term.configure(SETTINGS.replace("= 4", "= 5"))
    assert term.grade(lesson="hw1").graded == {("hw1", "a")}
    assert {s: r.status for s, r in term.results().items()} == {"a": "graded"}
    term.configure(SETTINGS)
    assert term.grade().graded == {("hw1", "a")}


def test_an_old_notebook_in_a_new_download_is_neither_late_nor_regraded(term):
    old, new = {"1.ipynb": term.work(**{TARGET: SLIP})}, {"2.ipynb": term.work("hw2")}
    term.grade(term.download(1, a=old, b=old))
    mended = {"1.ipynb": term.work()}
    term.grade(term.download(9, a=old | new, b=mended | new, c=mended | new, d=new))
    found = term.results()
    assert [(found[s].auto_score, found[s].lateness.fraction) for s in "ab"] == [(0, 0)] * 2
    assert found["c"].status == "review"


def test_an_older_download_that_is_unreadable_casts_no_doubt_on_newer_work(term):
    good = {"a.ipynb": term.work()}
    term.grade(term.download(2, a=good, b=good))
    term.grade(term.download(1, a={"a.ipynb": b"{"}, b=good))
    assert term.results()["a"].status == "graded"


def test_a_file_mended_by_hand_keeps_what_the_platform_said(term):
    term.grade(term.download(2, a={"a.ipynb": term.work(**{TARGET: SLIP})}))
    (term.root / "submitted" / "a" / "hw1" / "hw1.ipynb").write_bytes(term.work())
    term.grade()
    result = term.results()["a"]
    assert (result.total, result.record.hand_in.platform) == (3.6, "blackboard")


def test_a_settled_choice_between_two_files_stays_settled_at_a_regrade(term):
    versions = {name: term.work(**{QUESTION: name}) for name in ("x", "y")}
    term.grade(write_class(term.folder / "class" / "a", **versions).parent)
    mark(term.root, "a", QUESTION, 2, lesson="hw1")
    term.mfrl("accept", "a", "hw1")
    term.configure("limits.cpu_seconds = 11" + SETTINGS)
    assert term.grade().graded
    assert term.results()["a"].total == 6


def test_changed_points_hold_back_the_total_until_scores_and_marks_fit_them(term):
    term.grade(term.files(a=term.work(**{QUESTION: "Because."}), b=term.work()))
    mark(term.root, "a", QUESTION, 3, lesson="hw1")
    term.configure(SETTINGS.replace("= 4", "= 2").replace("= 3", "= 1"))
    assert [result.total for result in term.results().values()] == [None, None]
    term.grade()
    assert [result.total for result in term.results().values()] == [None, 2]
    mark(term.root, "a", QUESTION, 1, lesson="hw1")
    assert term.results()["a"].total == 3


def test_a_notebook_from_before_a_change_of_points_is_still_of_its_homework(term):
    term.configure('[assignments.hw1]\nlesson = "control"')
    folder = term.files(a=term.course.assignment("hw1").released_text.encode())
    term.configure(SETTINGS)
    assert term.grade(folder).graded == {("hw1", "a")}


def test_a_comment_on_an_answer_that_has_since_changed_is_flagged(term):
    term.grade(term.files(a=term.work()))
    mark(term.root, "a", QUESTION, None, "You left this out.", lesson="hw1")
    term.grade(term.files(a=term.work(**{QUESTION: "Because."})))
    assert term.results()["a"].status == "review"


def test_the_roster_gives_names_and_a_stray_lesson_makes_nobody_missing(term):
    own, stray = {"a.ipynb": term.work()}, {"a.ipynb": term.work("hw2")}
    archive = term.download(1, "canvas", _1=own, _2=own, _3=own, _4=stray)
    people = tuple(Person(str(k), f"Sample, N{k}") for k in range(1, 7))
    term.grade(archive, roster=Roster(people, "canvas"))
    assert list(term.results("hw2")) == ["4"]
    assert not term.grade(archive, roster=Roster(people[:-1], "canvas")).graded
    assert "not on the roster" not in term.printed
    assert [r.status for r in term.results().values()][3:] == ["unreadable", "missing"]
    assert "is the notebook of hw2, not hw1" in term.printed
    term.configure("limits.cpu_seconds = 11" + SETTINGS)
    term.grade(lesson="hw1")
    assert next(csv.DictReader(io.StringIO(term.table)))["name"] == "Sample, N1"
    with gradebook(term.root) as book:
        assert book.find_student("1").first_name == "N1"


@pytest.mark.parametrize(
    ("module", "step"),
    [(reading, "recognise"), (reading, "read_document"), (filing, "marked_copy")],
)
def test_a_fault_over_one_student_spares_the_rest_and_a_rerun_clears_it(
    term, monkeypatch, module, step
):
    real, calls = getattr(module, step), iter([True])

    def fail_once(*arguments):
        if next(calls, False):
            raise RecursionError
        return real(*arguments)

    monkeypatch.setattr(module, step, fail_once)
    folder = term.files(a=term.work(), b=term.work())
    term.grade(folder)
    assert [result.total for result in term.results().values()] == [None, 4]
    term.grade(folder)
    assert [result.total for result in term.results().values()] == [4, 4]


def test_a_regrade_that_failed_once_leaves_no_doubt_behind(term, monkeypatch):
    term.grade(term.files(a=term.work()))
    term.configure("limits.cpu_seconds = 11" + SETTINGS)
    with monkeypatch.context() as patch:
        patch.setattr(batch, "grade_documents", lambda *arguments: 1 / 0)
        term.grade()
    assert term.results()["a"].status == "review"
    term.grade()
    assert term.results()["a"].status == "graded"


def test_the_marker_sees_the_work_that_was_scored_after_an_interrupted_run(term, monkeypatch):
    term.grade(term.files(a=term.work()))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(Ledger, "save", lambda *arguments: exec("raise OSError('full')"))
        term.grade(term.files(a=term.work(**{QUESTION: "Never scored."})))
    term.grade(term.files(a=term.work()))
    assert "Never scored." not in (term.root / "autograded/a/hw1/hw1.ipynb").read_text()


def test_names_that_are_not_unicode_stay_apart_and_reach_the_export(term):
    names = [os.fsdecode(b"Jos" + letter) for letter in (b"\xe8", b"\xe9")]
    for name in names:
        write_class(term.folder / "class" / f"{name}_{ord(name[-1])}_assignsubmission_file", a=b"")
    term.grade(term.files(**dict.fromkeys([*names, "ann", "Ann"], term.work())))
    assert len(term.export()) == 5
    moodle = term.folder / "moodle" / f"{names[0]}_7_assignsubmission_file"
    term.grade(write_class(moodle, **{names[1]: term.work()}).parent)
    assert "7" in term.export()


def test_an_export_leaves_no_page_of_an_earlier_one(term):
    term.grade(term.files(a=term.work(), b=term.work("hw2")))
    assert term.export("hw2") == ["b"]
    (term.folder / "out" / "feedback" / "mine.html").write_text("My notes")
    assert term.export("hw1") == ["a", "mine"]


def test_an_assignment_that_cannot_be_graded_blocks_no_other(term):
    for name in ("old/1", "old/2", "broken/1", "hw1/Untitled", ".ipynb_checkpoints/header"):
        path = term.root / "source" / f"{name}.ipynb"
        path.parent.mkdir(exist_ok=True)
        path.write_text("{")
    term.configure(SETTINGS)
    term.grade(term.files(a=term.work()))
    assert term.results()["a"].total == 4
    assert CONTROL in term.course.assignments
    for name, cause in (("old", "several notebooks"), ("broken", "not a valid")):
        with pytest.raises(UserError, match=cause):
            term.course.assignment(name)


def test_an_error_named_after_a_hidden_case_does_not_carry_it_into_feedback(term):
    shown = sum(trial.visible for trial in answer_key(f"control.{TARGET}", term.course.seed).trials)
    spy = f"""calls = []
{RIGHT.replace(TARGET, "right")}
def {TARGET}(*case, **more):
    calls.append(case)
    if len(calls) > {shown}:
        raise type("Saw" + repr(case), (Exception,), dict())
    return right(*case, **more)"""
    term.grade(term.files(a=term.work(**{TARGET: spy})))
    (score,) = term.results()["a"].record.outcome.scores.values()
    assert "on a hidden case at line" in score.verdict.summary
    assert "Saw" not in score.verdict.summary


SCRAPS = [
    "\0",
    "\ud800",
    "\x1b[2J",
    "$",
    "$$",
    "\n",
    "\\frac{",
    "> " * 200,
    "(" * 300,
    "<b>",
    "'''",
]
SCRAPS += [RIGHT, "\nimport os; os._exit(0)\n", "\n    raise ValueError('\\udc80\\0')\n", "|-|\n"]
TEXT = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=5), max_size=6).map("".join)
JUNK = st.recursive(st.none() | st.floats() | TEXT, st.lists, max_leaves=3)


def test_a_fuzzed_file_never_stops_a_batch_or_alters_another_result(term):
    term.grade(term.files(b=term.work(), y=term.work(**{TARGET: SLIP})))
    expected = {student: result.record for student, result in term.results().items()}

    @settings(max_examples=15)
    @given(TEXT, TEXT, st.sampled_from(["id", "source", "metadata", "cell_type"]), JUNK, st.data())
    def fuzz(code, words, field, junk, data):
        notebook = json.loads(term.work(**{TARGET: code, QUESTION: words}))
        notebook["cells"][data.draw(st.integers(0, len(notebook["cells"]) - 1))][field] = junk
        whole = as_bytes(notebook)
        cut = data.draw(st.integers(0, len(whole)))
        shutil.rmtree(term.root / "autograded" / "y")  # So it is graded again, after the others.
        term.grade(term.files(m=whole, n=whole[:cut] + data.draw(st.binary(max_size=4))))
        assert "Grading failed" not in term.printed
        assert term.export() == ["b", "m", "n", "y"]
        found = term.results()
        assert {student: found[student].record for student in expected} == expected

    fuzz()
