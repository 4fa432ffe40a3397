"""A picture of each task that the lessons use."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mfrl_utils.envs.control import WIND, WINDY_GOAL, WINDY_SHAPE, WINDY_START
from mfrl_utils.plots.diagrams import INK, caption, state_graph
from mfrl_utils.plots.style import BLUE, GREY, ORANGE, SKY, figure

CLIFF_SHAPE, CLIFF_START, CLIFF_GOAL = (4, 12), 36, 47
_HOLES = [5, 7, 11, 12]
_ARROW = {"arrowstyle": "-|>", "color": INK}


def random_walk(states: int = 5, left_reward: float = 0.0) -> Figure:
    """Draw the walk. A long one shows only its ends and its centre."""
    centre = states // 2
    shown = range(states) if states <= 5 else [0, "…#left", centre, "…#right", states - 1]
    names = ["end#left", *map(str, shown), "end#right"]
    arrows = {pair: "" for a, b in pairwise(names[1:-1]) for pair in ((a, b), (b, a))}
    arrows[names[1], names[0]] = f"pays {left_reward:g}".replace("-", "−")
    arrows[names[-2], names[-1]] = "pays 1"
    fig = state_graph({name: (1.2 * k, 0) for k, name in enumerate(names)}, arrows)
    caption(fig, (1.2 * names.index(str(centre)), -0.41), "start")
    return fig


def loop() -> Figure:
    """Draw the one state that pays 1 a step."""
    arrows = {("start", "start"): "chance 0.9,\npays 1", ("start", "end"): "chance 0.1, pays 1"}
    return state_graph({"start": (0, 0), "end": (2.2, 0)}, arrows)


def blackjack() -> Figure:
    """Draw the one decision of Blackjack, and what can follow it."""
    return state_graph(
        {"your\nhand": (0, 0), "new\ncard": (2.2, 0.7), "end#bust": (4.9, 0.7)}
        | {"dealer\ndraws": (2.2, -0.7), "end#compared": (4.9, -0.7)},
        {
            ("your\nhand", "new\ncard"): "hit",
            ("new\ncard", "your\nhand"): "21 or less",
            ("new\ncard", "end#bust"): "over 21: pays −1",
            ("your\nhand", "dealer\ndraws"): "stick",
            ("dealer\ndraws", "end#compared"): "win 1, draw 0, lose −1",
        },
    )


def two_rooms() -> Figure:
    """Draw the strip on which an episode of Sarsa and of Q-learning is traced by hand."""
    return state_graph(
        {"end#pit": (0, 0), "A": (2, 0), "B": (4, 0), "end#goal": (6, 0)},
        {
            ("A", "end#pit"): "left, pays −8",
            ("A", "B"): "right, pays 0",
            ("B", "A"): "left, pays 0",
            ("B", "end#goal"): "right, pays 8",
        },
    )


def two_armed_trap() -> Figure:
    """Draw the choice between a good action and a worse one."""
    return state_graph(
        {"end#left": (0, 0), "start": (2.4, 0), "end#right": (4.8, 0)},
        {
            ("start", "end#left"): "left\npays 1 with chance 0.8",
            ("start", "end#right"): "right\npays 1 with chance 0.4",
        },
    )


def hidden_prize() -> Figure:
    """Draw the prize that lies behind two non-greedy choices."""
    return state_graph(
        {"start": (0, 0), "second": (2, 0), "end#prize": (4, 0)}
        | {"end#first": (1.6, -1.1), "end#second": (3.6, -1.1)},
        {
            ("start", "second"): "go on, pays 0",
            ("second", "end#prize"): "go on, pays 10",
            ("start", "end#first"): "stop, pays 2",
            ("second", "end#second"): "stop, pays 1",
        },
    )


def casino() -> Figure:
    """Draw the task that shows maximisation bias."""
    return state_graph(
        {"end#home": (0, 0), "start": (1.9, 0), "casino": (3.8, 0), "end#game": (6.3, 0)},
        {
            ("start", "end#home"): "5 actions, pay 0",
            ("start", "casino"): "5 actions, pay 0",
            ("casino", "end#game"): "10 games,\nmean reward −0.1",
        },
    )


def infinite_variance() -> Figure:
    """Draw the one state on which ordinary importance sampling has infinite variance."""
    return state_graph(
        {"end#left": (0, 0), "start": (2.4, 0), "end#right": (4.8, 0)},
        {
            ("start", "start"): "left, chance 0.9: pays 0",
            ("start", "end#left"): "left, chance 0.1: pays 1",
            ("start", "end#right"): "right: pays 0",
        },
    )


def quiz() -> Figure:
    """Draw the quiz, whose state counts the questions answered."""
    names = ["0", "1", "…", "T − 1", "end"]
    arrows = dict.fromkeys(pairwise(names), "right pays 1\nwrong pays 0")
    return state_graph({name: (1.7 * k, 0) for k, name in enumerate(names)}, arrows)


def fork() -> Figure:
    """Draw the fork, on which the naive residual gradient goes wrong."""
    return state_graph(
        {"A": (0, 0), "B": (2, 0.5), "C": (2, -0.5), "end#B": (3.8, 0.5), "end#C": (3.8, -0.5)},
        {
            ("A", "B"): "chance ½, pays 0",
            ("A", "C"): "chance ½, pays 0",
            ("B", "end#B"): "pays 1",
            ("C", "end#C"): "pays 0",
        },
    )


def two_estimates() -> Figure:
    """Draw the two states that share one weight."""
    return state_graph({"θ": (0, 0), "2θ": (1.8, 0)}, {("θ", "2θ"): "pays 0"})


def baird_star() -> Figure:
    """Draw Baird's seven states with their estimates, and the target policy's moves."""
    angles = np.radians(np.linspace(170, 10, 6))
    outer = {
        f"$2θ_{i}$\n$+\\,θ_8$": (2.6 * np.cos(angle), -1.7 * np.sin(angle))
        for i, angle in enumerate(angles, 1)
    }
    centre = "$θ_7$\n$+\\,2θ_8$"
    arrows = {(name, centre): "" for name in [*outer, centre]}
    fig = state_graph(outer | {centre: (0, 0.3)}, arrows)
    caption(fig, (0.75, 0.65), "state 7")
    return fig


def cartpole() -> Figure:
    """Draw the cart and its pole, with the state and the actions."""
    fig, ax = figure(size=(6.0, 2.3))
    ax.set(xlim=(-3, 3), ylim=(-0.5, 1.8), aspect="equal")
    ax.set_axis_off()
    ax.plot([-2.8, 2.8], [0, 0], color=GREY)
    ax.add_patch(Rectangle((-0.45, 0), 0.9, 0.4, color=BLUE))
    ax.plot([0, 0], [0.4, 1.7], ":", color=GREY)
    ax.plot([0, 0.26], [0.4, 1.65], color=ORANGE, linewidth=6)
    ax.text(0.45, 1.35, "angle and angular velocity")
    ax.text(0, -0.3, "position and velocity", ha="center")
    for side, action in ((-1, "push left"), (1, "push right")):
        ax.annotate("", (1.6 * side, 0.2), (0.5 * side, 0.2), arrowprops=_ARROW)
        ax.text(1.1 * side, 0.35, action, ha="center")
    return fig


def frozen_lake() -> Figure:
    """Draw FrozenLake-v1, with the number of each state."""
    fig, ax = figure(size=(3.2, 3.2))
    holes = np.isin(np.arange(16), _HOLES).reshape(4, 4)
    ax.imshow(holes, cmap=ListedColormap(["white", SKY]))
    grid(ax, (4, 4), start=0, goal=15)
    for state in range(16):
        label = f"{state}\nhole" if state in _HOLES else str(state)
        ax.text(state % 4, state // 4, label, ha="center", va="center")
    return fig


def cliff() -> Figure:
    """Draw CliffWalking-v1."""
    fig, ax = figure(size=(8.0, 2.4))
    drop = np.zeros(CLIFF_SHAPE)
    drop[-1, 1:-1] = 1
    ax.imshow(drop, cmap=ListedColormap(["white", "#cccccc"]))
    grid(ax, CLIFF_SHAPE, CLIFF_START, CLIFF_GOAL)
    ax.text(5.5, 3, "the cliff", ha="center", va="center")
    return fig


def windy_gridworld() -> Figure:
    """Draw the windy gridworld, with an arrow as long as the wind in each column."""
    fig, ax = figure(size=(5.0, 3.8))
    ax.set_aspect("equal")
    windy_grid(ax)
    for column in np.flatnonzero(WIND):
        ax.annotate("", (column, 6 - WIND[column]), (column, 6), arrowprops=_ARROW)
    return fig


def windy_grid(ax: Axes) -> None:
    """Rule the windy gridworld's cells, and write the wind under each column."""
    grid(ax, WINDY_SHAPE, WINDY_START, WINDY_GOAL)
    ax.set_xticks(range(len(WIND)), map(str, WIND))
    ax.set_xlabel("upward wind in each column")


def grid(ax: Axes, shape: tuple[int, int], start: int, goal: int) -> None:
    """Rule a grid whose cells are numbered row by row, and mark its start and goal."""
    rows, columns = shape
    lines: dict[str, Any] = {"color": "#999999", "linewidth": 0.5}
    ax.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, **lines)
    ax.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, **lines)
    for name, cell in (("start", start), ("goal", goal)):
        ax.text(cell % columns, cell // columns + 0.45, name, ha="center", va="bottom", size=8)
    ax.set(xticks=[], yticks=[], xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    ax.spines[:].set_visible(True)
