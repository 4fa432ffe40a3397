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

_SWEEPS, _QUIET_SWEEPS = 256, 16
"""Sweeps between two exact evaluations: at most, and after the last that changed an action."""
_ROUNDING = 1e-13
"""A gain below this share of the largest value is no improvement."""
_STOP = -1
"""In place of an action: collect nothing from here on."""
_UNBOUNDED = (
    "gamma=1 gives some state no finite optimal value, because rewards can go on for ever. "
    "Use a smaller gamma."
)


def policy_values(env: gym.Env, policy: ArrayLike | None = None, *, gamma: float) -> np.ndarray:
    """Return v_π, shape (states,), by solving the Bellman equation.

    `policy` is π(a|s) with shape (states, actions), one action per state, or None for uniform.
    At γ = 1, a state from which rewards can go on for ever gets ±inf, or NaN if both signs recur.

    >>> policy_values(gym.make("mfrl/RandomWalk-v0", states=3), gamma=1.0)
    array([0.25, 0.5 , 0.75])
    """
    model = Model(env, gamma)
    return model.evaluate(policy_table("policy", policy, *model.rewards.shape))


def action_values(env: gym.Env, policy: ArrayLike | None = None, *, gamma: float) -> np.ndarray:
    """Return q_π, shape (states, actions). The arguments are those of `policy_values`."""
    model = Model(env, gamma)
    return model.backup(model.evaluate(policy_table("policy", policy, *model.rewards.shape)))


def optimal_values(env: gym.Env, *, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    """Return v_*, shape (states,); with `epsilon`, the values of the best ε-soft policy."""
    return Model(env, gamma).optimise(fraction("epsilon", epsilon))


def optimal_action_values(env: gym.Env, *, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    """Return q_*, shape (states, actions); with `epsilon`, that of the best ε-soft policy."""
    model = Model(env, gamma)
    return model.backup(model.optimise(fraction("epsilon", epsilon)))


class Model:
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
        """Run policy iteration, with sweeps of value iteration to speed each improvement.

        At γ = 1 it starts from a policy that ends, and changes an action only for a strict gain.
        The policy can then cease to end only by finding a cycle that pays, and so has no bound.
        """
        chosen = self.ending_policy(epsilon) if self.gamma == 1 else self.rewards.argmax(axis=1)
        tried = set()
        while (key := chosen.tobytes()) not in tried:
            tried.add(key)
            policy = np.full(self.rewards.shape, epsilon / self.rewards.shape[1])
            policy[np.arange(len(chosen)), chosen] += 1 - epsilon
            policy[chosen == _STOP] = 0
            values = self.evaluate(policy)
            if not np.isfinite(values).all():
                raise ValueError(_UNBOUNDED)
            chosen = self.improve(chosen, values, epsilon)
        return values

    def improve(self, chosen: np.ndarray, values: np.ndarray, epsilon: float) -> np.ndarray:
        """Return better actions than those `chosen`, given their values, or else the same ones."""
        chosen, values, last_change = chosen.copy(), values.copy(), 0
        for sweep in range(_SWEEPS):
            q = self.backup(values)
            best = _soft_max(q, epsilon)
            better = np.flatnonzero(best - values > _ROUNDING * np.abs(values).max())
            if not len(better) or sweep > last_change + _QUIET_SWEEPS:
                break
            greedy = q[better].argmax(axis=1)
            if (greedy != chosen[better]).any():
                last_change = sweep
            chosen[better], values[better] = greedy, best[better]
        return chosen

    def ending_policy(self, epsilon: float) -> np.ndarray:
        """Return actions that lead towards termination, or to where no reward need ever come."""
        states, actions = self.rewards.shape
        free, can_end = self.free_states(epsilon), (self.ending > 0).any(axis=1)
        if not (free | can_end).any():
            raise ValueError(_UNBOUNDED)
        pairs, targets = self.onward.nonzero()
        back = sparse.csr_array(
            (np.ones(len(pairs)), (targets, pairs // actions)), (states, states)
        )
        goals = np.flatnonzero(free | can_end)
        distance = dijkstra(back, indices=goals, min_only=True, unweighted=True)
        if np.isinf(distance).any():
            raise ValueError(_UNBOUNDED)
        nearer = (self.ending > 0).ravel()
        nearer[pairs[distance[targets] < distance[pairs // actions]]] = True
        expected = self.onward @ (distance + 1)
        chosen = np.where(nearer, expected, np.inf).reshape(states, actions).argmin(axis=1)
        return np.where(free, _STOP, chosen)

    def free_states(self, epsilon: float) -> np.ndarray:
        """Mark the states from which some ε-soft policy expects a reward of 0 at every step."""
        unpaid = (1 - epsilon) * self.rewards + epsilon * self.rewards.mean(axis=1)[:, None] == 0
        free = unpaid.any(axis=1)
        while True:
            leaks = (self.onward @ ~free).reshape(unpaid.shape) > 0
            if epsilon:
                leaks = leaks.any(axis=1, keepdims=True)
            still = free & (unpaid & ~leaks).any(axis=1)
            if (still == free).all():
                return free
            free = still


def _soft_max(q: np.ndarray, epsilon: float) -> np.ndarray:
    by_action = np.ascontiguousarray(q.T)  # NumPy reduces a short last axis slowly.
    return (1 - epsilon) * by_action.max(axis=0) + epsilon * by_action.mean(axis=0)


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
