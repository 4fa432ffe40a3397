"""The figures of the lesson on foundations."""

import numpy as np
from matplotlib.figure import Figure

from mfrl_utils.plots import tasks
from mfrl_utils.plots.curves import exact
from mfrl_utils.plots.diagrams import state_graph
from mfrl_utils.plots.style import PALETTE, colour, figure, shades

_AIMS = "←↓→↑"
_ACTIONS = {"harvest": 0, "rest": -1}
"""Where each sure action lies along an axis of `experiments.foundations.field_values`."""


def field() -> Figure:
    """Draw the field's two states, and what each action does in them."""
    fig = state_graph(
        {"rich": (0, 0), "poor": (3.6, 0)},
        {
            ("rich", "rich"): "harvest: pays 4; stays half the time\nrest: pays 0",
            ("rich", "poor"): "harvest: pays 4; turns poor half the time",
            ("poor", "rich"): "rest: pays 0",
            ("poor", "poor"): "harvest: pays 1",
        },
    )
    # The loops' labels are wider than the nodes.
    fig.set_figwidth(6.0)
    fig.axes[0].set_xlim(-1.4, 4.6)
    return fig


def evaluation_and_improvement() -> Figure:
    """Draw the two processes of generalised policy iteration."""
    return state_graph(
        {"policy": (0, 0), "table": (4.2, 0)},
        {
            ("policy", "table"): "evaluation: towards the policy's values",
            ("table", "policy"): "improvement: towards greedy for the table",
        },
    )


def policy_cloud(values: np.ndarray, title: str) -> Figure:
    """Draw each policy of `experiments.foundations.field_values` at its two values."""
    fig, ax = figure(size=(7.5, 3.8))
    ax.plot(*values.reshape(-1, 2).T, ".", color="#aaaaaa", label="policies that choose at random")
    styles = zip("os^D", (12, 7, 9, 8), PALETTE)
    for when_rich, row in _ACTIONS.items():
        for when_poor, column in _ACTIONS.items():
            marker, size, shade = next(styles)
            label = f"{when_rich} if rich, {when_poor} if poor"
            ax.plot(*values[row, column], marker, markersize=size, color=shade, label=label)
    ax.set(xlabel="value of a rich field", ylabel="value of a poor field", title=title)
    fig.legend(loc="outside right center", frameon=False)
    return fig


def lake_policy(policy: np.ndarray, values: np.ndarray, title: str) -> Figure:
    """Draw the lake, with the aim and the value of each state in which an episode can go on."""
    fig = tasks.frozen_lake()
    fig.set_size_inches(4.2, 4.4)
    ax = fig.axes[0]
    for state, label in enumerate(list(ax.texts)[-len(policy) :]):
        if values[state] > 1e-9:
            label.set(text=f"{_AIMS[policy[state]]}\n{values[state]:.2f}", size=13)
            ax.text(state % 4 - 0.45, state // 4 - 0.45, str(state), size=8, va="top")
    ax.set_title(title)
    return fig


def contraction(distances: np.ndarray, bound: np.ndarray) -> Figure:
    """Draw value iteration's distance to the optimal values, under its bound."""
    fig, ax = figure()
    ax.semilogy(distances, color=colour("your"), label="your value iteration")
    exact(ax, bound, "the bound", x=np.arange(len(bound)))
    ax.set(xlabel="sweeps", ylabel="distance to the optimal values")
    ax.legend(frameon=False)
    return fig


def rounds_and_sweeps(distances: dict[int, np.ndarray]) -> Figure:
    """Draw each number of sweeps in a round: its distances against rounds, and against sweeps."""
    fig, (left, right) = figure(2, sharey=True)
    for (sweeps, curve), shade in zip(distances.items(), shades(len(distances))):
        rounds = np.arange(len(curve))
        left.semilogy(rounds, curve, ".-", color=shade, label=str(sweeps))
        right.semilogy(sweeps * rounds, curve, ".-", color=shade)
    left.set(xlabel="rounds", ylabel="distance to the optimal values", ylim=(1e-3, 1))
    right.set(xlabel="sweeps in all")
    left.legend(title="sweeps in a round", frameon=False)
    return fig
