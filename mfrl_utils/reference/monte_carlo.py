"""Monte Carlo prediction: averaging the returns that follow visits to each state."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import one_of
from mfrl_utils.engine.jit import jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner
from mfrl_utils.engine.rates import Schedule, per_visit
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.runs import Options, predict
from mfrl_utils.reference.policies import checked_policy, follow_policy
from mfrl_utils.reference.returns import discounted_returns

SAMPLE_AVERAGE = per_visit()


def nothing_seen(table: np.ndarray) -> np.ndarray:
    """Return the scratch space that `first_visits` needs, for a table of V or of Q."""
    return np.zeros(table.size, np.bool_)


@jitable
def first_visits(entries: Sequence[int] | np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Mark the steps at which an entry first occurs: a state, or state * actions + action.

    `seen` is all False before and after. Reusing it makes the cost that of the episode, however
    large the table is.

    >>> first_visits([2, 0, 2, 1], nothing_seen(np.zeros(3)))
    array([ True,  True, False,  True])
    """
    first = np.empty(len(entries), np.bool_)
    for t in range(len(entries)):
        first[t] = not seen[entries[t]]
        seen[entries[t]] = True
    for t in range(len(entries)):
        seen[entries[t]] = False
    return first


class Averaging(NamedTuple):
    policy: np.ndarray
    every_visit: bool


@jitable
def mc_update(agent: Agent[Averaging], episode: Episode) -> None:
    """Move V(S_t) towards G_t, at a state's first visit or at every one."""
    v, states = agent.table, episode.states
    returns = discounted_returns(episode.rewards, agent.gamma)
    first = first_visits(states, agent.workspace)
    for t in range(len(returns)):
        if agent.settings.every_visit or first[t]:
            v[states[t]] += agent.alpha.visit(states[t]) * (returns[t] - v[states[t]])


def mc_prediction(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    gamma: float = 1.0,
    visits: Literal["first", "every"] = "first",
    alpha: Schedule = SAMPLE_AVERAGE,
    **options: Unpack[Options],
) -> PredictionResult:
    """Estimate v_π: after each episode, move V(S_t) towards the return G_t, for t = 0, ..., T - 1.

    Monte Carlo never bootstraps, so an episode cut by a time limit counts with the rewards that
    it collected. The estimate then lacks whatever would have followed, however many episodes are
    played. `result.truncated` marks such episodes, and a `TruncationWarning` counts them.

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        policy: π(a|s) with shape (states, actions), one action per state, or None for uniform.
        episodes: The number of episodes in each run.
        gamma: The discount.
        visits: Whether to use only a state's "first" visit in each episode, or "every" one.
        alpha: The step size. The default, `per_visit()`, makes V(s) the mean of its returns;
            a number gives constant-α Monte Carlo. An unvisited state keeps its initial value.
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> result = mc_prediction(gym.make("mfrl/RandomWalk-v0", states=4), episodes=20_000, seed=0)
    >>> result.v.round(1)
    array([[0.2, 0.4, 0.6, 0.8]])
    """
    every_visit = one_of("visits", visits, "first", "every") == "every"
    learner = Learner(
        follow_policy,
        finish=mc_update,
        settings=Averaging(checked_policy(policy, env), every_visit),
        workspace=nothing_seen,
        bootstraps=False,
    )
    return predict(learner, env, episodes=episodes, alpha=alpha, gamma=gamma, options=options)
