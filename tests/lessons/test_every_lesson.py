"""What must hold for each lesson."""

import re

import pytest

from autograder.lesson import lesson_names
from autograder.publish.student import student_notebook
from tests.answers import exercises, notebook, run, source_lesson

each_lesson = pytest.mark.parametrize("lesson", lesson_names())


@each_lesson
def test_the_untouched_student_notebook_runs_to_its_end(lesson, capsys):
    namespace = {"__name__": "__main__"}
    for cell in student_notebook(notebook(lesson)).cells:
        if cell.cell_type == "code":
            run(cell.source, namespace)
    assert capsys.readouterr().out.count("not attempted yet") == len(exercises([lesson]))


@each_lesson
def test_a_lesson_has_all_its_ingredients(lesson):
    text = "\n".join(cell.source for cell in notebook(lesson).cells)
    questions = [task for task in source_lesson(lesson).tasks if task.written]
    assert len(exercises([lesson])) >= 7
    assert len(questions) >= 2
    for question in questions:
        assert sum(item.points for item in question.rubric_items) == question.points
    for ingredient in ("**Goals", "**Prerequisites", "**Time", "Find the bug", "**Predict"):
        assert ingredient in text
    for ingredient in ("plots.slider(", "mfrl.solved(", "## Summary", "## Further reading"):
        assert ingredient in text


@each_lesson
def test_the_student_notebook_holds_no_answer(lesson):
    text = "\n".join(cell.source for cell in student_notebook(notebook(lesson)).cells)
    assert not re.search(r"SOLUTION|HIDDEN|mfrl\.score|\*\*Rubric|\*\*Model answer", text)
    assert "mfrl_utils.reference" not in text


@each_lesson
def test_the_text_uses_only_markup_that_jupyterlab_renders(lesson):
    for cell in notebook(lesson).cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"```\{|^:::|\{(ref|eq|math|cite)\}`", cell.source, re.MULTILINE)
            assert cell.source.count("$") % 2 == 0, cell.source
