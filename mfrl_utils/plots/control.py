"""Learning curves, routes on the cliff and values on the windy gridworld."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mfrl_utils.envs.control import MOVES, WINDY_SHAPE
from mfrl_utils.plots import backups, tasks
from mfrl_utils.plots.curves import band, exact
from mfrl_utils.plots.style import GREEN, ORANGE, PURPLE, SKY, colour, figure

_LINES = ("-", (0, (5, 1.5)), (0, (1, 1)), "-.")
_EXACT_LINES = ("--", ":", "-.")
_LONGEST_ROUTE = 50
_FAINTEST = 0.005


def learning_curves(
    x: ArrayLike,
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    known: Mapping[str, ArrayLike] | None = None,
    **axes: Any,
) -> Figure:
    """Draw each (mean, standard error) with its band, and each `known` level or curve in grey.

    `axes` holds settings such as `xlabel`. A curve with no colour of its own gets a spare one.
    """
    fig, ax = figure(size=(8.0, 3.5))
    used: list[str | None] = [None]
    spares = cycle((PURPLE, SKY, ORANGE, GREEN))
    for (label, curve), line in zip(curves.items(), cycle(_LINES)):
        used.append(next(spares) if colour(label) in used else colour(label))
        band(ax, x, *curve, label, linestyle=line, color=used[-1])
    for (label, y), line in zip((known or {}).items(), cycle(_EXACT_LINES)):
        exact(ax, y, label, x if np.ndim(y) else None, linestyle=line)
    ax.set(**axes)
    if "yticks" in axes:
        ax.yaxis.set_major_formatter("{x:g}")
    fig.legend(loc="outside right upper", frameon=False)
    return fig


def three_backups() -> Figure:
    """Draw the backups of Sarsa, Expected Sarsa and Q-learning."""
    fig, ax = backups.canvas(3, 1, key=backups.ACTION_KEY)
    backups.from_action(ax, 0, "Sarsa", "the one that was drawn", actions=1)
    backups.from_action(ax, 1, "Expected Sarsa", "their average under π", actions=3)
    backups.from_action(ax, 2, "Q-learning", "the largest", actions=3)
    return fig


def greedy_route(env: gym.Env, q: ArrayLike) -> list[int]:
    """Return the states visited by always taking the first best action, cut short if it loops."""
    actions, route = np.argmax(q, axis=1), [int(env.reset(seed=0)[0])]
    for _ in range(_LONGEST_ROUTE):
        state, _, terminated, *_ = env.step(int(actions[route[-1]]))
        route.append(int(state))
        if terminated:
            break
    return route


def cliff_routes(tables: Mapping[str, ArrayLike]) -> Figure:
    """Draw the greedy route of each table of action values on CliffWalking-v1."""
    fig = tasks.cliff()
    (ax,) = fig.axes
    for k, ((label, q), line) in enumerate(zip(tables.items(), cycle(_LINES))):
        route = greedy_route(gym.make("CliffWalking-v1"), q)
        rows, columns = np.divmod(route, tasks.CLIFF_SHAPE[1])
        shift = 0.12 * (k - (len(tables) - 1) / 2)  # Keeps shared stretches apart.
        ending = f"{len(route) - 1} steps" if route[-1] == tasks.CLIFF_GOAL else "never arrives"
        style: dict[str, Any] = {"color": colour(label), "linestyle": line, "linewidth": 2}
        ax.plot(columns + shift, rows - 0.05, label=f"{label}: {ending}", **style)
    fig.legend(loc="outside right upper", frameon=False)
    return fig


def windy_credit(q: ArrayLike, title: str) -> Figure:
    """Shade each cell by its largest action value, with an arrow for that action."""
    fig, ax = figure(size=(6.4, 4.0))
    table = np.asarray(q)
    best = np.ma.masked_less(table.max(axis=1), _FAINTEST)
    image = ax.imshow(best.reshape(WINDY_SHAPE), cmap="YlOrBr", norm=LogNorm(_FAINTEST / 2, 4))
    cells = np.flatnonzero(table.max(axis=1) >= _FAINTEST)
    rows, columns = np.divmod(cells, WINDY_SHAPE[1])
    down, right = np.array(MOVES)[table[cells].argmax(axis=1)].T
    ax.quiver(columns, rows, right, -down, pivot="middle", scale=20)
    tasks.windy_grid(ax)
    ax.set_title(title)
    fig.colorbar(image, label="largest action value", ticks=[0.01, 0.1, 1], format="%g")
    return fig
