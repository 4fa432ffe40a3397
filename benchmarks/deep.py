"""Race one-step DQN, with an update at every step, against Stable-Baselines3 and JAX."""

import gymnasium as gym
import numpy as np

import mfrl_utils as mfrl
from benchmarks.measure import race, ratio, spread, table
from benchmarks.peers import jax_dqn, sb3

SETTINGS = {
    "hidden": (64, 64),
    "batch": 64,
    "alpha": 1e-3,
    "gamma": 0.99,
    "epsilon": 0.1,
    "explore_steps": 1000,
    "target_every": 250,
    "seed": 0,
}
STEPS, SB3_STEPS = 10_000, 600
"""The JAX agent slows down on longer runs, which would flatter us."""


def ours(env):
    def train(steps=STEPS):
        mfrl.dqn(env, steps=steps, n=1, update_every=1, warm_up=0, **SETTINGS)
        return steps

    train(10)
    return train


def in_sb3(env):
    sb3.learn(env, steps=10, **SETTINGS)
    return lambda: sb3.learn(env, steps=SB3_STEPS, **SETTINGS)


def in_jax():
    def train():
        return np.asarray(jax_dqn.learn(steps=STEPS, **SETTINGS))

    # A random policy lasts 22 steps.
    if (late := train()[STEPS // 2 :]).sum() < 100 * np.count_nonzero(late):
        raise AssertionError("The JAX agent did not learn to balance for 100 steps.")
    return lambda: len(train())


def rows():
    pole, acrobot = gym.make("CartPole-v1"), gym.make("Acrobot-v1")
    speed, theirs, jitted = race(ours(pole), in_sb3(pole), in_jax())
    cells = spread(speed), spread(theirs), ratio(speed, theirs, 50)
    yield "CartPole, compiled", *cells, spread(jitted), ratio(speed, jitted, 1.5)
    speed, theirs = race(ours(acrobot), in_sb3(acrobot))
    yield "Acrobot, from Python", spread(speed), spread(theirs), ratio(speed, theirs, 15), "", ""


def main():
    print("Updates a second on one core:\n")
    table(["Task", "Ours", "Stable-Baselines3", "Lead", "JAX", "Lead"], rows())
