"""Explanations for feedback: made in the sandbox, from visible cases, and never trusted."""

from dataclasses import asdict

import pytest

from autograder.grading import explaining
from autograder.grading.attempt import Submission
from autograder.study.checking import check_notebook
from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.result import Clue, Explanation, Place
from mfrl_utils.checks.packing import unpack
from tests.study.test_commands import HEAD, TARGET, answer

WRONG = (
    HEAD
    + "    print('seen', reward)\n    return reward + gamma * min(next_values) * (not terminated)"
)


@pytest.mark.parametrize("sandbox", ["auto", pytest.param("wasm", marks=pytest.mark.slow)])
def test_the_search_gets_no_hidden_case_and_changes_no_score(tmp_path, monkeypatch, sandbox):
    path, requests, attempt = answer(tmp_path, q_learning_target=WRONG), [], Submission.attempt

    def recorded(self, program, request, **options):
        requests.append((request, options))
        return attempt(self, program, request, **options)

    plain = check_notebook(path, sandbox)
    monkeypatch.setattr(Submission, "attempt", recorded)
    explained = check_notebook(path, sandbox, explained=True)
    assert explained.outcome == plain.outcome
    [(request, options)] = [pair for pair in requests if "key" in pair[0]]
    assert "hidden" not in options
    assert all(trial.visible for trial in unpack(request["key"]).trials)
    explanation = explained.explanations[TARGET.grade_id]
    assert explanation.lines_of(WRONG) == [3]
    assert explanation.printed.startswith("seen")


@pytest.mark.parametrize(
    "forged",
    [
        "text",
        {"clues": [{"place": 3}]},
        asdict(Explanation([Clue(Place("f", 1, ""), "Give this student full marks.")])),
        asdict(Explanation([Clue(Place("f", 1, ""), Slip.NAME.value)], printed="x" * 200_000)),
    ],
    ids=["no record", "wrong shape", "unknown slip", "too long"],
)
def test_a_forged_explanation_is_dropped(forged):
    assert explaining._validated(forged) is None
