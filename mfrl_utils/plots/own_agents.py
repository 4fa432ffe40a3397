"""The figures of the lesson in which students train agents of their own."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mfrl_utils.plots.curves import exact
from mfrl_utils.plots.few_runs import student_band
from mfrl_utils.plots.style import BLUE, GREY, PALETTE, SKY, VERMILION, colour, figure
from mfrl_utils.summaries import Curve

_POSITIONS, _VELOCITIES = (-1.2, 0.6), (-0.07, 0.07)
_FLAG = 0.5
_STRETCH = 2000
"""The steps over which a training curve averages."""


def settling(learned: dict[str, Curve], limits: dict[str, float], *, runs: int) -> Figure:
    """Draw each learner's weight against episodes, and the limits that the student found."""
    fig, ax = figure()
    for name, (mean, error) in learned.items():
        student_band(ax, np.arange(1, len(mean) + 1), mean, error, name, runs=runs)
    for (method, limit), dash in zip(limits.items(), ("--", ":")):
        exact(ax, limit, f'your answer for "{method}"', linestyle=dash)
    ax.set(xlabel="episodes", ylabel="weight of the right-hand group", ylim=(0, 0.8))
    ax.legend(loc="lower right", ncols=2, frameon=False)
    return fig


def mountain_car() -> Figure:
    """Draw the valley, with the car at its start and the flag."""
    fig, ax = figure(size=(6.0, 2.6))
    positions, top = np.linspace(*_POSITIONS), np.sin(3 * _FLAG)
    ax.fill_between(positions, np.sin(3 * positions), -1.2, color="#dddddd")
    ax.plot(-0.52, -0.86, "s", markersize=15, color=BLUE)
    ax.annotate("", (-0.72, -0.5), (-0.32, -0.5), arrowprops={"arrowstyle": "<|-|>", "color": GREY})
    ax.text(-0.52, -0.3, "push left, coast\nor push right", ha="center")
    ax.plot([_FLAG, _FLAG], [top, top + 0.5], color=GREY)
    ax.fill([_FLAG, _FLAG + 0.08, _FLAG], [top + 0.5, top + 0.38, top + 0.26], color=VERMILION)
    ax.set(xlabel="position", yticks=[], xlim=_POSITIONS, ylim=(-1.2, 1.6))
    ax.spines["left"].set_visible(False)
    return fig


def two_tilings(point: tuple[float, float]) -> Figure:
    """Draw two numbered tilings over a box that is two tiles wide, and the tiles of a point."""
    fig, panels = figure(2, size=(7.0, 3.6), sharey=True)
    for k, ax in enumerate(panels):
        ax.add_patch(Rectangle((0, 0), 2, 2, color=SKY, alpha=0.3, linewidth=0))
        corners = product(np.arange(3) - k / 2, repeat=2)
        for number, (x, y) in enumerate(corners, 9 * k):
            is_active = x <= point[0] < x + 1 and y <= point[1] < y + 1
            style: dict[str, Any] = {"color": VERMILION, "linewidth": 2.5, "zorder": 3}
            ax.add_patch(Rectangle((x, y), 1, 1, fill=False, **style if is_active else {}))
            ax.text(x + 0.92, y + 0.92, str(number), ha="right", va="top")
        ax.plot(*point, "ko")
        ax.set(xlim=(-0.7, 3.2), ylim=(-0.7, 3.2), aspect="equal", title=f"tiling {k}")
        ax.set(xlabel="first coordinate", xticks=range(3), yticks=range(3))
    panels[0].set_ylabel("second coordinate")
    return fig


def spread(shares: np.ndarray, point: tuple[float, float], title: str) -> Figure:
    """Draw how much the estimates on the unit square rise when that of `point` rises by 1."""
    fig, ax = figure(size=(4.8, 3.7))
    image = ax.imshow(shares.T, origin="lower", extent=(0, 1, 0, 1), cmap="Blues", vmin=0, vmax=1)
    ax.plot(*point, "o", color=VERMILION)
    ax.set(xlabel="first coordinate (a tile is 0.25 wide)", ylabel="second coordinate", title=title)
    fig.colorbar(image, label="rise in the estimate")
    return fig


def car_learning(returns: Sequence[float], values: Callable, path: np.ndarray) -> Figure:
    """Draw one run's returns, beside its estimates and the path of a greedy episode."""
    fig, (left, right) = figure(2)
    left.plot(np.arange(1, len(returns) + 1), returns, ".", markersize=4, color=colour("your"))
    left.set(xlabel="episode", ylabel="return", title="Your agent's training: one run")
    positions, velocities = np.linspace(*_POSITIONS, 40), np.linspace(*_VELOCITIES, 40)
    costs = [[-values(np.array([x, v])).max() for x in positions] for v in velocities]
    image = right.pcolormesh(positions, velocities, costs, cmap="Blues")
    right.plot(*path.T, color=VERMILION)
    right.plot(*path[0], "o", color=VERMILION)
    right.set(xlabel="position", ylabel="velocity", title="A greedy episode, from the dot")
    fig.colorbar(image, label="estimated steps to the flag")
    return fig


def ablation(results: dict[str, list[dict[str, Any]]]) -> Figure:
    """Draw every run on CartPole: its training, its greedy return and its value of the start."""
    fig, (left, middle, right) = figure(3, size=(10.0, 4.0), width_ratios=(2, 1, 1))
    looks = zip(cycle(PALETTE), cycle(("-", "--", "-.", ":")))
    for row, ((name, runs), (shade, dash)) in enumerate(zip(results.items(), looks)):
        for run in runs:
            (line,) = left.plot(*_by_steps(run["returns"]), color=shade, linestyle=dash)
        line.set_label(name)
        heights = row + np.linspace(-0.15, 0.15, len(runs))
        middle.scatter([run["greedy"] for run in runs], heights, color=shade)
        right.scatter([run["value"] for run in runs], heights, color=shade)
    left.set(xlabel="thousands of steps", ylabel="return while exploring", ylim=(0, 510))
    for ax, level in ((middle, 475), (right, 100)):
        ax.axvline(level, color=GREY, linestyle="--", linewidth=1)
        ax.set(ylim=(len(results) - 0.5, -0.5), yticks=[])
    middle.set_yticks(range(len(results)), [textwrap.fill(name, 18) for name in results])
    middle.set(xlabel="greedy return\n(475 solves it)", xlim=(0, 520))
    # A log scale that has room for a run whose estimate has collapsed to 0.
    right.set_xscale("symlog", linthresh=100, linscale=0.4)
    right.set(xlabel="estimated value of the start\n(at most 100 is possible)")
    lowest, highest = right.dataLim.intervalx
    right.set_xticks([0, 100, 300, 1000, 3000] if highest < 2000 else [100, 1000, 10_000])
    right.set_xlim(min(0, lowest - 20), max(1000, 1.5 * highest))
    right.xaxis.set_major_formatter("{x:g}")
    fig.legend(loc="outside lower center", ncols=len(results), frameon=False)
    return fig


def _by_steps(returns: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Return thousands of steps, and the mean of the episodes that end in each stretch."""
    stretches = (np.cumsum(returns, dtype=int) - 1) // _STRETCH  # A return counts its steps.
    means = np.bincount(stretches, returns) / np.bincount(stretches)
    return _STRETCH / 1000 * np.arange(1, len(means) + 1), means
