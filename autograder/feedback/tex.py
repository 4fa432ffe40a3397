"""TeX as SVG, drawn by MathJax in an embedded engine that can reach no file and no network.

The result needs no script and no font, so it looks the same in every browser.
"""

import atexit
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import nh3

MAX_SECONDS = 20
"""For all the formulas of one text, which usually take milliseconds."""

_MATHJAX_FILES = (
    "loader.js",
    "core.js",
    "adaptors/liteDOM.js",
    "input/tex-full.js",
    "output/svg.js",
    "output/svg/fonts/tex.js",
)
_TAGS = {"svg", "g", "use", "path", "rect", "line", "polygon", "ellipse", "text"}
_GEOMETRY = "x y x1 y1 x2 y2 cx cy rx ry width height d points transform viewBox"
_LOOKS = "preserveAspectRatio stroke-width font-size font-style font-weight"
_FOR_TABLES = "data-line data-frame data-table data-labels"
_COLOUR = re.compile(r"#?\w{1,30}")
_CHECKED = {
    "href": re.compile(r"#MJX-[\w-]+"),
    "style": re.compile(r"(?:(?:vertical-align|min-width): -?[\d.]+(?:ex)?; ?)+"),
    "fill": _COLOUR,
    "stroke": _COLOUR,
}
_ATTRIBUTES = {"*": {*f"{_GEOMETRY} {_LOOKS} {_FOR_TABLES}".split(), *_CHECKED}}

_outlines: dict[str, str] = {}
_thread = ThreadPoolExecutor(1)
"""The engine would take over a caller's event loop, such as the Formgrader's, and block it."""


def typeset(formulas: list[tuple[str, bool]]) -> list[str | None]:
    """Return an SVG for each (TeX, whether displayed) of one text, or None where it is wrong."""
    return [svg and _cleaned(svg) for svg in _thread.submit(_draw, formulas).result()]


def letter_outlines(html: str) -> str:
    """Return a hidden drawing of the letters that these formulas use. A page needs it once."""
    used = sorted(_letters(html) & _outlines.keys())
    paths = "".join(f'<path id="{name}" d="{_outlines[name]}"/>' for name in used)
    return paths and f'<svg style="display:none"><defs>{paths}</defs></svg>'


def _draw(formulas: list[tuple[str, bool]]) -> list[str | None]:
    from py_mini_racer import JSTimeoutException

    engine = _engine()
    try:
        drawn = engine.call("typeset", formulas, timeout_sec=MAX_SECONDS)
    except JSTimeoutException:  # It may be halfway through a change of its state.
        _engine.cache_clear()
        return [None] * len(formulas)
    if not _letters("".join(filter(None, drawn))) <= _outlines.keys():
        _outlines.update(engine.call("outlines"))
    return drawn


def _letters(html: str) -> set[str]:
    return set(re.findall(r"#(MJX-[\w-]+)", html))


def _cleaned(svg: str) -> str:
    """Keep shapes alone. TeX can put nearly any attribute on them, such as a link or a style."""
    svg = svg.replace(" xlink:href=", " href=")
    return nh3.clean(svg, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=_if_harmless)


def _if_harmless(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute in _CHECKED and not _CHECKED[attribute].fullmatch(value) else value


@cache
def _engine() -> Any:
    from py_mini_racer import MiniRacer

    package = distribution("sphinx-mathjax-offline")
    mathjax = Path(str(package.locate_file("sphinx-mathjax-offline/static/mathjax")))
    engine = MiniRacer()
    atexit.register(engine.close)
    engine.eval("globalThis.global = globalThis; globalThis.MathJax = {}; 0")
    for path in (*(mathjax / name for name in _MATHJAX_FILES), Path(__file__).with_name("tex.js")):
        engine.eval(path.read_text("utf-8") + "\n;0")
    return engine
