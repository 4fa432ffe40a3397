"""Trained networks, as the deep learners return them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.arguments import run_index
from mfrl_utils.engine.layers import matrices, one_blas_thread, weight_count
from mfrl_utils.engine.results import mark_diverged, value_bound
from mfrl_utils.engine.runs import greedy_returns
from mfrl_utils.engine.stepping import require_same_spaces, vectoriser
from mfrl_utils.reference.deep.agent import Timetable, deep_learner
from mfrl_utils.reference.deep.network import initial_weights

_NEVER_LEARNING = Timetable(
    rule=0,
    steps=1,
    alpha=0.0,
    epsilon=0.0,
    explore_steps=0,
    warm_up=2**62,
    update_every=1,
    target_every=0,
)


@dataclass(frozen=True)
class Networks:
    """One trained network per run."""

    returns: Sequence[np.ndarray] = field(repr=False)
    """For each run, the undiscounted return of each finished training episode."""
    lengths: Sequence[np.ndarray] = field(repr=False)
    """For each run, the steps in each of those episodes."""
    sizes: np.ndarray
    """The number of units in each layer, from inputs to outputs."""
    weights: np.ndarray = field(repr=False)
    """Shape (runs, weights); `layers` splits a row into matrices."""
    diverged: np.ndarray
    """Whether each run's values went over twice what the rewards allow, shape (runs,)."""
    observation_space: gym.Space = field(repr=False)

    def __post_init__(self) -> None:
        # Compiled code checks no bounds, and these may have been read from a file.
        sound = self.sizes.dtype == np.int64 and len(self.sizes) > 1 and self.sizes.min() > 0
        shaped = self.weights.dtype == np.float32 and self.weights.ndim == 2
        if not (sound and shaped and self.weights.shape[1] == weight_count(self.sizes)):
            raise ValueError("The weights do not fit the layers.")

    def layers(self, run: int = 0) -> list[np.ndarray]:
        """Return each layer's matrix, shape (outputs, inputs + 1). The last column is the bias."""
        return self._layers[run_index(run, len(self.weights))]

    @cached_property
    def _layers(self) -> list[list[np.ndarray]]:
        return [matrices(self.sizes, weights) for weights in self.weights]

    def _outputs(self, observation: Any, run: int) -> np.ndarray:
        return outputs(self.layers(run), vectoriser(self.observation_space)(observation))


@dataclass(frozen=True)
class ValueNetworks(Networks):
    """What `gradient_mc` and `semi_gradient_td` return."""

    truncated: Sequence[np.ndarray] = field(repr=False)
    """For each run, whether a time limit cut each episode short."""

    def value(self, observation: Any, run: int = 0) -> float:
        """Return V(s)."""
        return float(self._outputs(observation, run)[0])


@dataclass(frozen=True)
class Agents(Networks):
    """What `dqn`, `deep_sarsa` and `deep_expected_sarsa` return."""

    actions: range

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sizes[-1] != len(self.actions):
            raise ValueError("The layers do not fit the actions.")

    def values(self, observation: Any, run: int = 0) -> np.ndarray:
        """Return Q(s, ·), shape (actions,)."""
        return self._outputs(observation, run)

    def act(self, observation: Any, run: int = 0) -> int:
        """Return the greedy action."""
        return self.actions[self.values(observation, run).argmax()]

    def evaluate(self, env: gym.Env, *, episodes: int = 20, seed: int | None = None) -> np.ndarray:
        """Return each run's undiscounted returns when it acts greedily, shape (runs, episodes)."""
        require_same_spaces(env, self.sizes[0], self.actions)
        learner = deep_learner(_NEVER_LEARNING, self.sizes, batch=1, capacity=1, n=1, gamma=1.0)
        with one_blas_thread():
            return greedy_returns(learner, env, self.weights, episodes, seed)


def outputs(layers: Sequence[np.ndarray], features: np.ndarray) -> np.ndarray:
    """Evaluate a network in NumPy, on one feature vector or on rows of them."""
    *hidden, last = layers
    for matrix in hidden:
        features = np.maximum(features @ matrix[:, :-1].T + matrix[:, -1], 0)
    return features @ last[:, :-1].T + last[:, -1]


def first_weights(sizes: np.ndarray, seeds: np.ndarray, earlier: Networks | None) -> np.ndarray:
    """Return a row of weights for each run: new ones, or a copy of those that are resumed."""
    if earlier is None:
        return np.array([initial_weights(sizes, np.random.default_rng(pair)) for pair in seeds])
    if (len(earlier.weights), *earlier.sizes) != (len(seeds), *sizes):
        raise ValueError(
            f"resume has {len(earlier.weights)} runs with layers of {earlier.sizes.tolist()}, but "
            f"env, hidden and runs ask for {len(seeds)} with {sizes.tolist()}."
        )
    return earlier.weights.copy()


def joined(earlier: Sequence[np.ndarray] | None, later: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return each run's log of episodes, after any that it had before it was resumed."""
    return [np.concatenate(pair) for pair in zip(earlier, later)] if earlier else list(later)


def networks_diverged(
    weights: np.ndarray, largest: np.ndarray, extremes: np.ndarray, gamma: float, steps: np.ndarray
) -> np.ndarray:
    """Mark, and warn of, the runs whose `largest` value is far beyond what the rewards allow."""
    broken = ~np.isfinite(weights).all(axis=1)
    bound = value_bound(extremes, gamma, steps, start=1.0)  # A new network's values are near 0.
    return mark_diverged(np.where(broken, np.inf, largest), bound)
