"""Choosing actions: ε-greedily, or by a given policy."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import finite_array, fraction, policy_table
from mfrl_utils.engine.generator import Random, random_word, scale_word
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.learner import Agent
from mfrl_utils.engine.rows import greatest, place_of_greatest, scalars, total
from mfrl_utils.envs.spaces import table_shape


@allocation_free
def epsilon_greedy_action(values: np.ndarray, epsilon: float, rng: Random) -> int:
    """With probability ε pick any action, and otherwise any of those that tie for the maximum."""
    explore, word = rng.random() < epsilon, random_word(rng)
    # Working out both costs less than the branch that the processor would mispredict.
    any_action, greedy_action = scale_word(len(values), word), place_of_greatest(values, word)
    return any_action if explore else greedy_action


@allocation_free
def act_epsilon_greedily(agent: Agent[Any], state: int) -> int:
    return epsilon_greedy_action(agent.table[state], agent.epsilon.visit(state), agent.rng)


@allocation_free
def epsilon_greedy_value(values: np.ndarray, epsilon: float) -> float:
    """Return Σ_a π(a|s) Q(s, a) for the ε-greedy π."""
    return (1 - epsilon) * greatest(values) + epsilon / len(values) * total(values)


def epsilon_greedy_policy(q: ArrayLike, *, epsilon: float = 0.0) -> np.ndarray:
    """Return π(a|s) for a table or a row of action values. Tied maxima share 1 - ε equally.

    >>> epsilon_greedy_policy([3, 1, 3, 0], epsilon=0.2)
    array([0.45, 0.05, 0.45, 0.05])
    """
    values, epsilon = finite_array("q", q), fraction("epsilon", epsilon)
    greedy = values == values.max(axis=-1, keepdims=True)
    return epsilon / values.shape[-1] + (1 - epsilon) * greedy / greedy.sum(-1, keepdims=True)


@allocation_free
def sample_action(probabilities: np.ndarray, rng: Random) -> int:
    """Draw an action from the row π(·|s)."""
    if len(probabilities) == 1:
        return 0
    probabilities = scalars(probabilities)
    u, passed, chosen = rng.random(), 0.0, 0
    for action in range(len(probabilities) - 1):
        passed += probabilities[action]
        chosen += u >= passed
    return chosen


@allocation_free
def follow_policy(agent: Agent[Any], state: int) -> int:
    """Act by the table `agent.settings.policy`."""
    return sample_action(agent.settings.policy[state], agent.rng)


def checked_policy(policy: ArrayLike | None, env: gym.Env, name: str = "policy") -> np.ndarray:
    """Return π(a|s) for `env`, from that table, one action per state, or None for uniform."""
    return policy_table(name, policy, *table_shape(env))


def require_coverage(target: np.ndarray, behaviour: np.ndarray) -> None:
    """Refuse a behaviour policy that never takes an action that the target policy may take.

    Both are tables of shape (states, actions), as `checked_policy` returns.
    """
    gaps = np.argwhere((target > 0) & (behaviour == 0))
    if len(gaps):
        state, action = gaps[0]
        raise ValueError(
            f"behaviour lacks coverage: it never takes action {action} in state {state}, where "
            "the target policy may. No amount of data shows what that action is worth. "
            f"Uncovered pairs: {len(gaps):,}."
        )
