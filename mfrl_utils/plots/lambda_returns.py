"""The figures of the lesson on n-step returns and λ-returns."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mfrl_utils.plots import backups
from mfrl_utils.plots.curves import Curves, band, exact
from mfrl_utils.plots.style import BLUE, VERMILION, figure, shades
from mfrl_utils.plots.sweeps import sweep_curves


def spectrum() -> Figure:
    """Draw the backups from one step to a whole episode."""
    fig, ax = backups.canvas(5, 5)
    for x, label in enumerate(["1 step: TD(0)", "2 steps", "3 steps"]):
        backups.chain(ax, x, x + 1, label)
    backups.chain(ax, 3, 4, "n steps", gap=True)
    backups.chain(ax, 4, 5, "Monte Carlo", terminal=True, gap=True)
    return fig


def width_and_depth() -> Figure:
    """Place the methods by how many outcomes a backup covers, and how far ahead it looks."""
    fig, ax = figure(size=(6.4, 3.4))
    corners = {"TD(0)": (0, 0), "dynamic\nprogramming": (1, 0)}
    corners |= {"Monte Carlo": (0, 1), "exhaustive\nsearch": (1, 1)}
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white"}
    for name, (x, y) in corners.items():
        ax.text(x, y, name, ha="center", va="center", bbox=box)
    ax.plot([0, 0], [0, 1], color=BLUE, linewidth=5)
    ax.text(0.04, 0.5, "n-step returns\nand λ-returns", color=BLUE, va="center")
    ax.set_xticks([0, 1], ["one sampled outcome", "all outcomes (needs a model)"])
    ax.set_yticks([0, 1], ["one step,\nthen a guess", "to the\nepisode's end"])
    ax.set(xlabel="width", ylabel="depth", xlim=(-0.25, 1.3), ylim=(1.25, -0.25))
    return fig


def contraction(errors: Curves, bound: np.ndarray) -> Figure:
    """Draw worst errors for n = 1, 2, ..., as shares of the table's own, under their bound."""
    fig, ax = figure()
    ns = np.arange(1, len(bound) + 1)
    for (label, shares), marker in zip(errors.items(), "os"):
        ax.semilogy(ns, shares, marker, markersize=4, label=label)
    exact(ax, bound, "the bound $γ^n$", ns)
    ax.set(xlabel="n", ylabel="worst bias ÷ worst error of V")
    ax.legend()
    return fig


def bias_and_variance(moments: Curves) -> Figure:
    """Draw the result of `experiments.lambda_returns.target_moments`."""
    fig, axes = figure(2)
    for ax, name in zip(axes, ["bias", "variance"]):
        mean, error = moments[f"sampled_{name}"]
        band(ax, moments["sampled_n"], mean, error, "sampled", marker="o")
        exact(ax, moments[name], x=moments["n"])
        ax.set(xscale="log", xlabel="n", ylabel=f"{name} of the n-step return")
        ax.legend()
    return fig


def trade_off(moments: Curves, targets: int) -> Figure:
    """Draw the mean squared error of an average of independent targets, and its two parts."""
    fig, ax = figure()
    # Matplotlib's own logarithmic axis is too slow to draw for a slider.
    x, bias, noise = np.log2(moments["n"]), moments["bias"] ** 2, moments["variance"] / targets
    best = (bias + noise).argmin()
    ax.plot(x, bias, "--", color=BLUE, label="bias²")
    ax.plot(x, noise, ":", color=VERMILION, label=f"variance ÷ {targets}")
    ax.plot(x, bias + noise, "k", label="mean squared error")
    ax.plot(x[best], (bias + noise)[best], "ko", label=f"least at n = {moments['n'][best]}")
    ax.set_xticks(np.log2(moments["sampled_n"]), moments["sampled_n"])
    ax.set(xlabel="n", ylabel="squared error", ylim=(-0.01, 0.45))
    ax.legend(loc="upper left", ncols=2, frameon=False)
    return fig


def estimates(tables: Curves, truth: np.ndarray) -> Figure:
    """Draw tables of state values beside the true ones."""
    fig, ax = figure()
    _lines(ax, tables)
    exact(ax, truth, x=np.arange(len(truth)))
    ax.set(xlabel="state", ylabel="estimated value")
    ax.legend(loc="upper left")
    return fig


def along_episode(returns: Curves) -> Figure:
    """Draw the target of each step of one episode."""
    fig, ax = figure()
    _lines(ax, returns)
    ax.set(xlabel="step t", ylabel="λ-return from step t")
    fig.legend(loc="outside upper center", ncols=2, frameon=False)
    return fig


def weight_bars(weights: Curves, xlabel: str, first: int, known: Curves | None = None) -> Figure:
    """Draw a panel of bars, numbered from `first`, for each title; `known` adds exact heights."""
    fig, axes = figure(len(weights), size=(9, 2.8), sharey=True)
    for ax, (title, heights) in zip(axes, weights.items()):
        x = first + np.arange(len(heights))
        ax.bar(x, heights, label="your weights")
        if known and title in known:
            exact(ax, known[title], x=x, marker=".")
        ax.set(title=title, xlabel=xlabel)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].set_ylabel("weight")
    axes[-1].legend()
    return fig


def sweeps(results: Curves, name: str) -> Figure:
    """Draw a panel for each titled sweep."""
    fig, axes = figure(len(results), size=(5 + 2.2 * len(results), 4), squeeze=False, sharey=True)
    any_diverged = any(result["diverged"].any() for result in results.values())
    for ax, (title, result) in zip(axes[0], results.items()):
        sweep_curves(ax, result, name, legend=ax is axes[0, -1])
        ax.set_title(title, pad=32 if any_diverged else 6)  # Above the labels of the crosses.
        ax.label_outer()
    return fig


def _lines(ax: Axes, curves: Curves) -> None:
    for (label, y), shade, marker in zip(curves.items(), shades(len(curves)), "os^D"):
        ax.plot(y, color=shade, marker=marker, markersize=4, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
