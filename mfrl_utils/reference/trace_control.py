"""Control with eligibility traces (Sutton and Barto, sections 12.7 and 12.10)."""

from collections.abc import Callable
from typing import NamedTuple, Unpack

import gymnasium as gym

from mfrl_utils.arguments import fraction
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import ControlResult
from mfrl_utils.engine.rows import greatest
from mfrl_utils.engine.runs import Options, control
from mfrl_utils.engine.traces import empty_traces
from mfrl_utils.reference.policies import act_epsilon_greedily, epsilon_greedy_value
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.td_lambda import TraceKind, erase_traces, is_replacing, mark_visit


class Fading(NamedTuple):
    lam: float
    replacing: bool


@allocation_free
def update_with_traces(agent: Agent[Fading], step: Step, next_value: float, lam: float) -> None:
    """Mark the pair (S, A), add α δ e to all of Q, and fade e by γλ."""
    q, traces, state, action = agent.table, agent.workspace, step.state, step.action
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    error = target - q[state, action]
    mark_visit(traces, state * q.shape[1] + action, 1.0, agent.settings.replacing)
    traces.credit(q, agent.alpha.visit(state, action) * error, agent.gamma * lam)


@allocation_free
def sarsa_lambda_step(agent: Agent[Fading], step: Step) -> None:
    """Bootstrap from Q(S', A')."""
    next_value = agent.table[step.next_state, step.next_action]
    update_with_traces(agent, step, next_value, agent.settings.lam)


@allocation_free
def expected_sarsa_lambda_step(agent: Agent[Fading], step: Step) -> None:
    """Bootstrap from the mean of Q(S', ·) under the ε-greedy policy that chose A'."""
    epsilon = agent.epsilon.latest(step.next_state)
    next_value = epsilon_greedy_value(agent.table[step.next_state], epsilon)
    update_with_traces(agent, step, next_value, agent.settings.lam)


@allocation_free
def watkins_step(agent: Agent[Fading], step: Step) -> None:
    """Bootstrap from max_a Q(S', a), and cut the traces unless A' is greedy.

    What follows an exploratory action says nothing about the greedy policy.
    """
    next_values = agent.table[step.next_state]
    best = greatest(next_values)
    explores = next_values[step.next_action] < best
    update_with_traces(agent, step, best, 0.0 if explores else agent.settings.lam)


def _with_traces(step: Callable[..., None], lam: float, trace: str) -> Learner[Fading]:
    return Learner(
        act_epsilon_greedily,
        step,
        start=erase_traces,
        chooses_ahead=True,
        settings=Fading(fraction("lam", lam), is_replacing(trace)),
        workspace=empty_traces,
    )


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
    learner = _with_traces(sarsa_lambda_step, lam, trace)
    return control(
        learner, env, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )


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
    learner = _with_traces(expected_sarsa_lambda_step, lam, trace)
    return control(
        learner, env, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )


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
    learner = _with_traces(watkins_step, lam, trace)
    return control(
        learner, env, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )
