"""The judge: one mistake costs points once, however the earlier answer is reached."""

import pytest

from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.judge import Run, judge
from mfrl_utils.checks.notebook import assess
from mfrl_utils.checks.observation import observe
from tests.answers import cells_of, namespace_with

EXERCISE = "monte_carlo.every_visit_values"
WRONG = "def returns_to_go(rewards, *, gamma):\n    return np.zeros(len(rewards))\n"
ROUTES = {
    "name": "helper = lambda *a, **k: returns_to_go(*a, **k)",
    "alias": "helper = returns_to_go",
    "partial": "from functools import partial\nhelper = partial(returns_to_go)",
    "default": "def helper(r, *, gamma, f=returns_to_go): return f(r, gamma=gamma)",
    "method": "class A:\n    def f(self, *a, **k): return returns_to_go(*a, **k)\nhelper = A().f",
    "table": "T = {'f': returns_to_go}\nhelper = lambda *a, **k: T['f'](*a, **k)",
}


def through_helper():
    source = next(c for c in cells_of(EXERCISE) if c.startswith("def every_visit_values"))
    assert "returns_to_go(" in source
    return source.replace("returns_to_go(", "helper(")


@pytest.mark.parametrize("route", ROUTES)
def test_a_right_answer_stands_in_by_any_route_and_only_during_the_check(route):
    namespace = namespace_with("01_monte_carlo", WRONG, ROUTES[route], through_helper())
    verdict = assess(EXERCISE, namespace)
    assert verdict.status == "passed"
    assert "Judged with a right returns_to_go in place of yours." in verdict.notes
    assert namespace["helper"]([1.0], gamma=1) == [0]


def runs_asked_for(answer, **known):
    """Return the number of trials and the stand-ins of each run that the judge asks for."""
    asked = []

    def run(trials, stand_ins):
        asked.append((len(trials), list(stand_ins)))
        return Run([observe(answer, trial.call) for trial in trials], ["returns_to_go"])

    judge(keys.answer_key(EXERCISE), run, **known)
    return asked


def test_an_endless_earlier_answer_is_never_run_again():
    (only,) = runs_asked_for(lambda *a, **k: 0, endless=["returns_to_go"])
    assert only[1] == ["returns_to_go"]


def test_an_earlier_answer_that_passed_is_doubted_on_one_case_a_part():
    _, retry = runs_asked_for(lambda *a, **k: 0, passed=["returns_to_go"])
    assert retry == (len(keys.answer_key(EXERCISE).parts), ["returns_to_go"])
