"""The exercises on λ-returns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import Cases
from mfrl_utils.checks.cases import Case
from mfrl_utils.engine.rates import constant
from mfrl_utils.exercises.lambda_returns import episodes as recorded
from mfrl_utils.reference import lambda_returns as library

MIXING = "Must we choose one n?"
Weights = Callable[[int, float], np.ndarray]


def lambda_weights(steps: int, *, lam: float) -> np.ndarray:
    return library.mixture_weights(steps, lam)


def _weight_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps in (1, 2, 3, int(rng.integers(4, 9))):
        yield Case(steps=steps, lam=int(rng.integers(550, 950)) / 1000)
    yield from (Case(steps=int(rng.integers(2, 6)), lam=lam) for lam in (0.0, 1.0))


def _series(steps: int, lam: float) -> np.ndarray:
    return (1 - lam) * lam ** np.arange(steps)


def _with_leftover(weights: np.ndarray, lam: float) -> np.ndarray:
    return np.append(weights[:-1], lam ** (len(weights) - 1))


_WRONG_WEIGHTS: list[tuple[str, str, Weights]] = [
    (
        "Drops the leftover weight",
        "The weights add up to less than 1, which shrinks every target towards 0. All the "
        "returns that look beyond the episode's end are the last one, so it gets their weight.",
        _series,
    ),
    (
        "Divides by 1 − λ",
        "The powers of λ already add up to more than 1. Dividing makes the total larger still, "
        "where an average needs a total of 1.",
        lambda steps, lam: _with_leftover(lam ** np.arange(steps) / (1 - lam), lam),
    ),
    (
        "Starts the powers of λ at 1",
        "Every weight has one factor λ too many, so λ = 0 gives nothing and not TD's target.",
        lambda steps, lam: lam * lambda_weights(steps, lam=lam),
    ),
    (
        "Rescales the weights",
        "They add up to 1, but the leftover weight has been shared among all the returns. It "
        "belongs to the last one alone, or λ = 1 is not Monte Carlo.",
        lambda steps, lam: lam ** np.arange(steps) / (lam ** np.arange(steps)).sum(),
    ),
]


def _weights_mistake(name: str, why: str, weights: Weights) -> Mistake:
    return Mistake(name, why, lambda steps, lam: weights(steps, lam))


def lambda_return(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    t: int,
    *,
    gamma: float,
    lam: float,
    terminated: bool,
) -> float:
    return all_lambda_returns(v, states, rewards, gamma=gamma, lam=lam, terminated=terminated)[t]


def _mixture_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, t in [(2, 1), (3, 0), (5, 1)]:
        for terminated in (True, False):
            yield recorded.episode(rng, length, terminated, t=t, **recorded.rates(rng, "lam"))
    yield from (recorded.episode(rng, 4, False, t=1, lam=lam) for lam in (0.0, 1.0))


def _mixture_mistake(name: str, why: str, weights: Weights) -> Mistake:
    def act(
        v: Any, states: Any, rewards: Any, t: int, gamma: float, lam: float, **end: bool
    ) -> Any:
        steps = len(rewards) - t
        returns = [
            library.n_step_returns(rewards, v[states[1:]], end["terminated"], gamma, n + 1)[t]
            for n in range(steps)
        ]
        return weights(steps, lam) @ returns

    return Mistake(name, why, act)


def all_lambda_returns(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    gamma: float,
    lam: float,
    terminated: bool,
) -> np.ndarray:
    return library.lambda_returns(rewards, [v[s] for s in states[1:]], terminated, gamma, lam)


def _episode_cases(terminated: bool) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for length in (1, 3, 7):
            yield recorded.episode(rng, length, terminated, **recorded.rates(rng, "lam"))
        yield from (recorded.episode(rng, 4, terminated, lam=lam) for lam in (0.0, 1.0))

    return cases


def _recursion_from_zero(**case: Any) -> np.ndarray:
    """The λ-returns when the return beyond a time limit is taken to be 0 in place of V(S_T)."""
    last = 0.0 if case["terminated"] else case["v"][case["states"][-1]]
    lost = last * (case["gamma"] * case["lam"]) ** np.arange(len(case["rewards"]), 0, -1)
    return all_lambda_returns(**case) - lost


def td_error_weights(weights: np.ndarray, *, gamma: float) -> np.ndarray:
    return gamma ** np.arange(len(weights)) * np.cumsum(weights[::-1])[::-1]


def _share_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shares in ([20], [6, 14], [3, 0, 12, 5], [1, 2, 3, 5, 9]):
        yield Case(weights=rng.permutation(shares) / 20, **recorded.rates(rng, "gamma"))


def _summing(name: str, why: str, total: Callable[[np.ndarray], np.ndarray]) -> Mistake:
    return Mistake(
        name, why, lambda weights, gamma: gamma ** np.arange(len(weights)) * total(weights)
    )


def offline_lambda_update(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
    summed: bool,
) -> np.ndarray:
    v = np.array(v, dtype=float)
    library.offline_lambda_update(
        v, states, rewards, terminated, constant(alpha), gamma, lam, summed
    )
    return v


def _update_cases(summed: bool) -> Cases:
    return lambda rng: (
        recorded.episode(rng, length, ended, summed=summed, **recorded.rates(rng, "alpha", "lam"))
        for length, ended in [(1, False), (3, True), (6, False), (7, True)]
    )


def _fresh_targets(v: np.ndarray, alpha: float, summed: bool, **case: Any) -> np.ndarray:
    new = v.copy()
    for t, state in enumerate(case["states"][:-1]):
        new[state] += alpha * (lambda_return(new, t=t, **case) - (v if summed else new)[state])
    return new


def _last_visit_only(v: np.ndarray, alpha: float, summed: bool, **case: Any) -> np.ndarray:
    if not summed:
        return offline_lambda_update(v, alpha=alpha, summed=False, **case)
    new, visited = v.copy(), case["states"][:-1]
    new[visited] += alpha * (all_lambda_returns(v, **case) - v[visited])
    return new


def _paper_update(summed: bool) -> Case:
    episode = {"v": np.zeros(1), "states": np.zeros(4, int), "rewards": np.ones(3)}
    return Case(episode, alpha=0.5, gamma=1.0, lam=1.0, terminated=True, summed=summed)


EXERCISES = [
    Exercise(
        lambda_weights,
        MIXING,
        [Part("the weights", _weight_cases, [Case(steps=3, lam=0.9)])],
        [_weights_mistake(*wrong) for wrong in _WRONG_WEIGHTS],
    ),
    Exercise(
        lambda_return,
        MIXING,
        [
            Part(
                "the λ-return",
                _mixture_cases,
                [Case(recorded.ON_PAPER, t=0, lam=0.25, terminated=True)],
            )
        ],
        [
            *recorded.target_slips(lambda_return),
            recorded.gives_the_error(lambda_return),
            *(_mixture_mistake(*wrong) for wrong in _WRONG_WEIGHTS[:2]),
        ],
    ),
    Exercise(
        td_error_weights,
        "How much does each TD error count?",
        [Part("the weights", _share_cases, [Case(weights=np.array([0.5, 0.3, 0.2]), gamma=0.5)])],
        [
            slips.no_discount(td_error_weights),
            _summing(
                "Sums over the wrong triangle",
                "A TD error belongs to the returns that are long enough to reach it, not to "
                "those that stop at or before it.",
                np.cumsum,
            ),
            _summing(
                "Leaves out the diagonal",
                "The return that ends with a TD error contains it too. The first TD error is in "
                "every return, so its weight must be 1.",
                lambda weights: 1 - np.cumsum(weights),
            ),
        ],
    ),
    Exercise(
        all_lambda_returns,
        "Can we get every λ-return in one pass?",
        [
            Part(
                "episodes that terminate",
                _episode_cases(True),
                [Case(recorded.ON_PAPER, lam=0.25, terminated=True)],
            ),
            Part("time limits", _episode_cases(False)),
        ],
        [
            *recorded.target_slips(all_lambda_returns),
            recorded.bootstraps_early(all_lambda_returns),
            recorded.gives_the_error(all_lambda_returns),
            Mistake(
                "Swaps λ and 1 − λ",
                "λ is the share of the sampled future, so λ = 0 must give TD's target.",
                altered(all_lambda_returns, lam=lambda case: 1 - case["lam"]),
            ),
            Mistake(
                "Drops the leftover weight at a time limit",
                "The last step has only a one-step return, which must get all of the weight. "
                "Here the last state's estimate gets only the share 1 − λ.",
                _recursion_from_zero,
            ),
        ],
    ),
    Exercise(
        offline_lambda_update,
        "How do we learn from λ-returns?",
        [
            Part("sequential updates", _update_cases(False), [_paper_update(False)]),
            Part("summed updates", _update_cases(True), [_paper_update(True)]),
        ],
        [
            *recorded.target_slips(offline_lambda_update),
            slips.no_step_size(offline_lambda_update),
            slips.wrong_direction(offline_lambda_update),
            Mistake(
                "Always updates sequentially",
                "A summed update measures every error against the table from before the episode.",
                altered(offline_lambda_update, summed=False),
            ),
            Mistake(
                "Always sums the updates",
                "A sequential update measures each error against the latest estimate, which is "
                "what stops it overshooting.",
                altered(offline_lambda_update, summed=True),
            ),
            Mistake(
                "Recomputes the targets as it goes",
                "That is a third algorithm. Here all targets come from the table as it was "
                "before the episode.",
                _fresh_targets,
            ),
            Mistake(
                "Keeps one increment per state",
                "Every visit should add its increment. Assigning through an array of indices "
                "keeps only the last one for a state that is repeated.",
                _last_visit_only,
            ),
        ],
    ),
]
