"""Learning curves of several learners in one figure, for comparing them in a project."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from mfrl_utils.arguments import count, finite_array, one_of
from mfrl_utils.plots.curves import Z95, band
from mfrl_utils.plots.style import PALETTE, figure, png
from mfrl_utils.summaries import mean_and_error

_DASHES = ("-", "--", ":", "-.")


def plot_returns(
    results: Mapping[str, Any],
    *,
    against: Literal["episodes", "steps"] | None = None,
    points: int = 50,
) -> Figure:
    """Draw each learner's mean return during training, with a 95% confidence band over its runs.

    The figure shows itself as the last line of a notebook cell; `savefig` writes it to a file.

    Args:
        results: By label, a learner's result, or your own returns: one list for each run.
        against: What to count along the x axis. By default episodes, unless a learner's runs differ
            in their numbers of episodes and all are results. A curve ends with its shortest run.
        points: The most points on a curve. Each is the mean over one stretch of training.

    >>> fig = plot_returns({"mine": [[1, 2, 3], [1, 4, 5]]})
    >>> fig.axes[0].lines[0].get_ydata()
    array([1., 3., 4.])
    """
    if not isinstance(results, Mapping) or not results:
        raise TypeError('results must be a dictionary by label, as in {"Sarsa": result}.')
    returns = {label: _runs(label, result) for label, result in results.items()}
    has_steps = all(hasattr(result, "lengths") for result in results.values())
    if against is None:
        uneven = any(len(set(map(len, runs))) > 1 for runs in returns.values())
        against = "steps" if uneven and has_steps else "episodes"
    if one_of("against", against, "episodes", "steps") == "steps" and not has_steps:
        raise ValueError('against="steps" needs results that have `lengths`, not bare returns.')

    fig, ax = figure()
    for k, (label, runs) in enumerate(returns.items()):
        counts = results[label].lengths if against == "steps" else map(np.ones_like, runs)
        x, curves = _stretches(runs, [np.cumsum(run) for run in counts], count("points", points))
        line, colour = divmod(k, len(PALETTE))
        style: dict[str, Any] = {
            "color": PALETTE[colour],
            "linestyle": _DASHES[line % len(_DASHES)],
        }
        if len(runs) == 1:
            ax.plot(x, curves[0], label=f"{label} (1 run, so no band)", **style)
        else:
            mean, error = mean_and_error(curves)
            widening = stdtrit(len(runs) - 1, 0.975) / Z95  # Student's t, as runs may be few.
            band(ax, x, mean, widening * error, f"{label} ({len(runs)} runs)", **style)
    ax.set(xlabel=against, ylabel="return per episode", title="Mean over runs, with 95% bands")
    fig.legend(loc="outside lower center", ncols=min(3, len(returns)), frameon=False)
    fig._repr_png_ = partial(png, fig)  # type: ignore[attr-defined]
    return fig


def _runs(label: str, result: Any) -> list[np.ndarray]:
    """Return the returns of each run. A flat list is one run."""
    given = getattr(result, "returns", result)
    if not isinstance(given, Sequence | np.ndarray):
        raise TypeError(f"{label!r} must be a learner's result, or a list of returns for each run.")
    rows = [given] if len(given) == 0 or np.ndim(given[0]) == 0 else given
    runs = [finite_array(f"The returns of {label!r}", row) for row in rows]
    if any(run.ndim != 1 or len(run) == 0 for run in runs):
        raise ValueError(f"Each run of {label!r} must be a list of at least one episode's return.")
    return runs


def _stretches(
    runs: list[np.ndarray], ends: list[np.ndarray], points: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return where each stretch ends, and each run's mean over the episodes that end in it.

    A stretch in which none ends gets the return of the episode that is under way.
    """
    last = int(min(times[-1] for times in ends))
    edges = np.linspace(0, last, min(points, last) + 1).round()
    curves = []
    for returns, times in zip(runs, ends):
        finished = np.searchsorted(times, edges, "right")
        firsts, stops = finished[:-1], np.maximum(finished[1:], finished[:-1] + 1)
        curves.append(np.array([returns[first:stop].mean() for first, stop in zip(firsts, stops)]))
    return edges[1:], curves
