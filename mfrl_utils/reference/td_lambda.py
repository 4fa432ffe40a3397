"""Prediction with eligibility traces: TD(λ), online and offline, and true online TD(λ).

The traces here hold α e, not e. Each visit then keeps the step size that it was made with, so the
forward and backward views also agree under a `per_visit` schedule.
"""

from typing import Any, Literal, NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import fraction, one_of
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.runs import Options, predict
from mfrl_utils.engine.traces import Traces, empty_traces
from mfrl_utils.reference.policies import checked_policy, follow_policy
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.temporal_difference import td_error, td_errors

TraceKind = Literal["accumulating", "replacing"]


class Fading(NamedTuple):
    policy: np.ndarray
    lam: float
    replacing: bool


def is_replacing(trace: str) -> bool:
    return one_of("trace", trace, "accumulating", "replacing") == "replacing"


@allocation_free
def erase_traces(agent: Agent[Any], first_state: Any) -> None:
    """Start an episode with no traces."""
    agent.workspace.erase()


@allocation_free
def mark_visit(traces: Traces, entry: int, size: float, replacing: bool) -> None:
    """Set an entry's trace to `size`, or add `size` to it."""
    traces.assign(entry, size if replacing else traces.weight(entry) + size)


@allocation_free
def spread_error(agent: Agent[Fading], state: int, error: float) -> None:
    """Mark a visit to the state, add the error times α e to all of V, and fade e by γλ."""
    traces = agent.workspace
    mark_visit(traces, state, agent.alpha.visit(state), agent.settings.replacing)
    traces.credit(agent.table, error, agent.gamma * agent.settings.lam)


@allocation_free
def online_td_lambda_step(agent: Agent[Fading], step: Step) -> None:
    """Spread each TD error as soon as it is known."""
    spread_error(agent, step.state, td_error(agent.table, step, agent.gamma))


@jitable
def offline_td_lambda_update(agent: Agent[Fading], episode: Episode) -> None:
    """Take every TD error before any is spread, which is the same as freezing V."""
    states = episode.states
    errors = td_errors(agent.table, states, episode.rewards, episode.terminated, agent.gamma)
    for t in range(len(errors)):
        spread_error(agent, states[t], errors[t])


@allocation_free
def true_online_step(agent: Agent[Fading], step: Step) -> None:
    """Update the dutch trace, and V (Sutton and Barto, section 12.5).

    The agent's memory is V(S) as it was when the last step bootstrapped from it.
    """
    v, traces, state, alpha = (
        agent.table,
        agent.workspace,
        step.state,
        agent.alpha.visit(step.state),
    )
    old_value, next_value = agent.memory[0] if step.t else v[state], v[step.next_state]
    error = one_step_target(step.reward, next_value, step.terminated, agent.gamma) - old_value
    traces.assign(state, (1 - alpha) * traces.weight(state) + alpha)
    v[state] -= alpha * (v[state] - old_value)
    traces.credit(v, error, agent.gamma * agent.settings.lam)
    agent.memory[0] = next_value


def td_lambda(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    trace: TraceKind = "accumulating",
    update: Literal["online", "offline"] = "online",
    **options: Unpack[Options],
) -> PredictionResult:
    """TD(λ): add α δ e to all of V, where the traces e fade by γλ a step.

    Accumulating traces can diverge when states are revisited and α and λ are large. So can offline
    updates at any λ, since they add up the steps of all visits to a state.

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        policy: π(a|s) with shape (states, actions), one action per state, or None for uniform.
        episodes: The number of episodes in each run. Each starts with no traces.
        lam: How far back an error reaches, from 0, which gives TD(0), to 1.
        alpha: The step size: a constant or a `Schedule`. Each visit keeps its own.
        gamma: The discount.
        trace: Whether a visit adds 1 to the state's trace or replaces it by 1.
        update: Whether V changes at every step or is frozen until the episode ends. Offline,
            accumulating traces add exactly Σ α (G^λ - V) over the visits to each state.
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> three_steps = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3)
    >>> td_lambda(three_steps, episodes=1, lam=0.5, alpha=0.1).v  # 0.1 (1 + 1.5 + 1.75)
    array([[0.425]])
    """
    online = one_of("update", update, "online", "offline") == "online"
    learner = Learner(
        follow_policy,
        step=online_td_lambda_step if online else None,
        finish=None if online else offline_td_lambda_update,
        start=erase_traces,
        settings=Fading(checked_policy(policy, env), fraction("lam", lam), is_replacing(trace)),
        workspace=empty_traces,
    )
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)


def true_online_td_lambda(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.1,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """TD(λ) with dutch traces, which reproduces the online λ-return algorithm exactly.

    After every step, V is what redoing the episode's updates would give, each towards its
    λ-return cut off at that step. The arguments are those of `td_lambda`.

    >>> three_steps = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3)
    >>> true_online_td_lambda(three_steps, episodes=1, lam=0.0, alpha=0.5).v
    array([[1.5]])
    """
    learner = Learner(
        follow_policy,
        true_online_step,
        start=erase_traces,
        settings=Fading(checked_policy(policy, env), fraction("lam", lam), replacing=False),
        memory=lambda v: np.zeros(1),
        workspace=empty_traces,
    )
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)
