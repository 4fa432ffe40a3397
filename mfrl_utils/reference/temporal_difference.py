"""One-step temporal-difference prediction."""

from collections.abc import Sequence
from typing import Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import fraction, policy_table
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import Options, PredictionResult, predict
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.policies import sample_action
from mfrl_utils.reference.returns import one_step_target


@jitable
def td_errors(
    v: np.ndarray,
    states: Sequence[int] | np.ndarray,
    rewards: Sequence[float] | np.ndarray,
    terminated: bool,
    gamma: float,
) -> np.ndarray:
    """Return δ_t for each step of an episode, given S_0..S_T and R_1..R_T, with V held fixed.

    >>> td_errors(np.array([2.0, 4.0]), [0, 1, 1], [1.0, 3.0], True, 0.5)
    array([ 1., -1.])
    """
    errors = np.empty(len(rewards))
    for t in range(len(rewards)):
        ends = terminated and t == len(rewards) - 1
        errors[t] = one_step_target(rewards[t], v[states[t + 1]], ends, gamma) - v[states[t]]
    return errors


@allocation_free
def td_zero_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    _: None,
    alpha: Rate,
    epsilon: Rate,
    policy: np.ndarray,
    gamma: float,
) -> None:
    state = env.reset()
    while True:
        next_state, reward, terminated, truncated = env.step(sample_action(policy[state], rng))
        target = one_step_target(reward, v[next_state], terminated, gamma)
        v[state] += alpha.visit(state, 0) * (target - v[state])
        if terminated or truncated:
            return
        state = next_state


def td_zero(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """TD(0): follow `policy`, and after each step move V(S) towards R + γ V(S').

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        policy: π(a|s) with shape (states, actions), one action per state, or None for uniform.
        episodes: The number of episodes in each run.
        alpha: The step size: a constant or a `Schedule`.
        gamma: The discount.
        options: `runs`, `seed`, `initial`, `keep` and `threads`; see `Options`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> td_zero(walk, episodes=2000, alpha=0.01, runs=400, seed=0).v.mean(axis=0).round(2)
    array([0.25, 0.5 , 0.75])
    """
    constants = (policy_table("policy", policy, *table_shape(env)), fraction("gamma", gamma))
    return predict(td_zero_episode, env, episodes, alpha, constants, options)
