"""Prediction tasks with one action, whose values can be worked out on paper."""

import numpy as np

from mfrl_utils.arguments import count, fraction
from mfrl_utils.envs.table import Table, TableEnv


def loop(p: float = 0.1) -> TableEnv:
    """`mfrl/Loop-v0`: one state that pays 1 a step and ends with probability `p` each step."""
    p = fraction("p", p)
    return TableEnv(Table.of([[[(1 - p, 0, 1.0, False), (p, 0, 1.0, True)]]], start=[1.0]))


def random_walk(states: int = 5, left_reward: float = 0.0) -> TableEnv:
    """`mfrl/RandomWalk-v0`: fair steps along a line, from its centre until the walk leaves it.

    Leaving on the right pays 1 and on the left `left_reward`. There are no terminal rows: the
    last observation repeats the state that was left, so only `terminated` marks the end.
    """
    states = count("states", states)
    transitions = [
        [
            [
                (0.5, max(s - 1, 0), left_reward * (s == 0), s == 0),
                (0.5, min(s + 1, states - 1), float(s == states - 1), s == states - 1),
            ]
        ]
        for s in range(states)
    ]
    return TableEnv(Table.of(transitions, start=np.arange(states) == states // 2))
