"""A first-in, first-out replay buffer of sliding n-step windows."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable_methods

_WINDOW = np.dtype(
    [
        ("reward", "f8"),  # The discounted sum of the window's k rewards.
        ("discount", "f8"),  # γ^k, or 0 if the window ends in termination.
        ("last", "i8"),  # The slot of the window's last step.
        ("action", "i4"),
        ("next_action", "i4"),
    ]
)


@jitable_methods
class Replay(NamedTuple):
    """Each step opens a window, which grows until it has `n` steps or its episode ends.

    A window is a valid target at every length, so none needs flushing.
    """

    states: np.ndarray
    next_states: np.ndarray
    windows: np.ndarray
    n: int
    gamma: float

    def remember(
        self,
        step: int,
        age: int,
        state: np.ndarray,
        action: int,
        reward: float,
        next_state: np.ndarray,
        next_action: int,
        terminated: bool,
    ) -> None:
        """Store the run's step number `step`, which follows `age` others in its episode."""
        capacity = len(self.windows)
        newest = step % capacity
        for k in range(len(state)):
            self.states[newest, k], self.next_states[newest, k] = state[k], next_state[k]
        window = self.windows[newest]
        window["action"], window["next_action"] = action, next_action
        window["reward"], window["discount"] = 0.0, 1.0
        for back in range(min(self.n, age + 1, capacity)):
            window = self.windows[newest - back]
            window["reward"] += window["discount"] * reward
            window["discount"] *= 0.0 if terminated else self.gamma
            window["last"] = newest


def empty_replay(capacity: int, features: int, n: int, gamma: float) -> Replay:
    states, next_states = np.zeros((2, capacity, features), np.float32)
    return Replay(states, next_states, np.zeros(capacity, _WINDOW), n, gamma)
