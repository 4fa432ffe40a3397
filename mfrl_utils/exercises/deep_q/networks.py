"""Exercises on a network's values and gradient, and on the semi-gradient step."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.reference.returns import one_step_target

NETWORK = "What can replace the table?"
SLOPES = "Which way should the weights move?"
SEMI_GRADIENT = "How does a network learn from an episode?"

Weights = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_PAPER = (
    np.array([[1.0, -1.0], [2.0, 1.0]]),
    np.array([0.0, -1.0]),
    np.array([[3.0, 2.0]]),
    np.array([0.5]),
)


def _network(rng: np.random.Generator, batch: int, *sizes: int) -> tuple[np.ndarray, Weights]:
    """Return features and weights. For the first row, units are on and off in turn, but never 0."""
    d, h, m = sizes
    features, w1 = inputs.values(rng, batch, d), inputs.values(rng, h, d) / 2
    totals = np.abs(inputs.values(rng, h)) * (-1) ** np.arange(h)
    b1 = np.round(totals - w1 @ features[0], 3)
    # The first output is negative for the first row, which exposes a ReLU on the outputs.
    w2, b2 = inputs.values(rng, m, h), inputs.values(rng, m)
    sign = -1 if w2[0] @ np.maximum(totals, 0) + b2[0] > 0 else 1
    return features, (w1, b1, sign * w2, sign * b2)


def network_values(features: np.ndarray, weights: Weights) -> np.ndarray:
    return _values(features, weights)


def _values(features: np.ndarray, weights: Weights, floor: float = 0.0) -> np.ndarray:
    w1, b1, w2, b2 = weights
    return np.maximum(features @ w1.T + b1, floor) @ w2.T + b2


def _values_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in ((1, 2, 2, 1), (2, 2, 2, 2), (4, 3, 5, 2)):
        features, weights = _network(rng, *shape)
        yield Case(features=features, weights=weights)


def _without(*places: int) -> Callable[[Case], Any]:
    return lambda case: tuple(w * (k not in places) for k, w in enumerate(case["weights"]))


VALUES = Exercise(
    network_values,
    NETWORK,
    [Part("the values", _values_cases, [Case(features=np.array([[1.0, 2.0]]), weights=_PAPER)])],
    [
        Mistake(
            "Leaves out the ReLU",
            "Two linear layers in a row are one linear layer, so the hidden units add nothing.",
            partial(_values, floor=-np.inf),
        ),
        Mistake(
            "Clips the outputs at zero",
            "Only the hidden layer has a ReLU. Values are negative wherever rewards are.",
            lambda **case: np.maximum(_values(**case), 0),
        ),
        Mistake(
            "Leaves out the hidden biases",
            "Every hidden unit would then switch on at a plane through the origin.",
            altered(network_values, weights=_without(1)),
        ),
        Mistake(
            "Leaves out the output biases",
            "Each action has a bias of its own, which is added last.",
            altered(network_values, weights=_without(3)),
        ),
    ],
)


def network_gradient(x: np.ndarray, action: int, weights: Weights) -> Weights:
    return _gradient(x, action, weights)


def _gradient(x: np.ndarray, action: int, weights: Weights, slip: str = "") -> Weights:
    w1, b1, w2, b2 = weights
    totals = w1 @ x + b1
    hidden = np.maximum(totals, 0)
    chosen = np.ones(len(b2)) if slip == "every row" else np.eye(len(b2))[action]
    slope = {"no gate": 1, "height": hidden, "corner": totals >= 0}.get(slip, totals > 0)
    back = w2[action] * slope
    return np.outer(back, x), back, np.outer(chosen, totals if slip == "totals" else hidden), chosen


def _gradient_cases(*shapes: tuple[int, int, int]) -> Callable[[Any], Iterator[Case]]:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for k, sizes in enumerate(shapes):
            features, weights = _network(rng, 1, *sizes)
            yield Case(x=features[0], action=(k + 1) % sizes[2], weights=weights)

    return cases


GRADIENT = Exercise(
    network_gradient,
    SLOPES,
    [
        Part(
            "one output",
            _gradient_cases((2, 2, 1), (3, 5, 1)),
            # The second example puts a unit's total at exactly 0.
            [Case(x=np.array([1.0, last]), action=0, weights=_PAPER) for last in (2.0, 1.0)],
        ),
        Part("several outputs", _gradient_cases((2, 2, 2), (2, 4, 3), (4, 3, 3))),
    ],
    [
        Mistake(
            "Passes the gradient through units that are off",
            "A unit with a negative total outputs 0, and still does after a small change to its "
            "weights. Their derivatives are 0.",
            partial(_gradient, slip="no gate"),
        ),
        Mistake(
            "Counts a total of exactly 0 as on",
            "The ReLU has a corner there, and the exercise takes its slope to be 0.",
            partial(_gradient, slip="corner"),
        ),
        Mistake(
            "Uses the ReLU's height as its slope",
            "The slope of a unit that is on is 1, however large its output.",
            partial(_gradient, slip="height"),
        ),
        Mistake(
            "Takes the hidden layer before its ReLU",
            "An output weight multiplies what the hidden unit puts out, which is never negative.",
            partial(_gradient, slip="totals"),
        ),
        Mistake(
            "Gives every action's output weights a gradient",
            "The value of one action does not depend on the output weights of the others.",
            partial(_gradient, slip="every row"),
        ),
    ],
)


def semi_gradient_step(
    weights: np.ndarray,
    x: np.ndarray,
    reward: float,
    next_x: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    terminated: bool,
) -> np.ndarray:
    target = one_step_target(reward, weights @ next_x, terminated, gamma)
    return weights + alpha * (target - weights @ x) * x


def _stepping_along(direction: Callable[[Case], np.ndarray]) -> Callable[..., np.ndarray]:
    def act(**case: Any) -> np.ndarray:
        weights, x = case["weights"], case["x"]
        size = (semi_gradient_step(**case) - weights) @ x / (x @ x)
        return weights + size * direction(Case(case))

    return act


def _step_cases(terminated: bool, rng: np.random.Generator) -> Iterator[Case]:
    for size in (2, 3, 4):
        weights, x, next_x = inputs.values(rng, 3, size)
        yield Case(
            weights=weights,
            x=x,
            reward=inputs.number(rng),
            next_x=next_x,
            **inputs.rates(rng, "alpha", "gamma"),
            terminated=terminated,
        )


_PAPER_STEP = Case(weights=np.array([1.0, 2.0]), x=np.array([1.0, 0.5]), reward=1.0)
_PAPER_STEP.update(next_x=np.array([0.0, 3.0]), alpha=0.1, gamma=0.5, terminated=False)

STEP = Exercise(
    semi_gradient_step,
    SEMI_GRADIENT,
    [
        Part("steps that go on", partial(_step_cases, False), [_PAPER_STEP]),
        Part("steps that terminate", partial(_step_cases, True)),
    ],
    [
        slips.no_discount(semi_gradient_step),
        slips.no_step_size(semi_gradient_step),
        slips.wrong_direction(semi_gradient_step),
        slips.ignores_termination(
            semi_gradient_step,
            "A terminal observation has features like any other, but its value is 0 whatever the "
            "weights make of them.",
        ),
        Mistake(
            "Differentiates through the target",
            "That is the residual gradient. It also drags the next state's value towards this "
            "one's, and settles on other values when transitions are random.",
            _stepping_along(lambda c: c["x"] - c["gamma"] * (not c["terminated"]) * c["next_x"]),
        ),
        Mistake(
            "Leaves out the gradient",
            "Every weight moves by the same amount, whatever it contributed to the estimate.",
            _stepping_along(lambda case: np.ones(len(case["x"]))),
        ),
    ],
)
