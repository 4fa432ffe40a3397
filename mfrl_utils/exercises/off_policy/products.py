"""Exercises on where a product of importance ratios starts and ends."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.off_policy import common
from mfrl_utils.reference.returns import discounted_returns

LIMITS = "Where does the product start and end?"
Span = Callable[[int], slice]
"""The steps whose ratios are multiplied, for step t."""


def _products(ratios: Any, span: Span) -> np.ndarray:
    return np.array([np.prod(ratios[span(t)]) for t in range(len(ratios))])


def tail_weights(
    states: np.ndarray, actions: np.ndarray, target: np.ndarray, behaviour: np.ndarray
) -> np.ndarray:
    return _weights(lambda t: np.s_[t:], states, actions, target, behaviour)


def _weights(span: Span, states: Any, actions: Any, target: Any, behaviour: Any) -> np.ndarray:
    ratios = np.asarray(target)[states, actions] / np.asarray(behaviour)[states, actions]
    return _products(ratios, span)


def _episode_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, forbidden_steps in ((1, []), (3, []), (5, []), (5, [1]), (2, [1])):
        target, behaviour = common.policies(rng, 4)
        actions, labels = rng.integers(2, size=length), rng.permutation(3)
        actions[forbidden_steps] = common.FORBIDDEN
        yield Case(
            states=rng.permutation(4)[[0, 1, 2, 0, 3][:length]],
            actions=labels.argsort()[actions],
            target=target[:, labels],
            behaviour=behaviour[:, labels],
        )


TAIL_WEIGHTS = Exercise(
    tail_weights,
    common.DYNAMICS,
    [Part("the weights", _episode_cases)],
    [
        common.upside_down(tail_weights),
        common.target_alone(tail_weights),
        Mistake(
            "Multiplies the ratios up to each step",
            "The return from a step depends on the actions from then on. How the episode got there "
            "makes no difference to that state's value.",
            partial(_weights, lambda t: np.s_[: t + 1]),
        ),
        Mistake(
            "Leaves out the step's own ratio",
            "That is the weight for an action value. A state value averages over the first action "
            "too, and the behaviour chose it.",
            partial(_weights, lambda t: np.s_[t + 1 :]),
            LIMITS,
        ),
        Mistake(
            "Uses the step's own ratio alone",
            "Every later action also shaped the return, and the behaviour chose them all.",
            partial(_weights, lambda t: np.s_[t : t + 1]),
        ),
        Mistake(
            "Gives every step the whole episode's weight",
            "Actions before a step do not affect its return. Their ratios add noise, and one zero "
            "among them throws away a usable tail.",
            partial(_weights, lambda t: np.s_[:]),
        ),
    ],
)


def per_decision_returns(ratios: np.ndarray, rewards: np.ndarray, *, gamma: float) -> np.ndarray:
    return _corrected(lambda t, k: np.s_[t : k + 1], ratios, rewards, gamma)


def _corrected(
    span: Callable[[int, int], slice], ratios: Any, rewards: Any, gamma: float
) -> np.ndarray:
    """Return the returns in which the reward of step k, seen from step t, has `span`'s ratios."""
    steps = range(len(rewards))
    paid = [[np.prod(ratios[span(t, k)]) * rewards[k] for k in steps[t:]] for t in steps]
    return np.array([discounted_returns(tail, gamma)[0] for tail in paid])


def _reward_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1], [1, 1], [1, 1, 1, 1], [1, 1, 0, 1, 1]):
        yield Case(
            ratios=common.ratios(rng, len(present)) * present,
            rewards=inputs.values(rng, len(present)),
            **inputs.rates(rng, "gamma"),
        )


PER_DECISION_RETURNS = Exercise(
    per_decision_returns,
    "Must every reward carry the whole product?",
    [
        Part(
            "the returns",
            _reward_cases,
            [Case(ratios=np.array([2.0, 0.5]), rewards=np.array([1.0, 8.0]), gamma=0.5)],
        )
    ],
    [
        slips.no_discount(per_decision_returns),
        Mistake(
            "Gives every reward the whole product",
            "That is the ordinary estimate. It is unbiased too, but each reward carries the noise "
            "of actions that came after it.",
            partial(_corrected, lambda t, k: np.s_[t:]),
        ),
        Mistake(
            "Gives each reward its own ratio alone",
            "Earlier actions decided in which state the reward was earned, so they need correcting "
            "as well.",
            partial(_corrected, lambda t, k: np.s_[k : k + 1]),
        ),
        Mistake(
            "Leaves out the ratio of the action that earned the reward",
            "A reward depends on the action just before it, which the behaviour chose.",
            partial(_corrected, lambda t, k: np.s_[t:k]),
        ),
        Mistake(
            "Starts every product at the episode's first step",
            "The return from a step takes that step's state as given, so its products start there.",
            partial(_corrected, lambda t, k: np.s_[: k + 1]),
        ),
    ],
)


def n_step_weights(ratios: np.ndarray, *, n: int, expected: bool) -> np.ndarray:
    return _window(1, 0, ratios, n, expected)


def _window(first: int, extra: int, ratios: Any, n: int, expected: bool) -> np.ndarray:
    return _products(ratios, lambda t: np.s_[t + first : t + n + (not expected) + extra])


def _window_cases(rng: np.random.Generator, expected: bool) -> Iterator[Case]:
    for n, present in (
        (1, [1] * 3),
        (2, [1] * 5),
        (3, [1, 1, 0, 1, 1, 1, 1]),
        (6, [1] * 4),
        (2, [1]),
    ):
        yield Case(ratios=common.ratios(rng, len(present)) * present, n=n, expected=expected)


def _window_part(name: str, expected: bool) -> Part:
    example = Case(ratios=np.array([7.0, 2, 3, 5]), n=2, expected=expected)
    return Part(name, partial(_window_cases, expected=expected), [example])


N_STEP_WEIGHTS = Exercise(
    n_step_weights,
    LIMITS,
    [_window_part("Sarsa", False), _window_part("Expected Sarsa", True)],
    [
        Mistake(
            "Includes the ratio of the action being valued",
            "An action value takes its own action as given, whoever chose it, so that choice needs "
            "no correction.",
            partial(_window, 0, 0),
        ),
        Mistake(
            "Leaves out Sarsa's last action",
            "Sarsa bootstraps from the action that the behaviour chose n steps on. Uncorrected, "
            "that choice pulls the target towards the behaviour's value.",
            altered(n_step_weights, expected=True),
        ),
        Mistake(
            "Corrects an action that Expected Sarsa does not use",
            "Expected Sarsa averages over its last action under the target policy. The ratio of "
            "the action really taken there only adds noise.",
            altered(n_step_weights, expected=False),
        ),
        Mistake(
            "Ends both products one step early",
            "The last action on which each target depends goes uncorrected. Remember that the "
            "formula's upper limit is included.",
            partial(_window, 1, -1),
        ),
        Mistake(
            "Ends both products one step late",
            "The extra action comes after everything in the target, so its ratio only adds noise.",
            partial(_window, 1, 1),
        ),
    ],
)
