"""Stepping a Gymnasium environment in Python, with its observations as numbers or as vectors."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mfrl_utils.envs.spaces import action_range, numbering, require_env

MAX_FEATURES = 100_000


class GymStepper:
    """An environment whose actions count from 0, and whose observations go through `encode`.

    By default, that gives an observation's row in a table.
    """

    def __init__(self, env: gym.Env, encode: Callable[[Any], Any] | None = None) -> None:
        self.env = env
        self._actions = list(action_range(env))
        self._encode = encode or numbering(env.observation_space)[1]
        self._seed: int | None = None

    def seed(self, value: np.uint64 | int) -> None:
        """Set the seed of the next reset."""
        self._seed = int(value)

    def reset(self) -> Any:
        observation, _ = self.env.reset(seed=self._seed)
        self._seed = None
        return self._encode(observation)

    def step(self, action: int) -> tuple[Any, float, bool, bool]:
        """Return (next_state, reward, terminated, truncated)."""
        observation, paid, terminated, truncated, _ = self.env.step(self._actions[action])
        reward = float(paid)
        if reward - reward != 0:
            raise ValueError(f"env gave the reward {reward}; rewards must be finite.")
        return self._encode(observation), reward, terminated, truncated


def feature_count(env: gym.Env) -> int:
    """Return the length of an observation as a vector. Discrete parts become one-hot."""
    require_env(env)
    if not env.observation_space.is_np_flattenable:
        raise ValueError(
            f"env must have observations of a fixed size, not {env.observation_space}."
        )
    if (size := int(spaces.flatdim(env.observation_space))) > MAX_FEATURES:
        raise ValueError(f"env's observations have {size:,} numbers; the most is {MAX_FEATURES:,}.")
    return size


def require_same_spaces(env: gym.Env, features: int, actions: range) -> None:
    """Refuse an environment other than of the kind that an agent was trained on."""
    if (feature_count(env), action_range(env)) != (features, actions):
        raise ValueError("env must have the observations and actions that were trained on.")


def vectoriser(space: spaces.Space) -> Callable[[Any], np.ndarray]:
    """Return a function that turns an observation into a new vector, or says why it cannot."""
    size, is_box = spaces.flatdim(space), isinstance(space, spaces.Box)

    def vector(observation: Any) -> np.ndarray:
        if not is_box and observation not in space:
            raise ValueError(f"The observation {observation!r} is outside {space}.")
        flat = observation if is_box else spaces.flatten(space, observation)
        features = np.array(flat, np.float32).ravel()
        if len(features) != size or not math.isfinite(features.dot(features)):
            raise ValueError(f"An observation must be {size} finite numbers, not {observation!r}.")
        return features

    return vector
