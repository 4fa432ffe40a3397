"""Control that alternates between evaluating a policy from episodes and improving it."""

from typing import Literal, NamedTuple, Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.arguments import count, one_of
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner, Step
from mfrl_utils.engine.rates import Schedule
from mfrl_utils.engine.results import ControlResult
from mfrl_utils.engine.runs import Options, control
from mfrl_utils.reference.monte_carlo import SAMPLE_AVERAGE, first_visits, nothing_seen
from mfrl_utils.reference.policies import act_epsilon_greedily
from mfrl_utils.reference.returns import discounted_returns, one_step_target

EVERY_STEP = 0


class Improving(NamedTuple):
    every: int
    """The episodes between improvements of π, or `EVERY_STEP`. π itself is the agent's memory."""


@allocation_free
def follow_stored_policy(agent: Agent[Improving], state: int) -> int:
    return agent.memory[state]


@allocation_free
def improve_when_due(agent: Agent[Improving], first_state: int) -> None:
    """Make π greedy in every state, at the very start and after each round of episodes."""
    every = agent.settings.every
    if agent.episode == 0 or (every != EVERY_STEP and agent.episode % every == 0):
        for state in range(len(agent.table)):
            agent.memory[state] = act_epsilon_greedily(agent, state)


@allocation_free
def optimistic_step(agent: Agent[Improving], step: Step) -> None:
    """Move Q(S, A) towards R + γ Q(S', π(S')), and perhaps make π greedy in S."""
    q, policy, state, action = agent.table, agent.memory, step.state, step.action
    next_value = q[step.next_state, policy[step.next_state]]
    target = one_step_target(step.reward, next_value, step.terminated, agent.gamma)
    q[state, action] += agent.alpha.visit(state, action) * (target - q[state, action])
    if agent.settings.every == EVERY_STEP:
        policy[state] = act_epsilon_greedily(agent, state)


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
    learner = Learner(
        follow_stored_policy,
        optimistic_step,
        start=improve_when_due,
        settings=Improving(period),
        memory=lambda q: np.zeros(len(q), np.int64),
    )
    return control(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)


@jitable
def mc_control_update(agent: Agent[None], episode: Episode) -> None:
    """Move Q(S_t, A_t) towards G_t, at each pair's first visit."""
    q, returns = agent.table, discounted_returns(episode.rewards, agent.gamma)
    pairs = np.empty(len(returns), np.int64)
    for t in range(len(returns)):
        pairs[t] = episode.states[t] * q.shape[1] + episode.actions[t]
    first = first_visits(pairs, agent.workspace)
    for t in range(len(returns)):
        if first[t]:
            state, action = episode.states[t], episode.actions[t]
            q[state, action] += agent.alpha.visit(state, action) * (returns[t] - q[state, action])


MC_CONTROL = Learner(
    act_epsilon_greedily, finish=mc_control_update, workspace=nothing_seen, bootstraps=False
)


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
    policies. As in `mc_prediction`, a time limit biases the returns, and is warned of. The
    arguments are those of `q_learning`.
    """
    return control(
        MC_CONTROL,
        env,
        episodes=episodes,
        alpha=alpha,
        gamma=gamma,
        epsilon=epsilon,
        options=options,
    )
