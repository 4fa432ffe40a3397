"""The computations behind the lesson on eligibility traces."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mfrl_utils.engine.jit import jitable
from mfrl_utils.engine.rates import constant
from mfrl_utils.experiments import sweeps
from mfrl_utils.reference import td_lambda
from mfrl_utils.reference.lambda_returns import lambda_returns, offline_lambda_update
from mfrl_utils.reference.traces import empty_traces

ACCUMULATING, REPLACING, DUTCH = range(3)
_KINDS = {"accumulating": ACCUMULATING, "replacing": REPLACING, "true online": DUTCH}
_METHODS: dict[str, tuple[Callable[..., None], tuple[bool, ...]]] = {
    "online accumulating": (td_lambda.online_td_lambda_episode, (False,)),
    "online replacing": (td_lambda.online_td_lambda_episode, (True,)),
    "offline accumulating": (td_lambda.offline_td_lambda_episode, (False,)),
    "offline replacing": (td_lambda.offline_td_lambda_episode, (True,)),
    "true online": (td_lambda.true_online_episode, ()),
}


class _Recording:
    """Serves one recorded episode to a learner's loop."""

    def __init__(self, states: np.ndarray, rewards: np.ndarray, terminated: bool) -> None:
        self.states, self.rewards, self.terminated, self.t = states, rewards, terminated, 0

    def reset(self) -> int:
        return self.states[0]

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        self.t += 1
        last = self.t == len(self.rewards)
        return self.states[self.t], self.rewards[self.t - 1], last and self.terminated, last


def backward_view(
    method: str,
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool = True,
) -> np.ndarray:
    """Return the table after a method such as "online replacing" has learned from one episode."""
    episode, extra = _METHODS[method]
    v, env = np.array(v, dtype=float), _Recording(states, rewards, terminated)
    rates, policy = (constant(alpha), constant(0.0)), np.ones((len(v), 1))
    episode(env, random.Random(0), v, empty_traces(v), *rates, policy, gamma, lam, *extra)
    return v


def forward_view(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool = True,
) -> np.ndarray:
    """Return V plus the sum of α (G^λ - V) over each state's visits, all from the given table."""
    v = np.array(v, dtype=float)
    offline_lambda_update(v, states, rewards, terminated, constant(alpha), gamma, lam, True)
    return v


def online_forward_view(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
) -> np.ndarray:
    """Return V_1..V_T of the online λ-return algorithm on an episode that terminates.

    It keeps no trace: at each step it redoes every update, starting from `v`.
    """
    tables, next_values = [np.array(v, dtype=float)], []
    for horizon in range(1, len(rewards) + 1):
        next_values.append(tables[-1][states[horizon]])
        table, ended = tables[0].copy(), horizon == len(rewards)
        targets = lambda_returns(rewards[:horizon], next_values, ended, gamma, lam)
        for state, target in zip(states, targets):
            table[state] += alpha * (target - table[state])
        tables.append(table)
    return np.array(tables[1:])


def trace_history(states: np.ndarray, n_states: int, *, gamma: float, lam: float) -> np.ndarray:
    """Return the accumulating trace at each step, shape (len(states), n_states)."""
    history = np.zeros((len(states), n_states))
    traces = empty_traces(history[0])
    for state, row in zip(states, history):
        traces.mark(state, False)
        traces.credit(row, 1.0, gamma * lam)
    return history


def noisy_episode(steps: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a table, states and rewards, all random, for testing identities on five states."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=5), rng.integers(5, size=steps + 1), rng.normal(size=steps)


def walk_sweep(kind: str, lams: Sequence[float], **options: Any) -> dict[str, np.ndarray]:
    """Sweep "accumulating", "replacing" or "true online" TD(λ); see `sweeps.sweep`."""
    return sweeps.sweep(_learn_with_traces, [float(lam) for lam in lams], _KINDS[kind], **options)


@jitable
def _learn_with_traces(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    alphas: np.ndarray,
    lam: float,
    kind: int,
) -> None:
    """The library's three online rules, for all step sizes at once."""
    traces, errors, old = np.zeros(v.shape), np.zeros(len(alphas)), np.zeros(len(alphas))
    lowest = highest = states[0]
    for t in range(len(rewards)):
        state, following = states[t], states[t + 1]
        for k in range(len(alphas)):
            baseline = old[k] if kind == DUTCH else v[state, k]
            old[k] = v[following, k]
            errors[k] = rewards[t] + old[k] - baseline
            v[state, k] -= alphas[k] * (v[state, k] - baseline)
            kept = 1 - alphas[k] if kind == DUTCH else 1.0 * (kind == ACCUMULATING)
            traces[state, k] = kept * traces[state, k] + alphas[k]
        lowest, highest = min(lowest, state), max(highest, state)
        for visited in range(lowest, highest + 1):
            for k in range(len(alphas)):
                v[visited, k] += errors[k] * traces[visited, k]
                traces[visited, k] *= lam
