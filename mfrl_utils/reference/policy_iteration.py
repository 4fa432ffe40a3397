"""Control that alternates between evaluating a policy from episodes and improving it."""

from typing import Literal, Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.arguments import count, fraction, one_of
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import ControlResult, Options, control
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.monte_carlo import SAMPLE_AVERAGE, first_visits, nothing_seen
from mfrl_utils.reference.policies import epsilon_greedy_action
from mfrl_utils.reference.returns import discounted_returns, one_step_target

EVERY_STEP = 0


@jitable
def stored_policy(q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return room for one action per state, and for the number of episodes played."""
    return np.zeros(len(q), np.int64), np.zeros(1, np.int64)


@allocation_free
def optimistic_episode(
    env: Env,
    rng: Random,
    q: np.ndarray,
    stored: tuple[np.ndarray, np.ndarray],
    alpha: Rate,
    epsilon: Rate,
    gamma: float,
    improve_every: int,
) -> None:
    policy, played = stored
    if played[0] == 0 or (improve_every != EVERY_STEP and played[0] % improve_every == 0):
        for state in range(len(policy)):
            policy[state] = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
    played[0] += 1
    state = env.reset()
    while True:
        action = policy[state]
        next_state, reward, terminated, truncated = env.step(action)
        target = one_step_target(reward, q[next_state, policy[next_state]], terminated, gamma)
        q[state, action] += alpha.visit(state, action) * (target - q[state, action])
        if improve_every == EVERY_STEP:
            policy[state] = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
        if terminated or truncated:
            return
        state = next_state


def optimistic_policy_iteration(
    env: gym.Env,
    *,
    episodes: int,
    improve_every: int | Literal["step"] = "step",
    alpha: Schedule = 1.0,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> ControlResult:
    """Follow a deterministic π, and overwrite Q(S, A) with R + γ Q(S', π(S')). It never explores.

    π starts greedy for the initial table, with ties broken at random. It is made greedy again in
    every state after each `improve_every` episodes, or with "step" in the state just updated.
    A fixed π can go round in circles, so give `env` a time limit. Overwriting suits only
    deterministic tasks; elsewhere lower `alpha`. The other arguments are those of `q_learning`.

    >>> cliff = gym.make("CliffWalking-v1")
    >>> int(optimistic_policy_iteration(cliff, episodes=100, seed=0).returns[0, -1])
    -13
    """
    if isinstance(improve_every, str):
        one_of("improve_every", improve_every, "step")
    period = EVERY_STEP if improve_every == "step" else count("improve_every", improve_every)
    constants = fraction("gamma", gamma), period
    return control(optimistic_episode, env, episodes, alpha, 0.0, constants, options, stored_policy)


@jitable
def mc_control_episode(
    env: Env, rng: Random, q: np.ndarray, seen: np.ndarray, alpha: Rate, epsilon: Rate, gamma: float
) -> None:
    state, pairs, rewards = env.reset(), [], []
    while True:
        action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
        pairs.append(state * q.shape[1] + action)
        state, reward, terminated, truncated = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    returns, first = discounted_returns(rewards, gamma), first_visits(pairs, seen)
    for t in range(len(pairs)):
        if first[t]:
            state, action = divmod(pairs[t], q.shape[1])
            q[state, action] += alpha.visit(state, action) * (returns[t] - q[state, action])


def mc_control(
    env: gym.Env,
    *,
    episodes: int,
    alpha: Schedule = SAMPLE_AVERAGE,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Play a whole ε-greedy episode, then move each pair towards the return from its first visit.

    The default step size keeps the mean of a pair's returns; a constant forgets those of earlier
    policies. A truncated episode counts with the rewards that it got, which biases its returns.
    The arguments are those of `q_learning`.
    """
    constants = (fraction("gamma", gamma),)
    return control(
        mc_control_episode, env, episodes, alpha, epsilon, constants, options, nothing_seen
    )
