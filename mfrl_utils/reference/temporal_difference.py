"""One-step temporal-difference prediction (Sutton and Barto, section 6.1)."""

from collections.abc import Sequence
from typing import NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.runs import Options, predict
from mfrl_utils.reference.policies import checked_policy, follow_policy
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


class Following(NamedTuple):
    """The settings of a learner that needs only a policy."""

    policy: np.ndarray


@allocation_free
def td_error(v: np.ndarray, step: Step, gamma: float) -> float:
    """Return δ = R + γ V(S') - V(S)."""
    return one_step_target(step.reward, v[step.next_state], step.terminated, gamma) - v[step.state]


@allocation_free
def td_zero_step(agent: Agent[Following], step: Step) -> None:
    """Add α δ to V(S)."""
    v = agent.table
    v[step.state] += agent.alpha.visit(step.state) * td_error(v, step, agent.gamma)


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
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> td_zero(walk, episodes=2000, alpha=0.01, runs=400, seed=0).v.mean(axis=0).round(2)
    array([0.25, 0.5 , 0.75])
    """
    settings = Following(checked_policy(policy, env))
    learner = Learner(follow_policy, td_zero_step, settings=settings)
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)
