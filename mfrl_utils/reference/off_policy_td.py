"""One-step evaluation of one policy's action values from another policy's steps."""

from typing import NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import ControlResult
from mfrl_utils.engine.runs import Options, control
from mfrl_utils.reference.policies import checked_policy, follow_policy, require_coverage
from mfrl_utils.reference.returns import one_step_target


class TwoPolicies(NamedTuple):
    policy: np.ndarray
    """b, which acts."""
    target: np.ndarray
    """π, which is learned about."""


@allocation_free
def off_policy_td_step(agent: Agent[TwoPolicies], step: Step) -> None:
    """Move Q(S, A) towards R + γ Σ_a π(a|S') Q(S', a)."""
    q, state, action = agent.table, step.state, step.action
    chances, next_value = agent.settings.target[step.next_state], 0.0
    for next_action in range(len(chances)):
        next_value += chances[next_action] * q[step.next_state, next_action]
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    q[state, action] += agent.alpha.visit(state, action) * (target - q[state, action])


def off_policy_td(
    env: gym.Env,
    target: ArrayLike,
    behaviour: ArrayLike | None = None,
    *,
    episodes: int,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> ControlResult:
    """Estimate q_π while following b: move Q(S, A) towards R + γ Σ_a π(a|S') Q(S', a).

    `target` is π and `behaviour` is b, uniform by default. Each has shape (states, actions), or
    lists one action per state. b must be able to take every action that π may take. Pairs that b
    never tries keep their initial values. The other arguments are those of `q_learning`.
    """
    target = checked_policy(target, env, "target")
    behaviour = checked_policy(behaviour, env, "behaviour")
    require_coverage(target, behaviour)
    learner = Learner(follow_policy, off_policy_td_step, settings=TwoPolicies(behaviour, target))
    return control(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)
