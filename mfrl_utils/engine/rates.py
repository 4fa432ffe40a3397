"""Step sizes and exploration rates: constants and schedules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.arguments import finite_array, fraction
from mfrl_utils.engine.jit import jitable_methods


@dataclass(frozen=True)
class PerVisit:
    """The schedule that `per_visit` describes."""

    scale: float
    power: float


Schedule = float | Sequence[float] | np.ndarray | Callable[[int], float] | PerVisit
"""A constant, one value per episode, a function of the episode (from 0), or `per_visit(...)`."""


def per_visit(scale: float = 1.0, power: float = 1.0) -> PerVisit:
    """Return the schedule `scale / n**power`, for use as `alpha` or `epsilon`.

    For `alpha`, n counts the updates of that table entry. For `epsilon`, it counts the actions
    chosen in that state. Both counts include the present one.
    """
    return PerVisit(fraction("scale", scale), fraction("power", power))


def expand(name: str, schedule: Schedule, episodes: int) -> tuple[np.ndarray, float]:
    """Return a schedule's value in each episode, and the power of the count that divides it."""
    if isinstance(schedule, PerVisit):
        return np.full(episodes, schedule.scale), schedule.power
    given = [schedule(k) for k in range(episodes)] if callable(schedule) else schedule
    values = finite_array(name, given, (episodes,))
    fraction(name, values.min())
    fraction(name, values.max())
    return values, 0.0


@jitable_methods
class Rate(NamedTuple):
    """A schedule during one episode. `visits` has shape (states, actions)."""

    scale: float
    power: float
    visits: np.ndarray

    def peek(self, state: int, action: int) -> float:
        """Return the rate for the next visit. A rate per state passes 0 as the action."""
        if self.power == 0:
            return self.scale
        return self.scale / (self.visits[state, action] + 1) ** self.power

    def visit(self, state: int, action: int) -> float:
        """Return the rate for this visit, and count it."""
        if self.power == 0:
            return self.scale
        rate = self.peek(state, action)
        self.visits[state, action] += 1
        return rate


def constant(rate: float) -> Rate:
    """Return a fixed rate, for calling an episode's loop directly."""
    return Rate(rate, 0.0, np.zeros((0, 0)))
