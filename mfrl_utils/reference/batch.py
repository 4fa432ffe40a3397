"""Where Monte Carlo and TD(0) settle when all the episodes so far are replayed for ever."""

from typing import NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count
from mfrl_utils.engine.elimination import empty_equations, solve
from mfrl_utils.engine.jit import jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner
from mfrl_utils.engine.rates import per_visit
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.runs import Options, predict
from mfrl_utils.reference.monte_carlo import mc_prediction
from mfrl_utils.reference.policies import checked_policy, follow_policy


def batch_mc(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Return the limit of batch Monte Carlo: the mean return over every visit to each state.

    A state that was never visited keeps its `initial` value. The arguments are those of `td_zero`.
    """
    return mc_prediction(
        env, policy, episodes=episodes, alpha=per_visit(), gamma=gamma, visits="every", **options
    )


class Replaying(NamedTuple):
    policy: np.ndarray
    reported: np.ndarray
    """Whether V is wanted after each episode."""


@jitable
def batch_td_update(agent: Agent[Replaying], episode: Episode) -> None:
    """Add the episode's steps to the equations that set each state's total TD error to 0.

    A step adds R + γ V(S') - V(S) to the equation of S, written as
    R + γ (V(S') - V(S)) - (1 - γ) V(S). After termination, γ counts as 0.
    """
    equations, states, steps = agent.workspace, episode.states, len(episode.rewards)
    if agent.episode == 0:
        equations.restart(agent.table)
    for t in range(steps):
        onward = 0.0 if episode.terminated and t == steps - 1 else agent.gamma
        equations.paid[states[t]] += episode.rewards[t]
        equations.link(states[t], states[t + 1], onward)
        equations.exits[states[t]] += 1 - onward
    if agent.settings.reported[agent.episode]:
        solve(equations, agent.table)


def batch_td(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Return the limit of batch TD(0): the exact values of the model fitted to the episodes.

    This certainty-equivalence estimate is solved for at the end, and once for each entry of
    `keep`. A state from which no step was seen keeps its `initial` value. At γ = 1, time limits
    can leave a set of states that the fitted model never leaves. If they pay, the run is marked
    as diverged; if not, their values are fixed by the `initial` value of the last of them.
    The arguments are those of `td_zero`, except that it cannot `resume`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> batch_td(walk, episodes=1_000_000, seed=0).v.round(2)
    array([[0.25, 0.5 , 0.75]])
    """
    if options.get("resume"):
        raise ValueError("batch_td cannot resume, since a result does not hold the whole batch.")
    wanted = [count("keep", k) for k in options.get("keep", ())] + [count("episodes", episodes)]
    reported = np.isin(np.arange(1, episodes + 1), wanted)
    learner = Learner(
        follow_policy,
        finish=batch_td_update,
        settings=Replaying(checked_policy(policy, env), reported),
        workspace=empty_equations,
        bounded=False,  # The fitted model may go on for longer than any episode did.
    )
    return predict(learner, env, episodes=episodes, gamma=gamma, options=options)
