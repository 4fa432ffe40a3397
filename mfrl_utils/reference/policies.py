"""Choosing actions. Scalar loops compile to several times the speed of NumPy's idioms."""

import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import finite_array, fraction
from mfrl_utils.engine.jit import allocation_free, scalars
from mfrl_utils.envs.table import Random, below


@allocation_free
def greatest(values: np.ndarray) -> float:
    """Return max_a Q(s, a), given the row Q(s, ·)."""
    values = scalars(values)
    best = values[0]
    for action in range(1, len(values)):
        best = values[action] if values[action] > best else best
    return best


@allocation_free
def epsilon_greedy_action(values: np.ndarray, epsilon: float, rng: Random) -> int:
    """With probability ε pick any action, and otherwise any of those that tie for the maximum."""
    if rng.random() < epsilon:
        return below(len(values), rng)
    values = scalars(values)
    best, chosen, ties = values[0], 0, 0
    for action in range(1, len(values)):
        if values[action] > best:
            best, chosen = values[action], action
    for action in range(len(values)):
        ties += values[action] == best
    if 1 < ties == len(values):
        return below(len(values), rng)
    if ties > 1:
        # Counting the actions passed over leaves the processor no random branch to mispredict.
        skip, chosen = below(ties, rng), 0
        for action in range(len(values)):
            skip -= values[action] == best
            chosen += skip >= 0
    return chosen


@allocation_free
def epsilon_greedy_value(values: np.ndarray, epsilon: float) -> float:
    """Return Σ_a π(a|s) Q(s, a) for the ε-greedy π."""
    values, total = scalars(values), 0.0
    for action in range(len(values)):
        total += values[action]
    return (1 - epsilon) * greatest(values) + epsilon / len(values) * total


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
    u, total, chosen = rng.random(), 0.0, 0
    for action in range(len(probabilities) - 1):
        total += probabilities[action]
        chosen += u >= total
    return chosen
