"""Exercises on TD errors, their sums and their means."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.reference import returns, temporal_difference

BOOTSTRAPPING = "Can an estimate stand in for the rest of the return?"
TELESCOPING = "What do the TD errors of an episode add up to?"
BELLMAN = "Do TD errors vanish once the values are right?"


def episode_td_errors(
    v: np.ndarray, states: np.ndarray, rewards: np.ndarray, *, gamma: float, terminated: bool
) -> np.ndarray:
    return temporal_difference.td_errors(v, states, rewards, terminated, gamma)


def _episode_cases(rng: np.random.Generator, terminated: bool) -> Iterator[Case]:
    # The longer routes end on a state that they have already met.
    for route in ([0, 1], [0, 1, 2, 1], [2, 0, 0, 3, 1, 3, 2]):
        yield Case(
            v=inputs.values(rng, 4),
            states=rng.permutation(4)[route],
            rewards=inputs.values(rng, len(route) - 1),
            **inputs.rates(rng, "gamma"),
            terminated=terminated,
        )


def _episode_part(name: str, terminated: bool) -> Part:
    v, states, rewards = np.array([2.0, 4.0]), np.array([0, 1, 1]), np.array([1.0, 3.0])
    example = Case(v=v, states=states, rewards=rewards, gamma=0.5, terminated=terminated)
    return Part(name, partial(_episode_cases, terminated=terminated), [example])


def _last_entry_erased(case: Case) -> np.ndarray:
    erased = case["terminated"] & (np.arange(len(case["v"])) == case["states"][-1])
    return np.where(erased, 0.0, case["v"])


TD_ERRORS = Exercise(
    episode_td_errors,
    BOOTSTRAPPING,
    parts=[
        _episode_part("episodes that terminate", True),
        _episode_part("episodes cut off by a time limit", False),
    ],
    mistakes=[
        slips.no_discount(episode_td_errors),
        slips.ignores_termination(episode_td_errors),
        slips.always_terminates(
            episode_td_errors,
            "An episode that was only cut off still had rewards to come, and the estimate of its "
            "last state stands for them.",
        ),
        Mistake(
            "Drops the next value on every step",
            "The flag describes the last step alone. Every earlier step has a next state.",
            altered(episode_td_errors, gamma=lambda case: case["gamma"] * (not case["terminated"])),
        ),
        Mistake(
            "Erases the last observation's entry",
            "The last observation can also be an ordinary state earlier in the episode, and there "
            "its estimate counts.",
            altered(episode_td_errors, v=_last_entry_erased),
        ),
        Mistake(
            "Returns the targets",
            "An error is a target measured against the estimate of the state that was left.",
            lambda **case: episode_td_errors(**case) + case["v"][case["states"][:-1]],
        ),
        Mistake(
            "Subtracts the wrong way round",
            "A TD error is positive when the step turned out better than the estimate foresaw.",
            lambda **case: -episode_td_errors(**case),
        ),
    ],
)


def partial_td_sums(td_errors: np.ndarray, *, gamma: float) -> np.ndarray:
    return np.cumsum(gamma ** np.arange(len(td_errors)) * td_errors)


def _sum_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps in (1, 3, 7):
        yield Case(td_errors=inputs.values(rng, steps), **inputs.rates(rng, "gamma"))
    yield Case(td_errors=inputs.values(rng, 4), gamma=1.0)


PARTIAL_SUMS = Exercise(
    partial_td_sums,
    TELESCOPING,
    parts=[Part("the sums", _sum_cases, [Case(td_errors=np.array([1.0, -1.0, 4.0]), gamma=0.5)])],
    mistakes=[
        slips.no_discount(partial_td_sums),
        Mistake(
            "Discounts the first error",
            "Every power of γ is one too high. The first step's error counts in full.",
            lambda td_errors, gamma: gamma * partial_td_sums(td_errors, gamma=gamma),
        ),
        Mistake(
            "Returns the terms, not their sums",
            "Each entry should include all the terms before it.",
            lambda **case: np.diff(partial_td_sums(**case), prepend=0),
        ),
        Mistake(
            "Discounts the earlier errors",
            "Shrinking the running total gives the newest error full weight. Seen from the start "
            "of the episode, it is the later errors that count for less.",
            lambda td_errors, gamma: returns.discounted_returns(td_errors[::-1], gamma)[::-1],
        ),
    ],
)


def bellman_errors(
    v: np.ndarray, policy: np.ndarray, onward: np.ndarray, rewards: np.ndarray, *, gamma: float
) -> np.ndarray:
    return (policy * (rewards + gamma * onward @ v)).sum(axis=1) - v


def _model_cases(rng: np.random.Generator) -> Iterator[Case]:
    for states, actions in ((2, 2), (3, 2), (2, 3), (3, 3)):
        # No row is uniform, and every action has a chance of terminating.
        shares = [0.2, 0.8] if actions == 2 else [0.1, 0.3, 0.6]
        yield Case(
            v=inputs.values(rng, states),
            policy=rng.permuted(np.tile(shares, (states, 1)), axis=1),
            onward=rng.integers(1, 7, (states, actions, states)) / 20,
            rewards=inputs.values(rng, states, actions),
            **inputs.rates(rng, "gamma"),
        )


BELLMAN_ERRORS = Exercise(
    bellman_errors,
    BELLMAN,
    parts=[
        Part(
            "the errors",
            _model_cases,
            [
                Case(
                    v=np.array([4.0]),
                    policy=np.array([[0.25, 0.75]]),
                    onward=np.array([[[0.5], [0.0]]]),
                    rewards=np.array([[1.0, 6.0]]),
                    gamma=0.5,
                )
            ],
        )
    ],
    mistakes=[
        slips.no_discount(bellman_errors),
        Mistake(
            "Ignores the policy",
            "The actions were averaged equally. Each counts as often as the policy takes it.",
            altered(
                bellman_errors,
                policy=lambda case: np.ones_like(case["policy"]) / case["policy"].shape[1],
            ),
        ),
        Mistake(
            "Adds up the actions without weights",
            "An expectation weights each action by its probability, so the weights add up to 1.",
            altered(bellman_errors, policy=lambda case: np.ones_like(case["policy"])),
        ),
        Mistake(
            "Leaves out the next state's value",
            "The expected target holds the reward and the discounted estimate of what follows it.",
            altered(bellman_errors, gamma=0.0),
        ),
        Mistake(
            "Returns the backup, not the error",
            "The error is the gap between the expected target and the present estimate.",
            lambda **case: bellman_errors(**case) + case["v"],
        ),
        Mistake(
            "Weights the reward by the chance of going on",
            "A step that terminates is paid too, and the expected rewards already include it.",
            altered(bellman_errors, rewards=lambda case: case["rewards"] * case["onward"].sum(2)),
        ),
    ],
)
