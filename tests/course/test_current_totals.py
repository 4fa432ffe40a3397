"""A total is current, or it is not exported; and lost state stops the command."""

import re
import shutil
from datetime import datetime

import pytest

from autograder.batch import run
from autograder.course import Course, backups
from autograder.errors import UserError
from autograder.gradebook.ledger import open_ledger
from autograder.platforms import Person, Roster
from examples.sample_class import write_class
from tests.commands import gradebook, mark
from tests.course.term import QUESTION, RIGHT, SETTINGS, SLIP, TARGET, write_private_exercise
from tests.platforms.archives import HandIn, download

PEOPLE = Roster((Person("101", "Birch, Bo", ("u2",)), Person("103", "Cy Cedar")))


def files_of(root):
    names = [*root.glob("submitted/**/*.*"), *root.glob("autograded/**/*.*")]
    return {path: path.read_bytes() for path in names}


def test_an_edited_reference_holds_totals_back_and_one_that_fails_its_model_changes_nothing(term):
    extra = write_private_exercise(term.root)
    term.configure(SETTINGS + extra)
    right = "def horizon(*, gamma):\n    return 1 / (1 - gamma)"
    folder = term.files(a=term.work("extra", horizon=right), b=term.work())
    term.grade(folder)
    module, before = term.root / "exercises" / "mine.py", files_of(term.root)
    text = module.read_text("utf-8")
    module.write_text(text.replace("1 / (1 - gamma)", "2 / (1 - gamma)"), "utf-8")
    term.configure(SETTINGS + extra)
    assert (term.totals("extra"), term.totals()) == ({"a": None}, {"b": 4})

    term.files(a=term.work("extra", horizon=right + " + 0"))
    (refusal,) = term.grade(folder).refusals
    assert "model answers fail" in refusal
    assert "Nothing needs a person" not in term.printed
    assert files_of(term.root) == before
    module.write_text(text, "utf-8")
    term.configure(SETTINGS + extra)
    assert term.totals("extra") == {"a": 2}


def test_work_that_was_collected_but_not_yet_graded_holds_the_old_total_back(term):
    term.grade(term.files(a=term.work(**{TARGET: SLIP})))
    write_class(term.root / "submitted" / "a" / "hw1", hw1=term.work())
    assert term.totals() == {"a": None}
    term.grade()
    assert term.totals() == {"a": 4}


@pytest.mark.parametrize("edited", ["hw1.ipynb", "lib/mine.py"])
def test_an_edit_by_hand_that_keeps_the_size_holds_the_total_back(term, edited):
    code = f"import lib.mine\n{RIGHT}  # version 1"
    files = {"a.ipynb": term.work(**{TARGET: code}), "lib/mine.py": "# version 1"}
    term.grade(term.download(1, "moodle", _7=files))
    path = term.root / "submitted" / "7" / "hw1" / edited
    path.touch()
    assert term.totals() == {"7": 4}
    path.write_bytes(path.read_bytes().replace(b"version 1", b"version 2"))
    assert term.totals() == {"7": None}
    term.grade()
    assert term.totals() == {"7": 4}


@pytest.mark.parametrize("is_first", [True, False])
def test_late_work_is_still_late_when_a_regrade_finishes_a_run_that_was_cut_short(
    term, monkeypatch, is_first
):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    term.configure("late.flagged_percent = 25" + SETTINGS)
    if not is_first:
        term.grade(term.download(1, "canvas", _7={"a.ipynb": term.work(**{TARGET: SLIP})}))
    late = HandIn("7", "Sample A", {"a.ipynb": term.work()}, late=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "grade_documents", interrupt)
        term.grade(download(term.folder / "late.zip", "canvas", [late]))
    assert term.totals() == {"7": None}
    term.grade()
    assert term.totals() == {"7": 3}


def test_an_extension_takes_any_id_or_a_name_and_a_typo_is_named(term):
    extensions = 'extensions = { "U2" = 2031-03-09, "1O3" = 2031-03-09 }\ndue ='
    term.configure(SETTINGS.replace("due =", extensions))
    work = {"a.ipynb": term.work()}
    term.grade(term.download(2, _101=work, _103=work), roster=PEOPLE)
    assert term.totals() == {"101": 4, "103": 3.6}
    assert re.search("'1O3'.* Did you mean Cy Cedar", term.printed)
    term.export()
    assert "'1O3'" in term.printed
    term.configure(SETTINGS.replace("due =", extensions.replace("1O3", "Cedar, Cy")))
    assert term.totals() == {"101": 4, "103": 4}


def test_a_due_date_goes_with_its_setting_and_the_formgraders_holds_without_one(term):
    term.grade(term.download(2, a={"a.ipynb": term.work()}))
    term.configure(SETTINGS.replace("due = 2031-03-01", ""))
    assert term.totals() == {"a": 4}
    with gradebook(term.root) as book:
        book.find_assignment("hw1").duedate = datetime(2031, 3, 1)
    assert term.totals() == {"a": 3.2}


def test_names_are_stored_apart_and_one_corrected_in_the_formgrader_stays(term):
    folder = term.files(u2=term.work(), **{"103": term.work()})
    term.grade(folder, roster=PEOPLE)
    with gradebook(term.root) as book:
        names = {each.id: (each.first_name, each.last_name) for each in book.students}
        book.find_student("103").first_name = "Cyrus"
    assert names == {"u2": ("Bo", "Birch"), "103": ("Cy", "Cedar")}
    term.grade(folder, roster=PEOPLE)
    assert [result.name for result in term.results().values()] == ["Cedar, Cyrus", "Birch, Bo"]


def test_a_regrade_with_no_path_lists_the_unreadable_and_the_missing(term):
    roster = Roster(tuple(Person(name, "") for name in "abc"))
    term.grade(term.files(a=term.work(), b=b"{"), roster=roster)
    term.grade()
    assert "b (hw1): unreadable" in term.printed
    assert "c (hw1): missing" in term.printed
    assert len(term.table.splitlines()) == 4


def test_whatever_is_lost_stops_the_command_and_the_copy_that_it_names_brings_it_back(term):
    term.grade(term.download(2, a={"a.ipynb": term.work(**{QUESTION: "Because."})}))
    mark(term.root, "a", QUESTION, 1, lesson="hw1")
    assert term.totals() == {"a": 4.5}

    def refusal():
        with pytest.raises(UserError, match="missing or empty") as error:
            open_ledger(Course.create(term.root)).__enter__()
        return re.search(r"but (\S+) is missing.* Copy (\S+) there", str(error.value)).groups()

    for name in ("gradebook.db", "course.toml", ".mfrl/seed", "nbgrader_config.py"):
        for lose in (lambda path: path.unlink(), lambda path: path.write_text("")):
            lose(term.root / name)
            path, copy = refusal()
            assert path == str(term.root / name)
            shutil.copy2(copy, path)
    (term.root / "gradebook.db").unlink()
    with gradebook(term.root):  # As the Formgrader would, nbgrader makes an empty one.
        pass
    shutil.copy2(*reversed(refusal()))
    shutil.rmtree(term.root / ".mfrl")
    (term.root / ".mfrl").mkdir()
    for _ in ("seed", "assignments.json"):
        shutil.copy2(*reversed(refusal()))
    term.course = Course.open(term.root)
    assert term.totals() == {"a": 4.5}


def test_copies_are_made_only_after_a_change_and_a_few_of_each_age_are_kept(term):
    term.grade(term.files(a=term.work()))
    folder = term.root / backups.FOLDER
    (first,) = folder.iterdir()
    term.results()
    assert list(folder.iterdir()) == [first]
    for day in range(1, 9):
        shutil.copytree(first, folder / f"2020-01-0{day}_12-00-00.000000")
    for points in range(4):
        term.mfrl("set-mark", "a", "hw1", TARGET, points, "--reason", "A test")
    days = sorted(copy.name[:10] for copy in folder.iterdir())
    assert days[:-3] == [f"2020-01-0{day}" for day in (5, 6, 7, 8)]
