"""Early learning on the 19-state walk, over a grid of step sizes and one other setting.

A method is a `jitable` function that learns from one episode with every step size at once:

    learn(v, states, rewards, alphas, setting, *constants)

`v` has shape (20, len(alphas)): a column per step size, and a last row of zeros for the terminal
state, which is `states[-1]`. γ is 1. Loop over the columns innermost, so that the processor
updates several per instruction.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.arguments import count
from mfrl_utils.engine.generator import Stream, run_seeds
from mfrl_utils.engine.jit import allocation_free, compiled
from mfrl_utils.engine.tables import TableStepper, table_stepper
from mfrl_utils.envs.tabulation import read_table
from mfrl_utils.summaries import mean_and_error

STATES, EPISODES = 19, 10
TRUE_VALUES = np.arange(-9, 10) / 10
ALPHAS = np.concatenate([np.arange(0, 20), np.arange(20, 101, 2)]) / 100
DIVERGED = 10.0
"""A run with a higher score has blown up: any guess within the range of returns is under 2."""


def walk() -> gym.Env:
    """Return the walk: 19 states, -1 for leaving on the left and +1 on the right."""
    return gym.make("mfrl/RandomWalk-v0", states=STATES, left_reward=-1.0)


def walk_episodes(runs: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the episodes that the library's learners meet with this seed, end to end.

    With `states, rewards, starts` as the result, episode k is `states[starts[k]:starts[k + 1]]`.
    Its last entry is the terminal row, and `rewards` has a spare 0 in that place.
    """
    env, seeds, room = table_stepper(read_table(walk())), run_seeds(seed, runs), 128
    starts = np.zeros(runs * EPISODES + 1, np.int64)
    while True:
        states, rewards = np.zeros(room * len(starts), np.int64), np.zeros(room * len(starts))
        if compiled(_record, _nrt=False)(env, seeds[:, 0].copy(), states, rewards, starts):
            return states[: starts[-1]], rewards[: starts[-1]], starts
        room *= 2


def _record(
    env: TableStepper,
    words: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    starts: np.ndarray,
) -> bool:
    """Fill the three arrays, and return whether there was room."""
    t = 0
    for episode in range(len(starts) - 1):
        rng, terminated = Stream(words, episode // EPISODES), False
        state = env.reset(rng, False)
        while not terminated:
            if t + 2 > len(states):
                return False
            states[t] = state
            state, rewards[t], terminated, _ = env.move(state, 0, rng)
            t += 1
        states[t] = STATES
        t = starts[episode + 1] = t + 1
    return True


def sweep(
    learn: Callable[..., None],
    settings: Sequence[float],
    *constants: Any,
    alphas: Sequence[float] | np.ndarray = ALPHAS,
    runs: int = 100,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """Score every setting with every step size, all on the same episodes.

    A run starts from V = 0. Its score is the RMS error over the states, averaged over the ends of
    its 10 episodes. The result holds `settings` and `alphas`, and three arrays with a row per
    setting: the `mean` score, its standard `error`, and how many runs `diverged`. Where any did,
    the first two are NaN.
    """
    grid, runs = np.array(alphas, dtype=float), count("runs", runs, least=2)
    padded = np.pad(grid, (0, -len(grid) % 16))  # Leftover columns would be updated one by one.
    episodes, scores = walk_episodes(runs, seed), np.zeros((runs, len(settings), len(padded)))
    compiled(_scorer(learn))(*episodes, padded, np.array(settings), constants, scores)
    scores = scores[..., : len(grid)]
    diverged = ~(scores <= DIVERGED)
    mean, error = mean_and_error(np.where(diverged, np.nan, scores))
    return {
        "settings": np.array(settings),
        "alphas": grid,
        "mean": mean,
        "error": error,
        "diverged": diverged.sum(axis=0),
    }


@cache
def _scorer(learn: Callable[..., None]) -> Callable[..., None]:
    def score(
        states: np.ndarray,
        rewards: np.ndarray,
        starts: np.ndarray,
        alphas: np.ndarray,
        settings: np.ndarray,
        constants: Any,
        scores: np.ndarray,
    ) -> None:
        squares = np.zeros(len(alphas))
        for run in range(len(scores)):
            for row in range(len(settings)):
                v = np.zeros((STATES + 1, len(alphas)))
                for k in range(run * EPISODES, (run + 1) * EPISODES):
                    start, stop = starts[k], starts[k + 1]
                    route, paid = states[start:stop], rewards[start : stop - 1]
                    learn(v, route, paid, alphas, settings[row], *constants)
                    _add_error(v, squares, scores[run, row])

    # Numba names its cache files after the function, so each method needs a name of its own.
    score.__qualname__ = f"score_{learn.__name__}"
    return score


@allocation_free
def _add_error(v: np.ndarray, squares: np.ndarray, scores: np.ndarray) -> None:
    for state in range(STATES):
        for column in range(len(squares)):
            squares[column] += (v[state, column] - TRUE_VALUES[state]) ** 2
    for column in range(len(squares)):
        scores[column] += np.sqrt(squares[column] / STATES) / EPISODES
        squares[column] = 0.0
