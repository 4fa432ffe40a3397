"""Right answers, with the signatures that the student is given."""

import random
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring.inputs import scripted
from mfrl_utils.checks.cases import Script
from mfrl_utils.engine.rates import constant
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.reference import td_lambda
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.traces import empty_traces


def trace_from_visits(states: np.ndarray, n_states: int, *, gamma: float, lam: float) -> np.ndarray:
    return np.bincount(states, (gamma * lam) ** np.arange(len(states))[::-1], n_states)


def accumulating_trace(traces: np.ndarray, state: int, *, gamma: float, lam: float) -> np.ndarray:
    return dutch_trace(traces, state, alpha=0.0, gamma=gamma, lam=lam)


def offline_td_lambda(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
) -> np.ndarray:
    env = recording(len(v), states, rewards, terminated)
    return _play(td_lambda.offline_td_lambda_episode, env, None, v, 1, alpha, gamma, lam, False)


def td_lambda_step(
    v: np.ndarray,
    traces: np.ndarray,
    state: int,
    reward: float,
    next_state: int,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
) -> tuple[np.ndarray, np.ndarray]:
    td_error = one_step_target(reward, v[next_state], terminated, gamma) - v[state]
    traces = accumulating_trace(traces, state, gamma=gamma, lam=lam)
    return v + alpha * td_error * traces, traces


def online_td_lambda(
    env: gym.Env,
    policy: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    lam: float,
) -> np.ndarray:
    episode = td_lambda.online_td_lambda_episode
    return _play(episode, env, policy, v, episodes, alpha, gamma, lam, False)


def replacing_trace_history(
    states: np.ndarray, n_states: int, *, gamma: float, lam: float
) -> np.ndarray:
    history = np.zeros((len(states), n_states))
    for t, state in enumerate(states):
        history[t:, state] = (gamma * lam) ** np.arange(len(states) - t)
    return history


def credit_from_log(
    states: np.ndarray,
    td_errors: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    n_states: int,
    *,
    gamma: float,
    lam: float,
) -> np.ndarray:
    starts = np.flatnonzero(np.logical_or(terminated, truncated)) + 1
    histories = [
        replacing_trace_history(episode, n_states, gamma=gamma, lam=lam)
        for episode in np.split(states, starts)
    ]
    return td_errors @ np.concatenate(histories)


def dutch_trace(
    traces: np.ndarray, state: int, *, alpha: float, gamma: float, lam: float
) -> np.ndarray:
    faded = gamma * lam * np.array(traces, dtype=float)
    faded[state] = (1 - alpha) * faded[state] + 1
    return faded


def true_online_update(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
) -> np.ndarray:
    env = recording(len(v), states, rewards, terminated)
    return _play(td_lambda.true_online_episode, env, None, v, 1, alpha, gamma, lam)


def recording(n_states: int, states: np.ndarray, rewards: np.ndarray, terminated: bool) -> Script:
    """Return an environment that serves one recorded episode."""
    return Script(n_states, 1, [scripted(states, rewards, (terminated, not terminated))])


def _play(
    episode: Callable[..., None],
    env: gym.Env,
    policy: np.ndarray | None,
    v: np.ndarray,
    episodes: int,
    alpha: float,
    *constants: Any,
) -> np.ndarray:
    v = np.array(v, dtype=float)
    table = np.ones((len(v), 1)) if policy is None else np.eye(max(policy) + 1)[policy]
    stepper, traces, rng = GymStepper(env), empty_traces(v), random.Random(0)
    for _ in range(episodes):
        episode(stepper, rng, v, traces, constant(alpha), constant(0.0), table, *constants)
    return v
