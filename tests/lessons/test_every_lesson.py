"""What must hold for each lesson."""

import ast
import re
from itertools import pairwise

import pytest

from autograder.intake.names import names_of
from autograder.lesson import lesson_names
from autograder.lesson.student import student_notebook
from tests.answers import exercises, notebook, run, source_lesson

each_lesson = pytest.mark.parametrize("lesson", lesson_names())


def names_used_and_set(cell):
    used, assigned = set(), set()
    for names in map(names_of, ast.parse(cell.source).body):
        used |= (names.reads | names.later) - assigned
        assigned |= names.binds
    return used, assigned


def cells_that_answers_affect(cells):
    """Return the cells that may act otherwise with blank answers, and the cells that they need.

    The others, the costly experiments among them, run just as in the tests of a lesson's claims.
    """
    names = [names_used_and_set(cell) for cell in cells]
    kept, affected, needed = set(), set(), set()
    for k, (used, assigned) in enumerate(names):
        asks = re.search(r"NotImplementedError|mfrl\.(check|solved)\(", cells[k].source)
        if asks or used & affected:
            kept.add(k)
            affected |= assigned
        else:
            affected -= assigned
    for k, (used, assigned) in reversed(list(enumerate(names))):
        if k in kept or assigned & needed:
            kept.add(k)
            needed = (needed - assigned) | used
    return [cells[k] for k in sorted(kept)]


@each_lesson
def test_the_untouched_student_notebook_runs_to_its_end(lesson, capsys):
    namespace = {"__name__": "__main__"}
    code = [cell for cell in student_notebook(notebook(lesson)).cells if cell.cell_type == "code"]
    for cell in cells_that_answers_affect(code):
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
            assert cell.source.count("<details>") == cell.source.count("</details>"), cell.source
            assert not re.search(r"\$-?th\b", cell.source), cell.source


@each_lesson
def test_numbered_lists_count_up_from_one(lesson):
    for passage in prose(lesson):
        numbers = [int(n) for n in re.findall(r"(?m)^(?:> )?(\d+)\. ", passage.source)]
        assert all(n in (1, before + 1) for before, n in pairwise([0, *numbers])), passage.source


def prose(lesson):
    return [passage for passage in source_lesson(lesson).passages if not passage.is_code]


@each_lesson
def test_each_prediction_stands_alone_and_its_answer_is_folded(lesson):
    asked = [passage for passage in prose(lesson) if "**Predict.**" in passage.source]
    assert all(passage.role == "predict" for passage in asked)
    assert all(passage.source.startswith("**Predict.**") for passage in asked)
    text = "\n".join(passage.source for passage in prose(lesson))
    for following in text.split("**Predict.**")[1:]:
        assert "<summary>What happened</summary>" in following, following[:200]


@each_lesson
def test_key_statements_hold_no_proof_and_pseudocode_is_a_titled_box(lesson):
    keys = [passage.source for passage in prose(lesson) if passage.role == "key"]
    boxes = [passage.source for passage in prose(lesson) if passage.role == "pseudocode"]
    assert keys and boxes
    assert not [key for key in keys if re.search(r"\*\*Proof|^#", key, re.MULTILINE)]
    for box in boxes:
        assert box.startswith("> **") and "\n> 1. " in box
        assert all(line.startswith(">") for line in box.splitlines()), box


@each_lesson
def test_only_passages_marked_for_a_notebook_speak_of_cells(lesson):
    everywhere = [passage.source for passage in prose(lesson) if not passage.only]
    everywhere += [task.statement + task.hints for task in source_lesson(lesson).tasks]
    assert not [text for text in everywhere if re.search(r"\b(this|next|the) cells?\b", text)]


@each_lesson
def test_a_statement_does_not_lean_on_the_text_around_it(lesson):
    leaning = r"\b(as before|last exercise|(update|equation|formula|order|example|lines) above)\b"
    for task in source_lesson(lesson).tasks:
        assert not re.search(leaning, task.statement + task.hints, re.IGNORECASE), task.name


@each_lesson
def test_a_lesson_says_how_to_see_answers_and_progress_and_leads_on_to_the_next(lesson):
    text = "\n".join(passage.source for passage in prose(lesson) if passage.only == "course")
    assert "mfrl.reveal(" in text and "mfrl progress" in text
    for following in lesson_names()[lesson_names().index(lesson) + 1 :][:1]:
        assert f"]({following}.ipynb)" in text
