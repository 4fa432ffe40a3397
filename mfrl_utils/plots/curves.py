"""Means over runs, with their uncertainty and the exact answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mfrl_utils.plots.style import BLUE, SKY, colour, figure
from mfrl_utils.summaries import mean_and_error

Curves = Mapping[str, Any]
Z95 = 1.96
"""Half the width of a normal 95% interval, in standard errors."""


def band(
    ax: Axes, x: ArrayLike, mean: ArrayLike, error: ArrayLike, label: str, **style: Any
) -> None:
    """Draw a mean with its 95% confidence band, given its standard error."""
    centre, half = np.asarray(mean, dtype=float), Z95 * np.asarray(error, dtype=float)
    if not np.isfinite(centre + half).all():
        raise ValueError(f"The curve {label!r} is not finite. Report diverged runs separately.")
    style.setdefault("color", colour(label))
    (line,) = ax.plot(x, centre, label=label, **style)
    ax.fill_between(x, centre - half, centre + half, color=line.get_color(), alpha=0.2, linewidth=0)


def exact(
    ax: Axes, y: ArrayLike, label: str = "exact", x: ArrayLike | None = None, **style: Any
) -> None:
    """Draw a known answer as a dashed line: level, or against `x`."""
    options: dict[str, Any] = {"color": "#333333", "linestyle": "--", "linewidth": 1} | style
    if x is None:
        ax.axhline(float(np.asarray(y)), label=label, **options)
    else:
        ax.plot(x, y, label=label, **options)


def single_runs(
    x: ArrayLike,
    runs: Mapping[str, ArrayLike],
    known: Curves,
    *,
    shown: int | None = None,
    **axes: Any,
) -> Figure:
    """Draw a panel for each learner, with thin lines for its first `shown` runs, or for all.

    Over them go the mean of all its runs, and each `known` level or curve.
    """
    fig, panels = figure(len(runs), size=(9.5, 3.3), sharey=True)
    for ax, (title, rows) in zip(panels, runs.items()):
        lines = ax.plot(x, np.transpose(rows)[:, :shown], color=SKY, linewidth=0.7)
        lines[0].set_label("single runs")
        band(ax, x, *mean_and_error(rows), "mean of all runs", color=BLUE)
        for label, level in known.items():
            exact(ax, level, label, x if np.ndim(level) else None)
        ax.set(title=title, **axes)
        ax.label_outer()
    key = panels[0].get_legend_handles_labels()
    fig.legend(*key, loc="outside lower center", ncols=3, frameon=False)
    return fig
