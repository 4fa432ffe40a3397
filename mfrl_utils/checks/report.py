"""A verdict as plain text and as HTML. The HTML takes its text colour from the page's theme."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from textwrap import indent
from typing import NamedTuple

from mfrl_utils.checks.comparison import Difference
from mfrl_utils.checks.explanation.result import Explanation
from mfrl_utils.checks.verdict import Verdict

_LOOKS = {"passed": ("✓", "#009e73"), "blank": ("○", "#888888")}
_FAILED = ("✗", "#d55e00")
_PICTURE_ROWS, _PICTURE_COLUMNS = 12, 12
_PRE = '<pre style="margin:.3em 0;white-space:pre-wrap;background:none;color:inherit">{}</pre>'

_Tables = dict[str, list[list[tuple[str, bool]]]]
"""By label, rows of entries, each with whether it is wrong."""


@dataclass
class Report:
    """Shows a verdict, and perhaps its explanation, in whichever form the front end prefers."""

    verdict: Verdict
    explanation: Explanation | None = None

    def __repr__(self) -> str:
        return as_text(self.verdict, self.explanation)

    def _repr_html_(self) -> str:
        return as_html(self.verdict, self.explanation)


class _Block(NamedTuple):
    """A paragraph: any of a bold lead, a sentence, lines in a fixed font, and tables."""

    lead: str = ""
    text: str = ""
    fixed: str = ""
    tables: _Tables | None = None


def as_text(verdict: Verdict, explanation: Explanation | None = None) -> str:
    """Return the verdict for a terminal or a log."""
    lines = []
    for block in _blocks(verdict, explanation or Explanation()):
        lines += [f"{block.lead} {block.text}".strip(), indent(block.fixed, "  ")]
        for label, table in (block.tables or {}).items():
            lines += [f"{label}:", *map(_text_row, table)]
    body = "\n".join(filter(None, lines))
    return f"{_headline(verdict)}\n{indent(body, '  ')}".rstrip()


def as_html(verdict: Verdict, explanation: Explanation | None = None) -> str:
    """Return the verdict as a fragment of HTML, in which all that a student wrote is escaped."""
    blocks = [_Block(lead=_headline(verdict)), *_blocks(verdict, explanation or Explanation())]
    body = "".join(f'<div style="margin:.3em 0">{_html(b)}</div>' for b in blocks if any(b))
    colour = _LOOKS.get(verdict.status, _FAILED)[1]
    # The classes stop MathJax from reading a student's dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
        f'background:{colour}14;padding:.3em .8em">{body}</div>'
    )


def _blocks(verdict: Verdict, told: Explanation) -> Iterator[_Block]:
    if all(clue.place.code != verdict.code for clue in told.clues):
        yield _Block(fixed=verdict.code)
    yield _Block(text=_parts(verdict))
    if named := verdict.diagnosis:
        yield _Block(f"Mistake: {named.name}.", f"{named.why} {_reread(named.section)}")
    for clue in told.clues:
        place = clue.place
        helper = "" if place.function == verdict.function else f", in {place.function}"
        yield _Block(f"Look at line {place.number}{helper}.", clue.slip, place.code)
    yield from (_Block(text=hint) for hint in told.hints)
    case = told if told.inputs else verdict
    if case.inputs:
        yield _Block(text="Smallest failing input:", fixed=_inputs(case.inputs))
    if told.wrong_update:
        yield _Block(text=told.wrong_update[0], fixed="\n".join(told.wrong_update[1:]))
    if case.difference:
        yield _Block(text=case.difference.text, tables=_picture(case.difference))
    if told.printed:
        yield _Block(text="On this input, your function printed:", fixed=told.printed)
    yield from (_Block(text=note) for note in verdict.notes)


def _html(block: _Block) -> str:
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(block.text))
    parts = [f"<b>{escape(block.lead)}</b> " if block.lead else "", text]
    if block.fixed:
        parts.append(_PRE.format(escape(block.fixed)))
    if block.tables:
        parts += ["<br>", *(_html_table(*entry) for entry in block.tables.items())]
    return "".join(parts)


def _text_row(row: list[tuple[str, bool]]) -> str:
    return "".join((f"[{text}]" if wrong else f"{text} ").rjust(12) for text, wrong in row)


def _headline(verdict: Verdict) -> str:
    return f"{_LOOKS.get(verdict.status, _FAILED)[0]} {verdict.function}: {verdict.summary}"


def _parts(verdict: Verdict) -> str:
    if len(verdict.parts) < 2:
        return ""
    return " · ".join(f"{'✓' if passed else '✗'} {name}" for name, passed in verdict.parts.items())


def _reread(section: str) -> str:
    return section and f"Reread “{section}”{'' if section.endswith('?') else '.'}"


def _inputs(inputs: dict[str, str]) -> str:
    return "\n".join(f"{name} = {text}".replace("\n", "\n    ") for name, text in inputs.items())


def _picture(found: Difference) -> _Tables:
    if (
        not found.wrong
        or len(found.wrong) > _PICTURE_ROWS
        or len(found.wrong[0]) > _PICTURE_COLUMNS
    ):
        return {}
    return {
        label: [
            [(f"{value:.5g}", wrong) for value, wrong in zip(row, marks)]
            for row, marks in zip(table, found.wrong)
        ]
        for label, table in (("Expected", found.expected), ("Yours", found.got))
    }


def _html_table(label: str, table: list[list[tuple[str, bool]]]) -> str:
    cell = '<td style="border:1px solid #8886;padding:.1em .6em;text-align:right;{}">{}</td>'
    marked = "background:#d55e0055;font-weight:bold;text-decoration:underline"
    rows = "".join(
        "<tr style='background:none'>"
        + "".join(cell.format(marked if wrong else "", text) for text, wrong in row)
        + "</tr>"
        for row in table
    )
    return (
        f'<div style="display:inline-block;vertical-align:top;margin-right:1.5em">{label}'
        f'<table style="border-collapse:collapse;margin:0;color:inherit">{rows}</table></div>'
    )
