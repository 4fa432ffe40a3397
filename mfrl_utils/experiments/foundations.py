"""The experiments of the lesson on foundations."""

import gymnasium as gym
import numpy as np

from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.exact import Model, optimal_action_values, optimal_values, policy_values

_RICH = [[(0.5, 0, 4.0, False), (0.5, 1, 4.0, False)], [(1.0, 0, 0.0, False)]]
_POOR = [[(1.0, 1, 1.0, False)], [(1.0, 0, 0.0, False)]]


def field_values(*, gamma: float, chances: int) -> np.ndarray:
    """Return the field's values under a grid of policies, shape (chances, chances, 2).

    The chance of resting runs from 0 to 1: when rich along the first axis, when poor the second.
    """
    field = TableEnv(Table.of([_RICH, _POOR], start=[1.0, 0.0]))
    rows = [(1 - rest, rest) for rest in np.linspace(0, 1, chances)]
    return np.array([[policy_values(field, [a, b], gamma=gamma) for b in rows] for a in rows])


def solved_lake(*, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Return an optimal action for each state of the lake, and the optimal values."""
    q = optimal_action_values(gym.make("FrozenLake-v1"), gamma=gamma)
    return q.round(9).argmax(axis=1), q.max(axis=1)


def rounds_on_the_lake(*, sweeps: int, gamma: float, within: float = 1e-3) -> np.ndarray:
    """Return the distance to v_* at the start and after each round, until it is `within`.

    A round makes the policy greedy for the table, and evaluates it with `sweeps` sweeps.
    """
    lake = gym.make("FrozenLake-v1")
    model, best = Model(lake, gamma), optimal_values(lake, gamma=gamma)
    v, states, distances = np.zeros_like(best), np.arange(len(best)), [best.max()]
    while distances[-1] > within:
        policy = model.backup(v).round(12).argmax(axis=1)  # Rounding errors must not break ties.
        for _ in range(sweeps):
            v = model.backup(v)[states, policy]
        distances.append(np.abs(v - best).max())
    return np.array(distances)
