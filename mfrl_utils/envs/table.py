"""A finite environment held as sparse tables, and its Gymnasium face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

OUTCOME = np.dtype(
    [
        ("probability", "f8"),
        ("next_state", "i8"),
        ("reward", "f8"),
        ("terminated", "?"),
        ("noise", "f8"),  # The standard deviation of a normal term added to the reward.
    ]
)
Transitions = Mapping[int, Any] | Sequence[Any]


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
        listed = np.fromiter(((*outcome, 0.0)[:5] for row in rows for outcome in row), OUTCOME)
        possible = listed["probability"] != 0
        first = np.append(0, possible.cumsum())[np.cumsum([0, *map(len, rows)])]
        return cls(states, actions, first.astype(np.uint32), listed[possible])

    def __post_init__(self) -> None:
        # Compiled code checks no bounds, so nothing malformed may get past here.
        probability, next_states = self.outcomes["probability"], self.outcomes["next_state"]
        if ((next_states < 0) | (next_states >= self.states)).any():
            raise ValueError(f"env: P leads outside its {self.states} states.")
        totals = np.bincount(self.rows, probability, self.states * self.actions + 1)
        if (probability < 0).any() or not np.allclose(totals, 1):
            raise ValueError("env: each row of P, and the start, must have total probability 1.")
        if not np.isfinite(self.outcomes["reward"] + self.outcomes["noise"]).all():
            raise ValueError("env: rewards must be finite, but P holds NaN or infinity.")

    @property
    def rows(self) -> np.ndarray:
        """The row that each outcome belongs to."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    @property
    def start(self) -> np.ndarray:
        """The probability of starting in each state."""
        starts = self.outcomes[self.first[-2] :]
        return np.bincount(starts["next_state"], starts["probability"], self.states)

    def row(self, index: int) -> np.ndarray:
        """Return the outcomes of one pair, or the start states."""
        return self.outcomes[self.first[index] : self.first[index + 1]]

    def draw(self, index: int, rng: np.random.Generator) -> tuple[int, float, bool]:
        """Sample (next_state, reward, terminated) from one row."""
        row, chosen = self.row(index), 0
        if len(row) > 1:
            chosen = int(row["probability"][:-1].cumsum().searchsorted(rng.random(), "right"))
        _, next_state, reward, terminated, noise = row.item(chosen)
        return next_state, reward + noise * rng.normal() if noise else reward, terminated


class TableEnv(gym.Env):
    """A Gymnasium environment that is its `Table`, so it is compiled with the learner.

    Its observations and actions count from `first_state` and `first_action`.
    """

    def __init__(self, table: Table, first_state: int = 0, first_action: int = 0) -> None:
        self.table, self.first_state, self.first_action = table, first_state, first_action
        self.observation_space = gym.spaces.Discrete(table.states, start=first_state)
        self.action_space = gym.spaces.Discrete(table.actions, start=first_action)
        self.state = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return self._move(self.table.states * self.table.actions)[0], {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        first, actions = self.first_action, self.table.actions
        if not first <= action < first + actions:
            raise ValueError(f"action must be from {first} to {first + actions - 1}, not {action}.")
        return *self._move(self.state * actions + int(action) - first), False, {}

    def _move(self, row: int) -> tuple[int, float, bool]:
        self.state, reward, terminated = self.table.draw(row, self.np_random)
        return self.first_state + self.state, reward, terminated
