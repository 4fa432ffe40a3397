"""Control tasks, each built to show one way in which a learner can go wrong or slowly."""

from collections.abc import Sequence

import numpy as np

from mfrl_utils.arguments import count, fraction
from mfrl_utils.envs.table import Table, TableEnv

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))
"""(rows, columns) moved by each action: up, right, down, left as on the cliff, then diagonals."""
WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
WINDY_SHAPE, WINDY_START, WINDY_GOAL = (7, 10), 30, 37


def two_armed_trap(chances: Sequence[float] = (0.8, 0.4)) -> TableEnv:
    """`mfrl/TwoArmedTrap-v0`: one choice, then the end. Action a pays 1 with `chances[a]`, or 0."""
    count("the number of chances", len(chances))
    wins = [fraction("chances", chance) for chance in chances]
    return TableEnv(Table.of([[[(p, 0, 1.0, True), (1 - p, 0, 0.0, True)] for p in wins]], [1.0]))


def maximisation_bias(actions: int = 10) -> TableEnv:
    """`mfrl/MaximisationBias-v0`: stop for nothing, or enter a casino whose games all lose.

    In state 0, even actions lead to state 1 and odd ones end the episode; neither pays. In state 1
    every action ends it with a reward from N(-0.1, 1). Sutton and Barto's Example 6.7 has only two
    actions in state 0, but a table has the same actions in every state.
    """
    if count("actions", actions, least=2) % 2:
        raise ValueError(f"actions must be even, so that half of them stop, not {actions}.")
    door = [[(1.0, 1, 0.0, False)], [(1.0, 0, 0.0, True)]] * (actions // 2)
    casino = [[(1.0, 1, -0.1, True, 1.0)]] * actions
    return TableEnv(Table.of([door, casino], start=[1.0, 0.0]))


def windy_gridworld(king_moves: bool = False, sparse: bool = False) -> TableEnv:
    """`mfrl/WindyGridworld-v0`: a 7 × 10 grid, numbered row by row, from cell 30 to cell 37.

    The `WIND` of the column that is left is added, upwards, to each of the `MOVES`, and the walls
    stop the sum. Every step pays -1; if `sparse`, arriving pays 1 and other steps nothing.
    """

    def outcome(state: int, move: tuple[int, int]) -> tuple[float, int, float, bool]:
        if state == WINDY_GOAL:
            return 1.0, state, 0.0, True
        row, column = divmod(state, WINDY_SHAPE[1])
        blown = row + move[0] - WIND[column], column + move[1]
        next_state = int(np.ravel_multi_index(blown, WINDY_SHAPE, mode="clip"))
        arrived = next_state == WINDY_GOAL
        return 1.0, next_state, float(arrived) if sparse else -1.0, arrived

    cells, moves = range(WINDY_SHAPE[0] * WINDY_SHAPE[1]), MOVES if king_moves else MOVES[:4]
    transitions = [[[outcome(state, move)] for move in moves] for state in cells]
    return TableEnv(Table.of(transitions, start=np.array(cells) == WINDY_START))
