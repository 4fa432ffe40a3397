"""Targets between TD's and Monte Carlo's, and the forward-view learners that use them.

Throughout, `rewards[t]` is R_{t+1} and `next_values[t]` is V(S_{t+1}). Everything here takes time
in proportion to the episode's length, whatever n and λ are.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count, fraction, one_of
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.runs import Options, predict
from mfrl_utils.reference.policies import checked_policy, follow_policy
from mfrl_utils.reference.returns import one_step_target

Numbers = Sequence[float] | np.ndarray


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


class Windows(NamedTuple):
    policy: np.ndarray
    n: int


@jitable
def n_step_td_update(agent: Agent[Windows], episode: Episode) -> None:
    """Make n-step TD's updates in order of time, each from the latest table.

    The policy does not read V, so updating afterwards gives the same table as updating en route.
    """
    v, states, n = agent.table, episode.states, agent.settings.n
    sums, discounts = reward_windows(episode.rewards, agent.gamma, n)
    for t in range(len(sums)):
        end = min(t + n, len(sums))
        ended = episode.terminated and end == len(sums)
        target = one_step_target(sums[t], v[states[end]], ended, discounts[t])
        v[states[t]] += agent.alpha.visit(states[t]) * (target - v[states[t]])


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
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> n_step_td(walk, episodes=2000, alpha=0.005, runs=100, seed=0).v.mean(axis=0).round(2)
    array([0.25, 0.5 , 0.75])
    """
    n = min(count("n", n), 2**62)  # No episode is longer, and t + n must fit a machine integer.
    settings = Windows(checked_policy(policy, env), n)
    learner = Learner(follow_policy, finish=n_step_td_update, settings=settings)
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)


class Mixing(NamedTuple):
    policy: np.ndarray
    lam: float
    summed: bool


@jitable
def offline_lambda_update(agent: Agent[Mixing], episode: Episode) -> None:
    """Move each V(S_t) towards G_t^λ, with all targets from the table as it was."""
    v, states, settings = agent.table, episode.states, agent.settings
    before = np.empty(len(states))
    for t in range(len(states)):
        before[t] = v[states[t]]
    rewards, terminated = episode.rewards, episode.terminated
    targets = lambda_returns(rewards, before[1:], terminated, agent.gamma, settings.lam)
    for t in range(len(targets)):
        estimate = before[t] if settings.summed else v[states[t]]
        v[states[t]] += agent.alpha.visit(states[t]) * (targets[t] - estimate)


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
    summed = one_of("update", update, "sequential", "summed") == "summed"
    settings = Mixing(checked_policy(policy, env), fraction("lam", lam), summed)
    learner = Learner(follow_policy, finish=offline_lambda_update, settings=settings)
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)
