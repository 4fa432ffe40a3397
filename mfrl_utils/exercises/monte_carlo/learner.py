"""The whole algorithm: play an episode, update the running means, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.monte_carlo import tables
from mfrl_utils.exercises.monte_carlo.episodes import (
    STATES,
    Policy,
    play_episode,
    routes,
)
from mfrl_utils.reference.returns import discounted_returns


def _evaluate(
    env: gym.Env,
    policy: Policy,
    v: np.ndarray,
    counts: np.ndarray,
    episodes: int,
    gamma: float,
    visits: tables.Visits = tables.first,
    step: Callable[[int], float] = lambda count: 1 / count,
) -> tuple[np.ndarray, np.ndarray]:
    v, counts = np.array(v, dtype=float), np.array(counts)
    for _ in range(episodes):
        states, rewards = play_episode(env, policy)
        used = visits(states)
        for state, target in zip(states[used], discounted_returns(rewards, gamma)[used]):
            counts[state] += 1
            v[state] += step(counts[state]) * (target - v[state])
    return v, counts


def monte_carlo_evaluation(
    env: gym.Env, policy: Policy, v: np.ndarray, counts: np.ndarray, *, episodes: int, gamma: float
) -> tuple[np.ndarray, np.ndarray]:
    return _evaluate(env, policy, v, counts, episodes, gamma)


def _cases(
    *batches: Sequence[tuple[Sequence[int], Ending]],
) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for batch in batches:
            served = routes(rng, *batch)
            counts = rng.integers(1, 4, STATES)
            counts[served["env"].episodes[0][0]] = 0
            yield Case(
                **served,
                v=inputs.values(rng, STATES),
                counts=counts,
                episodes=len(batch),
                **inputs.rates(rng, "gamma"),
            )

    return cases


MONTE_CARLO_EVALUATION = Exercise(
    monte_carlo_evaluation,
    "How good is a Blackjack strategy?",
    parts=[
        Part(
            "one episode", _cases([([0, 1, 0, 2], TERMINATED)], [([0, 1, 1, 2, 0, 3], TERMINATED)])
        ),
        Part(
            "several episodes",
            _cases(
                [([0, 1, 0, 2], TERMINATED), ([1, 2, 1, 0, 0], TERMINATED), ([2, 3], TERMINATED)]
            ),
        ),
        Part(
            "time limits",
            _cases([([0, 1, 0, 3], TRUNCATED), ([2, 1, 2, 0], BOTH), ([1, 0, 2], TRUNCATED)]),
        ),
    ],
    mistakes=[
        slips.no_discount(monte_carlo_evaluation),
        slips.ignores_time_limit(monte_carlo_evaluation),
        tables.COUNTS_REPEATS(partial(_evaluate, visits=tables.every)),
        tables.KEEPS_LAST(partial(_evaluate, visits=tables.last)),
        Mistake(
            "Keeps only the latest return",
            "Each estimate is overwritten, not averaged, so its noise never fades.",
            partial(_evaluate, step=lambda count: 1),
        ),
        Mistake(
            "Counts the new return twice",
            "The step is one over the number of returns, the new one included. With one more, "
            "the starting guess stays in the mean.",
            partial(_evaluate, step=lambda count: 1 / (count + 1)),
        ),
        Mistake(
            "Updates the mean before the count",
            "The count must include the new return, or a state's first return divides by zero.",
            partial(_evaluate, step=lambda count: 1 / (count - 1)),
        ),
        Mistake(
            "Forgets the earlier counts",
            "The first new return wipes out an estimate that already averaged several.",
            altered(monte_carlo_evaluation, counts=lambda case: 0 * case["counts"]),
        ),
    ],
)
