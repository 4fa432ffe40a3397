"""The hand-out of the control lesson, run with nothing else of this project in reach."""

import csv
import json
import re
import zipfile

import pytest

from mfrl_utils.checks.authoring.model import model_answers
from tests.handout.unpacked import Handout, mfrl, withheld_lines

UNDISCOUNTED = """
def q_learning_target(reward, next_values, *, gamma, terminated):
    return reward if terminated else reward + max(next_values)
"""
BORROWED = "def q_learning_target(*args, **kwargs):\n    return mfrl.q_learning(*args, **kwargs)\n"
CHECK = 'mfrl.check("control.q_learning_target")'
GREEDY_SARSA = model_answers("control").code.replace(
    "q[next_state, next_action]", "q[next_state].max()"
)
AFTERWARDS = {
    "mistake": UNDISCOUNTED + CHECK,
    "borrowed": BORROWED + CHECK,
    "library": "mfrl.q_learning(gym.make('CliffWalking-v1'), episodes=1)",
    "unrecorded": "from mfrl_utils.experiments import control\ncontrol.cliff_tables(runs=3)",
    "one stop": "print(len(experiments.first_episode_credit(lams=[0.9])))",
    "offered": "print([name for name in ('check', 'reveal', 'sarsa') if name in dir(mfrl)])",
    "hidden": 'mfrl.score("control.q_learning_target", points=1)',
    "exploring": f'{GREEDY_SARSA}\nmfrl.check("control.sarsa")',
}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handout")
    return Handout(folder / "course", "5", folder)


@pytest.fixture(scope="module")
def blank_run(handout):
    """What the blank lesson shows, and then each cell of AFTERWARDS."""
    code = handout.code(solved=False)
    shown = handout.run([*code, *AFTERWARDS.values()])
    return "".join(shown[: len(code)]), dict(zip(AFTERWARDS, shown[len(code) :]))


def test_the_blank_lesson_runs_and_draws_its_figures(handout, blank_run):
    text = blank_run[0]
    assert "RAISED" not in text
    assert text.count("not attempted yet") == len(handout.assignment.tests)
    assert "image/png" in text
    assert "mfrl-slider" in text


def test_the_model_answers_pass_every_check(handout):
    text = "".join(handout.run(handout.code(solved=True)))
    assert "RAISED" not in text
    assert "This cell uses your" not in text
    assert "passed so far" not in text
    assert len(re.findall(r"✓ \w+: passed", text)) == len(handout.assignment.tests)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("mistake", "Mistake: Leaves out the discount."),
        ("exploring", "Mistake: Bootstraps from the best action."),
        ("borrowed", "Mistake: Calls the reference."),
        ("library", "NotInHandout: The library's algorithms"),
        ("unrecorded", "NotInHandout: cliff_tables was not recorded with these arguments"),
        ("one stop", "1\n"),
        ("offered", "['check']"),
        ("hidden", "NotInHandout: The hidden cases"),
    ],
)
def test_the_student_is_told_what_went_wrong(blank_run, cell, message):
    assert message in blank_run[1][cell]


def test_no_line_of_an_answer_or_a_reference_is_in_the_package(handout):
    secrets = handout.answer_lines() | withheld_lines()
    assert len(secrets) > 200
    for path, text in handout.package_texts().items():
        assert [line for line in secrets if line in text] == [], path


def test_it_holds_no_seed_hidden_case_rubric_or_compiled_code(handout):
    with zipfile.ZipFile(handout.zip) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert {name.rpartition(".")[2] for name in files} == {"py", "ipynb", "md", "txt", "json"}
    everything = "".join(files.values())
    assert str(handout.course.seed) not in everything
    assert not re.search(r"BEGIN SOLUTION|BEGIN HIDDEN|\*\*Rubric|\*\*Model answer", everything)
    assert '"visible":true' in everything
    assert '"visible":false' not in everything


def test_it_asks_only_for_third_party_packages(handout):
    names = re.findall(r"(?m)^\w+", (handout.folder / "requirements.txt").read_text())
    assert set(names) == {"gymnasium", "jupyterlab", "matplotlib", "numpy", "scipy"}


def test_the_notebook_comes_back_for_full_marks_and_needs_no_review(handout, tmp_path):
    notebook = json.loads(handout.notebook.read_bytes()) | {"cells": handout.cells(solved=True)}
    work, table = tmp_path / "ada.ipynb", tmp_path / "marks.csv"
    work.write_text(json.dumps(notebook))
    mfrl("grade", work, "--course", handout.course.root, "--csv", table, "--workers", 1)
    [row] = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert (row["status"], row["auto_score"]) == ("graded", row["auto_max"])
