"""The ways to value the state at the end of a replayed window."""

import numpy as np

from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.rows import greatest, place_of_greatest
from mfrl_utils.reference.policies import epsilon_greedy_value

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
    return target_values[place_of_greatest(online_values, 0)]
