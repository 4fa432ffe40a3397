"""First- and every-visit estimates from a batch of episodes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part
from mfrl_utils.checks.authoring.inputs import Cases
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.monte_carlo.episodes import Episode
from mfrl_utils.reference.monte_carlo import first_visits, nothing_seen
from mfrl_utils.reference.returns import discounted_returns

Visits = Callable[[np.ndarray], np.ndarray]
"""Marks the steps of an episode whose returns are used."""


def first(states: np.ndarray) -> np.ndarray:
    return first_visits(states, nothing_seen(np.zeros(max(states) + 1)))


def last(states: np.ndarray) -> np.ndarray:
    return first(states[::-1])[::-1]


def every(states: np.ndarray) -> np.ndarray:
    return np.ones(len(states), bool)


def _tally(
    episodes: list[Episode], n_states: int, gamma: float, visits: Visits
) -> tuple[np.ndarray, np.ndarray]:
    """Return the total of the returns used and their number, each of shape (episodes, states)."""
    totals, counts = np.zeros((2, len(episodes), n_states))
    for k, (states, rewards) in enumerate(episodes):
        used, visited = visits(states), np.asarray(states)
        totals[k] = np.bincount(visited, used * discounted_returns(rewards, gamma), n_states)
        counts[k] = np.bincount(visited, used, n_states)
    return totals, counts


def _pooled(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)


def first_visit_values(episodes: list[Episode], n_states: int, *, gamma: float) -> np.ndarray:
    return _pooled(*_tally(episodes, n_states, gamma, first))


def every_visit_values(episodes: list[Episode], n_states: int, *, gamma: float) -> np.ndarray:
    return _pooled(*_tally(episodes, n_states, gamma, every))


def _estimator(visits: Visits, combine: Callable[..., np.ndarray] = _pooled) -> Callable[..., Any]:
    return lambda **case: combine(*_tally(**case, visits=visits))


def _cases(*batches: Sequence[Sequence[int]], unvisited: int = 0) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for routes in batches:
            n_states = max(map(max, routes)) + 1 + unvisited
            # With two unvisited states, one is the last, which the data alone would not reveal.
            names = rng.permutation(n_states - unvisited // 2)
            episodes = [(names[list(route)], inputs.values(rng, len(route))) for route in routes]
            yield Case(episodes=episodes, n_states=n_states, **inputs.rates(rng, "gamma"))

    return cases


_ON_PAPER = Case(
    episodes=[
        (np.array([0, 1, 0]), np.array([1.0, 2.0, 8.0])),
        (np.array([0]), np.array([6.0])),
    ],
    n_states=3,
    gamma=0.5,
)
_PARTS = [
    Part("one episode", _cases([[0, 1, 0]], [[0, 1, 1, 2, 0, 1]])),
    Part("several episodes", _cases([[0, 0], [1, 0, 1]], [[0, 1, 0, 0, 2], [1], [2, 1, 1, 0]])),
    Part("unvisited states", _cases([[0, 1, 0, 0], [1, 1], [0]], unvisited=2), [_ON_PAPER]),
]

COUNTS_REPEATS = partial(
    Mistake,
    "Uses every visit",
    "A state that recurs in an episode contributes several overlapping returns. First-visit "
    "Monte Carlo takes only the one that follows its earliest visit.",
)
KEEPS_LAST = partial(
    Mistake,
    "Uses the last visit",
    "Going backwards, the first occurrence that you meet is the episode's last. Its return "
    "covers only futures that never come back to the state, so it is biased.",
)


def _averaging_slips(reference: Callable[..., Any], visits: Visits) -> list[Mistake]:
    return [
        slips.no_discount(reference),
        Mistake(
            "Divides by the number of episodes",
            "A mean divides by the number of returns in it, and that differs from state to "
            "state. An episode that misses a state says nothing about it.",
            _estimator(visits, lambda totals, counts: totals.mean(axis=0)),
        ),
        Mistake(
            "Adds up without averaging",
            "The totals grow with the data. Each must be divided by its number of returns.",
            _estimator(visits, lambda totals, counts: totals.sum(axis=0)),
        ),
        Mistake(
            "Divides by zero for an unvisited state",
            "A state with no returns has no mean. The statement asks for 0 there.",
            _estimator(visits, lambda totals, counts: totals.sum(axis=0) / counts.sum(axis=0)),
        ),
        Mistake(
            "Gives every state the whole episode's return",
            "Rewards that came before a visit are no part of that state's value.",
            lambda episodes, n_states, gamma: reference(
                [_as_if_from_the_start(states, rewards, gamma) for states, rewards in episodes],
                n_states,
                gamma=gamma,
            ),
        ),
    ]


def _as_if_from_the_start(states: np.ndarray, rewards: np.ndarray, gamma: float) -> Episode:
    """Change the rewards so that every step's return is G_0."""
    shares = np.append(np.full(len(rewards) - 1, 1 - gamma), 1)
    return states, discounted_returns(rewards, gamma)[0] * shares


def _first_visits_of_the_batch(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals[counts.argmax(axis=0), np.arange(totals.shape[1])]


FIRST_VISIT_VALUES = Exercise(
    first_visit_values,
    "How can one episode teach us about many states?",
    _PARTS,
    mistakes=[
        *_averaging_slips(first_visit_values, first),
        COUNTS_REPEATS(every_visit_values),
        KEEPS_LAST(_estimator(last)),
        Mistake(
            "Remembers visits across episodes",
            "Each state gets one return in all, however much data there is. A first visit is the "
            "first within its own episode.",
            _estimator(first, _first_visits_of_the_batch),
        ),
    ],
)

EVERY_VISIT_VALUES = Exercise(
    every_visit_values,
    "Should we use every visit?",
    _PARTS,
    mistakes=[
        *_averaging_slips(every_visit_values, every),
        Mistake(
            "Uses first visits only",
            "Here each step of each episode contributes a return, repeated states included.",
            first_visit_values,
        ),
        Mistake(
            "Averages each episode first",
            "An episode with many visits then weighs no more than one with a single visit. That "
            "keeps the bias of one episode for ever, however many are played.",
            _estimator(
                every, lambda totals, counts: _pooled(totals / np.maximum(counts, 1), counts > 0)
            ),
        ),
        Mistake(
            "Counts a repeated state once",
            "Every return is added, but the count rises once per episode. In NumPy, adding to an "
            "array through a list of indices affects a repeated index only once.",
            _estimator(every, lambda totals, counts: _pooled(totals, counts > 0)),
        ),
        Mistake(
            "Keeps one visit per episode, the last",
            "Earlier visits are overwritten. In NumPy, adding to an array through a list of "
            "indices keeps only the last addition to a repeated index.",
            _estimator(last),
        ),
    ],
)
