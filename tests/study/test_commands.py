"""`mfrl check`, `mfrl progress` and `mfrl reveal`."""

import json
import os
import re
import subprocess
import sys
from unittest import mock

import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.lesson import lesson_names, student_path
from autograder.lesson.model import find_task, installed_lesson
from autograder.study import progress
from autograder.study.workspace import fill

LESSON = "05_control"
TARGET, CHOICE, QUESTION = (find_task(n)[1] for n in ("5.8", "5.3", "q5.1"))
HEAD = "def q_learning_target(reward, next_values, *, gamma, terminated):\n"
UNDISCOUNTED = HEAD + "    return reward + (not terminated) * max(next_values)"


def tasks(lesson):
    return installed_lesson(lesson).tasks


def mfrl(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def answer(folder, lesson=LESSON, **answers):
    notebook, path = json.loads(student_path(lesson).read_bytes()), folder / f"{lesson}.ipynb"
    for cell in notebook["cells"]:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        cell["source"] = answers.get(name, cell["source"])
    path.write_text(json.dumps(notebook))
    return path


@pytest.mark.parametrize("options", [[], ["--unconfined"]])
def test_check_scores_and_diagnoses_with_or_without_a_sandbox(tmp_path, options):
    path = answer(tmp_path, epsilon_greedy=CHOICE.model_answer, q_learning_target=UNDISCOUNTED)
    output = mfrl("check", path.rename(tmp_path / "Untitled.ipynb"), *options).output
    assert f"{CHOICE.heading} ({CHOICE.points:g} of {CHOICE.points:g})" in output
    assert "Mistake: Leaves out the discount." in output
    assert "○ q_learning: not attempted yet" in output


def test_check_as_json_has_the_faulty_lines_of_the_answer_cell(tmp_path):
    helper = "\n# My helper\ndef ahead(values):\n    return values.max() ** 2\n\n"
    target = helper + HEAD + "    return reward + (not terminated) * gamma * ahead(next_values)"
    # Its own fault must be found although the target that it calls is wrong too.
    learner = find_task("control.q_learning")[1].model_answer.replace("alpha * ", "alpha * 3 * ")
    [line] = [k for k, text in enumerate(learner.split("\n"), 1) if "alpha * 3" in text]
    answers = {"q_learning_target": target, "q_learning": learner, CHOICE.name: CHOICE.model_answer}
    printed = mfrl("check", answer(tmp_path, **answers), "--json").stdout
    records = {record.pop("exercise"): record for record in json.loads(printed)}
    assert list(records) == [task.name for task in tasks(LESSON) if not task.written]
    wrong, right = records["q_learning_target"], records[CHOICE.name]
    assert "Look at line 4, in ahead." in wrong.pop("message")
    assert wrong == {"points": 0, "maximum": TARGET.points, "mistake": None, "lines": [4]}
    assert (right["points"], right["lines"]) == (right["maximum"], [])
    assert records["q_learning"]["lines"] == [line]


def test_output_is_utf8_where_pipes_have_a_windows_code_page():
    greek = next(task for task in tasks(LESSON) if "ε" in task.model_answer)
    command = [sys.executable, "-m", "autograder", "reveal", greek.number]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert greek.model_answer in shown.stdout


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("%run -m autograder reveal q1.99", "There is no exercise 'q1.99'"),
        ("%run -m autograder check absent.ipynb", "does not exist"),
        ("mfrl.reveal(5.10)", "in quotes"),
        ("mfrl.reveal('5.8')", "def q_learning_target("),
    ],
)
def test_a_notebook_shows_an_answer_or_one_plain_line(run_cell, cell, expected):
    shown = run_cell(cell)
    assert expected in shown
    assert not re.search("Traceback|SystemExit", shown)


def test_check_catches_an_answer_that_has_memorised_the_visible_cases(tmp_path):
    from mfrl_utils.checks.authoring.keys import answer_key

    trials = answer_key("control.q_learning_target").trials
    arguments = "[float(x) for x in (reward, gamma, terminated, *next_values)]"
    table = {repr(eval(arguments, dict(t.call.arguments))): t.expected.value for t in trials}
    cheat = HEAD + f"    return {table}.get(repr({arguments}), 0)"
    assert "fails a hidden case" in mfrl("check", answer(tmp_path, q_learning_target=cheat)).output


def test_check_names_what_is_wrong_with_a_file(tmp_path):
    (tmp_path / "work.ipynb").write_bytes(b"%PDF-1.7")
    result = mfrl("check", tmp_path / "work.ipynb")
    assert (result.exit_code, "a PDF" in result.output) == (1, True)


def test_progress_in_a_new_folder_points_to_the_first_exercise(tmp_path):
    fill(tmp_path)
    output = mfrl("progress", tmp_path).output
    assert output.count(": 0 of ") == len(lesson_names())
    assert f"Next: do {find_task('1.1')[1].heading}" in output
    assert "00_foundations.ipynb (optional): 0 of" in output


def test_progress_follows_the_optional_lesson_until_another_is_begun(tmp_path):
    for lesson in ("00_foundations", "01_monte_carlo"):
        first, second, *_ = tasks(lesson)
        answer(tmp_path, lesson, **{first.name: first.model_answer})
        assert f"Next: do {second.heading}" in mfrl("progress", tmp_path).output


def test_progress_follows_each_edit_and_checks_nothing_twice(tmp_path):
    work = {"epsilon_greedy": CHOICE.model_answer, QUESTION.name: "Because of the maximum."}
    answer(tmp_path, **work, q_learning_target=UNDISCOUNTED)
    output = mfrl("progress", tmp_path).output
    for state, task in (("passed", CHOICE), ("failed", TARGET), ("answered", QUESTION)):
        assert re.search(f"(?m)^  {state} +{task.number}$", output)
    with mock.patch.object(progress, "check_notebook", side_effect=AssertionError):
        assert mfrl("progress", tmp_path).output == output
    answer(tmp_path, **work, q_learning_target=TARGET.model_answer)
    assert "  failed" not in mfrl("progress", tmp_path).output


def test_the_revealed_answers_finish_a_lesson(tmp_path):
    first, second = lesson_names()[:2]
    revealed = {task.name: mfrl("reveal", task.number).output for task in tasks(first)}
    answer(tmp_path, first, **revealed)
    assert f"Next: do {tasks(second)[0].heading}" in mfrl("progress", tmp_path).output


def test_progress_reports_a_damaged_lesson_and_goes_on(tmp_path):
    fill(tmp_path)
    (tmp_path / f"{lesson_names()[0]}.ipynb").write_text('{"cells": [')
    output = mfrl("progress", tmp_path).output
    assert "cannot be read" in output
    assert f"{lesson_names()[-1]}.ipynb: 0 of" in output


def test_progress_says_how_to_start_where_there_are_no_lessons(tmp_path):
    result = mfrl("progress", tmp_path / "absent")
    assert (result.exit_code, "mfrl lab" in result.output) == (1, True)


def test_every_exercise_and_question_is_found_by_its_heading():
    for task in (task for lesson in lesson_names() for task in tasks(lesson)):
        assert find_task(task.number)[1] == find_task(task.label)[1] == task


def test_reveal_shows_one_answer_and_no_other():
    output = mfrl("reveal", TARGET.number).output
    assert re.findall(r"(?m)^def (\w+)", output) == ["q_learning_target"]
    assert "SOLUTION" not in output
    assert "**Rubric" in mfrl("reveal", "question", "5.1").output


def test_reveal_explains_its_numbers():
    result = mfrl("reveal", "5.99")
    assert (result.exit_code, "q5.1 for Question 5.1" in result.output) == (1, True)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "autograder", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert not re.search(r"\b(numpy|nbformat|jupyterlab|nbgrader)\b", imported)
