"""Gymnasium's CartPole as compiled code."""

import math
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.jit import jitable_methods
from mfrl_utils.envs.tabulation import interference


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
    """A pole hinged to a cart, moved on by Euler's method. It is a `Stepper` like a `Relay`."""

    physics: Physics
    exact: np.ndarray
    """The latest observation, in double precision."""
    extremes: np.ndarray
    vectors: np.ndarray

    def reset(self, rng: Stream, first: bool) -> int:
        for k in range(4):
            self.vectors[0, k] = self.exact[k] = 0.1 * rng.random() - 0.05
        return 0

    def move(self, state: int, action: int, rng: Stream) -> tuple[int, float, bool, bool]:
        c, exact = self.physics, self.exact
        speed, spin, sin, cos = exact[1], exact[3], math.sin(exact[2]), math.cos(exact[2])
        force = c.force_mag if action == 1 else -c.force_mag
        push = (force + c.polemass_length * (spin * spin) * sin) / c.total_mass
        inertia = c.length * (4 / 3 - c.masspole * (cos * cos) / c.total_mass)
        angular = (c.gravity * sin - cos * push) / inertia
        exact[0] += c.tau * speed
        exact[1] += c.tau * (push - c.polemass_length * angular * cos / c.total_mass)
        exact[2] += c.tau * spin
        exact[3] += c.tau * angular
        for k in range(4):
            self.vectors[1 - state, k] = exact[k]
        fallen = abs(exact[0]) > c.x_threshold or abs(exact[2]) > c.theta_threshold_radians
        return 1 - state, 1.0, fallen, False


def proven_cartpole(env: gym.Env) -> CartPole | None:
    """Return compiled dynamics if they are provably those of `env`, and otherwise None."""
    from gymnasium.envs.classic_control import CartPoleEnv

    base = env.unwrapped
    if type(base) is not CartPoleEnv or interference(env, CartPoleEnv):
        return None
    if base.kinematics_integrator != "euler" or base._sutton_barto_reward:
        return None
    if base.render_mode == "human" or env.action_space != gym.spaces.Discrete(2):
        return None
    if not isinstance(env.observation_space, gym.spaces.Box) or env.observation_space.shape != (4,):
        return None
    physics = Physics(*(float(getattr(base, name)) for name in Physics._fields))
    return CartPole(physics, np.zeros(4), np.ones(2), np.zeros((2, 4), np.float32))
