"""True values of an environment with a transition table. Time limits are ignored.

A terminated transition adds no next value. A state that is only ever entered by terminating,
such as the cliff's goal, gets the value that its own row of `P` implies.
"""

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import spsolve

from mfrl_utils.arguments import fraction, policy_table
from mfrl_utils.envs.tabulation import read_table

MAX_SWEEPS = 2**17


def policy_values(env: gym.Env, policy: ArrayLike | None = None, *, gamma: float) -> np.ndarray:
    """Return v_π, shape (states,), by solving the Bellman equation.

    `policy` is π(a|s) with shape (states, actions), one action per state, or None for uniform.
    At γ = 1, a state from which rewards can go on for ever gets ±inf, or NaN if both signs recur.

    >>> policy_values(gym.make("mfrl/RandomWalk-v0", states=3), gamma=1.0)
    array([0.25, 0.5 , 0.75])
    """
    model = _Model(env, gamma)
    return model.evaluate(policy_table("policy", policy, *model.rewards.shape))


def action_values(env: gym.Env, policy: ArrayLike | None = None, *, gamma: float) -> np.ndarray:
    """Return q_π, shape (states, actions). The arguments are those of `policy_values`."""
    model = _Model(env, gamma)
    return model.backup(model.evaluate(policy_table("policy", policy, *model.rewards.shape)))


def optimal_values(env: gym.Env, *, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    """Return v_*, shape (states,); with `epsilon`, the values of the best ε-soft policy."""
    return _Model(env, gamma).optimise(fraction("epsilon", epsilon))


def optimal_action_values(env: gym.Env, *, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    """Return q_*, shape (states, actions); with `epsilon`, that of the best ε-soft policy."""
    model = _Model(env, gamma)
    return model.backup(model.optimise(fraction("epsilon", epsilon)))


class _Model:
    """Expected rewards, and a sparse (pairs, states) matrix of the transitions that go on."""

    def __init__(self, env: gym.Env, gamma: float) -> None:
        self.gamma = fraction("gamma", gamma)
        table = read_table(env)
        shape, pairs = (table.states, table.actions), table.states * table.actions
        outcomes, rows = table.outcomes[: table.first[pairs]], table.rows[: table.first[pairs]]
        chance, ends = outcomes["probability"], outcomes["terminated"]
        self.rewards = np.bincount(rows, chance * outcomes["reward"], pairs).reshape(shape)
        self.ending = np.bincount(rows, chance * ends, pairs).reshape(shape)
        self.onward = sparse.csr_array(
            (chance[~ends], (rows[~ends], outcomes["next_state"][~ends])), (pairs, table.states)
        )

    def backup(self, values: np.ndarray) -> np.ndarray:
        return self.rewards + self.gamma * (self.onward @ values).reshape(self.rewards.shape)

    def evaluate(self, policy: np.ndarray) -> np.ndarray:
        states, actions = np.nonzero(policy)
        choose = sparse.csr_array(
            (policy[states, actions], (states, states * policy.shape[1] + actions)),
            (len(policy), policy.size),
        )
        chain, rewards = choose @ self.onward, (policy * self.rewards).sum(axis=1)
        values, solvable = np.zeros(len(policy)), np.ones(len(policy), bool)
        if self.gamma == 1:
            endless = _endless_states(chain, (policy * self.ending).sum(axis=1) > 0)
            gains, loses = (
                _can_reach(chain, endless & sign) for sign in (rewards > 0, rewards < 0)
            )
            values = np.select([gains & loses, gains, loses], [np.nan, np.inf, -np.inf])
            solvable = ~(endless | gains | loses)
        if solvable.any():
            system = sparse.eye_array(solvable.sum()) - self.gamma * chain[solvable][:, solvable]
            values[solvable] = spsolve(system.tocsc(), rewards[solvable])
        return values

    def optimise(self, epsilon: float) -> np.ndarray:
        """Run value iteration, now and then testing whether the greedy policy is already best."""
        states, actions = self.rewards.shape
        values = np.zeros(states)
        for sweep in range(1, MAX_SWEEPS + 1):
            q = self.backup(values)
            previous, values = values, _soft_max(q, epsilon)
            if _agree(values, previous, 1e-15):
                return values
            if sweep >= 32 and sweep.bit_count() == 1:
                greedy = np.full(q.shape, epsilon / actions)
                greedy[np.arange(states), q.argmax(axis=1)] += 1 - epsilon
                candidate = self.evaluate(greedy)
                if np.isposinf(candidate).any():
                    break
                solves = np.isfinite(candidate).all() and _agree(
                    candidate, _soft_max(self.backup(candidate), epsilon), 1e-13
                )
                # At γ = 1 the Bellman equation can have other solutions than the optimal one.
                if solves and (
                    self.gamma < 1 or _agree(candidate, values, 1e-6) or self.must_end(candidate)
                ):
                    return candidate
        raise ValueError(
            f"gamma={self.gamma} gives some state no finite optimal value, because rewards can go "
            "on for ever. Use a smaller gamma."
        )

    def must_end(self, values: np.ndarray) -> bool:
        """Say whether every policy that is greedy for `values` terminates.

        If so, any endless policy loses without bound, and a solution `values` is the optimal one.
        """
        q = self.backup(values)
        greedy = q >= q.max(axis=1, keepdims=True) - 1e-9 * np.abs(q).max()
        stalls = greedy & (self.ending == 0)
        while True:
            escapes = (self.onward @ ~stalls.any(axis=1)).reshape(q.shape) > 0
            if not (stalls & escapes).any():
                return not stalls.any()
            stalls &= ~escapes


def _soft_max(q: np.ndarray, epsilon: float) -> np.ndarray:
    by_action = np.ascontiguousarray(q.T)  # NumPy reduces a short last axis slowly.
    return (1 - epsilon) * by_action.max(axis=0) + epsilon * by_action.mean(axis=0)


def _agree(one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    return bool(np.abs(one - other).max() <= tolerance * np.abs(other).max())


def _endless_states(chain: sparse.csr_array, can_end: np.ndarray) -> np.ndarray:
    """Mark the closed classes: sets of states that are neither left nor terminated from."""
    _, classes = connected_components(chain, connection="strong")
    sources, targets = chain.nonzero()
    leaving = sources[classes[sources] != classes[targets]]
    return ~np.isin(classes, np.append(classes[leaving], classes[can_end]))


def _can_reach(chain: sparse.csr_array, goals: np.ndarray) -> np.ndarray:
    if not goals.any():
        return goals
    return np.isfinite(dijkstra(chain.T, indices=np.flatnonzero(goals), min_only=True))
