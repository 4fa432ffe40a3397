"""A Sphinx extension that mends how mathematics is set, in docstrings and in sentences."""

import re
from typing import Any

from docutils import nodes  # type: ignore[import-untyped]

# Code in backticks is matched first, so that it is left alone.
_NOTATION = re.compile(r"`.*?`|\b(?:[A-Za-zΣ]|max)(?:[_^](?:\{.*?\}|[\w*](?!\w)))+|\b[SA]'")
_SCRIPT = re.compile(r"([_^])(?:\{(.*?)\}|(.))")


def setup(app: Any) -> None:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", _typeset_docstring)
    app.connect("doctree-read", _bind_punctuation)


def typeset(line: str) -> str:
    """Return a docstring's line with real primes, subscripts and superscripts."""

    def script(match: re.Match[str]) -> str:
        return rf"\ :{'sub' if match[1] == '_' else 'sup'}:`{match[2] or match[3]}`\ "

    def symbol(match: re.Match[str]) -> str:
        text = match[0]
        return text if text[0] == "`" else _SCRIPT.sub(script, text).replace("'", "′")

    return line if line.startswith(">>>") else _NOTATION.sub(symbol, line)


def _typeset_docstring(*event: Any) -> None:
    lines = event[-1]
    lines[:] = map(typeset, lines)


def _bind_punctuation(app: Any, page: Any) -> None:
    """Keep a formula and the stop after it together. A browser would break the line there."""
    for formula in list(page.findall(nodes.math)):
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and (stop := re.match(r"[.,;:?)]+", after)):
            parent, place = formula.parent, formula.parent.index(formula)
            pair = nodes.inline("", "", formula, nodes.Text(stop[0]), classes=["unbroken"])
            parent[place : place + 2] = [pair, nodes.Text(after[stop.end() :])]
