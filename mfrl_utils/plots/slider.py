"""A slider over frames that are all drawn ahead, so that it moves with no kernel behind it."""

import html
import io
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from mfrl_utils.plots.style import display_picture, img_tag, png

# Jupyter strips this style sheet and the handler from a notebook that it does not trust. The
# inline styles survive, and leave a strip of frames that scrolls sideways. The rules hold only
# beside the sheet, since one notebook's sheet also reaches the others that are open.
_STYLE = """<style>
.mfrl-slider > style ~ label { display: flex !important; align-items: center; gap: .75em; }
.mfrl-slider input { flex: 0 1 18em; min-width: 0; min-height: 2em; }
.mfrl-slider > style ~ :where(p),
.mfrl-slider > style ~ * :where(b, .mfrl-frame:not(.chosen)) { display: none !important; }
</style>"""
_MOVE = """
const frames = this.closest('.mfrl-slider').querySelectorAll('.mfrl-frame');
frames.forEach((frame, stop) => frame.classList.toggle('chosen', stop === this.valueAsNumber));
this.ariaValueText = frames[this.value].dataset.value;
this.nextElementSibling.textContent = this.ariaValueText;
"""
# `data-lm-suppress-shortcuts` keeps the arrow keys from moving JupyterLab to another cell.
_SLIDER = """<div class="mfrl-slider" style="max-width:{width}px">{style}
<label style="display:none">{name}
<input type="range" min="0" max="{last}" value="{position}" aria-valuetext="{start}"
autocomplete="off" data-lm-suppress-shortcuts="true" oninput="{move}"><span>{start}</span></label>
<p>Scroll sideways to change {name}.</p>
<div style="overflow-x:auto;white-space:nowrap">{frames}</div>
</div>"""
_FRAME = (
    '<div class="{classes}" data-value="{value}" style="display:inline-block;width:100%">'
    '<b style="display:block">{name} = {value}</b>{picture}</div>'
)


def slider(
    draw: Callable[[Any], Figure], name: str, values: Sequence[Any], *, start: Any, alt: str
) -> None:
    """Show `draw(value)` for the chosen one of `values`. `alt` describes the frame at `start`."""
    values = list(values)
    if start not in values:
        raise ValueError(f"start must be one of the slider's values, {values}, not {start!r}.")
    position, pictures = values.index(start), [png(draw(value)) for value in values]
    frames = []
    for stop, (value, picture) in enumerate(zip(values, pictures)):
        description = alt if stop == position else f"The figure at {name} = {_label(value)}."
        frames.append(
            _FRAME.format(
                classes="mfrl-frame chosen" if stop == position else "mfrl-frame",
                name=html.escape(name),
                value=html.escape(_label(value)),
                picture=img_tag(_compact(picture), description, "webp"),
            )
        )
    markup = _SLIDER.format(
        width=Image.open(io.BytesIO(pictures[position])).width,
        style=_STYLE,
        name=html.escape(name),
        last=len(values) - 1,
        position=position,
        start=html.escape(_label(start)),
        move=_MOVE,
        frames="".join(frames),
    )
    display_picture(pictures[position], alt, {"text/html": markup})


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _compact(picture: bytes) -> bytes:
    """Return a PNG as a WebP of 256 colours, which is about a quarter of its size."""
    buffer = io.BytesIO()
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    # Of Pillow's methods, this one keeps white exactly white.
    few_colours = image.quantize(method=Image.Quantize.MAXCOVERAGE)
    few_colours.save(buffer, "webp", lossless=True, method=1)
    return buffer.getvalue()
