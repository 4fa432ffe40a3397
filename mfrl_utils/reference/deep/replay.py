"""A first-in, first-out replay buffer of sliding n-step windows."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable_methods
from mfrl_utils.engine.layers import copy_into
from mfrl_utils.engine.learner import Step

WINDOW = np.dtype(
    [
        ("reward", "f8"),  # The discounted sum of the window's k rewards.
        ("discount", "f8"),  # γ^k, or 0 if the window ends in termination.
        ("last", "i8"),  # The slot of the window's last step.
        ("action", "i4"),
        ("next_action", "i4"),  # The action that follows the slot's own step.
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
    counter: np.ndarray
    n: int
    gamma: float

    def steps_seen(self) -> int:
        """Return how many steps it has been given."""
        return self.counter[0]

    def remember(self, step: Step) -> None:
        """Open a window in the oldest slot, and add the step to every window that is open."""
        capacity = len(self.windows)
        newest = self.steps_seen() % capacity
        self.counter[0] += 1
        copy_into(self.states[newest], step.state)
        copy_into(self.next_states[newest], step.next_state)
        window = self.windows[newest]
        window["action"], window["next_action"] = step.action, step.next_action
        window["reward"], window["discount"] = 0.0, 1.0
        for back in range(min(self.n, step.t + 1, capacity)):
            window = self.windows[newest - back]
            window["reward"] += window["discount"] * step.reward
            window["discount"] *= 0.0 if step.terminated else self.gamma
            window["last"] = newest


def empty_replay(capacity: int, features: int, n: int, gamma: float) -> Replay:
    states, next_states = np.zeros((2, capacity, features), np.float32)
    return Replay(states, next_states, np.zeros(capacity, WINDOW), np.zeros(1, np.int64), n, gamma)
