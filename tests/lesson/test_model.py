"""The lesson model: what is written to a notebook is what is read back."""

import json
from dataclasses import replace

import nbformat
import pytest

from autograder.errors import UserError
from autograder.lesson import lesson_names, markup
from autograder.lesson.model import Lesson, find_task
from autograder.lesson.notebook import source_notebook
from autograder.lesson.source import read_source
from autograder.lesson.student import student_notebook
from tests.answers import notebook, source_lesson


def with_listed_parts(block):
    """A notebook lists an exercise's parts only if there are several."""
    return replace(block, parts=()) if len(getattr(block, "parts", ())) == 1 else block


@pytest.mark.parametrize("lesson", lesson_names())
def test_a_lesson_survives_being_saved_as_a_notebook(lesson):
    saved = json.loads(nbformat.writes(notebook(lesson)))
    assert Lesson.of(saved).blocks == tuple(map(with_listed_parts, source_lesson(lesson).blocks))


def test_a_students_notebook_has_the_same_tasks_without_their_answers():
    solved = Lesson.of(notebook("05_control")).tasks
    blank = Lesson.of(student_notebook(notebook("05_control"))).tasks
    assert [replace(task, answer_cell="") for task in solved] == [
        replace(task, answer_cell="") for task in blank
    ]
    assert not any(task.rubric for task in blank)


def test_points_changed_with_nbgraders_toolbar_count():
    edited = source_notebook(source_lesson("05_control"))
    graded = next(cell for cell in edited.cells if cell.metadata.get("nbgrader", {}).get("grade"))
    graded.metadata.nbgrader.points = 17
    assert Lesson.of(edited).tasks[0].points == 17


@pytest.mark.parametrize("text", ["q5.1", "Question 5.1", "Q5.1"])
def test_a_task_is_found_by_any_of_its_names(text):
    lesson, task = find_task(text)
    assert (lesson.name, task.label) == ("05_control", "Question 5.1")
    assert find_task(task.name) == find_task(f"control.{task.name}") == (lesson, task)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('+++ {"role": "theorem"}\n\nText.\n', "role must be key or pseudocode or predict"),
        ('+++ {"question": "why"}\n\nWhy?\n', "a markdown cell with the answer must follow why"),
        ('+++ {"exercise": "control.nope"}\n\nDo.\n\n```{code-cell}\n1\n```\n', "no exercise"),
    ],
)
def test_a_faulty_source_is_refused_by_name(tmp_path, source, message):
    (tmp_path / "mine.md").write_text(source, "utf-8")
    with pytest.raises(UserError, match=rf"mine\.md: .*{message}"):
        read_source(tmp_path / "mine.md")


def test_a_number_inside_a_rubric_item_starts_no_new_item():
    items = markup.read_rubric("1 point: 0.5, not 2 points for each. 0.5 points: a\nreason.")
    assert items == ((1, "0.5, not 2 points for each."), (0.5, "a reason."))
