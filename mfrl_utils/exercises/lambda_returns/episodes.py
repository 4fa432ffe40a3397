"""Recorded episodes, and the slips that any target built from one can make."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, altered
from mfrl_utils.checks.cases import Case

ROUTE = [0, 1, 0, 2, 1, 1, 0, 2]
"""Revisits states after one, two and three steps, and ends in states that were met earlier."""

ON_PAPER = {
    "v": np.array([4.0, 8.0, 16.0]),
    "states": np.array([0, 1, 2, 1]),
    "rewards": np.array([1.0, 2.0, 4.0]),
    "gamma": 0.5,
}
"""The lesson's small episode."""

# Powers of γ stay large enough for a slip in the last term to show, and no two rates coincide.
_PERCENTAGES = {"gamma": (70, 91), "lam": (53, 68), "alpha": (15, 30)}


def rates(rng: np.random.Generator, *names: str) -> dict[str, float]:
    return {name: int(rng.integers(*_PERCENTAGES[name])) / 100 for name in names}


def table(rng: np.random.Generator) -> np.ndarray:
    """Return values for four states, of both signs, and at least 0.5 from 0 and from each other."""
    return rng.permutation(np.array([-30, -15, 10, 25]) + rng.integers(11, size=4)) / 10


def episode(rng: np.random.Generator, length: int, terminated: bool, **more: Any) -> Case:
    states = rng.permutation(4)[ROUTE[: length + 1]]
    case = Case(v=table(rng), states=states, rewards=inputs.values(rng, length))
    return Case(case, **rates(rng, "gamma"), terminated=terminated, **more)


def target_slips(reference: Callable[..., Any]) -> list[Mistake]:
    return [
        slips.no_discount(reference),
        slips.ignores_termination(reference),
        slips.always_terminates(
            reference,
            "When a time limit ends the episode, its last state still has value, and the target "
            "must include it.",
        ),
    ]


def bootstraps_early(reference: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Bootstraps from one state too early",
        "The estimate must stand for what comes after the last reward used. The state before "
        "that reward already counts it.",
        altered(reference, states=lambda case: np.roll(case["states"], 1)),
    )


def gives_the_error(reference: Callable[..., Any]) -> Mistake:
    def act(**case: Any) -> Any:
        return reference(**case) - case["v"][case["states"][case.get("t", slice(-1))]]

    return Mistake(
        "Gives the error, not the return",
        "The result is the return minus the state's own estimate. An update that takes it for a "
        "target subtracts that estimate twice.",
        act,
    )
