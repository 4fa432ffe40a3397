"""Monte Carlo prediction and control from another policy's episodes, by importance sampling.

Weights are held as logarithms, since a product of a thousand ratios can overflow or vanish.
"""

from typing import Literal, NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count, finite_array, one_of
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.learner import Agent, Episode, Learner
from mfrl_utils.engine.rates import Schedule, expand
from mfrl_utils.engine.results import ControlResult, PredictionResult
from mfrl_utils.engine.rows import greatest
from mfrl_utils.engine.runs import Options, control, predict
from mfrl_utils.reference.monte_carlo import SAMPLE_AVERAGE, first_visits, nothing_seen
from mfrl_utils.reference.policies import (
    checked_policy,
    epsilon_greedy_action,
    follow_policy,
    require_coverage,
)

ESTIMATORS = ("ordinary", "weighted", "per-decision")
ORDINARY, WEIGHTED, PER_DECISION = range(3)


def no_weight_yet(table: np.ndarray) -> np.ndarray:
    """Return log C, where C is the total weight behind each entry of the flattened table."""
    return np.full(table.size, -np.inf)


@allocation_free
def weighted_step(log_totals: np.ndarray, entry: int, log_weight: float) -> float:
    """Add a weight W to the entry's total C, and return the step size W / C; 0 if W is 0."""
    if log_weight == -np.inf:
        return 0.0
    log_totals[entry] = np.logaddexp(log_totals[entry], log_weight)
    return np.exp(log_weight - log_totals[entry])


class Weighting(NamedTuple):
    policy: np.ndarray
    """b, which acts."""
    log_ratios: np.ndarray
    """log π(a|s) - log b(a|s)."""
    estimator: int


@jitable
def importance_sampling_update(agent: Agent[Weighting], episode: Episode) -> None:
    """Go back through the episode, and average each first visit's return by its weight W."""
    v, estimator = agent.table, agent.settings.estimator
    first, tail, log_weight = first_visits(episode.states, agent.workspace), 0.0, 0.0
    for t in range(len(episode.rewards) - 1, -1, -1):
        state = episode.states[t]
        log_ratio = agent.settings.log_ratios[state, episode.actions[t]]
        tail, log_weight = episode.rewards[t] + agent.gamma * tail, log_weight + log_ratio
        if estimator == PER_DECISION:
            tail *= np.exp(log_ratio)
        if first[t] and estimator == WEIGHTED:
            v[state] += weighted_step(agent.memory, state, log_weight) * (tail - v[state])
        elif first[t]:
            sample = tail * np.exp(log_weight) if estimator == ORDINARY else tail
            v[state] += agent.alpha.visit(state) * (sample - v[state])


def off_policy_mc_prediction(
    env: gym.Env,
    target: ArrayLike,
    behaviour: ArrayLike | None = None,
    *,
    episodes: int,
    estimator: Literal["ordinary", "weighted", "per-decision"] = "weighted",
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Follow `behaviour`, and estimate the values of `target` from each state's first visits.

    As in `mc_prediction`, an episode cut by a time limit counts with the rewards that it collected.

    Args:
        env: Any Gymnasium environment with discrete observations and actions.
        target: π(a|s) with shape (states, actions), or one action per state.
        behaviour: b(a|s) in the same form, or None for uniform. It must cover the target.
        episodes: The number of episodes in each run.
        estimator: With W the product of π/b from the visit to the episode's end, "ordinary" is
            the mean of W G, and "weighted" is Σ W G / Σ W, or the initial value while Σ W = 0.
            "per-decision" is like "ordinary", but gives each reward only the ratios before it.
        gamma: The discount.
        options: `runs`, `seed`, `initial`, `keep`, `threads` and `resume`; see `Options`.

    >>> quiz = gym.make("mfrl/Quiz-v0", questions=3)
    >>> off_policy_mc_prediction(quiz, [1, 1, 1], episodes=200, seed=0).v
    array([[3., 2., 1.]])
    """
    target = checked_policy(target, env, "target")
    behaviour = checked_policy(behaviour, env, "behaviour")
    require_coverage(target, behaviour)
    log_ratios, possible = np.full(target.shape, -np.inf), target > 0
    log_ratios[possible] = np.log(target[possible]) - np.log(behaviour[possible])
    kind = ESTIMATORS.index(one_of("estimator", estimator, *ESTIMATORS))
    learner = Learner(
        follow_policy,
        finish=importance_sampling_update,
        settings=Weighting(behaviour, log_ratios, kind),
        memory=no_weight_yet,
        workspace=nothing_seen,
        bootstraps=False,
        bounded=kind == WEIGHTED,  # The other two are right on average, however large they get.
    )
    return predict(
        learner, env, episodes=episodes, alpha=SAMPLE_AVERAGE, gamma=gamma, options=options
    )


@allocation_free
def greedy_chance(values: np.ndarray, action: int) -> float:
    """Return π(a|s) for the greedy policy that shares ties equally, given the row Q(s, ·)."""
    best, ties = greatest(values), 0
    for other in range(len(values)):
        ties += values[other] == best
    return 1 / ties if values[action] == best else 0.0


@allocation_free
def act_softly(agent: Agent[None], state: int) -> int:
    """Act ε-greedily without counting the visit, so that b stays the same for a whole episode."""
    return epsilon_greedy_action(agent.table[state], agent.epsilon.peek(state), agent.rng)


@jitable
def off_policy_control_update(agent: Agent[None], episode: Episode) -> None:
    """Go back through the episode for as long as its actions are greedy for the changing Q."""
    q, states, actions = agent.table, episode.states, episode.actions
    chances = np.empty(len(actions))  # b(A_t|S_t), noted before Q changes.
    for t in range(len(actions)):
        epsilon, greedy = agent.epsilon.peek(states[t]), greedy_chance(q[states[t]], actions[t])
        chances[t] = epsilon / q.shape[1] + (1 - epsilon) * greedy
    for t in range(len(actions)):
        agent.epsilon.visit(states[t])
    tail, log_weight = 0.0, 0.0
    for t in range(len(actions) - 1, -1, -1):
        state, action = states[t], actions[t]
        tail = episode.rewards[t] + agent.gamma * tail
        step = weighted_step(agent.memory, state * q.shape[1] + action, log_weight)
        q[state, action] += step * (tail - q[state, action])
        ratio = greedy_chance(q[state], action) / chances[t]
        if ratio == 0:
            return
        log_weight += np.log(ratio)


OFF_POLICY_MC_CONTROL = Learner(
    act_softly, finish=off_policy_control_update, memory=no_weight_yet, bootstraps=False
)


def off_policy_mc_control(
    env: gym.Env,
    *,
    episodes: int,
    gamma: float = 1.0,
    epsilon: Schedule = 0.1,
    **options: Unpack[Options],
) -> ControlResult:
    """Act ε-greedily, and learn the greedy policy's Q by every-visit weighted importance sampling.

    An episode teaches only from its last non-greedy action onwards, so this suits short episodes.
    One cut by a time limit counts with the rewards that it collected. `epsilon` must stay above
    0, and 1 is the uniform policy; a `per_visit` one changes only between episodes. The other
    arguments are those of `q_learning`.

    >>> quiz = gym.make("mfrl/Quiz-v0", questions=3)
    >>> off_policy_mc_control(quiz, episodes=5000, epsilon=0.5, seed=0).q.round(1)
    array([[[2., 3.],
            [1., 2.],
            [0., 1.]]])
    """
    if expand("epsilon", epsilon, count("episodes", episodes)).scales.min() == 0:
        raise ValueError(
            "epsilon must be above 0 in every episode, or the behaviour lacks coverage."
        )
    return control(
        OFF_POLICY_MC_CONTROL, env, episodes=episodes, gamma=gamma, epsilon=epsilon, options=options
    )


def effective_sample_size(weights: ArrayLike) -> np.ndarray | float:
    """Return (Σ W)² / Σ W² over the last axis, or 0 where no weight is positive.

    >>> float(effective_sample_size([4, 0, 1, 1]))
    2.0
    """
    array = finite_array("weights", weights)
    if array.ndim == 0 or (array < 0).any():
        raise ValueError("weights must be a list or array of numbers, none of them negative.")
    # Scaling changes nothing but keeps the squares in range, and their sum at 0 or at least 1.
    largest = array.max(axis=-1, keepdims=True, initial=0)
    scaled = array / np.where(largest > 0, largest, 1)
    return scaled.sum(axis=-1) ** 2 / np.maximum((scaled**2).sum(axis=-1), 1)
