"""Eligibility traces along an episode, and the gaps between methods that should agree."""

from collections.abc import Mapping
from string import ascii_uppercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mfrl_utils.plots.curves import band, exact, single_runs
from mfrl_utils.plots.style import BLUE, colour, figure
from mfrl_utils.plots.sweeps import sweep_curves

FLOOR = 1e-17
"""Where a gap of exactly 0 is drawn on a logarithmic axis."""
_MARKERS, _LINES = "os^", ["-", "--", ":"]


def trace_grid(ax: Axes, history: ArrayLike, states: np.ndarray) -> None:
    """Draw traces of shape (steps, states) as a grid, with a dot on each visit."""
    grid = np.asarray(history, dtype=float).T
    image = ax.imshow(grid, cmap="Blues", vmin=0, vmax=4, aspect="auto", origin="lower")
    steps = np.arange(grid.shape[1])
    ax.plot(steps, states[: len(steps)], "o-", color="black", markerfacecolor="white", linewidth=1)
    ax.set(xlabel="step t", ylabel="state", xticks=steps[::2], yticks=range(len(grid)))
    ax.set_yticklabels(list(ascii_uppercase[: len(grid)]))
    ax.figure.colorbar(image, ax=ax, label="trace")


def credit(history: np.ndarray, states: np.ndarray, v: np.ndarray, title: str) -> Figure:
    """Draw an episode's traces beside the table that it leaves."""
    fig, (left, right) = figure(2, width_ratios=[2, 1])
    trace_grid(left, history, states)
    left.set_title(title)
    right.bar_label(right.barh(list(ascii_uppercase[: len(v)]), v, color=BLUE), fmt=" %.3f")
    right.set(xlabel="V after the episode", ylabel="state", xlim=(0, 0.5), ylim=left.get_ylim())
    return fig


def learned_tables(
    tables: Mapping[float, tuple[np.ndarray, np.ndarray]], true_values: np.ndarray
) -> Figure:
    """Draw TD(λ)'s (mean table, standard error) for two values of λ, beside the true values."""
    fig, ax = figure()
    states = np.arange(len(true_values))
    for (lam, table), marker, shade in zip(tables.items(), "so", [BLUE, colour("your")]):
        band(ax, states, *table, f"your TD({lam:g})", marker=marker, markersize=4, color=shade)
    exact(ax, true_values, "true values", x=states)
    ax.set(xlabel="state", ylabel="estimate", xticks=states[::3])
    ax.legend(frameon=False)
    return fig


def runs_and_mean(tables: Mapping[str, np.ndarray], true_values: np.ndarray) -> Figure:
    """Draw a panel for each titled array of tables, one run to a row: five runs, and the mean."""
    states = np.arange(len(true_values))
    axis_labels = {"xlabel": "state", "ylabel": "your estimate", "xticks": states[::6]}
    titled = {}
    for title, runs in tables.items():
        error = np.sqrt(np.mean((runs - true_values) ** 2, axis=1)).mean()
        titled[f"{title}: error {error:.2f}"] = runs
    return single_runs(states, titled, {"true values": true_values}, shown=5, **axis_labels)


def one_state(traces: Mapping[str, ArrayLike], name: str) -> Figure:
    """Draw one state's trace against time, under several rules."""
    fig, ax = figure()
    for (label, trace), marker, line in zip(traces.items(), _MARKERS, _LINES):
        ax.plot(trace, marker=marker, linestyle=line, color=colour(label), label=label)
    ax.set(xlabel="step t", ylabel=f"trace of state {name}", ylim=(0, None))
    ax.legend(frameon=False)
    return fig


def gaps(x: ArrayLike, curves: Mapping[str, ArrayLike], xlabel: str, xscale: str) -> Figure:
    """Draw the largest differences from a forward view, above the zone of rounding error."""
    fig, ax = figure()
    for (label, gap), marker in zip(curves.items(), _MARKERS):
        ax.plot(x, np.maximum(gap, FLOOR), marker=marker, ms=4, color=colour(label), label=label)
    ax.axhspan(FLOOR / 3, 1e-13, color="#dddddd", zorder=0, label="64-bit rounding error")
    ax.set(xlabel=xlabel, ylabel="largest gap from forward view", xscale=xscale, yscale="log")
    ax.set_ylim(FLOOR / 3, 100)
    fig.legend(frameon=False, loc="outside upper center", ncols=3, fontsize="small")
    return fig


def sweep_panels(sweeps: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """Draw sweeps over λ side by side, with one legend."""
    fig, axes = figure(len(sweeps), sharey=True)
    for ax, (title, sweep) in zip(axes, sweeps.items()):
        sweep_curves(ax, sweep, "λ", legend=False)
        ax.set_title(title, pad=26)
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        ax.label_outer()
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return fig
