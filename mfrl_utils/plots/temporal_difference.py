"""Drawings for the temporal-difference lesson."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mfrl_utils.plots import backups
from mfrl_utils.plots.curves import Curves, band, exact
from mfrl_utils.plots.diagrams import caption, state_graph
from mfrl_utils.plots.style import SKY, colour, figure, shades


def three_backups() -> Figure:
    """Draw the backups of Monte Carlo, TD(0) and dynamic programming."""
    fig, ax = backups.canvas(3, 3)
    backups.chain(ax, 0, 3, "Monte Carlo", terminal=True, gap=True)
    backups.chain(ax, 1, 1, "TD(0)")
    backups.tree(ax, 2, "Dynamic programming")
    return fig


def partial_sums(sums: ArrayLike, *, mc_error: float) -> Figure:
    """Draw the partial sums of an episode's discounted TD errors, and where they should end."""
    fig, ax = figure()
    terms = np.arange(1, np.size(sums) + 1)
    ax.plot(terms, sums, "o-", color=colour("your"), label="your partial sums")
    exact(ax, mc_error, "MC error $G_0 - V(S_0)$")
    ax.set(xlabel="number of TD errors added", ylabel="discounted sum")
    ax.legend()
    return fig


def errors_by_state(states: np.ndarray, panels: Curves) -> Figure:
    """Draw each titled pair of (TD errors of the steps from `states`, Bellman errors).

    Each distinct TD error of a state is a disc, whose area is its share of that state's steps.
    """
    fig, axes = figure(len(panels), sharey=True)
    for ax, (title, (errors, means)) in zip(axes, panels.items()):
        pairs, counts = np.unique(np.c_[states, np.round(errors, 6)], axis=0, return_counts=True)
        shares = counts / np.bincount(states)[pairs[:, 0].astype(int)]
        ax.scatter(pairs[:, 0], pairs[:, 1], s=260 * shares, color=SKY, label="your TD errors")
        ax.plot(means, "kx", label="your Bellman errors")
        ax.axhline(0, color="#cccccc", linewidth=1, zorder=0)
        ax.set(title=title, xlabel="state", xticks=np.unique(states))
        ax.margins(0.12)
    axes[0].set(ylabel="error")
    axes[0].legend(loc="upper left")
    return fig


def learned_tables(tables: Mapping[int, ArrayLike], true_values: np.ndarray) -> Figure:
    """Draw the table after each number of episodes, beside the true values."""
    fig, ax = figure()
    states = np.arange(len(true_values))
    for (episodes, v), marker, shade in zip(tables.items(), "s^o", shades(len(tables))):
        ax.plot(v, marker=marker, color=shade, label=f"your TD(0), episode {episodes}")
    exact(ax, true_values, "true values", x=states)
    ax.set(xlabel="state", ylabel="estimate", xticks=states)
    ax.legend()
    return fig


def learning_curves(curves: Curves, **settings: Any) -> Figure:
    """Draw RMS errors after each episode. `settings` go to the axes."""
    fig, ax = figure()
    _compare(ax, _episodes(curves), curves, xlabel="episodes", ylabel="RMS error", **settings)
    return fig


def long_run(episodes: Sequence[int], curves: Curves) -> Figure:
    """Draw RMS errors after the given numbers of episodes, on logarithmic axes."""
    fig, ax = figure()
    _compare(ax, episodes, curves, xscale="log", yscale="log", xlabel="episodes")
    ticks = [0.01, 0.02, 0.04, 0.1, 0.2, 0.4]
    ax.set(ylabel="RMS error", yticks=ticks, yticklabels=ticks)
    return fig


def by_step_size(alphas: Sequence[float], curves: Curves) -> Figure:
    """Draw each method's mean RMS error against its step size."""
    fig, ax = figure()
    _compare(ax, alphas, curves, xscale="log", xlabel="step size α", ylabel="mean RMS error")
    ax.set(xticks=alphas, xticklabels=alphas, ylim=(0, None))
    return fig


def ab_sweeps(tables: ArrayLike) -> Figure:
    """Draw batch TD's estimates of A and B, given one row for each sweep."""
    fig, ax = figure()
    for name, path, style in zip("AB", np.transpose(tables), ["-", "-."]):
        ax.plot(path, style, color=colour("your"), label=f"your batch TD: V({name})")
    exact(ax, 0.75, "3/4")
    ax.axhline(0, color=colour("batch MC"), linestyle=":", label="batch MC: V(A)")
    ax.set(xlabel="sweeps", ylabel="estimate")
    ax.legend(loc="center right")
    return fig


def corridor_estimates(estimates: Curves, true_values: Mapping[str, float]) -> Figure:
    """Draw a panel for each start of the corridor task, with each method's estimate of it."""
    fig, axes = figure(len(true_values), sharey=True)
    for ax, (start, value) in zip(axes, true_values.items()):
        exact(ax, value, "true value")
        curves = estimates[start]
        _compare(ax, _episodes(curves), curves, xlabel="episodes", title=f"{start} start")
    axes[0].set(ylabel="estimate")
    return fig


def ab_model() -> Figure:
    """Draw the model fitted to the eight A/B episodes."""
    return state_graph(
        {"A": (0, 0), "B": (2.3, 0), "end#1": (4.6, 0.6), "end#0": (4.6, -0.6)},
        {
            ("A", "B"): "1 step of 1, reward 0",
            ("B", "end#1"): "6 steps of 8, reward 1",
            ("B", "end#0"): "2 steps of 8, reward 0",
        },
    )


def corridor() -> Figure:
    """Draw the corridor task, with the two states that look the same."""
    fig = state_graph(
        {"good\nstart": (0, 0.6), "C#good": (2, 0.6), "end#good": (4, 0.6)}
        | {"bad\nstart": (0, -0.6), "C#bad": (2, -0.6), "end#bad": (4, -0.6)},
        {
            ("good\nstart", "C#good"): "reward 0",
            ("C#good", "end#good"): "reward 1",
            ("bad\nstart", "C#bad"): "reward 0",
            ("C#bad", "end#bad"): "reward 0",
        },
    )
    caption(fig, (2, 0), "these two look the same")
    return fig


def _episodes(curves: Curves) -> np.ndarray:
    return 1 + np.arange(len(next(iter(curves.values()))[0]))


def _compare(ax: Axes, x: ArrayLike, curves: Curves, **settings: Any) -> None:
    """Draw named (mean, standard error) curves in different line styles, and set up the axes."""
    for (label, curve), linestyle in zip(curves.items(), cycle(["-.", "-", ":"])):
        band(ax, x, curve[0], curve[1], label, linestyle=linestyle)
    ax.set(**settings)
    ax.legend()
