"""Error against step size, with a curve for each value of another setting."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from mfrl_utils.plots.curves import Z95, band
from mfrl_utils.plots.style import PALETTE

BOTTOM, TOP = 0.22, 0.6
_MARKERS = "osD^v<>pP*h"


def sweep_curves(ax: Axes, sweep: Mapping[str, np.ndarray], name: str, legend: bool = True) -> None:
    """Draw the result of `experiments.sweeps.sweep`, whose setting is called `name`.

    A curve has a label, and a marker at its lowest point. It stops before the first step size at
    which a run diverged, and a cross on the top edge, labelled with the setting, marks that size.
    """
    alphas, settings = sweep["alphas"], sweep["settings"]
    onsets: dict[float, list[str]] = {}
    for row, shade in zip(range(len(settings)), cycle([*PALETTE, "black"])):
        blown = np.flatnonzero(sweep["diverged"][row])
        stable = slice(blown[0] if len(blown) else None)
        mean, error = sweep["mean"][row, stable], sweep["error"][row, stable]
        lowest = [int(mean.argmin())] if len(mean) else []
        style = {"color": shade, "marker": _MARKERS[row % len(_MARKERS)], "markevery": lowest}
        band(ax, alphas[stable], mean, error, f"{name} = {settings[row]:g}", **style)
        _label(ax, alphas[stable], mean, f"{settings[row]:g}", shade, row)
        if len(blown):
            ax.plot(alphas[blown[0]], TOP, "x", color=shade, clip_on=False, markeredgewidth=2)
            onsets.setdefault(alphas[blown[0]], []).append(f"{settings[row]:g}")
    for alpha, names in onsets.items():
        ax.text(alpha, TOP + 0.012, ", ".join(names), ha="center", rotation=90, fontsize="x-small")
    if sweep["diverged"].any():
        ax.plot([], [], "kx", label="runs diverge", markeredgewidth=2)
    ax.set(xlabel="step size α", ylabel="RMS error, first 10 episodes")
    every_curve_stops = sweep["diverged"].any(axis=1).all()
    ax.set(xlim=(0, 1.1 * max(onsets) if every_curve_stops else alphas.max()), ylim=(BOTTOM, TOP))
    if legend:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")


def _label(ax: Axes, alphas: np.ndarray, mean: np.ndarray, text: str, shade: str, row: int) -> None:
    """Name a curve near its right end. Neighbours take turns at three heights, to stay apart."""
    low_enough = np.flatnonzero(mean <= TOP - 0.02 - 0.025 * (row % 3))
    if len(low_enough):
        # The first curve is the flattest, and others cross it at the right.
        at = min(low_enough[-1], len(alphas) - 3) if row else int(0.8 * mean.argmin())
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": shade}
        ax.text(alphas[at], mean[at], text, ha="center", va="center", size="small", bbox=box)


def best_cells(sweep: Mapping[str, np.ndarray], name: str) -> str:
    """Return a table of each setting's best step size, its score and a 95% interval."""
    lines = [f"{name:>6}  best α  error"]
    for row, setting in enumerate(sweep["settings"]):
        best = np.nanargmin(sweep["mean"][row])
        mean, half = sweep["mean"][row, best], Z95 * sweep["error"][row, best]
        lines.append(f"{setting:6g}  {sweep['alphas'][best]:6.2f}  {mean:.3f} ± {half:.3f}")
    return "\n".join(lines)
