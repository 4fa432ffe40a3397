"""A small call of every public function that computes something, and larger inputs for it."""

import inspect
from functools import cache, partial

import gymnasium as gym
import numpy as np

import mfrl_utils as mfrl
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Table, TableEnv

NETWORKS = ["gradient_mc", "semi_gradient_td", "dqn", "deep_sarsa", "deep_expected_sarsa"]
_PACKAGES = tuple(f"mfrl_utils.{name}" for name in ("envs", "exact", "engine", "reference"))
TABULAR = [
    name
    for name in mfrl.__all__
    if getattr(mfrl, name).__module__.startswith(_PACKAGES)
    and name not in [*NETWORKS, "tile_sarsa_lambda"]
]


def endless(states, actions, limit):
    """Return a task on which each action leads to one of two random states, at a random cost."""
    rng = np.random.default_rng(0)
    targets = rng.integers(states, size=(states, actions, 2)).tolist()
    transitions = [
        [[(0.5, state, -rng.random(), False) for state in pair] for pair in row] for row in targets
    ]
    return gym.wrappers.TimeLimit(TableEnv(Table.of(transitions, np.eye(states)[0])), limit)


def open_lake(side, limit):
    rows = ["S".ljust(side, "F"), *["F" * side] * (side - 2), "G".rjust(side, "F")]
    return gym.make("FrozenLake-v1", desc=rows, max_episode_steps=limit)


INPUTS = {
    "Small": (partial(gym.make, "CliffWalking-v1", max_episode_steps=100), 100),
    "10,000 states": (partial(open_lake, 100, limit=1000), 1000),
    "100,000-step episodes": (partial(endless, 100, 4, limit=100_000), 10),
    "1,000 actions": (partial(endless, 100, 1000, limit=100), 1000),
}
"""How to make each environment, and the number of episodes to play on it."""


@cache
def environment(size):
    return INPUTS[size][0]()


def tabular_call(name, size="Small"):
    """Return the function with its arguments filled in, by their names."""
    env, function = environment(size), getattr(mfrl, name)
    ones = np.ones(table_shape(env))
    known = {"env": env, "episodes": INPUTS[size][1], "gamma": 0.99, "observation": 0}
    known |= {"target": ones / ones.shape[1], "q": ones, "weights": ones}
    wanted = inspect.signature(function).parameters
    arguments = {key: value for key, value in known.items() if key in wanted}
    return partial(function, **arguments, **({"seed": 0} if "options" in wanted else {}))


def network_call(name, width=64):
    """Return a call that takes about 2,000 steps on CartPole, with two hidden layers."""
    function = getattr(mfrl, name)
    length = (
        {"episodes": 90}
        if "episodes" in inspect.signature(function).parameters
        else {"steps": 2000}
    )
    return partial(function, gym.make("CartPole-v1"), hidden=(width, width), seed=0, **length)


def small_call(name):
    if name == "tile_sarsa_lambda":
        return partial(mfrl.tile_sarsa_lambda, gym.make("MountainCar-v0"), episodes=5)
    return network_call(name) if name in NETWORKS else tabular_call(name)
