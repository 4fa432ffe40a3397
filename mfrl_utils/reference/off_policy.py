"""Monte Carlo prediction and control from another policy's episodes, by importance sampling.

Weights are held as logarithms, since a product of a thousand ratios can overflow or vanish.
"""

from typing import Literal, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import count, finite_array, fraction, one_of, policy_table
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.rates import Rate, Schedule, expand
from mfrl_utils.engine.runs import ControlResult, Options, PredictionResult, control, predict
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.coverage import require_coverage
from mfrl_utils.reference.monte_carlo import SAMPLE_AVERAGE, first_visits, nothing_seen
from mfrl_utils.reference.policies import epsilon_greedy_action, greatest
from mfrl_utils.reference.returns import sample_episode

ESTIMATORS = ("ordinary", "weighted", "per-decision")
ORDINARY, WEIGHTED, PER_DECISION = range(3)


@jitable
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


@jitable
def prediction_workspace(v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return nothing_seen(v), no_weight_yet(v)


@jitable
def off_policy_prediction_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    workspace: tuple[np.ndarray, np.ndarray],
    average: Rate,
    _: Rate,
    behaviour: np.ndarray,
    log_ratios: np.ndarray,
    gamma: float,
    estimator: int,
) -> None:
    seen, log_totals = workspace
    states, actions, rewards, _terminated = sample_episode(env, behaviour, rng)
    first, tail, log_weight = first_visits(states, seen), 0.0, 0.0
    for t in range(len(rewards) - 1, -1, -1):
        state, log_ratio = states[t], log_ratios[states[t], actions[t]]
        tail, log_weight = rewards[t] + gamma * tail, log_weight + log_ratio
        if estimator == PER_DECISION:
            tail *= np.exp(log_ratio)
        if first[t] and estimator == WEIGHTED:
            v[state] += weighted_step(log_totals, state, log_weight) * (tail - v[state])
        elif first[t]:
            sample = tail * np.exp(log_weight) if estimator == ORDINARY else tail
            v[state] += average.visit(state, 0) * (sample - v[state])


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
        options: `runs`, `seed`, `initial`, `keep` and `threads`; see `Options`.

    >>> quiz = gym.make("mfrl/Quiz-v0", questions=3)
    >>> off_policy_mc_prediction(quiz, [1, 1, 1], episodes=200, seed=0).v
    array([[3., 2., 1.]])
    """
    target = policy_table("target", target, *table_shape(env))
    behaviour = policy_table("behaviour", behaviour, *table_shape(env))
    require_coverage(target, behaviour)
    log_ratios, possible = np.full(target.shape, -np.inf), target > 0
    log_ratios[possible] = np.log(target[possible]) - np.log(behaviour[possible])
    kind = ESTIMATORS.index(one_of("estimator", estimator, *ESTIMATORS))
    constants = (behaviour, log_ratios, fraction("gamma", gamma), kind)
    episode = off_policy_prediction_episode
    return predict(episode, env, episodes, SAMPLE_AVERAGE, constants, options, prediction_workspace)


@allocation_free
def greedy_chance(values: np.ndarray, action: int) -> float:
    """Return π(a|s) for the greedy policy that shares ties equally, given the row Q(s, ·)."""
    best, ties = greatest(values), 0
    for other in range(len(values)):
        ties += values[other] == best
    return 1 / ties if values[action] == best else 0.0


@jitable
def off_policy_control_episode(
    env: Env, rng: Random, q: np.ndarray, log_totals: np.ndarray, _: Rate, soft: Rate, gamma: float
) -> None:
    # Q changes on the way back, so the behaviour's probabilities are noted as it acts.
    steps, state, actions = [], env.reset(), q.shape[1]
    while True:
        epsilon = soft.visit(state, 0)
        action = epsilon_greedy_action(q[state], epsilon, rng)
        chance = epsilon / actions + (1 - epsilon) * greedy_chance(q[state], action)
        next_state, reward, terminated, truncated = env.step(action)
        steps.append((state, action, reward, chance))
        if terminated or truncated:
            break
        state = next_state
    tail, log_weight = 0.0, 0.0
    for t in range(len(steps) - 1, -1, -1):
        state, action, reward, chance = steps[t]
        tail = reward + gamma * tail
        step = weighted_step(log_totals, state * actions + action, log_weight)
        q[state, action] += step * (tail - q[state, action])
        ratio = greedy_chance(q[state], action) / chance
        if ratio == 0:
            return
        log_weight += np.log(ratio)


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
    0, and 1 is the uniform policy. The other arguments are those of `q_learning`.

    >>> quiz = gym.make("mfrl/Quiz-v0", questions=3)
    >>> off_policy_mc_control(quiz, episodes=5000, epsilon=0.5, seed=0).q.round(1)
    array([[[2., 3.],
            [1., 2.],
            [0., 1.]]])
    """
    if expand("epsilon", epsilon, count("episodes", episodes))[0].min() == 0:
        raise ValueError(
            "epsilon must be above 0 in every episode, or the behaviour lacks coverage."
        )
    episode, constants = off_policy_control_episode, (fraction("gamma", gamma),)
    return control(episode, env, episodes, 0.0, epsilon, constants, options, no_weight_yet)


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
