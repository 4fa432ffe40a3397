"""Prediction with eligibility traces: TD(λ), online and offline, and true online TD(λ).

The traces here hold α e, not e. Each visit then keeps the step size that it was made with, so the
forward and backward views also agree under a `per_visit` schedule.
"""

from typing import Literal, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import fraction, one_of, policy_table
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import Options, PredictionResult, predict
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.policies import sample_action
from mfrl_utils.reference.returns import one_step_target, sample_episode
from mfrl_utils.reference.traces import Traces, empty_traces


@allocation_free
def mark_visit(traces: Traces, state: int, alpha: float, replacing: bool) -> None:
    """Set the state's trace to α, or add α to it."""
    traces.assign(state, alpha if replacing else traces.weight(state) + alpha)


@allocation_free
def online_td_lambda_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    traces: Traces,
    alpha: Rate,
    _: Rate,
    policy: np.ndarray,
    gamma: float,
    lam: float,
    replacing: bool,
) -> None:
    traces.erase()
    state = env.reset()
    while True:
        next_state, reward, terminated, truncated = env.step(sample_action(policy[state], rng))
        td_error = one_step_target(reward, v[next_state], terminated, gamma) - v[state]
        mark_visit(traces, state, alpha.visit(state, 0), replacing)
        traces.credit(v, td_error, gamma * lam)
        if terminated or truncated:
            return
        state = next_state


@jitable
def offline_td_lambda_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    traces: Traces,
    alpha: Rate,
    _: Rate,
    policy: np.ndarray,
    gamma: float,
    lam: float,
    replacing: bool,
) -> None:
    states, _actions, rewards, terminated = sample_episode(env, policy, rng)
    # Taking every error before any update is the same as freezing V, and needs no second table.
    errors = np.empty(len(rewards))
    for t in range(len(rewards)):
        ends = terminated and t == len(rewards) - 1
        errors[t] = one_step_target(rewards[t], v[states[t + 1]], ends, gamma) - v[states[t]]
    traces.erase()
    for t in range(len(rewards)):
        mark_visit(traces, states[t], alpha.visit(states[t], 0), replacing)
        traces.credit(v, errors[t], gamma * lam)


def td_lambda(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    trace: Literal["accumulating", "replacing"] = "accumulating",
    update: Literal["online", "offline"] = "online",
    **options: Unpack[Options],
) -> PredictionResult:
    """TD(λ): add α δ e to all of V, where the traces e fade by γλ a step.

    Accumulating traces can diverge when states are revisited and α and λ are large. So can offline
    updates at any λ, since they add up the steps of all visits to a state.

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        policy: π(a|s) with shape (states, actions), one action per state, or None for uniform.
        episodes: The number of episodes in each run. Each starts with no traces.
        lam: How far back an error reaches, from 0, which gives TD(0), to 1.
        alpha: The step size: a constant or a `Schedule`. Each visit keeps its own.
        gamma: The discount.
        trace: Whether a visit adds 1 to the state's trace or replaces it by 1.
        update: Whether V changes at every step or is frozen until the episode ends. Offline,
            accumulating traces add exactly Σ α (G^λ - V) over the visits to each state.
        options: `runs`, `seed`, `initial`, `keep` and `threads`; see `Options`.

    >>> three_steps = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3)
    >>> td_lambda(three_steps, episodes=1, lam=0.5, alpha=0.1).v  # 0.1 (1 + 1.5 + 1.75)
    array([[0.425]])
    """
    replacing = one_of("trace", trace, "accumulating", "replacing") == "replacing"
    online = one_of("update", update, "online", "offline") == "online"
    episode = online_td_lambda_episode if online else offline_td_lambda_episode
    constants = (*_constants(env, policy, gamma, lam), replacing)
    return predict(episode, env, episodes, alpha, constants, options, empty_traces)


@allocation_free
def true_online_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    traces: Traces,
    alpha: Rate,
    _: Rate,
    policy: np.ndarray,
    gamma: float,
    lam: float,
) -> None:
    traces.erase()
    state = env.reset()
    old_value = v[state]  # V(S) as it was when the last step bootstrapped from it.
    while True:
        next_state, reward, terminated, truncated = env.step(sample_action(policy[state], rng))
        step, next_value = alpha.visit(state, 0), v[next_state]
        error = one_step_target(reward, next_value, terminated, gamma) - old_value
        traces.assign(state, (1 - step) * traces.weight(state) + step)
        v[state] -= step * (v[state] - old_value)
        traces.credit(v, error, gamma * lam)
        if terminated or truncated:
            return
        state, old_value = next_state, next_value


def true_online_td_lambda(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """TD(λ) with dutch traces, which reproduces the online λ-return algorithm exactly.

    After every step, V is what redoing the episode's updates would give, each towards its
    λ-return cut off at that step. The arguments are those of `td_lambda`.

    >>> three_steps = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3)
    >>> true_online_td_lambda(three_steps, episodes=1, lam=0.0, alpha=0.5).v
    array([[1.5]])
    """
    constants = _constants(env, policy, gamma, lam)
    return predict(true_online_episode, env, episodes, alpha, constants, options, empty_traces)


def _constants(
    env: gym.Env, policy: ArrayLike | None, gamma: float, lam: float
) -> tuple[np.ndarray, float, float]:
    table = policy_table("policy", policy, *table_shape(env))
    return table, fraction("gamma", gamma), fraction("lam", lam)
