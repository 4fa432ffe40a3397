"""An nbgrader course that was there first, and nbgrader's own buttons."""

import csv
import logging

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.apps import NbGraderAPI

from autograder.course import Course
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.nbgrader_hooks import Export
from autograder.platforms import Person, Roster
from tests.commands import gradebook, mark
from tests.course.term import QUESTION, RIGHT, SLIP, TARGET, Term

CONFIG = """
c = get_config()
c.CourseDirectory.course_id = "stats"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.CourseDirectory.source_directory = "masters"
c.CourseDirectory.release_directory = "out"
c.CourseDirectory.submitted_directory = "in"
c.CourseDirectory.autograded_directory = "done"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.IncludeHeaderFooter.header = "header.ipynb"
c.ClearSolutions.code_stub = {"python": "pass  # Over to you"}
c.ClearHiddenTests.begin_test_delimeter = "BEGIN SECRET"
c.ClearHiddenTests.end_test_delimeter = "END SECRET"
c.AssignLatePenalties.plugin_class = "point_a_day.Penalty"
"""
PLUGIN = """
from nbgrader.plugins import BasePlugin

class Penalty(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 1 + total_seconds_late // 86400
"""
ANSWER = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
TEST = "assert double(0) == 0\n### BEGIN SECRET\nassert double(21) == 42\n### END SECRET"


def tagged(source, **tags):
    usual = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": usual | tags})


@pytest.fixture
def theirs(tmp_path):
    root = tmp_path / "course"
    (root / "masters" / "ps1").mkdir(parents=True)
    (root / "nbgrader_config.py").write_text(CONFIG)
    (root / "point_a_day.py").write_text(PLUGIN)
    cells = [tagged(ANSWER, grade_id="double", solution=True)]
    cells += [tagged(TEST, grade_id="test", grade=True, locked=True, points=5)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), root / "masters/ps1/p.ipynb")
    nbformat.write(new_notebook(cells=[new_markdown_cell("Your name:")]), root / "header.ipynb")
    return root


def buttons(course):
    """Return what the Formgrader calls when a button is pressed."""
    course.nbgrader.config.Exchange.root = str(course.root / "no exchange")
    api = NbGraderAPI(course.nbgrader.directory, config=course.nbgrader.config)
    api.log_level = logging.INFO
    return api


def test_an_adopted_course_is_read_through_its_own_configuration(theirs):
    release = theirs / "out" / "ps1" / "p.ipynb"
    release.parent.mkdir(parents=True)
    release.write_text("Their own release")
    course = Course.create(theirs)
    released = course.assignment("ps1").released_text
    assert release.read_text() == "Their own release"
    assert str(release) in course.catalogue.notices[0]
    assert all(text in released for text in ("Your name:", "Over to you", "double(0)"))
    assert "double(21)" not in released

    term = Term(theirs.parent)
    term.configure("[assignments.ps1]\ndue = 2031-03-01")
    right, square = (term.work("ps1", double=f"def double(x):\n    return x * {y}") for y in "2x")
    term.grade(term.download(3, late={"p.ipynb": right}), term.download(1, odd={"p.ipynb": square}))
    assert "Repaired" not in term.printed
    assert term.totals("ps1") == {"late": 3, "odd": 0}
    assert (theirs / "in/ps1/late/p.ipynb").exists()
    assert (theirs / "done/ps1/late/p.ipynb").exists()
    assert len(term.grade().rows) == 2
    assert not {"source", "release", "submitted", "gradebook.db"} & {
        p.name for p in theirs.iterdir()
    }

    term.mfrl("next-term", term.folder / "spring")
    assert (
        Course.open(term.folder / "spring").assignment("ps1").released_text.count("Your name") == 1
    )


def test_the_files_beside_a_source_are_released_and_replace_a_students_copies(theirs):
    source, data = theirs / "masters/ps1/p.ipynb", theirs / "masters/ps1/data/factor.txt"
    notebook = source.read_text().replace("2 * x", "int(open('data/factor.txt').read()) * x")
    source.write_text(notebook)
    write_atomically(data, b"2")
    write_atomically(theirs / "in/ps1/ann/p.ipynb", notebook.encode())
    write_atomically(theirs / "in/ps1/ann/data/factor.txt", b"3")
    Course.create(theirs)
    assert (theirs / "out/ps1/data/factor.txt").read_text() == "2"
    term = Term(theirs.parent)
    term.grade()
    assert term.totals("ps1") == {"ann": 5}
    data.write_text("2\n")
    assert term.totals("ps1") == {"ann": None}


def test_only_a_release_of_our_own_follows_its_source(theirs):
    source, release = theirs / "masters/ps1/p.ipynb", theirs / "out/ps1/p.ipynb"

    def edited(old, new):
        source.write_text(source.read_text().replace(old, new))
        return Course.create(theirs).catalogue.notices

    assert not edited("", "")
    assert not edited("double(0)", "double(1 - 1)")
    assert "1 - 1" in release.read_text()
    release.write_text(by_hand := release.read_text().replace("Your name", "Your id"))
    assert edited("1 - 1", "2 - 2")
    assert release.read_text() == by_hand


def test_a_configuration_that_fails_or_points_elsewhere_is_refused(theirs, tmp_path):
    (theirs / "nbgrader_config.py").write_text(CONFIG + "1 / 0")
    with pytest.raises(UserError, match="ZeroDivisionError"):
        Course.create(theirs)
    (tmp_path / "nbgrader_config.py").write_text(f"c.CourseDirectory.root = {str(theirs)!r}")
    with pytest.raises(UserError, match="puts the course in"):
        Course.create(tmp_path)


def test_each_button_agrees_with_mfrl_or_says_what_to_use(term):
    two = {"x.ipynb": term.work(**{TARGET: SLIP}), "y.ipynb": term.work()}
    late = {"a.ipynb": term.work(**{QUESTION: "Because."})}
    archive = term.download(2, two=two, doubted=two, late=late, script={"a.py": RIGHT})
    term.grade(archive, roster=Roster((Person("late", "Birch, Bo"),)))
    for student in ("two", "script"):
        term.mfrl("accept", student, "hw1")
    mark(term.root, "late", QUESTION, 1, lesson="hw1")
    before, api = term.totals(), buttons(term.course)
    assert before == {"doubted": None, "late": 4.5, "script": 3.6, "two": 3.6}

    for student in ("two", "script"):
        assert "1 checked" in api.autograde("hw1", student)["log"]
    assert api.generate_assignment("hw1")["success"]
    term.course = Course.open(term.root)
    assert (term.totals(), term.course.catalogue.notices) == (before, [])

    assert api.generate_feedback("hw1")["success"]
    term.export()
    for student in before:
        page = (term.root / "feedback" / student / "hw1" / "hw1.html").read_text("utf-8")
        assert page == (term.folder / "out" / "feedback" / f"{student}.html").read_text("utf-8")
    released = api.release_feedback("hw1")
    assert released["success"]
    assert "mfrl export hw1" in released["log"]

    mark(term.root, "late", QUESTION, 3, lesson="hw1")
    with gradebook(term.root) as book:
        Export(config=api.config, to=str(term.folder / "theirs.csv")).export(book)
    with (term.folder / "theirs.csv").open() as file:
        (row,) = [
            r for r in csv.DictReader(file) if (r["assignment"], r["student_id"]) == ("hw1", "late")
        ]
    assert (row["last_name"], row["first_name"], float(row["score"])) == ("Birch", "Bo", 6.3)
