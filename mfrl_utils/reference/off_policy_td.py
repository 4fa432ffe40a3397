"""One-step evaluation of one policy's action values from another policy's steps."""

from typing import Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import fraction, policy_table
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import ControlResult, Options, control
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.coverage import require_coverage
from mfrl_utils.reference.policies import sample_action
from mfrl_utils.reference.returns import one_step_target


@allocation_free
def off_policy_td_episode(
    env: Env,
    rng: Random,
    q: np.ndarray,
    _: None,
    alpha: Rate,
    epsilon: Rate,
    gamma: float,
    target: np.ndarray,
    behaviour: np.ndarray,
) -> None:
    state = env.reset()
    while True:
        action = sample_action(behaviour[state], rng)
        next_state, reward, terminated, truncated = env.step(action)
        next_value = 0.0
        for next_action in range(q.shape[1]):
            next_value += target[next_state, next_action] * q[next_state, next_action]
        td_error = one_step_target(reward, next_value, terminated, gamma) - q[state, action]
        q[state, action] += alpha.visit(state, action) * td_error
        if terminated or truncated:
            return
        state = next_state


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
    shape = table_shape(env)
    policies = policy_table("target", target, *shape), policy_table("behaviour", behaviour, *shape)
    require_coverage(*policies)
    constants = fraction("gamma", gamma), *policies
    return control(off_policy_td_episode, env, episodes, alpha, 0.0, constants, options)
