"""What an instructor's own exercises can do, and what a recording keeps of a learner."""

import json
import sys

import numpy as np
import pytest

from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.authoring.learners import is_clear
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case
from mfrl_utils.checks.notebook import assess
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.recording import recordable

MODULE = """
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part
from mfrl_utils.checks.cases import Case

def half_life(*, gamma):
    import math
    return -1 / math.log2(gamma)

def cases(rng):
    return [Case(gamma=rng.uniform(0.6, 0.9))]

mistakes = [
    Mistake("Forgets the sign", "Why.", edit={edit!r}),
    Mistake("Returns γ", "Why.", lambda gamma: gamma),
]
EXERCISES = [Exercise(half_life, "Section", [Part("any γ", cases)], mistakes)]
"""
LESSON = """\
```{code-cell} ipython3
%matplotlib inline
from math import log
import a_package_that_no_answer_needs
```

```{code-cell} ipython3
:tags: [given]

HALF = 0.5
```

+++ {"exercise": "mine.half_life"}

```{code-cell} ipython3
def half_life(*, gamma: float) -> float:
    ### BEGIN SOLUTION
    return log(HALF) / log(gamma)
    ### END SOLUTION
```
"""
LEARNER = """
from mfrl_utils.checks.authoring import inputs, learners, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Part
from mfrl_utils.reference import control

loop = learners.Loop(control.expected_sarsa)

def learner(env, q, *, episodes, alpha, gamma, epsilon, rng):
    return loop(**locals())

shape = [(3, inputs.TRUNCATED), (3, inputs.BOTH)]
parts = [
    Part("greedy", lambda rng: loop.greedy_cases(rng, shape)),
    Part("exploring", loop.exploring_cases, judge=loop.replay),
]
EXERCISES = [Exercise(learner, "Section", parts, slips.td_slips(learner))]
"""


@pytest.fixture(autouse=True)
def _no_private_modules_afterwards():
    yield
    keys.use_private_modules({})


def verdict_on(exercise, source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return assess(exercise, namespace)


@pytest.mark.parametrize(
    ("result", "mistake"), [("1 / math.log2(gamma)", "Forgets the sign"), ("gamma", "Returns γ")]
)
def test_a_private_mistake_is_an_edit_or_a_function(result, mistake):
    module = MODULE.format(edit=("return ", "return -"))
    keys.use_private_modules({"mine": module, "extra.md": LESSON})
    source = f"import math\ndef half_life(*, gamma): return {result}"
    assert verdict_on("mine.half_life", source).diagnosis.name == mistake


@pytest.mark.parametrize(
    ("lessons", "message"),
    [({"extra.md": LESSON}, "edits 'log2', which is not in"), ({}, "No lesson has a model answer")],
)
def test_an_edit_that_does_not_fit_is_refused(lessons, message):
    keys.use_private_modules({"mine": MODULE.format(edit=("log2", "log"))} | lessons)
    with pytest.raises(LookupError, match=message):
        keys.answer_key("mine.half_life")


@pytest.mark.parametrize(
    ("next_value", "parts"),
    [
        ("epsilon_greedy_probabilities(q[next_state], epsilon=epsilon) @ q[next_state]", 2),
        ("q[next_state].max()", 1),
    ],
)
def test_a_private_learner_is_judged_by_any_learner_of_the_library(next_value, parts):
    source = model_answers("control").code.replace(
        "(reward, q[next_state], gamma", f"(reward, np.array([{next_value}]), gamma"
    )
    keys.use_private_modules({"mine": LEARNER})
    verdict = verdict_on("mine.learner", f"{source}\nlearner = q_learning")
    assert sum(verdict.parts.values()) == parts


def test_checking_an_unknown_topic_imports_nothing(monkeypatch):
    monkeypatch.delitem(sys.modules, "this", raising=False)
    with pytest.raises(LookupError, match="There is no exercise"):
        keys.answer_key("this.x")
    assert "this" not in sys.modules


def test_a_model_answer_called_by_a_student_earns_nothing():
    source = (
        "from mfrl_utils.checks.authoring.model import model_answers\n"
        "def updated_mean(*args): return model_answers('monte_carlo')['updated_mean'](*args)"
    )
    assert verdict_on("monte_carlo.updated_mean", source).status == "reference"


def test_a_stand_in_takes_a_list_for_an_array():
    target = keys.stand_ins("control.q_learning")["q_learning_target"]
    assert target(1, [2, 6], gamma=0.5, terminated=False) == 4


@pytest.mark.parametrize(("second", "clear"), [(1.0, False), (1 + 1e-9, False), (1.1, True)])
def test_a_case_with_a_close_call_is_not_clear(second, clear):
    case = Case(q=np.array([1.0, second]), rewards=np.array([3.0, 7.0]))
    assert is_clear(case, lambda q, rewards: rewards[q.argmax()]) == clear


def test_a_recording_keeps_every_trial_of_a_learner_and_none_of_its_code():
    key = keys.answer_key("control.sarsa")
    assert recordable(key).trials == key.trials
    recorded = json.dumps(pack(key))
    for mistake in keys.find("control.sarsa")[0].mistakes:
        assert not any(
            text in recorded for pair in mistake.replacements for text in pair if "[" in text
        )


@pytest.mark.parametrize("value", [None, 3, "table", [], [[1.0]] * 240, [None] * 240, {"a": 1}])
def test_any_result_of_an_exploring_case_gets_a_finding(value):
    trial = next(trial for trial in keys.answer_key("control.sarsa").trials if trial.judge)
    assert trial.judge(trial.call.arguments, Observation(value, [0] * 240))
