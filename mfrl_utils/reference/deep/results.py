"""Trained networks, as the deep learners return them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.arguments import count
from mfrl_utils.engine.runs import DivergenceWarning
from mfrl_utils.engine.threads import run_seeds
from mfrl_utils.engine.vectors import feature_count, vectoriser
from mfrl_utils.envs.spaces import action_range
from mfrl_utils.envs.tabulation import time_limit
from mfrl_utils.reference.deep.network import matrices
from mfrl_utils.reference.deep.training import Plan, idle_learner, play_runs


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
    """Whether each run's values blew up, shape (runs,). If any did, there is also a warning."""
    observation_space: gym.Space = field(repr=False)

    def layers(self, run: int = 0) -> list[np.ndarray]:
        """Return each layer's matrix, shape (outputs, inputs + 1). The last column is the bias."""
        if count("run", run, least=0) >= len(self.weights):
            raise ValueError(f"run must be below {len(self.weights)}, not {run}.")
        return self._layers[run]

    @cached_property
    def _layers(self) -> list[list[np.ndarray]]:
        return [matrices(self.sizes, weights) for weights in self.weights]

    def _outputs(self, observation: Any, run: int) -> np.ndarray:
        return outputs(self.layers(run), vectoriser(self.observation_space)(observation))


@dataclass(frozen=True)
class ValueNetworks(Networks):
    """What `gradient_mc` and `semi_gradient_td` return."""

    def value(self, observation: Any, run: int = 0) -> float:
        """Return V(s)."""
        return float(self._outputs(observation, run)[0])


@dataclass(frozen=True)
class Agents(Networks):
    """What `dqn`, `deep_sarsa` and `deep_expected_sarsa` return."""

    actions: range

    def values(self, observation: Any, run: int = 0) -> np.ndarray:
        """Return Q(s, ·), shape (actions,)."""
        return self._outputs(observation, run)

    def act(self, observation: Any, run: int = 0) -> int:
        """Return the greedy action."""
        return self.actions[self.values(observation, run).argmax()]

    def evaluate(self, env: gym.Env, *, episodes: int = 20, seed: int | None = None) -> np.ndarray:
        """Return each run's undiscounted returns when it acts greedily, shape (runs, episodes)."""
        episodes = count("episodes", episodes)
        if (feature_count(env), action_range(env)) != (self.sizes[0], self.actions):
            raise ValueError("env must have the observations and actions that were trained on.")
        if (limit := time_limit(env)) is None:
            raise ValueError(
                "env needs a time limit, as in gym.make(..., max_episode_steps=1000), "
                "because a greedy policy may never finish."
            )
        steps = episodes * limit
        plan = Plan(steps, 0.0, 0.0, explore_steps=0, warm_up=steps, update_every=1, target_every=0)
        seeds = run_seeds(seed, len(self.weights))[:, 0]
        returns, _ = play_runs(
            env,
            lambda run: idle_learner(self.sizes, self.weights[run]),
            plan,
            seeds,
            None,
            episodes,
        )
        return np.array(returns)


def outputs(layers: Sequence[np.ndarray], features: np.ndarray) -> np.ndarray:
    """Evaluate a network in NumPy, on one feature vector or on rows of them."""
    *hidden, last = layers
    for matrix in hidden:
        features = np.maximum(features @ matrix[:, :-1].T + matrix[:, -1], 0)
    return features @ last[:, :-1].T + last[:, -1]


def diverged(
    weights: np.ndarray, values: Sequence[float], returns: Sequence[np.ndarray], longest: int
) -> np.ndarray:
    """Mark, and warn of, runs whose largest recent value is far beyond anything that they saw."""
    seen = max(1.0, longest, *(np.abs(totals).max(initial=0) for totals in returns))
    marked = ~(np.isfinite(weights).all(axis=1) & (np.array(values) <= 1e3 * seen))
    if marked.any():
        message = f"{marked.sum()} of {len(marked)} runs diverged; see result.diverged."
        warnings.warn(message, DivergenceWarning, stacklevel=4)
    return marked
