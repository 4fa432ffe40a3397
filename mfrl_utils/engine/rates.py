"""Step sizes and exploration rates: constants and schedules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfrl_utils.arguments import finite_array, fraction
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


class Rates(NamedTuple):
    """A schedule spelt out."""

    scales: np.ndarray
    """Its value in each episode."""
    power: float
    """The power of the count of visits that divides that value."""


def expand(name: str, schedule: Schedule, episodes: int, first: int = 0) -> Rates:
    """Check a schedule, and spell it out for so many episodes, counted from `first`."""
    if isinstance(schedule, PerVisit):
        return Rates(np.full(episodes, schedule.scale), schedule.power)
    if isinstance(schedule, float):
        return Rates(np.full(episodes, fraction(name, schedule)), 0.0)
    given = [schedule(first + k) for k in range(episodes)] if callable(schedule) else schedule
    values = finite_array(name, given, (episodes,))
    fraction(name, values.min())
    fraction(name, values.max())
    return Rates(values, 0.0)


@jitable_methods
class Rate(NamedTuple):
    """A schedule during one episode. Give `action` only for a rate per state and action."""

    scale: float
    power: float
    visits: np.ndarray

    def peek(self, state: int, action: int = 0) -> float:
        """Return the rate for the next visit."""
        if self.power == 0:
            return self.scale
        return self.scale / (self.visits[state, action] + 1) ** self.power

    def latest(self, state: int, action: int = 0) -> float:
        """Return the rate that the last visit had."""
        if self.power == 0:
            return self.scale
        return self.scale / max(self.visits[state, action], 1.0) ** self.power

    def visit(self, state: int, action: int = 0) -> float:
        """Return the rate for this visit, and count it."""
        if self.power == 0:
            return self.scale
        self.visits[state, action] += 1
        return self.scale / self.visits[state, action] ** self.power
