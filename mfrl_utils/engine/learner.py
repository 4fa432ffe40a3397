"""What an algorithm gives the engine, and what the engine gives it back at each step.

An algorithm is a `Learner`: a few small functions, which the engine calls from its own loop.
`python_runs.run_episode` is that loop in plain Python, and `loop.py` is the same loop compiled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from mfrl_utils.engine.generator import Random
from mfrl_utils.engine.rates import Rate

Settings = TypeVar("Settings")


class Agent(NamedTuple, Generic[Settings]):
    """One run of a learner, as its functions see it. They update its arrays in place."""

    table: np.ndarray
    """What is learned: V, Q or a vector of weights."""
    alpha: Rate
    epsilon: Rate
    gamma: float
    rng: Random
    episode: int
    """How many episodes the run has finished."""
    settings: Settings
    memory: Any
    workspace: Any


class Step(NamedTuple):
    """S_t, A_t, R_{t+1} and S_{t+1}. A state is a row of the table, or a vector of features."""

    state: Any
    action: int
    reward: float
    next_state: Any
    terminated: bool
    """Whether S_{t+1} is terminal. A time limit leaves this False."""
    next_action: int
    """A_{t+1} if the learner `chooses_ahead` and S_{t+1} is not terminal, and otherwise 0."""
    t: int


class Episode(NamedTuple):
    """S_0..S_T, A_0..A_{T-1} and R_1..R_T."""

    states: Sequence[Any] | np.ndarray
    actions: Sequence[int] | np.ndarray
    rewards: Sequence[float] | np.ndarray
    terminated: bool


@dataclass(frozen=True)
class Learner(Generic[Settings]):
    """An algorithm. Mark each of its functions `allocation_free` or `jitable`."""

    act: Callable[[Agent[Settings], Any], int]
    """Chooses the action in a state."""
    step: Callable[[Agent[Settings], Step], None] | None = None
    """Learns from a step, at once."""
    finish: Callable[[Agent[Settings], Episode], None] | None = None
    """Learns from a whole episode, once it has ended."""
    start: Callable[[Agent[Settings], Any], None] | None = None
    """Prepares for an episode, given its first state."""
    chooses_ahead: bool = False
    """Whether A_{t+1} is chosen before the update, as in Sarsa."""
    settings: Settings | None = None
    """A NamedTuple of whatever else is fixed, such as λ or a policy."""
    memory: Callable[[np.ndarray], np.ndarray] | None = None
    """Makes, from a run's first table, an array that the run keeps for as long as it learns."""
    workspace: Callable[[np.ndarray], Any] | None = None
    """Makes, from a table, room to work in. One run after another uses it, and finds it dirty."""
    bootstraps: bool = True
    """If not, an episode that a time limit cuts short biases the result, and the user is told."""
    bounded: bool = True
    """Whether values far beyond what the rewards allow mean that a run has diverged."""

    @property
    def name(self) -> str:
        """The names of its functions, which tell it from every other learner."""
        functions = self.act, self.step, self.finish, self.start
        return "_".join(function.__name__ for function in functions if function)
