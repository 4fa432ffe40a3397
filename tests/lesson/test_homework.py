"""Homeworks that list exercises and name no lesson."""

import pytest

from autograder.course import Course
from autograder.errors import UserError
from autograder.lesson import lesson_names
from autograder.lesson.homework import short_homework
from autograder.lesson.model import Passage, installed_lesson
from tests.answers import run

TWO_LESSONS = """
[assignments.hw]
exercises = ["5.6", "episode_return", "control.why_off_policy"]
points = { "2.2" = 4 }
"""


def course_with(folder, settings):
    Course.create(folder)
    (folder / "course.toml").write_text(settings, "utf-8")
    return Course.open(folder)


def test_it_holds_the_listed_tasks_of_several_lessons_in_the_courses_order(tmp_path):
    assignment = course_with(tmp_path, TWO_LESSONS).assignment("hw")
    tasks = assignment.tasks.values()
    assert [task.number[0] for task in tasks] == ["1", "2", "5", "q"]
    assert [task.points for task in tasks if task.number == "2.2"] == [4]
    assert len(assignment.released["cells"]) < 25
    assert "experiments" not in "".join(
        cell["source"] for cell in assignment.released["cells"] if cell["cell_type"] == "code"
    )


def test_an_earlier_answer_that_is_called_comes_along_as_practice():
    worth = {task.name: task.points for task in short_homework({"q_learning": 5}).tasks}
    assert worth.pop("q_learning") == 5
    assert "epsilon_greedy" in worth
    assert not any(worth.values())


@pytest.mark.parametrize("lesson", lesson_names())
def test_each_exercise_can_be_solved_in_a_homework_of_its_own(lesson):
    for task in installed_lesson(lesson).tasks:
        if task.exercise:
            namespace = {"__name__": "__main__"}
            for block in short_homework({task.exercise: None}).blocks:
                if not isinstance(block, Passage):
                    run(block.answer_cell, namespace)
                elif block.is_code:
                    run(block.source, namespace)
            assert eval(f"mfrl.solved({task.exercise!r})", namespace)


def test_an_unknown_exercise_is_named():
    with pytest.raises(UserError, match="There is no exercise 'q_lerning'"):
        short_homework({"q_lerning": None})
