"""One-step temporal-difference control (Sutton and Barto, sections 6.4 to 6.7)."""

from typing import Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.generator import random_word, scale_word
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import ControlResult
from mfrl_utils.engine.rows import greatest, place_of_greatest
from mfrl_utils.engine.runs import Options, control
from mfrl_utils.reference.policies import act_epsilon_greedily, epsilon_greedy_value
from mfrl_utils.reference.returns import one_step_target


@allocation_free
def q_learning_step(agent: Agent[None], step: Step) -> None:
    """Move Q(S, A) towards R + γ max_a Q(S', a)."""
    q, state, action = agent.table, step.state, step.action
    next_value = greatest(q[step.next_state])
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    q[state, action] += agent.alpha.visit(state, action) * (target - q[state, action])


@allocation_free
def sarsa_step(agent: Agent[None], step: Step) -> None:
    """Move Q(S, A) towards R + γ Q(S', A')."""
    q, state, action = agent.table, step.state, step.action
    next_value = q[step.next_state, step.next_action]
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    q[state, action] += agent.alpha.visit(state, action) * (target - q[state, action])


@allocation_free
def expected_sarsa_step(agent: Agent[None], step: Step) -> None:
    """Move Q(S, A) towards R + γ Σ_a π(a|S') Q(S', a), where π is ε-greedy."""
    q, state, action = agent.table, step.state, step.action
    next_value = epsilon_greedy_value(q[step.next_state], agent.epsilon.peek(step.next_state))
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    q[state, action] += agent.alpha.visit(state, action) * (target - q[state, action])


@allocation_free
def double_q_learning_step(agent: Agent[None], step: Step) -> None:
    """Move one of two tables, picked by a coin, towards the other's value of its greedy action."""
    state, action, coin = step.state, step.action, scale_word(2, random_word(agent.rng))
    learner, judge = agent.memory[coin], agent.memory[1 - coin]
    best = place_of_greatest(learner[step.next_state], random_word(agent.rng))
    target = one_step_target(
        step.reward, judge[step.next_state, best], step.terminated, agent.gamma
    )
    learner[state, action] += agent.alpha.visit(state, action) * (target - learner[state, action])
    agent.table[state, action] = (learner[state, action] + judge[state, action]) / 2


Q_LEARNING = Learner(act_epsilon_greedily, q_learning_step)
SARSA = Learner(act_epsilon_greedily, sarsa_step, chooses_ahead=True)
EXPECTED_SARSA = Learner(act_epsilon_greedily, expected_sarsa_step)
DOUBLE_Q = Learner(act_epsilon_greedily, double_q_learning_step, memory=lambda q: np.array([q, q]))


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
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> result = q_learning(gym.make("CliffWalking-v1"), episodes=500, alpha=0.5, runs=3, seed=0)
    >>> result.q[:, 36].max(axis=1).round(2)  # The shortest route from the start has 13 steps.
    array([-13., -13., -13.])
    """
    return control(
        Q_LEARNING,
        env,
        episodes=episodes,
        alpha=alpha,
        gamma=gamma,
        epsilon=epsilon,
        options=options,
    )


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
    return control(
        SARSA, env, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )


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
    return control(
        EXPECTED_SARSA,
        env,
        episodes=episodes,
        alpha=alpha,
        gamma=gamma,
        epsilon=epsilon,
        options=options,
    )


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
    return control(
        DOUBLE_Q, env, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )
