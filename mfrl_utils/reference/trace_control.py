"""Control with eligibility traces: one loop, and three choices of the value to bootstrap from."""

from typing import Literal, Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.arguments import fraction, one_of
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.rates import Rate, Schedule
from mfrl_utils.engine.runs import ControlResult, Options, control
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.control import next_choice
from mfrl_utils.reference.policies import epsilon_greedy_action, epsilon_greedy_value, greatest
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.traces import Traces, empty_traces

SAMPLED, EXPECTED, GREEDY = range(3)
TraceKind = Literal["accumulating", "replacing"]


@allocation_free
def trace_episode(
    env: Env,
    rng: Random,
    q: np.ndarray,
    traces: Traces,
    alpha: Rate,
    epsilon: Rate,
    gamma: float,
    lam: float,
    replacing: bool,
    bootstrap: int,
) -> None:
    flat_q = q.reshape(q.size)
    traces.erase()
    state = env.reset()
    action = epsilon_greedy_action(q[state], epsilon.visit(state, 0), rng)
    while True:
        next_state, reward, terminated, truncated = env.step(action)
        next_epsilon = epsilon.peek(next_state, 0)
        next_action = next_choice(q, next_state, terminated, epsilon, rng)
        next_value, decay = q[next_state, next_action], gamma * lam
        if bootstrap == EXPECTED:
            next_value = epsilon_greedy_value(q[next_state], next_epsilon)
        elif bootstrap == GREEDY and next_value < greatest(q[next_state]):
            # What follows an exploratory action says nothing about the greedy policy.
            next_value, decay = greatest(q[next_state]), 0.0
        td_error = one_step_target(reward, next_value, terminated, gamma) - q[state, action]
        traces.mark(state * q.shape[1] + action, replacing)
        traces.credit(flat_q, alpha.visit(state, action) * td_error, decay)
        if terminated or truncated:
            return
        state, action = next_state, next_action


def _constants(gamma: float, lam: float, trace: str, bootstrap: int) -> tuple[object, ...]:
    replacing = one_of("trace", trace, "accumulating", "replacing") == "replacing"
    return fraction("gamma", gamma), fraction("lam", lam), replacing, bootstrap


def sarsa_lambda(
    env: gym.Env,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    trace: TraceKind = "accumulating",
    **options: Unpack[Options],
) -> ControlResult:
    """Sarsa(λ): add α δ e to all of Q, where δ = R + γ Q(S', A') - Q(S, A).

    Traces fade by γλ a step and are cleared for each episode. A replacing trace sets the visited
    pair's trace to 1 and leaves the state's other actions alone. A `per_visit` step size is that
    of the pair just visited. The other arguments are those of `q_learning`.
    """
    constants = _constants(gamma, lam, trace, SAMPLED)
    return control(trace_episode, env, episodes, alpha, epsilon, constants, options, empty_traces)


def expected_sarsa_lambda(
    env: gym.Env,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    trace: TraceKind = "accumulating",
    **options: Unpack[Options],
) -> ControlResult:
    """Like `sarsa_lambda`, with δ = R + γ Σ_a π(a|S') Q(S', a) - Q(S, A)."""
    constants = _constants(gamma, lam, trace, EXPECTED)
    return control(trace_episode, env, episodes, alpha, epsilon, constants, options, empty_traces)


def watkins_q_lambda(
    env: gym.Env,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    trace: TraceKind = "accumulating",
    **options: Unpack[Options],
) -> ControlResult:
    """Like `sarsa_lambda`, with δ = R + γ max_a Q(S', a) - Q(S, A).

    All traces are cut after the update whenever A' was not greedy when it was chosen.
    """
    constants = _constants(gamma, lam, trace, GREEDY)
    return control(trace_episode, env, episodes, alpha, epsilon, constants, options, empty_traces)
