"""Backup diagrams: which later states and rewards go into the target of the state at the top.

Time runs downwards, one unit per step. Draw backups side by side on one `canvas`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mfrl_utils.plots.diagrams import INK
from mfrl_utils.plots.style import BLUE, figure

_NODES: dict[str, dict[str, Any]] = {
    "state": {"marker": "o", "markersize": 13, "markerfacecolor": "white"},
    "action": {"marker": "o", "markersize": 6, "markerfacecolor": INK},
    "state whose estimate is used": {"marker": "o", "markersize": 13, "markerfacecolor": BLUE},
    "terminal state": {"marker": "s", "markersize": 12, "markerfacecolor": "#bbbbbb"},
    "action whose estimate is used": {"marker": "o", "markersize": 9, "markerfacecolor": BLUE},
}
_STATE, _ACTION, _BOOTSTRAP, _TERMINAL, _VALUED_ACTION = _NODES
STATE_KEY = (_STATE, _ACTION, _BOOTSTRAP, _TERMINAL)
ACTION_KEY = (_STATE, _ACTION, _VALUED_ACTION)


def canvas(columns: float, steps: int, key: Sequence[str] = STATE_KEY) -> tuple[Figure, Axes]:
    """Return blank axes with a key, for backups at x = 0 to `columns` - 1, up to `steps` deep."""
    fig, ax = figure(size=(max(6.8, 1.25 * columns), 1.3 + 0.7 * steps))
    ax.set(xlim=(-0.6, columns - 0.4), ylim=(steps + 0.3, -0.95))
    ax.set_axis_off()
    handles = [Line2D([], [], label=kind, **_style(kind)) for kind in key]
    fig.legend(handles=handles, loc="outside lower center", ncols=len(key), frameon=False)
    return fig, ax


def chain(
    ax: Axes, x: float, steps: int, label: str, *, terminal: bool = False, gap: bool = False
) -> None:
    """Draw `steps` sampled steps, which end in a bootstrap or, if `terminal`, end the episode.

    With `gap`, the last step but one is dotted, to stand for any number of steps.
    """
    _root(ax, x, label)
    for step in range(steps):
        if gap and step == steps - 2:
            ax.plot([x, x], [step, step + 1], color=INK, linestyle=":")
        else:
            _edge(ax, x, x, step, _ACTION)
            ax.plot([x, x], [step + 0.5, step + 1], color=INK, linewidth=1)
        end = _TERMINAL if terminal else _BOOTSTRAP
        ax.plot(x, step + 1, **_style(end if step == steps - 1 else _STATE))


def tree(ax: Axes, x: float, label: str) -> None:
    """Draw dynamic programming's backup, one column wide: every action and every next state."""
    _root(ax, x, label)
    for action in (x - 0.25, x + 0.25):
        _edge(ax, x, action, 0, _ACTION)
        for successor in (action - 0.12, action + 0.12):
            _edge(ax, action, successor, 0.5, _BOOTSTRAP)


def from_action(ax: Axes, x: float, label: str, rule: str, *, actions: int) -> None:
    """Draw one sampled step from an action. `rule` says what is taken of the next `actions`."""
    _root(ax, x, label, _ACTION)
    _edge(ax, x, x, 0, _STATE)
    for offset in np.arange(actions) - (actions - 1) / 2:
        _edge(ax, x, x + 0.2 * offset, 0.5, _VALUED_ACTION)
    ax.text(x, 1.2, rule, horizontalalignment="center", verticalalignment="top", style="italic")


def _root(ax: Axes, x: float, label: str, kind: str = _STATE) -> None:
    ax.plot(x, 0, **_style(kind))
    ax.text(x, -0.25, label, horizontalalignment="center", verticalalignment="bottom")


def _edge(ax: Axes, start: float, end: float, depth: float, kind: str) -> None:
    """Draw half a step down from `depth`, and the node at its foot."""
    ax.plot([start, end], [depth, depth + 0.5], color=INK, linewidth=1)
    ax.plot(end, depth + 0.5, **_style(kind))


def _style(kind: str) -> dict[str, Any]:
    return _NODES[kind] | {"linestyle": "none", "markeredgecolor": INK, "zorder": 3}
