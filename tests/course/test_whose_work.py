"""Which file, which homework and which student are certain, or a person is asked."""

import json
import shutil
from collections import Counter
from datetime import datetime

import pytest

from autograder.batch import reading
from autograder.platforms import Upload
from autograder.prose import inert_html
from examples.sample_class import answer, as_bytes, cell, write_class
from tests.commands import mark
from tests.course.term import QUESTION, RIGHT, SLIP, TARGET
from tests.platforms.archives import HandIn, download

GREEDY = answer("control.epsilon_greedy")


def statuses(term, lesson="hw1"):
    return {student: result.status for student, result in term.results(lesson).items()}


def carried_on(term):
    """Return hw1's notebook, with hw2's exercise answered in its practice cell."""
    notebook = json.loads(term.work())
    (practice,) = [c for c in notebook["cells"] if "def epsilon_greedy(" in "".join(c["source"])]
    practice["source"] = GREEDY
    return as_bytes(notebook)


def test_two_notebooks_in_one_canvas_attempt_wait_for_a_choice_which_then_stays(term):
    files = {"hw5 final.ipynb": term.work(), "hw5 draft.ipynb": term.work(**{TARGET: SLIP})}
    archive = term.download(1, "canvas", _7=files)
    term.grade(archive)
    assert statuses(term) == {"7": "review"}
    assert "`mfrl choose 7 hw1`" in term.printed
    (line,) = [line for line in term.mfrl("choose", "7", "hw1").splitlines() if "draft" in line]
    assert "has 0 of 7" in term.mfrl("choose", "7", "hw1", line[0])
    term.grade(archive)
    term.grade()
    assert term.totals() == {"7": 0}


def test_work_carried_on_in_the_earlier_notebook_is_graded_for_the_download_it_came_in(term):
    old, new = {"a.ipynb": term.work()}, {"b.ipynb": term.work("hw2", epsilon_greedy=GREEDY)}
    term.grade(term.download(1, ann=old, bo=old, cy=old))
    more = {"a.ipynb": carried_on(term)}
    term.grade(term.download(9, ann=more, bo=more, cy=new))
    full = term.results("hw2")["cy"].maximum
    assert term.totals("hw2") == dict.fromkeys(["ann", "bo", "cy"], full)
    assert term.totals() == dict.fromkeys(["ann", "bo", "cy"], 4)


def test_one_such_notebook_alone_replaces_no_grade_silently(term):
    term.grade(term.download(1, ann={"a.ipynb": term.work()}))
    term.grade(term.download(9, ann={"a.ipynb": carried_on(term)}))
    assert statuses(term) == {"ann": "review"}
    assert "--lesson hw2" in term.printed


@pytest.mark.parametrize("senders", [["ann"], ["ann", "bo"]])
def test_such_notebooks_with_no_classmates_to_tell_by_wait_for_a_person(term, senders):
    if senders[1:]:
        term.grade(term.download(1, cy={"a.ipynb": term.work()}))
    archive = term.download(9, **{each: {"a.ipynb": carried_on(term)} for each in senders})
    term.grade(archive)
    assert {statuses(term)[each] for each in senders} == {"review"}
    assert "--lesson hw2" in term.printed
    term.grade(archive, lesson="hw2")
    assert statuses(term, "hw2") == dict.fromkeys(senders, "graded")


def test_a_keen_student_who_did_the_practice_stays_with_the_class(term):
    old = {"a.ipynb": term.work()}
    odd = {"b.ipynb": term.work("hw2", epsilon_greedy=GREEDY)}
    term.grade(term.download(1, ann={"a.ipynb": carried_on(term)}, bo=old, cy=old, di=odd))
    assert term.totals()["ann"] == 4


def test_ids_that_differ_in_case_are_one_student(term):
    for run, (student, answer_text) in enumerate(
        [("jdoe", RIGHT), ("JDoe", SLIP), ("JDOE", RIGHT)]
    ):
        folder = term.folder / f"run{run}"
        write_class(folder / student, hw=term.work(**{TARGET: answer_text}))
        term.grade(folder)
    assert statuses(term) == {"jdoe": "review"}
    assert [path.name for path in (term.root / "submitted").iterdir()] == ["jdoe"]


def test_an_unclear_sender_is_never_guessed(term):
    for folder in "ab":
        write_class(term.folder / folder, lee=term.work(**{QUESTION: folder}))
    term.grade(term.folder / "a" / "lee.ipynb", term.folder / "b" / "lee.ipynb")
    term.grade(write_class(term.folder / "canvas", **{"team_1_512_9001_hw": term.work()}))
    assert list(statuses(term).values()) == ["review", "review"]


def test_a_new_picture_under_the_same_name_makes_its_mark_stale(term):
    def with_picture(data):
        notebook = json.loads(term.work(**{QUESTION: "![proof](attachment:image.png)"}))
        cell(notebook, QUESTION)["attachments"] = {"image.png": {"image/png": data}}
        return term.files(a=notebook)

    term.grade(with_picture("AAAA"))
    mark(term.root, "a", QUESTION, 3, lesson="hw1")
    term.grade(with_picture("BBBB"))
    assert statuses(term) == {"a": "review"}
    term.mfrl("set-mark", "a", "hw1", QUESTION, 1, "--reason", "New proof")
    assert term.totals() == {"a": 5}


@pytest.mark.parametrize(
    "text", ["![proof](Proof%20(1).png)", '<img src="C:\\Users\\me\\proof (1).PNG" width=300>']
)
def test_a_picture_file_that_an_answer_shows_is_part_of_it_at_every_regrade(term, text):
    def graded_with(picture):
        files = {"a.ipynb": term.work(**{QUESTION: text}), "proof (1).png": picture}
        term.grade(term.download(1, a=files))
        term.mfrl("regrade", "hw1")
        return inert_html(term.results()["a"].record.outcome.answers[QUESTION])

    assert 'src="data:image/png;base64,AAAA"' in graded_with(b"\0\0\0")
    mark(term.root, "a", QUESTION, 3, lesson="hw1")
    assert statuses(term) == {"a": "graded"}
    graded_with(b"another")
    assert statuses(term) == {"a": "review"}


def test_a_blank_written_answer_beside_a_document_is_not_given_0_unseen(term):
    pdf, answered = {"answers.PDF": b"%PDF"}, term.work(**{QUESTION: "Because."})
    term.grade(term.download(1, a={"a.ipynb": term.work()} | pdf, b={"a.ipynb": answered} | pdf))
    assert "answers.PDF" in term.printed
    term.mfrl("regrade", "hw1")
    assert statuses(term) == {"a": "review", "b": "graded"}


@pytest.mark.parametrize("how", ["by hand", "by command", "from one download"])
def test_a_restored_attempt_keeps_its_time_and_survives_the_same_download(term, how):
    blank = term.course.assignment("hw1").released_text.encode()
    late = term.work(**{TARGET: SLIP}) if how == "from one download" else blank
    hand_ins = [
        HandIn("ann", "Sample A", {"a.ipynb": work}, datetime(2031, 3, day))
        for day, work in ((1, term.work()), (4, late))
    ]
    if how != "from one download":
        term.grade(download(term.folder / "first.zip", "blackboard", [hand_ins.pop(0)]))
    archive = download(term.folder / "last.zip", "blackboard", hand_ins)
    term.grade(archive)
    assert term.totals() == {"ann": 0}
    if how == "by hand":
        (kept,) = term.root.glob("replaced/ann/hw1/*.ipynb")
        shutil.copy(kept, term.root / "submitted/ann/hw1/hw1.ipynb")
        term.grade()
    else:
        term.mfrl("choose", "ann", "hw1", 1)
    for paths in ([archive], []):
        term.grade(*paths)
        assert term.totals() == {"ann": 4}


def test_a_helper_file_is_used_kept_for_regrades_and_not_taken_for_a_version(term):
    files = {"a.ipynb": term.work(**{TARGET: f"from mine import {TARGET}"})}
    for day, code, total in ((1, SLIP, 0), (1, RIGHT, 4)):
        term.grade(term.download(day, a=files | {"mine.py": f"import numpy as np\n{code}"}))
        assert term.totals() == {"a": total}
    assert "mine.py:" not in term.printed
    assert "files of this assignment" not in term.printed
    term.mfrl("regrade", "hw1", "a")
    assert term.totals() == {"a": 4}


def test_a_helper_can_neither_set_the_time_nor_stop_the_class_by_its_name(term):
    def using(name):
        code = f"{RIGHT}\n\nif False:\n    open({name!r})"
        return {"a.ipynb": term.work(**{TARGET: code}), name: "2031-01-01 00:00:00 UTC"}

    hand_ins = [HandIn("1", "Sample A", using("timestamp.txt"), late=True)]
    term.grade(download(term.folder / "a.zip", "canvas", hand_ins))
    term.grade()
    assert term.results()["1"].record.time is None
    term.grade(term.download(1, "moodle", _2=using("n" * 300 + ".txt"), _3=using("fine.txt")))
    assert term.totals()["3"] == 4


def test_each_file_is_read_and_parsed_once(term, monkeypatch):
    calls = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: (calls.update([name]), real(*a))[1])

    count(Upload, "read")
    count(reading, "read_document")
    two = {name: term.work(**{QUESTION: name}) for name in ("x.ipynb", "y.ipynb")}
    term.grade(term.download(1, a=two, b={"a.ipynb": term.work()}))
    assert calls == {"read": 3, "read_document": 3}
