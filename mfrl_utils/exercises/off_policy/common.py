"""Inputs and mistakes that several of the off-policy exercises share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring.exercise import Mistake, altered

DYNAMICS = "Why do we need no model?"
INCREMENTAL = "Can we update the estimates one sample at a time?"
FORBIDDEN = 2
"""The action that the targets of `policies` never take, before any relabelling."""


def ratios(rng: np.random.Generator, size: int) -> np.ndarray:
    """Return up to 8 different ratios. None is near 1, and their products stay moderate."""
    return rng.choice([0.4, 0.6, 0.7, 0.8, 1.2, 1.5, 1.8, 2.2], size, replace=False)


def policies(rng: np.random.Generator, states: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a target and a behaviour over three actions, with no ratio near 1."""
    targets = [[0.25, 0.75, 0], [0.3, 0.7, 0], [0.7, 0.3, 0], [0.75, 0.25, 0], [0.2, 0.8, 0]]
    behaviours = [[0.4, 0.45, 0.15], [0.5, 0.4, 0.1], [0.45, 0.5, 0.05], [0.4, 0.4, 0.2]]
    return rng.choice(targets, states), rng.choice(behaviours, states)


def no_correction(reference: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Leaves out the weights",
        "Every sample counts alike, so this estimates the value of the behaviour policy.",
        altered(reference, target=lambda case: case["behaviour"]),
    )


def upside_down(reference: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Has the ratio upside down",
        "An action that the behaviour takes too seldom must count for more, and this makes it "
        "count for less.",
        altered(reference, target=lambda c: c["behaviour"], behaviour=lambda c: c["target"]),
    )


def target_alone(reference: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Weights by the target's probability alone",
        "The data already hold each action in proportion to the behaviour's probability, and the "
        "weight has to undo that as well.",
        altered(reference, behaviour=lambda case: np.ones_like(case["behaviour"])),
    )


def always(reference: Callable[..., Any], *, weighted: bool) -> Mistake:
    return Mistake(
        f"Always gives the {'weighted' if weighted else 'ordinary'} estimate",
        "The two differ in their divisor: the number of samples, or their total weight.",
        altered(reference, weighted=weighted),
    )


def drops_zero_weights(act: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Does not count samples of weight 0",
        "In the ordinary estimate such a sample adds nothing to the total but still adds to the "
        "count. The large weights are there to balance those zeros.",
        act,
        INCREMENTAL,
    )


def divides_by_zero(act: Callable[..., Any]) -> Mistake:
    return Mistake(
        "Divides by a total weight of 0",
        "While no sample has any weight there is nothing to average. Zero over zero is NaN, which "
        "spoils everything computed from it.",
        act,
    )
