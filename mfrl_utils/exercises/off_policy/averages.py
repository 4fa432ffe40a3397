"""Exercises on averaging samples that carry weights."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.off_policy import common
from mfrl_utils.reference.off_policy import effective_sample_size


def importance_estimate(
    actions: np.ndarray,
    rewards: np.ndarray,
    target: np.ndarray,
    behaviour: np.ndarray,
    *,
    weighted: bool,
) -> float:
    return _estimate(**locals())


def _estimate(
    actions: Any, rewards: Any, target: Any, behaviour: Any, weighted: bool, slip: str = ""
) -> float:
    weights = np.take(target, actions) / np.take(behaviour, actions)
    count = np.count_nonzero(weights) if slip == "zeros" else len(weights)
    divisor = weights.sum() if weighted else count
    return weights @ rewards / divisor if divisor or slip == "nan" else 0.0


def _decision_cases(rng: np.random.Generator, weighted: bool) -> Iterator[Case]:
    (target,), (behaviour,), never = *common.policies(rng, 1), common.FORBIDDEN
    light = int(target[:2].argmin())  # On its own, it gives a total weight below 1.
    for taken in ([0, 1], [light, never], [0, 1, 1, never], [0, 0, 1, 0, 1], [never, never]):
        labels = rng.permutation(3)
        # Rewards that are far apart and of one sign cannot hide a wrong weight.
        rewards = (1 + 4 * np.array(taken) + rng.integers(20, size=len(taken)) / 10).round(1)
        order = rng.permutation(len(taken))
        yield Case(
            actions=labels.argsort()[taken][order],
            rewards=rewards[order] * rng.choice([-1, 1]),
            target=target[labels],
            behaviour=behaviour[labels],
            weighted=weighted,
        )


def _decision_part(name: str, weighted: bool) -> Part:
    example = Case(
        actions=np.array([0, 1, 1]),
        rewards=np.array([2.0, 5.0, 7.0]),
        target=np.array([0.25, 0.75]),
        behaviour=np.array([0.5, 0.5]),
        weighted=weighted,
    )
    return Part(name, partial(_decision_cases, weighted=weighted), [example])


IMPORTANCE_ESTIMATE = Exercise(
    importance_estimate,
    "What changes if we divide by the total weight?",
    [_decision_part("the ordinary estimate", False), _decision_part("the weighted estimate", True)],
    [
        common.no_correction(importance_estimate),
        common.upside_down(importance_estimate),
        common.target_alone(importance_estimate),
        common.always(importance_estimate, weighted=True),
        common.always(importance_estimate, weighted=False),
        common.drops_zero_weights(partial(_estimate, slip="zeros")),
        common.divides_by_zero(partial(_estimate, slip="nan")),
    ],
)


def running_weighted_estimates(
    weights: np.ndarray, returns: np.ndarray, *, initial: float
) -> np.ndarray:
    return _running(lambda w, total, n: w / total if total else 0, weights, returns, initial)


def _running(step: Callable[..., float], weights: Any, returns: Any, initial: float) -> np.ndarray:
    estimates = [initial]
    for n, (weight, total, sample) in enumerate(zip(weights, np.cumsum(weights), returns), 1):
        estimates.append(estimates[-1] + step(weight, total, n) * (sample - estimates[-1]))
    return np.array(estimates[1:])


def _stream_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1], [1, 1, 1], [0, 1, 1], [0, 0, 1, 1, 0, 1, 1]):
        weights = common.ratios(rng, len(present)) * present
        yield Case(
            weights=weights, returns=inputs.values(rng, len(present)), initial=inputs.number(rng)
        )
    tiny = common.ratios(rng, 3) / 1000  # Long episodes have such weights, and they still count.
    yield Case(weights=tiny, returns=inputs.values(rng, 3), initial=inputs.number(rng))


RUNNING_WEIGHTED_ESTIMATES = Exercise(
    running_weighted_estimates,
    common.INCREMENTAL,
    [
        Part(
            "the running estimate",
            _stream_cases,
            [Case(weights=np.array([0.0, 2, 1]), returns=np.array([5.0, 1, 4]), initial=9.0)],
        )
    ],
    [
        common.divides_by_zero(partial(_running, lambda w, total, n: w / total)),
        Mistake(
            "Divides the weight by the number of samples",
            "That step can exceed 1 and overshoot the return. A sample's step is its share of all "
            "the weight seen so far.",
            partial(_running, lambda w, total, n: w / n if total else 0),
        ),
        Mistake(
            "Leaves the weight out of the step",
            "A heavy sample then moves the estimate no further than one of weight 0.",
            partial(_running, lambda w, total, n: 1 / total if total else 0),
        ),
        Mistake(
            "Adds the weight to the total too late",
            "The total must include the present sample. Only then does the first sample with any "
            "weight replace the initial value.",
            partial(_running, lambda w, total, n: w / (total - w) if total > w else 0),
        ),
        Mistake(
            "Ignores the initial value",
            "Until some weight arrives, the estimate is the one that the caller supplied.",
            altered(running_weighted_estimates, initial=0.0),
        ),
    ],
)


def ordinary_state_means(
    states: np.ndarray, weights: np.ndarray, returns: np.ndarray, *, size: int
) -> np.ndarray:
    return _state_means(**locals())


def _state_means(
    states: Any, weights: Any, returns: Any, size: int, shared: bool = False, skips: bool = False
) -> np.ndarray:
    v, counts = np.zeros(size), np.zeros(size)
    for state, weight, sample in zip(states, weights, returns):
        if weight or not skips:
            counts[state] += 1
            v[state] += (weight * sample - v[state]) / (counts.sum() if shared else counts[state])
    return v


def _record_cases(rng: np.random.Generator) -> Iterator[Case]:
    for route, present in (([0, 1, 0], [1, 1, 0]), ([0, 1, 0, 2, 1, 0, 1], [1, 0, 1, 1, 1, 0, 1])):
        size = max(route) + 2
        yield Case(
            states=rng.permutation(size)[route],
            weights=common.ratios(rng, len(route)) * present,
            returns=inputs.values(rng, len(route)),
            size=size,
        )


ORDINARY_STATE_MEANS = Exercise(
    ordinary_state_means,
    common.INCREMENTAL,
    [Part("the mended function", _record_cases)],
    [
        Mistake(
            "Has both faults still",
            "Both concern the divisor. Ask which samples each state's estimate is the mean of.",
            partial(_state_means, shared=True, skips=True),
        ),
        Mistake(
            "Shares one count among the states",
            "Samples from other states then shrink this state's steps, so its estimate is no "
            "longer the mean of its own samples.",
            partial(_state_means, shared=True),
        ),
        common.drops_zero_weights(partial(_state_means, skips=True)),
    ],
)


def effective_episodes(weights: np.ndarray) -> float:
    return float(effective_sample_size(weights))


def _weight_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1, 1], [1, 0, 1, 1], [1, 1, 1, 0, 0, 1, 1], [0, 0]):
        yield Case(weights=common.ratios(rng, len(present)) * rng.permutation(present))
    yield Case(weights=common.ratios(rng, 3) / 1000)


def _size_mistake(name: str, why: str, formula: Callable[[np.ndarray], float]) -> Mistake:
    return Mistake(name, why, lambda weights: formula(weights) if weights.any() else 0.0)


EFFECTIVE_EPISODES = Exercise(
    effective_episodes,
    "How many episodes is a weighted sample worth?",
    [Part("the effective size", _weight_cases, [Case(weights=np.array([4.0, 0, 1, 1]))])],
    [
        _size_mistake(
            "Does not square the total",
            "Doubling every weight leaves the estimate as it was, so it must not change its worth.",
            lambda w: w.sum() / (w @ w),
        ),
        _size_mistake(
            "Assumes that the weights add up to 1",
            "The reciprocal of the sum of squares is right only for weights scaled to total 1.",
            lambda w: 1 / (w @ w),
        ),
        _size_mistake(
            "Returns a share of the sample",
            "The result is a number of episodes: n equal weights are worth n, not 1.",
            lambda w: w.sum() ** 2 / (w @ w) / len(w),
        ),
        common.divides_by_zero(lambda weights: weights.sum() ** 2 / (weights @ weights)),
    ],
)
