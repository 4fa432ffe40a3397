"""What a deep learner steps: CartPole's dynamics compiled, or any Gymnasium environment.

Both write their observations into two buffers, `previous` and `observation`, so that a compiled
step allocates nothing.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mfrl_utils.engine.jit import jitable_methods
from mfrl_utils.engine.stepping import Stream, new_stream
from mfrl_utils.envs.spaces import action_range, require_env
from mfrl_utils.envs.tabulation import interference

MAX_FEATURES = 100_000
_PROGRESS = np.dtype(
    [
        ("steps", "i8"),
        ("total", "f8"),  # The episode's undiscounted return so far.
        ("limit", "i8"),  # Setting this to 0 from another thread ends the episode.
        ("transitions", "i8"),  # Steps in all episodes.
        ("padding", "i8", 12),  # Keeps two threads' records off one cache line.
    ]
)


class Physics(NamedTuple):
    """The constants of Gymnasium's CartPole, under its own names."""

    gravity: float
    masspole: float
    total_mass: float
    length: float
    polemass_length: float
    force_mag: float
    tau: float
    theta_threshold_radians: float
    x_threshold: float


@jitable_methods
class CartPole(NamedTuple):
    """A pole hinged to a cart, moved on by Euler's method. `state` is kept in double precision."""

    physics: Physics
    state: np.ndarray
    previous: np.ndarray
    observation: np.ndarray
    progress: np.ndarray
    rng: Stream

    def seed(self, value: np.uint64) -> None:
        self.rng.seed(value)

    def reset(self) -> None:
        for k in range(4):
            self.observation[k] = self.state[k] = 0.1 * self.rng.random() - 0.05
        now = self.progress[0]
        now["steps"], now["total"] = 0, 0.0

    def step(self, action: int) -> tuple[float, bool, bool]:
        c, state, now = self.physics, self.state, self.progress[0]
        speed, spin, sin, cos = state[1], state[3], math.sin(state[2]), math.cos(state[2])
        force = c.force_mag if action == 1 else -c.force_mag
        push = (force + c.polemass_length * (spin * spin) * sin) / c.total_mass
        inertia = c.length * (4 / 3 - c.masspole * (cos * cos) / c.total_mass)
        angular = (c.gravity * sin - cos * push) / inertia
        state[0] += c.tau * speed
        state[1] += c.tau * (push - c.polemass_length * angular * cos / c.total_mass)
        state[2] += c.tau * spin
        state[3] += c.tau * angular
        for k in range(4):
            self.previous[k], self.observation[k] = self.observation[k], state[k]
        now["steps"] += 1
        now["total"] += 1.0
        now["transitions"] += 1
        fallen = abs(state[0]) > c.x_threshold or abs(state[2]) > c.theta_threshold_radians
        return 1.0, fallen, now["steps"] >= now["limit"]


def proven_cartpole(env: gym.Env, limit: int) -> CartPole | None:
    """Return array-backed dynamics if they are provably those of `env`, and otherwise None."""
    from gymnasium.envs.classic_control import CartPoleEnv

    base = env.unwrapped
    if type(base) is not CartPoleEnv or interference(env) or base.render_mode == "human":
        return None
    if base.kinematics_integrator != "euler" or base._sutton_barto_reward:
        return None
    physics = Physics(*(float(getattr(base, name)) for name in Physics._fields))
    progress = np.zeros(1, _PROGRESS)
    progress["limit"] = limit
    previous, observation = np.zeros((2, 4), np.float32)
    return CartPole(physics, np.zeros(4), previous, observation, progress, new_stream())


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


def vectoriser(space: spaces.Space) -> Callable[[Any], np.ndarray]:
    """Return a function that turns an observation into a vector, or says why it cannot."""
    size, is_box = spaces.flatdim(space), isinstance(space, spaces.Box)

    def vector(observation: Any) -> np.ndarray:
        if not is_box and observation not in space:
            raise ValueError(f"The observation {observation!r} is outside {space}.")
        flat = observation if is_box else spaces.flatten(space, observation)
        features = np.asarray(flat, np.float32).ravel()
        if len(features) != size or not math.isfinite(features.dot(features)):
            raise ValueError(f"An observation must be {size} finite numbers, not {observation!r}.")
        return features

    return vector


class VectorStepper:
    """Any Gymnasium environment with discrete actions, behind the interface of `CartPole`."""

    def __init__(self, env: gym.Env, limit: int) -> None:
        self.env = env
        self.now = {"steps": 0, "total": 0.0, "limit": limit, "transitions": 0}
        self.progress: Any = [self.now]
        self.previous, self.observation = np.zeros((2, feature_count(env)), np.float32)
        self.raw: Any = None
        """The latest observation, as the environment gave it."""
        self._actions = action_range(env)
        self._vector = vectoriser(env.observation_space)
        self._seed: int | None = None

    def seed(self, value: np.uint64) -> None:
        self._seed = int(value)

    def reset(self) -> None:
        self.raw, _ = self.env.reset(seed=self._seed)
        self.observation[:] = self._vector(self.raw)
        self._seed, self.now["steps"], self.now["total"] = None, 0, 0.0

    def step(self, action: int) -> tuple[float, bool, bool]:
        self.raw, paid, terminated, truncated, _ = self.env.step(self._actions[action])
        self.previous, self.observation = self.observation, self.previous
        self.observation[:] = self._vector(self.raw)
        now, reward = self.now, float(paid)
        if not math.isfinite(reward):
            raise ValueError(f"env gave the reward {reward}; rewards must be finite.")
        now["steps"] += 1
        now["total"] += reward
        now["transitions"] += 1
        return reward, bool(terminated), bool(truncated or now["steps"] >= now["limit"])
