"""What a learner steps: a compiled table, or any Gymnasium environment."""

from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.jit import allocation_free, jitable_methods
from mfrl_utils.envs.spaces import action_range, numbering
from mfrl_utils.envs.table import Table, draw

PROGRESS = np.dtype(
    [
        ("state", "u4"),
        ("steps", "i8"),
        ("total", "f8"),  # The episode's undiscounted return so far.
        ("limit", "i8"),  # Setting this to 0 from another thread ends the episode.
        ("episodes", "i8"),
        ("padding", "i8", 11),  # Keeps two threads' records off one cache line.
    ],
    align=True,
)


def new_progress(limit: int) -> np.ndarray:
    """Return one `PROGRESS` record, for episodes of at most `limit` steps."""
    progress = np.zeros(1, PROGRESS)
    progress["limit"] = limit
    return progress


@allocation_free
def begin(now: Any, state: int) -> int:
    """Note that an episode starts in `state`, and return it."""
    now["state"], now["steps"], now["total"] = state, 0, 0.0
    return now["state"]


@allocation_free
def advance(now: Any, next_state: int, reward: float) -> bool:
    """Note a step, and return whether the episode's time is up."""
    now["state"] = next_state
    now["steps"] += 1
    now["total"] += reward
    return now["steps"] >= now["limit"]


class Env(Protocol):
    """What a learner's loop sees. States and actions count from 0."""

    def reset(self) -> int: ...

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        """Return (next_state, reward, terminated, truncated)."""


@jitable_methods
class Stream(NamedTuple):
    """SplitMix64 random numbers for compiled code.

    A NumPy Generator takes longer to pass into compiled code than a short run takes to finish.
    """

    word: np.ndarray

    def random(self) -> float:
        z = self.word[0] = self.word[0] + np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53

    def seed(self, value: np.uint64) -> None:
        self.word[0] = value


def new_stream(seed: np.uint64 | int = 0) -> Stream:
    """Return a stream, padded so that two threads' streams are never on one cache line."""
    return Stream(np.full(16, seed, np.uint64))


@jitable_methods
class MDP(NamedTuple):
    """A `Table` in motion, in a form that Numba compiles."""

    first: np.ndarray
    outcomes: np.ndarray
    actions: int
    progress: np.ndarray
    rng: Stream

    def seed(self, value: np.uint64) -> None:
        self.rng.seed(value)

    def reset(self) -> int:
        start = draw(self.first, self.outcomes, len(self.first) - 2, self.rng)[0]
        return begin(self.progress[0], start)

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        now = self.progress[0]
        row = now["state"] * self.actions + action
        next_state, reward, terminated = draw(self.first, self.outcomes, row, self.rng)
        return next_state, reward, terminated, advance(now, next_state, reward)


def moving(table: Table, limit: int) -> MDP:
    """Return an `MDP` of its own for one thread."""
    return MDP(table.first, table.outcomes, table.actions, new_progress(limit), new_stream())


class GymStepper:
    """Any discrete Gymnasium environment as an `Env`, for a learner that runs as Python."""

    def __init__(self, env: gym.Env) -> None:
        self.env = env
        self._actions = list(action_range(env))
        self._number = numbering(env.observation_space)[1]
        self._seed: int | None = None

    def seed(self, value: np.uint64) -> None:
        self._seed = int(value)

    def reset(self) -> int:
        observation, _ = self.env.reset(seed=self._seed)
        self._seed = None
        return self._number(observation)

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        observation, paid, terminated, truncated, _ = self.env.step(self._actions[action])
        reward = float(paid)
        if reward - reward != 0:
            raise ValueError(f"env gave the reward {reward}; rewards must be finite.")
        return self._number(observation), reward, terminated, truncated
