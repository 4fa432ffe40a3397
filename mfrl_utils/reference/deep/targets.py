"""The ways to value the state at the end of a replayed window."""

import numpy as np

from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.reference.policies import epsilon_greedy_value, greatest

Q_LEARNING, DOUBLE, SARSA, EXPECTED_SARSA = range(4)


@allocation_free
def next_value(
    rule: int, target_values: np.ndarray, online_values: np.ndarray, taken: int, epsilon: float
) -> float:
    """Return the value of S', from both networks' rows Q(S', ·) and the action taken there."""
    if rule == Q_LEARNING:
        return greatest(target_values)
    if rule == EXPECTED_SARSA:
        return epsilon_greedy_value(target_values, epsilon)
    if rule == SARSA:
        return target_values[taken]
    best = 0
    for action in range(1, len(online_values)):
        best = action if online_values[action] > online_values[best] else best
    return target_values[best]
