"""The experiments of the lesson in which students train agents of their own."""

import numpy as np

from mfrl_utils.reference.tile_coding import Tiling, active_tile
from mfrl_utils.summaries import Curve, mean_and_error

_STATES, _GROUP = 9, 3
_POINTS = 64


def grouped_walk(*, episodes: int, runs: int, seed: int) -> dict[str, Curve]:
    """Return the right-hand group's weight after each episode, on a walk of nine states.

    Both learners see the same episodes, and their step size falls from 0.01 to 0.
    """
    rng, histories = np.random.default_rng(seed), np.zeros((2, runs, episodes))
    for run in range(runs):
        mc, td = [0.0] * _GROUP, [0.0] * _GROUP
        for episode in range(episodes):
            alpha = 0.01 * (1 - episode / episodes)
            groups, reward = _walk(rng)
            for group, following in zip(groups, [*groups[1:], None]):
                mc[group] += alpha * (reward - mc[group])
                td[group] += alpha * ((reward if following is None else td[following]) - td[group])
            histories[:, run, episode] = mc[-1], td[-1]
    return dict(zip(("gradient MC", "semi-gradient TD"), map(mean_and_error, histories)))


def _walk(rng: np.random.Generator) -> tuple[list[int], float]:
    """Return the group of each state of one episode, and its last reward."""
    state, groups = _STATES // 2, []
    while 0 <= state < _STATES:
        groups.append(state // _GROUP)
        state += 1 if rng.random() < 0.5 else -1
    return groups, -1.0 if state < 0 else 1.0


def spread(point: tuple[float, float], *, tilings: int, tiles: int) -> np.ndarray:
    """Return the share of its tiles that each point of a grid on the unit square has with `point`.

    The first axis of the result is the first coordinate.
    """
    grids = Tiling(np.zeros(2), np.ones(2), tilings, tiles)
    centres = (np.arange(_POINTS) + 0.5) / _POINTS

    def active(*state: float) -> list[int]:
        return [active_tile(grids, np.array(state), k) for k in range(tilings)]

    everywhere = np.array([[active(x, y) for y in centres] for x in centres])
    return (everywhere == active(*point)).mean(axis=2)
