"""Groups, slip days, a person's changes, the table of the term, and next term."""

import json
import zipfile
from datetime import datetime

import pytest

from autograder.course import Course
from autograder.errors import UserError
from autograder.gradebook.ledger import open_ledger
from autograder.platforms import Person, Roster
from examples.sample_class import answer, cell
from tests.commands import gradebook, mark, rows
from tests.course.term import QUESTION, SETTINGS, SLIP, TARGET, write_private_exercise
from tests.platforms.archives import HandIn, download

NAMES = {"101": "Ash, Ann", "102": "Birch, Bo", "103": "Birch, Cy", "104": "Dale, Di"}
WHY = "--reason", "Asked in class"


def roster(**groups):
    people = (
        Person(k, name, (f"u{k}",), group=groups.get(f"u{k}", "")) for k, name in NAMES.items()
    )
    return Roster(tuple(people), has_download_ids=True)


def in_hw1(setting):
    return SETTINGS.replace("due =", f"{setting}\ndue =")


def test_one_submission_is_marked_once_and_credited_to_the_whole_group(term):
    term.configure(in_hw1('groups = [["u101", "Bo Birch"], ["103", "104"]]'))
    work = {"a.ipynb": term.work(**{QUESTION: "Because."})}
    term.grade(term.download(2, _102=work, _103=work, _104=work), roster=roster())
    assert "2 written answers" in term.printed
    assert "missing" not in term.printed
    term.mfrl("set-mark", "Ann", "hw1", QUESTION, 3, *WHY)
    term.mfrl("set-mark", "Di", "hw1", QUESTION, 1, *WHY)
    assert term.totals() == {"101": 6.3, "102": 6.3, "103": 4.5, "104": 4.5}
    assert term.export() == list(NAMES)
    assert len(set(zipfile.ZipFile(term.folder / "out" / "feedback.zip").namelist())) == 4
    term.mfrl("drop", "102")
    assert term.totals()["101"] == 6.3


def test_partners_with_different_files_wait_until_one_is_accepted(term):
    term.configure(in_hw1('groups = "roster"'))
    folder = term.files(u101=term.work(), u102=term.work(**{TARGET: SLIP}), u103=term.work())
    term.grade(folder, roster=roster(u101="Herons", u102="Herons"))
    assert term.totals() == {"u101": None, "u102": None, "u103": 4, "104": None}
    term.mfrl("accept", "Bo", "hw1")
    term.grade(folder)
    assert term.totals() == {"u101": 0, "u102": 0, "u103": 4, "104": None}


def test_a_partners_unreadable_file_or_other_marks_are_not_passed_over_silently(term):
    term.configure(in_hw1('groups = [["a", "b"], ["c", "d"]]'))
    work = term.work(**{QUESTION: "Because."})
    folder = term.files(a=term.work(), b=b"{", c=work, d=work)
    term.grade(folder)
    for student, points in (("c", 1), ("d", 2)):
        mark(term.root, student, QUESTION, points, lesson="hw1")
    assert set(term.totals().values()) == {None}
    for student in "ad":
        term.mfrl("accept", student, "hw1")
    term.grade(folder)
    assert term.totals() == {"a": 4, "b": 4, "c": 6, "d": 6}


@pytest.mark.parametrize("setting", ['groups."Team Heron" = ["101", "102"]', ""])
def test_work_under_a_groups_name_goes_to_its_members(term, setting):
    term.configure(in_hw1(setting))
    hand_in = HandIn("9", "Team Heron", {"a.ipynb": term.work()})
    people = roster() if setting else roster(u101="Team Heron", u102="Team Heron")
    term.grade(download(term.folder / "a.zip", "moodle", [hand_in]), roster=people)
    assert term.totals() == {"101": 4, "102": 4, "103": None, "104": None}
    assert "not on the roster" not in term.printed


def test_slip_days_are_spent_in_order_and_each_homework_has_its_own_policy(term):
    own = "due = 2031-03-10\nlate = { percent_per_day = 50 }\n"
    term.configure("late.slip_days = 3" + SETTINGS + own)
    first = {"a.ipynb": term.work()}
    second = {"a.ipynb": term.work("hw2", epsilon_greedy=answer("control.epsilon_greedy"))}
    term.grade(term.download(12, a=second, b=second, c=second))
    term.grade(term.download(1, a=first), term.download(3, b=first), term.download(5, c=first))
    full = term.results("hw2")["a"].maximum
    assert term.totals() == {"a": 4, "b": 4, "c": 3.6}
    assert term.totals("hw2") == {"a": full, "b": full / 2, "c": 0}
    term.mfrl("table", "--csv", term.folder / "term.csv")
    table = rows(term.folder / "term.csv")
    assert [(row["hw1"], row["slip_days"]) for row in table.values()] == [
        ("4", "2"),
        ("4", "3"),
        ("3.6", "3"),
    ]
    with gradebook(term.root) as book:
        assert book.find_submission("hw1", "c").late_submission_penalty == 0.4
        assert book.find_submission("hw2", "c").late_submission_penalty == full


def test_a_late_flag_spends_slip_days_once_a_person_gives_the_days(term):
    term.configure("late.slip_days = 1" + SETTINGS)
    hand_in = HandIn("7", "Sample A", {"a.ipynb": term.work()}, datetime(2031, 3, 9), late=True)
    term.grade(download(term.folder / "a.zip", "canvas", [hand_in]))
    assert "`mfrl accept 7 hw1 --late-days N" in term.printed
    assert "has 3.2 of 7" in term.mfrl("accept", "7", "hw1", "--late-days", 3)


def test_every_change_takes_a_name_moves_the_total_and_is_logged(term):
    slip = term.work(**{TARGET: SLIP, QUESTION: "Because."})
    term.grade(term.files(u101=slip, u102=term.work()), roster=roster())
    assert "could be Birch, Bo" in term.mfrl("drop", "Birch", expect=1)
    assert "from 0 to 4" in term.mfrl("set-mark", "Ann", "hw1", TARGET, 5, *WHY, expect=1)
    assert TARGET in term.mfrl("set-mark", "Ann", "hw1", "target", 1, *WHY, expect=1)

    term.mfrl("set-mark", "ann ash", "Homework 1", TARGET, 2.5, *WHY, "--comment", "Nearly.")
    term.mfrl("void", "hw1", QUESTION, "--reason", "It was unclear")
    term.mfrl("drop", "Di", *WHY)
    assert "1 checked" in term.mfrl("regrade", "hw1", "101")
    found = term.results()
    assert {s: (r.total, r.maximum, r.overrides) for s, r in found.items()} == {
        "u101": (2.5, 4, [f"check_{TARGET}"]),
        "u102": (4, 4, []),
        "103": (None, 4, []),
    }
    record = term.mfrl("student", "101")
    assert all(text in record for text in ("2.5/4", "Leaves out the discount", "Nearly.", WHY[1]))
    assert [line.split()[-1] for line in term.mfrl("table").splitlines()[1:]] == [
        "2.5",
        "4",
        "missing",
    ]

    term.mfrl("void", "hw1", QUESTION, "--full-marks")
    assert term.totals()["u102"] == 7
    term.mfrl("void", "hw1", QUESTION, "--undo")
    term.mfrl("set-mark", "Ann", "hw1", TARGET, "--undo", *WHY)
    term.mfrl("drop", "Di", "--undo")
    assert term.totals() == {"u101": None, "u102": 4, "103": None, "104": None}
    assert len(term.mfrl("log").splitlines()) == 8


def test_a_student_is_one_row_although_moodle_numbers_each_assignment_afresh(term):
    for number, lesson in (("11", "hw1"), ("22", "hw2")):
        hand_in = HandIn(number, "Ann Ash", {"a.ipynb": term.work(lesson)})
        worksheet = Roster((Person(number, "Ann Ash", ("ann@example.org",)),), True)
        term.grade(download(term.folder / "a.zip", "moodle", [hand_in]), roster=worksheet)
    assert [line.split()[-2:] for line in term.mfrl("table").splitlines()[1:]] == [["4", "0"]]


def test_a_conflict_in_one_assignment_blocks_no_other_and_its_work_goes_to_no_other(term):
    folder = term.files(a=term.work(), b=term.work("hw2"))
    source = term.root / "source" / "hw1" / "hw1.ipynb"
    source.write_text(source.read_text("utf-8") + "\n", "utf-8")
    term.configure(SETTINGS.replace("= 4", "= 5"))
    summary = term.grade(folder)
    assert summary.graded == {("hw2", "b")}
    assert "have been edited" in summary.refusals[0]
    assert term.export("hw2") == ["b"]


def test_repairs_of_one_kind_are_reported_once(term):
    notebook = json.loads(term.work())
    notebook["cells"].remove(cell(notebook, f"check_{TARGET}"))
    term.grade(term.files(a=notebook, b=notebook, c=notebook))
    assert term.printed.count("test cell") == 1
    assert "a, b, c: " in term.printed


def test_next_term_has_the_edits_and_a_new_seed_but_nothing_of_any_student(term):
    people = 'extensions = { zed = 2031-03-09 }\ngroups = [["zed", "yan"]]'
    term.configure("# Mine.\n" + in_hw1(people) + write_private_exercise(term.root))
    source = term.root / "source" / "hw1" / "hw1.ipynb"
    source.write_text(source.read_text("utf-8").replace("Hint", "Clue"), "utf-8")
    term.configure((term.root / "course.toml").read_text())
    term.grade(term.files(zed=term.work()))

    assert "due dates in its course.toml for hw1" in term.mfrl("next-term", term.folder / "spring")
    new = Course.open(term.folder / "spring")
    assert new.assignment("extra") == term.course.assignment("extra")
    assert "Clue" in new.assignment("hw1").released_text
    assert new.seed != term.course.seed
    assert new.nbgrader.directory.course_id == "spring"
    settings = (new.root / "course.toml").read_text()
    assert "# Mine." in settings
    assert "zed" not in settings
    with open_ledger(new) as ledger:
        assert not (list(ledger.students) or ledger.book.students or ledger.graded_assignments())
    assert not list(new.root.rglob("zed"))
    with pytest.raises(UserError, match="hw1"):
        new.assignment("Homework 3")
    assert "new or empty" in term.mfrl("next-term", new.root, expect=1)
