"""The computations behind the lesson on eligibility traces."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from mfrl_utils.engine.jit import allocation_free, jitable, jitable_methods
from mfrl_utils.engine.learner import Agent, Step
from mfrl_utils.engine.play import play_recorded
from mfrl_utils.engine.rates import Rate
from mfrl_utils.experiments import sweeps
from mfrl_utils.reference.lambda_returns import lambda_returns, offline_lambda_return
from mfrl_utils.reference.td_lambda import (
    Fading,
    online_td_lambda_step,
    td_lambda,
    true_online_step,
    true_online_td_lambda,
)

_METHODS: dict[str, Callable[..., Any]] = {
    "online accumulating": td_lambda,
    "online replacing": partial(td_lambda, trace="replacing"),
    "offline accumulating": partial(td_lambda, update="offline"),
    "offline replacing": partial(td_lambda, update="offline", trace="replacing"),
    "true online": true_online_td_lambda,
}
_NO_RNG: Any = None
_SWEPT_STEPS = {
    "accumulating": online_td_lambda_step,
    "replacing": online_td_lambda_step,
    "true online": true_online_step,
}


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
    rates = {"alpha": alpha, "gamma": gamma, "lam": lam}
    return play_recorded(_METHODS[method], v, states, rewards, terminated, **rates)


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
    settings = {"alpha": alpha, "gamma": gamma, "lam": lam, "update": "summed"}
    return play_recorded(offline_lambda_return, v, states, rewards, terminated, **settings)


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
    ages = np.subtract.outer(np.arange(len(states)), np.arange(len(states)))
    return np.tril((gamma * lam) ** np.abs(ages)) @ np.eye(n_states)[states]


def noisy_episode(steps: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a table, states and rewards, all random, for testing identities on five states."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=5), rng.integers(5, size=steps + 1), rng.normal(size=steps)


def walk_sweep(kind: str, lams: Sequence[float], **options: Any) -> dict[str, np.ndarray]:
    """Sweep "accumulating", "replacing" or "true online" TD(λ); see `sweeps.sweep`."""
    learn, settings = _in_columns(_SWEPT_STEPS[kind]), [float(lam) for lam in lams]
    return sweeps.sweep(learn, settings, kind == "replacing", **options)


@jitable_methods
class _Column(NamedTuple):
    """Stands in for the traces of one step size. It leaves the error for all to spread at once."""

    traces: np.ndarray
    errors: np.ndarray
    column: int

    def weight(self, entry: int) -> float:
        return self.traces[entry, self.column]

    def assign(self, entry: int, weight: float) -> None:
        self.traces[entry, self.column] = weight

    def credit(self, table: np.ndarray, step: float, decay: float) -> None:
        self.errors[self.column] = step


@cache
def _in_columns(learn_step: Callable[..., None]) -> Callable[..., None]:
    """Return one of the library's steps in the form that `sweep` takes."""

    def learn(
        v: np.ndarray,
        states: np.ndarray,
        rewards: np.ndarray,
        alphas: np.ndarray,
        lam: float,
        replacing: bool,
    ) -> None:
        traces, notes = np.zeros(v.shape), np.zeros((2, len(alphas)))
        learn_episode(v, states, rewards, alphas, Fading(v, lam, replacing), traces, notes)

    @allocation_free
    def learn_episode(
        v: np.ndarray,
        states: np.ndarray,
        rewards: np.ndarray,
        alphas: np.ndarray,
        settings: Fading,
        traces: np.ndarray,
        notes: np.ndarray,
    ) -> None:
        # The first row of notes is each column's memory, and the second its latest error.
        errors, lowest, highest = notes[1], states[0], states[0]
        for t in range(len(rewards)):
            step = Step(states[t], 0, rewards[t], states[t + 1], False, 0, t)
            for k in range(len(alphas)):
                alpha, column = Rate(alphas[k], 0.0, v), _Column(traces, errors, k)
                agent = Agent(v[:, k], alpha, alpha, 1.0, _NO_RNG, 0, settings, notes[:, k], column)
                learn_step(agent, step)
            lowest, highest = min(lowest, step.state), max(highest, step.state)
            for visited in range(lowest, highest + 1):
                for k in range(len(alphas)):
                    v[visited, k] += errors[k] * traces[visited, k]
                    traces[visited, k] *= settings.lam

    learn.__name__ = learn.__qualname__ = f"columns_of_{learn_step.__name__}"
    return jitable(learn)
