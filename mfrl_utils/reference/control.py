"""One-step temporal-difference control."""

from typing import Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.arguments import fraction
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import ControlResult, Options, control
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.policies import epsilon_greedy_action, epsilon_greedy_value, greatest
from mfrl_utils.reference.returns import one_step_target


@allocation_free
def q_learning_episode(
    env: Env, rng: Random, q: np.ndarray, _: None, alpha: Rate, epsilon: Rate, gamma: float
) -> None:
    state = env.reset()
    while True:
        action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
        next_state, reward, terminated, truncated = env.step(action)
        target = one_step_target(reward, greatest(q[next_state]), terminated, gamma)
        q[state, action] += alpha.visit(state, action) * (target - q[state, action])
        if terminated or truncated:
            return
        state = next_state


def q_learning(
    env: gym.Env,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Act ε-greedily, and move Q(S, A) towards R + γ max_a Q(S', a).

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        episodes: The number of episodes in each run.
        alpha: The step size: a constant or a `Schedule`.
        gamma: The discount.
        epsilon: The chance of a uniformly random action: a constant or a `Schedule`.
        options: `runs`, `seed`, `initial`, `keep` and `threads`; see `Options`.

    >>> result = q_learning(gym.make("CliffWalking-v1"), episodes=500, alpha=0.5, runs=3, seed=0)
    >>> result.q[:, 36].max(axis=1).round(2)  # The shortest route from the start has 13 steps.
    array([-13., -13., -13.])
    """
    constants = (fraction("gamma", gamma),)
    return control(q_learning_episode, env, episodes, alpha, epsilon, constants, options)


@allocation_free
def sarsa_episode(
    env: Env, rng: Random, q: np.ndarray, _: None, alpha: Rate, epsilon: Rate, gamma: float
) -> None:
    state = env.reset()
    action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
    while True:
        next_state, reward, terminated, truncated = env.step(action)
        next_action = next_choice(q, next_state, terminated, epsilon, rng)
        target = one_step_target(reward, q[next_state, next_action], terminated, gamma)
        q[state, action] += alpha.visit(state, action) * (target - q[state, action])
        if terminated or truncated:
            return
        state, action = next_state, next_action


@allocation_free
def next_choice(q: np.ndarray, state: int, terminated: bool, epsilon: Rate, rng: Random) -> int:
    """Choose A' ahead of the update. A terminal observation is no visit, and has no choice."""
    return 0 if terminated else epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)


def sarsa(
    env: gym.Env,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Move Q(S, A) towards R + γ Q(S', A'), where A' is the action taken next.

    A' is chosen before the update. The arguments are those of `q_learning`.
    """
    constants = (fraction("gamma", gamma),)
    return control(sarsa_episode, env, episodes, alpha, epsilon, constants, options)


@allocation_free
def expected_sarsa_episode(
    env: Env, rng: Random, q: np.ndarray, _: None, alpha: Rate, epsilon: Rate, gamma: float
) -> None:
    state = env.reset()
    while True:
        action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
        next_state, reward, terminated, truncated = env.step(action)
        next_value = epsilon_greedy_value(q[next_state], epsilon.peek(next_state, 0))
        target = one_step_target(reward, next_value, terminated, gamma)
        q[state, action] += alpha.visit(state, action) * (target - q[state, action])
        if terminated or truncated:
            return
        state = next_state


def expected_sarsa(
    env: gym.Env,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Move Q(S, A) towards R + γ Σ_a π(a|S') Q(S', a), where π is the ε-greedy policy.

    The arguments are those of `q_learning`.
    """
    constants = (fraction("gamma", gamma),)
    return control(expected_sarsa_episode, env, episodes, alpha, epsilon, constants, options)


@allocation_free
def double_q_value(selector: np.ndarray, evaluator: np.ndarray, rng: Random) -> float:
    """Return one row's value for the action that the other row ranks first."""
    return evaluator[epsilon_greedy_action(selector, 0.0, rng)]


@jitable
def two_copies(q: np.ndarray) -> np.ndarray:
    pair = np.empty((2, q.shape[0], q.shape[1]))
    for state in range(q.shape[0]):
        for action in range(q.shape[1]):
            pair[0, state, action] = pair[1, state, action] = q[state, action]
    return pair


@allocation_free
def double_q_learning_episode(
    env: Env, rng: Random, q: np.ndarray, pair: np.ndarray, alpha: Rate, epsilon: Rate, gamma: float
) -> None:
    state = env.reset()
    while True:
        action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
        next_state, reward, terminated, truncated = env.step(action)
        coin = int(rng.random() < 0.5)
        learner, judge = pair[coin], pair[1 - coin]
        next_value = double_q_value(learner[next_state], judge[next_state], rng)
        target = one_step_target(reward, next_value, terminated, gamma)
        learner[state, action] += alpha.visit(state, action) * (target - learner[state, action])
        q[state, action] = (learner[state, action] + judge[state, action]) / 2
        if terminated or truncated:
            return
        state = next_state


def double_q_learning(
    env: gym.Env,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Keep two tables. A coin picks one to update; it selects A', and the other values it.

    It acts on the mean of the two, which is `result.q`. A `per_visit` step size counts a pair's
    updates in both tables together. The arguments are those of `q_learning`.
    """
    constants = (fraction("gamma", gamma),)
    return control(
        double_q_learning_episode, env, episodes, alpha, epsilon, constants, options, two_copies
    )
