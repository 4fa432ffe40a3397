"""A finite environment held as sparse tables, and its Gymnasium face."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.jit import allocation_free

# Indices are unsigned, so that compiled code need not allow for counting from the end.
OUTCOME = np.dtype(
    [
        ("probability", "f8"),
        ("next_state", "u4"),
        ("terminated", "?"),
        ("even", "?"),  # Whether all the outcomes in its row are equally likely.
        ("reward", "f8"),
        ("noise", "f8"),  # The standard deviation of a normal term added to the reward.
    ],
    align=True,
)
_LISTED = np.dtype(
    {
        "names": ["probability", "next_state", "reward", "terminated", "noise"],
        "formats": ["f8", "i8", "f8", "?", "f8"],
    }
)
Transitions = Mapping[int, Any] | Sequence[Any]


class Random(Protocol):
    """Any source of uniform numbers in [0, 1): NumPy's, Python's or a compiled `Stream`."""

    def random(self) -> float: ...


@dataclass(frozen=True)
class Table:
    """The whole truth about a finite environment.

    With k = state * actions + action, that pair's outcomes are `outcomes[first[k]:first[k + 1]]`.
    One more row, after the last pair, holds the start states.
    """

    states: int
    actions: int
    first: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, transitions: Transitions, start: ArrayLike) -> "Table":
        """Build it from Gymnasium's `P` format and the probability of starting in each state.

        `transitions[s][a]` lists (probability, next_state, reward, terminated[, noise]).
        """
        states, actions = len(transitions), len(transitions[0])
        rows = [transitions[s][a] for s in range(states) for a in range(actions)]
        rows.append([(p, s, 0.0, False) for s, p in enumerate(np.asarray(start).tolist())])
        listed = np.fromiter(((*outcome, 0.0)[:5] for row in rows for outcome in row), _LISTED)
        possible = listed["probability"] != 0
        first = np.append(0, possible.cumsum())[np.cumsum([0, *map(len, rows)])]
        listed = listed[possible]
        if ((listed["next_state"] < 0) | (listed["next_state"] >= states)).any():
            raise ValueError(f"env: next states must be from 0 to {states - 1}.")
        outcomes = np.zeros(len(listed), OUTCOME)
        outcomes[list(_LISTED.names or ())] = listed
        table = cls(states, actions, first.astype(np.uint32), outcomes)
        table._validate()
        row = table.rows
        unequal = np.abs(outcomes["probability"] * np.diff(first)[row] - 1) > 1e-14
        outcomes["even"] = np.bincount(row, unequal)[row] == 0
        return table

    @property
    def rows(self) -> np.ndarray:
        """The row that each outcome belongs to."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    @property
    def start(self) -> np.ndarray:
        """The probability of starting in each state."""
        starts = self.outcomes[self.first[-2] :]
        return np.bincount(starts["next_state"], starts["probability"], self.states)

    def _validate(self) -> None:
        # Compiled code checks no bounds, so nothing malformed may get past here.
        probability = self.outcomes["probability"]
        totals = np.bincount(self.rows, probability, len(self.first) - 1)
        if (probability < 0).any() or not np.allclose(totals, 1):
            raise ValueError("env: each row of P, and the start, must have total probability 1.")
        if not np.isfinite(self.outcomes["reward"] + self.outcomes["noise"]).all():
            raise ValueError("env: rewards must be finite, but P holds NaN or infinity.")


@allocation_free
def draw(first: np.ndarray, outcomes: np.ndarray, row: int, rng: Random) -> tuple[int, float, bool]:
    """Sample (next_state, reward, terminated) from one row of a table."""
    chosen, last = first[np.uint64(row)], first[np.uint64(row + 1)] - 1
    if chosen < last and outcomes[np.uint64(chosen)]["even"]:
        chosen += below(last + 1 - chosen, rng)
    elif chosen < last:
        # Counting, where a search would stop early, leaves the processor no branch to mispredict.
        u, total = rng.random(), 0.0
        for k in range(chosen, last):
            total += outcomes[np.uint64(k)]["probability"]
            chosen += u >= total
    outcome = outcomes[np.uint64(chosen)]
    reward = outcome["reward"]
    if outcome["noise"] != 0:
        reward += outcome["noise"] * standard_normal(rng)
    return outcome["next_state"], reward, outcome["terminated"]


@allocation_free
def below(bound: int, rng: Random) -> int:
    """Sample from 0 to `bound` - 1, each as likely as the next to within 2^-32.

    In whole numbers, the product is ready sooner after `bound` is known than in floating point.
    """
    return int(rng.random() * 2**32) * int(bound) >> 32


@allocation_free
def standard_normal(rng: Random) -> float:
    """Sample N(0, 1) by the Box-Muller transform."""
    return math.sqrt(-2 * math.log(1 - rng.random())) * math.cos(2 * math.pi * rng.random())


class TableEnv(gym.Env):
    """A Gymnasium environment that is its `Table`, so it is compiled with the learner."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.observation_space = gym.spaces.Discrete(table.states)
        self.action_space = gym.spaces.Discrete(table.actions)
        self.state = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return self._move(self.table.states * self.table.actions)[0], {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.table.actions:
            raise ValueError(f"action must be from 0 to {self.table.actions - 1}, not {action}.")
        return *self._move(self.state * self.table.actions + int(action)), False, {}

    def _move(self, row: int) -> tuple[int, float, bool]:
        state, reward, terminated = draw(self.table.first, self.table.outcomes, row, self.np_random)
        self.state = int(state)
        return self.state, float(reward), bool(terminated)
