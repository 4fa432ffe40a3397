"""Two small tasks on which the variance of importance sampling can be worked out on paper."""

import numpy as np

from mfrl_utils.arguments import count
from mfrl_utils.envs.table import Table, TableEnv


def infinite_variance() -> TableEnv:
    """`mfrl/InfiniteVariance-v0`: Sutton and Barto's Example 5.5, with one state.

    Action 0 (left) ends with reward 1 one time in ten, and otherwise stays and pays nothing.
    Action 1 (right) ends with reward 0.
    """
    left, right = [(0.9, 0, 0.0, False), (0.1, 0, 1.0, True)], [(1.0, 0, 0.0, True)]
    return TableEnv(Table.of([[left, right]], start=[1.0]))


def quiz(questions: int = 10) -> TableEnv:
    """`mfrl/Quiz-v0`: the state counts the questions answered. Action 1 pays 1 and action 0 pays 0.

    Either moves on to the next question. The last observation repeats the last state.
    """
    last = count("questions", questions) - 1
    transitions = [
        [[(1.0, min(s + 1, last), float(action), s == last)] for action in range(2)]
        for s in range(last + 1)
    ]
    return TableEnv(Table.of(transitions, start=np.arange(last + 1) == 0))
