"""An instructor's own choices: homeworks, private exercises and plain test cells."""

import json

import nbformat
import pytest

from autograder.course import Course
from autograder.errors import UserError
from examples.sample_class import CONTROL, answer, cell, solved, write_class
from tests.commands import gradebook, graded, invoke, mark
from tests.course.term import write_private_exercise


def course_with(tmp_path, settings):
    root = tmp_path / "course"
    root.mkdir(exist_ok=True)
    (root / "course.toml").write_text(settings, encoding="utf-8")
    return Course.create(root)


def filled(assignment, **sources):
    notebook = json.loads(json.dumps(assignment.released))
    for grade_id, source in sources.items():
        cell(notebook, grade_id)["source"] = source
    return notebook


TWO_HOMEWORKS = """
[assignments.hw1]
lesson = "control"
points = { epsilon_greedy = 7, why_off_policy = 3 }
[assignments.hw2]
lesson = "05_control"
exercises = ["q_learning"]
"""


def test_one_lesson_makes_two_homeworks_that_are_told_apart(tmp_path):
    course = course_with(tmp_path, TWO_HOMEWORKS)
    a = filled(course.assignment("hw1"), epsilon_greedy=answer("control.epsilon_greedy"))
    b = filled(course.assignment("hw2"), q_learning=answer("control.q_learning"))
    b["metadata"] = {}
    rows = graded(tmp_path, write_class(tmp_path / "class", a=a, b=b))[1]
    assert [rows["a"][key] for key in ("lesson", "auto_score", "maximum")] == ["hw1", "7", "10"]
    assert (rows["b"]["lesson"], rows["b"]["auto_score"]) == ("hw2", rows["b"]["auto_max"])

    mark(course.root, "a", "why_off_policy", 2, lesson="hw1")
    course_with(tmp_path, TWO_HOMEWORKS.replace("= 7,", "= 6, q_learning_target = 1,"))
    output, rows = graded(tmp_path, "--lesson", "hw1")
    assert "epsilon_greedy: 7 → 6 (the check changed" in output
    assert (rows["a"]["total"], rows["a"]["maximum"]) == ("8", "10")

    course_with(tmp_path, TWO_HOMEWORKS.replace(", why_off_policy = 3", ""))
    assert "has manual marks" in invoke(tmp_path, "grade", "--lesson", "hw1", expect=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("timezon = 'UTC'", "timezon"),
        ("timezone = 'Oslo'", "Europe/Oslo"),
        ("format = 2", "newer version"),
        ("format = 'one'", "format must be 1"),
        ("timezone = 'Europe'", "Europe/Oslo"),
        ("[late]\nslip_days = 1.5", "whole number"),
        ("[assignments.a]\nlate.slip_days = 1", "max_slip_days"),
        ("[assignments.a]\ngroups = ['ann', 'bo']", "lists of students"),
        ("[assignments.a]\nlesson = 'exercises/gone.md'", "does not exist"),
        ("[late]\npercent_per_day = -1", "percent_per_day"),
        ("[limits]\nseconds = 3", "cpu_seconds"),
        ("[assignments.a]\nlesson = 'control'\ndue = '01/02/2030'", "due in"),
        ("[assignments.a]\nlesson = 'control'\npoints = {sarsaa = 1}", "sarsaa"),
        ("[assignments.a]\nlesson = 'contrl'", "05_control"),
        ("[assignments.a]\n", "needs a lesson"),
        ("[assignments.'../a']\nlesson = 'control'", "needs a name"),
        ("due = ", "line 1|end of document"),
    ],
)
def test_a_faulty_course_file_is_refused_with_its_cause(tmp_path, settings, cause):
    with pytest.raises(UserError, match=cause):
        course_with(tmp_path, settings).assignment("a")


def test_the_format_may_be_written_as_text(tmp_path):
    assert course_with(tmp_path, 'format = "1"').assignments


def test_the_documented_private_exercise_is_released_and_graded(tmp_path):
    course_with(tmp_path, write_private_exercise(tmp_path / "course"))
    invoke(tmp_path, "release", "extra", "--out", "extra.zip")
    extra = Course.open(tmp_path / "course").assignment("extra")
    head = "def horizon(*, gamma):\n    return "
    right, wrong = (filled(extra, horizon=head + rule) for rule in ("1 / (1 - gamma)", "1 / gamma"))
    output, rows = graded(tmp_path, write_class(tmp_path / "class", right=right, wrong=wrong))
    assert (rows["right"]["auto_score"], rows["wrong"]["auto_score"]) == ("2", "0")
    assert "Divides by γ" in output


def test_a_plain_assert_cell_added_to_a_source_notebook_is_graded(tmp_path):
    path = course_with(tmp_path, "").root / "source" / CONTROL / f"{CONTROL}.ipynb"
    source = nbformat.read(path, 4)
    tags = {"grade": True, "grade_id": "own", "locked": True, "points": 4, "solution": False}
    test = "assert q_learning_target(1, np.array([2.0]), gamma=0.5, terminated=False) == 2"
    source.cells.append(
        nbformat.v4.new_code_cell(test, metadata={"nbgrader": tags | {"schema_version": 3}})
    )
    nbformat.write(source, path)
    head = "def q_learning_target(*args, **kwargs):\n    "
    work = {"wrong": head + "return 0", "exits": head + "import os; os._exit(0)"}
    work = {student: solved(q_learning_target=text) for student, text in work.items()}
    graded(tmp_path, write_class(tmp_path / "class", right=solved(), **work))
    with gradebook(tmp_path / "course") as book:
        marks = [book.find_grade("own", CONTROL, CONTROL, s).score for s in ("right", *work)]
    assert marks == [4, 0, 0]
