"""Diagrams made of nodes and arrows: the agent's loop, a network, and any small task."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from mfrl_utils.plots.style import GREY, SKY, figure

Point = tuple[float, float]

INK = "#222222"
_RADIUS = 0.3
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}


def state_graph(nodes: Mapping[str, Point], arrows: Mapping[tuple[str, str], str]) -> Figure:
    """Draw named nodes at positions given in inches, and labelled arrows between them.

    What follows "#" in a name is not shown, so that nodes can share a label. A node labelled "end"
    is terminal. An arrow from a node to itself is a loop above it.
    """
    fig, ax = _canvas(np.array(list(nodes.values())), headroom=any(a == b for a, b in arrows))
    for name, point in nodes.items():
        _node(ax, point, name.partition("#")[0])
    for (source, target), label in arrows.items():
        if source == target:
            _loop(ax, nodes[source], label)
        else:
            _arrow(ax, nodes[source], nodes[target], label, two_way=(target, source) in arrows)
    return fig


def caption(fig: Figure, point: Point, text: str) -> None:
    """Write a remark on a `state_graph`."""
    fig.axes[0].text(*point, text, style="italic", color=GREY, **_CENTRED)


def agent_and_environment() -> Figure:
    """Draw the loop in which actions go one way, and rewards and states come back."""
    fig, ax = _canvas(np.array([(-0.5, -0.55), (4.5, 0.55)]))
    box = {"boxstyle": "round,pad=0.7", "facecolor": "white", "edgecolor": INK}
    ax.text(0, 0, "Agent\npolicy π", bbox=box, size=12, **_CENTRED)
    ax.text(4, 0, "Environment\ndynamics p", bbox=box, size=12, **_CENTRED)
    _line(ax, (0.55, 0.2), (3.25, 0.2), bend=-0.2)
    _line(ax, (3.25, -0.2), (0.55, -0.2), bend=-0.2)
    ax.text(1.9, 0.68, "action $A_t$", size=12, **_CENTRED)
    ax.text(1.9, -0.7, "reward $R_{t+1}$ and next state $S_{t+1}$", size=12, **_CENTRED)
    return fig


def network(layers: Mapping[str, Sequence[str]], between: Sequence[str] = ()) -> Figure:
    """Draw a fully connected network, given each layer's title and the labels of its units.

    `between` names the weights that join each layer to the next.
    """
    columns = [
        [(2.3 * k, 0.7 * ((len(units) - 1) / 2 - row)) for row in range(len(units))]
        for k, units in enumerate(layers.values())
    ]
    top = max(column[0][1] for column in columns) + 0.6
    fig, ax = _canvas(np.array([(-0.4, 0.3 - top), (columns[-1][0][0] + 0.4, top - 0.2)]))
    for (title, units), column in zip(layers.items(), columns):
        ax.text(column[0][0], top, title, **_CENTRED)
        for label, point in zip(units, column):
            _node(ax, point, label)
    for left, right in pairwise(columns):
        for start, end in product(left, right):
            ax.plot(*zip(start, end), color=SKY, linewidth=0.8, zorder=0)
    for k, name in enumerate(between):
        ax.text(2.3 * k + 1.15, 0.2 - top, name, **_CENTRED)
    return fig


def _canvas(points: np.ndarray, headroom: bool = False) -> tuple[Figure, Axes]:
    """Return blank axes round `points`, on which one unit is an inch."""
    low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    if headroom:
        high[1] += 0.55
    width, height = high - low
    fig, ax = figure(size=(width, height))
    fig.set_layout_engine("none")
    ax.set(position=(0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    return fig, ax


def _node(ax: Axes, point: Point, label: str) -> None:
    if label == "end":
        ax.plot(*point, "s", markersize=32, color="#bbbbbb", markeredgecolor=INK)
    else:
        ax.add_patch(Circle(point, _RADIUS, facecolor="white", edgecolor=INK))
    ax.text(*point, label, size=10 if len(label) < 6 else 8.5, **_CENTRED)


def _arrow(ax: Axes, start: Point, end: Point, label: str, *, two_way: bool) -> None:
    tail, head = np.array(start), np.array(end)
    along = (head - tail) / np.linalg.norm(head - tail)
    left = np.array([-along[1], along[0]])
    shift = 0.08 * left if two_way else np.zeros(2)
    _line(ax, tail + _RADIUS * along + shift, head - _RADIUS * along + shift)
    # A label lies along its arrow, on the side that is clear of an opposite arrow.
    side = left if two_way or left[1] > 0 else -left
    angle = np.degrees(np.arctan2(along[1], along[0]))
    upright = (angle + 90) % 180 - 90
    lift = 0.06 + 0.08 * len(label.splitlines())
    x, y = (tail + head) / 2 + shift + lift * side
    ax.text(x, y, label, size=9, rotation=upright, **_CENTRED)


def _loop(ax: Axes, point: Point, label: str) -> None:
    x, y = point
    _line(ax, (x - 0.17, y + 0.24), (x + 0.17, y + 0.24), bend=-2.2)
    ax.text(x, y + 0.8, label, size=9, **_CENTRED)


def _line(ax: Axes, start: Any, end: Any, bend: float = 0.0) -> None:
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "color": INK}
    ax.add_patch(FancyArrowPatch(start, end, connectionstyle=f"arc3,rad={bend}", **style))
