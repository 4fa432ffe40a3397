"""One look for every figure: its size, its colours and how it is shown."""

import base64
import html
import io
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
PALETTE = BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#555555",
]
DPI = 100

# The first phrase that a label contains decides its colour.
_COLOURS = {
    "your": "#000000",
    "double": PURPLE,
    "step deep": ORANGE,
    "expected sarsa": GREEN,
    "sarsa": BLUE,
    "q-learning": VERMILION,
    "q(λ)": VERMILION,
    "per-decision": GREEN,
    "weighted": BLUE,
    "ordinary": VERMILION,
    "true online": GREEN,
    "replacing": SKY,
    "accumulating": VERMILION,
    "λ-return": PURPLE,
    "every-visit": PURPLE,
    "batch mc": PURPLE,
    "first-visit": ORANGE,
    "monte carlo": ORANGE,
    "mc": ORANGE,
    "td": BLUE,
}


def colour(label: str) -> str | None:
    """Return the colour that an algorithm keeps throughout the course, if the label names one."""
    return next((code for phrase, code in _COLOURS.items() if phrase in label.lower()), None)


def shades(count: int) -> list[Any]:
    """Return colours from dark to light, for curves that differ in one ordered setting."""
    return list(colormaps["viridis"](np.linspace(0, 0.85, count)))


def figure(
    columns: int = 1, rows: int = 1, *, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, as `pyplot.subplots` does, but with no global state."""
    width = 6.4 if columns == 1 else 9.0
    fig = Figure(figsize=size or (width, 3.5 * rows), dpi=DPI, layout="constrained")
    axes = fig.subplots(rows, columns, **options)
    for ax in fig.axes:
        ax.set_prop_cycle(color=PALETTE)
        ax.spines[["top", "right"]].set_visible(False)
    return fig, axes


def png(fig: Figure) -> bytes:
    """Render a figure on white, so that it is also legible in a dark theme."""
    buffer = io.BytesIO()
    fig.set_facecolor("white")
    # `savefig` would draw it all twice.
    FigureCanvasAgg(fig).print_png(buffer, metadata={"Software": None})
    return buffer.getvalue()


def show(fig: Figure, alt: str) -> None:
    """Display a figure. `alt` says what it shows, for a reader who cannot see it."""
    display_picture(png(fig), alt)


def img_tag(picture: bytes, alt: str, kind: str = "png") -> str:
    """Return a picture as HTML, the only form in which JupyterLab gives it its alt text."""
    source = f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
    return f'<img src="{source}" alt="{html.escape(alt)}" style="max-width:100%">'


def display_picture(picture: bytes, alt: str, richer: dict[str, Any] | None = None) -> None:
    """Offer a PNG in every form that a front end may want, beside any `richer` ones."""
    from IPython.display import display

    bundle = {"text/html": img_tag(picture, alt), "image/png": picture, "text/plain": alt}
    display(bundle | (richer or {}), raw=True, metadata={"image/png": {"alt": alt}})
