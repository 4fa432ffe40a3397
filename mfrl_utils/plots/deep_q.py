"""Figures for the lesson on deep Q-learning, and its animation."""

import html
import textwrap
import zlib
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mfrl_utils.plots.curves import band, exact
from mfrl_utils.plots.few_runs import student_band
from mfrl_utils.plots.style import BLUE, GREY, ORANGE, VERMILION, colour, figure

_DASHES = ["-", "--", "-.", ":"]
_PIXELS_A_METRE, _SECONDS_A_STEP = 90, 0.02


def gradient_check(
    distances: Any, gaps: Any, states: Any, changes: Any, asked: tuple[float, float]
) -> Figure:
    """Draw a gradient's gap from measured slopes, beside what a step along it does to values."""
    fig, (left, right) = figure(2)
    left.loglog(distances, gaps, "k.-", label="your gradient")
    left.set(xlabel="distance η", ylabel="gap from the measured slope")
    left.legend(loc="upper center")
    right.plot(states, changes, "k", label="your network")
    right.plot(*asked, "o", label="the change asked for")
    right.set(xlabel="state x", ylabel="change in value")
    right.legend()
    return fig


def walk_values(walk: dict[str, Any], *, runs: int) -> Figure:
    """Draw each learner's values for the walk's states, over the exact ones."""
    fig, ax = figure()
    states = np.arange(len(walk["exact"]))
    for (name, (mean, error)), marker in zip(walk["learned"].items(), "os"):
        student_band(ax, states, mean, error, name, runs=runs, marker=marker, fillstyle="none")
    exact(ax, walk["exact"], x=states)
    ax.set(xlabel="state", ylabel="value", xticks=states)
    ax.legend()
    return fig


def staircases(limits: dict[str, Any]) -> Figure:
    """Draw the result of `experiments.deep_q.aggregated_walk`."""
    fig, ax = figure()
    states = np.arange(len(limits["exact"]))
    for (name, values), dash in zip(limits["values"].items(), ("-", "-.")):
        ax.step(states, values, where="mid", linestyle=dash, color=colour(name), label=name)
    exact(ax, limits["exact"], "true values", x=states)
    ax.set(xlabel="state", ylabel="value", xticks=states[::3])
    ax.legend()
    return fig


def baird(errors: dict[str, np.ndarray], title: str) -> Figure:
    """Draw value errors against sweeps, on a scale that has room for divergence."""
    fig, ax = figure()
    for (name, curve), dash, shade in zip(errors.items(), _DASHES, (VERMILION, BLUE)):
        ax.semilogy(curve, dash, label=name, color=colour(name) or shade)
    ax.set(xlabel="sweeps", ylabel="RMS value error", ylim=(1e-3, 1e8), title=title)
    ax.legend(loc="upper left")
    return fig


def probe_values(probes: dict[str, tuple[np.ndarray, np.ndarray]], yours: list[float]) -> Figure:
    """Draw each probe's (learned, exact) action values, and the student's if there are any."""
    fig, ax = figure(size=(9.5, 3.5))
    learned, true = (np.concatenate(tables, axis=None) for tables in zip(*probes.values()))
    labels = [f"{name}\nQ{at}" for name, (_, q) in probes.items() for at in np.ndindex(q.shape)]
    ax.plot(true, "_", color=GREY, markersize=24, label="exact")
    ax.plot(learned, "o", color=colour("Q-learning"), fillstyle="none", ms=11, label="DQN")
    if yours:
        ax.plot(yours, "kx", label="your learner")
    ax.set_xticks(range(len(labels)), labels, fontsize="small")
    ax.set(xlabel="probe, and Q(state, action)", ylabel="action value")
    ax.legend(loc="upper left")
    return fig


def target_bias(correlations: Any, curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """Draw each (mean, standard error) of targets that should be 0."""
    fig, ax = figure()
    for (name, curve), marker in zip(curves.items(), "ox"):
        band(ax, correlations, *curve, name, marker=marker)
    exact(ax, 0)
    ax.set(xlabel="correlation between the two networks' errors", ylabel="mean target")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 0.08))
    return fig


def cartpole(results: dict[str, dict[str, Any]]) -> Figure:
    """Draw training curves, beside every run's final greedy return and value of the start."""
    fig, (left, middle, right) = figure(3, size=(10.0, 4.0), width_ratios=(2, 1, 1))
    spares = cycle((BLUE, GREY))
    for k, (name, result) in enumerate(results.items()):
        shade = colour(name) or next(spares)
        thousands, runs = result["steps"] / 1000, len(result["greedy"])
        style: dict[str, Any] = {"color": shade, "linestyle": _DASHES[k % 4], "runs": runs}
        student_band(left, thousands, result["mean"], result["error"], name, **style)
        rows = k + np.linspace(-0.3, 0.3, runs)
        middle.scatter(result["greedy"], rows, s=12, color=shade)
        right.scatter(result["values"], rows, s=12, color=shade)
    left.set(xlabel="thousands of steps", ylabel="return while exploring", ylim=(0, 510))
    fig.legend(loc="outside lower center", ncols=len(results), frameon=False)
    for ax, level in ((middle, 475), (right, 100)):
        ax.axvline(level, color="#333333", linestyle="--", linewidth=1)
        ax.set(ylim=(len(results) - 0.5, -0.5), yticks=[])
    middle.set_yticks(range(len(results)), [textwrap.fill(name, 15) for name in results])
    middle.set(xlabel="greedy return\nafter training", xlim=(0, 515))
    right.set(xlabel="estimated value of the start\n(at most 100 is possible)", xscale="log")
    right.set_xlim(30, max(1000, right.get_xlim()[1]))
    right.xaxis.set_major_formatter("{x:g}")
    right.minorticks_off()
    return fig


def cartpole_animation(observations: np.ndarray, alt: str) -> str:
    """Return HTML that plays CartPole's observations at the speed of its physics.

    It is animated by CSS alone, so its pause box works where scripts do not run. A viewer that
    strips styles and drawings from saved output shows a line that says how to bring them back.
    """
    # Several animations may share a page, and their style rules must not mix.
    name = f"cartpole-{zlib.crc32(observations.tobytes()):08x}"
    shown = observations[::2]
    cart, pole = [], []
    for percent, (position, _, angle, _) in zip(np.linspace(0, 100, len(shown)), shown):
        cart.append(f"{percent:.2f}%{{transform:translateX({_PIXELS_A_METRE * position:.1f}px)}}")
        pole.append(f"{percent:.2f}%{{transform:rotate({angle:.3f}rad)}}")
    timing = f"{_SECONDS_A_STEP * len(observations):.2f}s linear infinite"
    return f"""<div class="{name}"><style>
@keyframes {name}-cart {{{"".join(cart)}}}
@keyframes {name}-pole {{{"".join(pole)}}}
.{name} .cart {{animation: {name}-cart {timing}}}
.{name} .pole {{animation: {name}-pole {timing}}}
.{name} label:has(:checked) + svg * {{animation-play-state: paused}}
.{name} p {{display: none}}
</style><label style="display:block"><input type="checkbox"> Pause</label>
<svg viewBox="-240 -110 480 130" role="img" aria-label="{html.escape(alt)}"
 style="width:480px;max-width:100%;background:white">
<path d="M-216 6H216" stroke="{GREY}" stroke-width="2"/>
<g class="cart"><rect x="-22" y="-4" width="44" height="20" fill="{BLUE}"/>
<path class="pole" d="M0 0V-{_PIXELS_A_METRE}" stroke="{ORANGE}" stroke-width="6"/></g>
</svg><p>Run this cell to see the animation.</p></div>"""


def animate(observations: np.ndarray, alt: str) -> None:
    """Display `cartpole_animation`. `alt` says what it shows, for a reader who cannot see it."""
    from IPython.display import display

    bundle = {"text/html": cartpole_animation(observations, alt), "text/plain": alt}
    display(bundle, raw=True, metadata={"text/html": {"alt": alt}})
