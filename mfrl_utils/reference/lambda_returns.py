"""Targets between TD's and Monte Carlo's, and the forward-view learners that use them.

Throughout, `rewards[t]` is R_{t+1} and `next_values[t]` is V(S_{t+1}). Everything here takes time
in proportion to the episode's length, whatever n and λ are.
"""

from collections.abc import Sequence
from typing import Literal, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import count, fraction, one_of, policy_table
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import Options, PredictionResult, predict
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.returns import one_step_target, sample_episode

Numbers = Sequence[float] | np.ndarray
States = Sequence[int] | np.ndarray


@jitable
def reward_windows(rewards: Numbers, gamma: float, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each step, the discounted sum of its next k = min(n, T - t) rewards, and γ^k.

    >>> reward_windows([1, 2, 4], 0.5, 2)
    (array([2., 4., 4.]), array([0.25, 0.25, 0.5 ]))
    """
    length = len(rewards)
    sums, discounts = np.empty(length), np.empty(length)
    # A window is the end of one block of n steps plus the start of the next. Sliding it by
    # subtraction instead would let one huge reward wipe out the digits of all earlier windows.
    for start in range(0, length, n):
        stop = min(start + n, length)
        total, discount = 0.0, 1.0
        for t in range(stop - 1, start - 1, -1):
            total, discount = rewards[t] + gamma * total, gamma * discount
            sums[t], discounts[t] = total, discount
        total, discount = 0.0, 1.0
        for t in range(start + 1, stop):
            if t + n - 1 < length:
                total, discount = total + discount * rewards[t + n - 1], gamma * discount
            sums[t] += discounts[t] * total
            discounts[t] *= discount
    return sums, discounts


@jitable
def n_step_returns(
    rewards: Numbers, next_values: Numbers, terminated: bool, gamma: float, n: int
) -> np.ndarray:
    """Return G_t^(n) for each step. A window that reaches the episode's end stops there.

    >>> n_step_returns([1, 2, 4], [8, 8, 8], True, 0.5, 2)
    array([4., 4., 4.])
    """
    returns, discounts = reward_windows(rewards, gamma, n)
    for t in range(len(returns)):
        end = min(t + n, len(returns))
        ended = terminated and end == len(returns)
        returns[t] = one_step_target(returns[t], next_values[end - 1], ended, discounts[t])
    return returns


def mixture_weights(steps: int, lam: float) -> np.ndarray:
    """Return the λ-return's weight on each n-step return, with `steps` steps left to go.

    >>> mixture_weights(3, 0.9)
    array([0.1 , 0.09, 0.81])
    """
    return np.append((1 - lam) * lam ** np.arange(steps - 1), lam ** (steps - 1))


@allocation_free
def lambda_target(
    reward: float, next_value: float, next_return: float, gamma: float, lam: float
) -> float:
    """Return G_t^λ, given V(S_{t+1}) and G_{t+1}^λ."""
    return reward + gamma * ((1 - lam) * next_value + lam * next_return)


@jitable
def lambda_returns(
    rewards: Numbers, next_values: Numbers, terminated: bool, gamma: float, lam: float
) -> np.ndarray:
    """Return G_t^λ for each step of an episode that has at least one.

    >>> lambda_returns([1, 2, 4], [8, 8, 8], True, 0.5, 0.5)
    array([4.25, 5.  , 4.  ])
    """
    returns = np.empty(len(rewards))
    returns[-1] = one_step_target(rewards[-1], next_values[-1], terminated, gamma)
    for t in range(len(rewards) - 2, -1, -1):
        returns[t] = lambda_target(rewards[t], next_values[t], returns[t + 1], gamma, lam)
    return returns


@jitable
def n_step_td_update(
    v: np.ndarray,
    states: States,
    rewards: Numbers,
    terminated: bool,
    alpha: Rate,
    gamma: float,
    n: int,
) -> None:
    """Make n-step TD's updates for the episode S_0..S_T, in place, each from the latest table."""
    sums, discounts = reward_windows(rewards, gamma, n)
    for t in range(len(rewards)):
        end = min(t + n, len(rewards))
        ended = terminated and end == len(rewards)
        target = one_step_target(sums[t], v[states[end]], ended, discounts[t])
        v[states[t]] += alpha.visit(states[t], 0) * (target - v[states[t]])


@jitable
def n_step_td_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    _: None,
    alpha: Rate,
    epsilon: Rate,
    policy: np.ndarray,
    gamma: float,
    n: int,
) -> None:
    # The policy does not read V, so updating afterwards gives the same table as updating en route.
    states, _actions, rewards, terminated = sample_episode(env, policy, rng)
    n_step_td_update(v, states, rewards, terminated, alpha, gamma, n)


def n_step_td(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    n: int = 4,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Move each V(S_t), in order of time, towards n rewards plus the latest γⁿ V(S_{t+n}).

    A window that reaches the episode's end stops there, and bootstraps only after a time limit.

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        policy: π(a|s) with shape (states, actions), one action per state, or None for uniform.
        episodes: The number of episodes in each run.
        n: The number of rewards in a target. 1 gives TD(0).
        alpha: The step size: a constant or a `Schedule`.
        gamma: The discount.
        options: `runs`, `seed`, `initial`, `keep` and `threads`; see `Options`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> n_step_td(walk, episodes=2000, alpha=0.005, runs=100, seed=0).v.mean(axis=0).round(2)
    array([0.25, 0.5 , 0.75])
    """
    table = policy_table("policy", policy, *table_shape(env))
    n = min(count("n", n), 2**62)  # No episode is longer, and t + n must fit a machine integer.
    constants = (table, fraction("gamma", gamma), n)
    return predict(n_step_td_episode, env, episodes, alpha, constants, options)


@jitable
def offline_lambda_update(
    v: np.ndarray,
    states: States,
    rewards: Numbers,
    terminated: bool,
    alpha: Rate,
    gamma: float,
    lam: float,
    summed: bool,
) -> None:
    """Make the offline λ-return's updates for the episode S_0..S_T, in place."""
    before = np.empty(len(states))
    for t in range(len(states)):
        before[t] = v[states[t]]
    targets = lambda_returns(rewards, before[1:], terminated, gamma, lam)
    for t in range(len(rewards)):
        estimate = before[t] if summed else v[states[t]]
        v[states[t]] += alpha.visit(states[t], 0) * (targets[t] - estimate)


@jitable
def offline_lambda_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    _: None,
    alpha: Rate,
    epsilon: Rate,
    policy: np.ndarray,
    gamma: float,
    lam: float,
    summed: bool,
) -> None:
    states, _actions, rewards, terminated = sample_episode(env, policy, rng)
    offline_lambda_update(v, states, rewards, terminated, alpha, gamma, lam, summed)


def offline_lambda_return(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    lam: float = 0.8,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    update: Literal["sequential", "summed"] = "sequential",
    **options: Unpack[Options],
) -> PredictionResult:
    """After each episode, move V(S_t) towards G_t^λ, with all targets from the table before it.

    `update` says which V(S_t) the error G_t^λ - V(S_t) uses. "sequential" takes the steps in order
    and uses the latest, so it never overshoots a target. "summed" uses the one from before the
    episode: that equals offline TD(λ), and can diverge if α times a state's visits exceeds 2.
    The other arguments are those of `n_step_td`.
    """
    table = policy_table("policy", policy, *table_shape(env))
    summed = one_of("update", update, "sequential", "summed") == "summed"
    constants = (table, fraction("gamma", gamma), fraction("lam", lam), summed)
    return predict(offline_lambda_episode, env, episodes, alpha, constants, options)
