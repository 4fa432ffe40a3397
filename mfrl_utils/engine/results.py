"""What learners report, and the warnings that go with it."""

import inspect
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

MARGIN = 2.0
"""Estimates may overshoot a little. One that is this many times the most possible has diverged."""


class DivergenceWarning(RuntimeWarning):
    """Some runs' estimates went far beyond any value that the rewards allow."""


class TruncationWarning(RuntimeWarning):
    """A time limit cut short some episodes of a Monte Carlo method, which biases its estimates."""


@dataclass(frozen=True)
class Checkpoint:
    """What `resume` needs besides the tables. Each array has a row for each run."""

    learner: str
    words: np.ndarray
    alpha_visits: np.ndarray
    epsilon_visits: np.ndarray
    memory: np.ndarray


@dataclass(frozen=True)
class Result:
    """What every learner that counts episodes reports."""

    returns: np.ndarray
    """Undiscounted return of each episode, shape (runs, episodes)."""
    lengths: np.ndarray
    """Steps in each episode, shape (runs, episodes)."""
    truncated: np.ndarray
    """Whether a time limit cut each episode short, shape (runs, episodes)."""
    snapshots: np.ndarray
    """The table after each number of episodes in `keep`, shape (runs, len(keep), ...)."""
    diverged: np.ndarray
    """Whether each run's values are over twice what the rewards allow, shape (runs,)."""
    checkpoint: Checkpoint = field(repr=False)


@dataclass(frozen=True)
class ControlResult(Result):
    q: np.ndarray
    """Final action values, shape (runs, states, actions)."""


@dataclass(frozen=True)
class PredictionResult(Result):
    v: np.ndarray
    """Final state values, shape (runs, states)."""


def value_bound(extremes: np.ndarray, gamma: float, steps: np.ndarray, start: float) -> np.ndarray:
    """Return the largest size that backups could give a value, in runs of so many `steps`.

    `extremes` are the largest sizes of a reward that does not end an episode and of one that does,
    and `start` is that of a value before learning.
    """
    each_step, last = extremes[0], max(extremes[1], start)
    bound = last + each_step * steps
    return bound if gamma == 1 else np.minimum(bound, max(last, each_step / (1 - gamma)))


def mark_diverged(largest: np.ndarray, bound: np.ndarray | float) -> np.ndarray:
    """Mark, and warn of, the runs whose `largest` value is not finite or far beyond the bound."""
    diverged = ~(np.isfinite(largest) & (largest <= MARGIN * bound))
    if diverged.any():
        _warn(
            f"{diverged.sum()} of {len(diverged)} runs diverged: values reached "
            f"{largest[diverged].max():.4g} in size, far more than the rewards allow. "
            "See result.diverged.",
            DivergenceWarning,
        )
    return diverged


def warn_if_truncated(truncated: np.ndarray) -> None:
    """Warn if a time limit cut any of a Monte Carlo method's episodes."""
    if truncated.any():
        _warn(
            f"A time limit cut {truncated.sum():,} of {truncated.size:,} episodes short. Their "
            "returns lack the later rewards, which biases Monte Carlo estimates. "
            "See result.truncated; raise the limit, or use a TD method.",
            TruncationWarning,
        )


def _warn(message: str, category: type[Warning]) -> None:
    """Warn at the line outside this package that the call came from."""
    package, frame, level = str(Path(__file__).parents[1]), inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
