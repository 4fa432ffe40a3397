"""Anyone's Markdown as harmless HTML, with pasted pictures shown and formulas marked out.

This is quick enough to do while grading. `feedback/display.py` typesets the formulas later.
"""

import re
import secrets
from functools import cache
from html import escape
from itertools import islice
from typing import Any, Literal, NamedTuple

from markdown_it import MarkdownIt

Author = Literal["student", "marker", "instructor"]
"""A marker's links are live. An instructor's HTML is too. All else stays as it was typed."""

MAX_TEXT = 50_000
MAX_PICTURES = 50
CELL_START = '<div class="tex2jax_ignore mathjax_ignore'

_DATA_URI = r"data:image/[a-z+.-]{1,20};base64,[A-Za-z0-9+/=]++"
_PICTURE = re.compile(
    rf"""!\[[^\]\n]{{0,300}}\]\(\s*+<?({_DATA_URI})[^)\n]{{0,300}}\)
    | <img\s[^<>]{{0,300}}?({_DATA_URI})[^<>]{{0,300}}>
    | <({_DATA_URI})> | ({_DATA_URI})""",
    re.VERBOSE | re.IGNORECASE,
)
# As in Jupyter, formulas are taken out before Markdown can read their `_`, `*`, `|` and `\\`.
_CODE_OR_FORMULA = re.compile(
    r"""^[ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) .*? (?:^[ ]{0,3}(?P=fence)|\Z)
    | (?P<ticks>`++) (?:(?!\n\n).)+? (?<!`)(?P=ticks)(?!`) | `++
    | \$\$ (?P<display>.+?) \$\$
    | (?P<slash>\\\\?)\[ (?P<brackets>(?:(?!(?<!\\)(?P=slash)\[|\\\\\\).)+?) (?P=slash)\]
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\} .{0,5000}? \\end\{(?P=name)\})
    | \\{1,2}\( (?P<parentheses>(?:(?!\\\().)+?) \\{1,2}\)
    | \$ (?P<inline>(?:\\text[a-z]*\{[^{}]{0,300}\}|\\.|[^$\\\n]|\n(?![ ]*\n))++) \$
    | \\[\\$`]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class _Piece(NamedTuple):
    html: str
    typed: str
    """What stands for it inside code."""


class _SetAside:
    """Pieces that Markdown must not see. A word that nobody can guess stands for each."""

    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self.prefix = f"x{secrets.token_hex(6)}"
        self.words = re.compile(rf"{self.prefix}(\d+)x")

    def add(self, html: str, typed: str) -> str:
        self.pieces.append(_Piece(html, typed))
        return f"{self.prefix}{len(self.pieces) - 1}x"

    def picture(self, found: re.Match[str]) -> str:
        if len(self.pieces) >= MAX_PICTURES:
            return "(A further picture is in the submitted file.)"
        uri = next(filter(None, found.groups()))
        return self.add(f'<img alt="A pasted picture" src="{uri}">', "(a pasted picture)")

    def formula(self, found: re.Match[str]) -> str:
        display = found["display"] or found["brackets"] or found["environment"]
        tex = display or found["inline"] or found["parentheses"]
        if not tex or self.prefix in tex:  # A stray dollar sign must not swallow a picture.
            return found[0]
        if display:  # In a quotation, each line starts with ">".
            tex = re.sub(r"\n>", "\n", tex) if _is_quoted(found) else tex
        kind = "tex display" if display else "tex"
        return self.add(f'<code class="{kind}">{escape(tex)}</code>', found[0])

    def as_html(self, text: str) -> str:
        return self.words.sub(lambda word: self.pieces[int(word[1])].html, text)

    def as_typed(self, html: str) -> str:
        return self.words.sub(lambda word: escape(self.pieces[int(word[1])].typed), html)


def inert_html(text: str, author: Author = "student") -> str:
    """Render Markdown. Each formula becomes a `<code class="tex">` that holds its source."""
    aside = _SetAside()
    text = _PICTURE.sub(aside.picture, _cut_short(text).replace("\r\n", "\n"))
    text = _CODE_OR_FORMULA.sub(aside.formula, text)
    return aside.as_typed(_markdown(author).render(text, {"aside": aside}))


def as_markdown(text: str, author: Author = "student") -> str:
    """Return `inert_html` as a Markdown cell, in which Markdown and MathJax find nothing to do."""
    one_line = "&#10;".join(inert_html(text, author).splitlines())
    return f'{CELL_START} prose">{one_line}</div>'


def without_pictures(text: str) -> str:
    return re.sub(_DATA_URI, " ", _cut_short(text))


def _cut_short(text: str) -> str:
    """Keep `MAX_TEXT` characters, not counting those of the first `MAX_PICTURES` pictures."""
    end = MAX_TEXT
    for picture in islice(re.finditer(_DATA_URI, text), MAX_PICTURES):
        if picture.start() < end:
            end += len(picture[0])
    if len(text) <= end:
        return text
    return f"{text[:end]}\n\n*Cut short here. The submitted file has the rest.*"


def _is_quoted(found: re.Match[str]) -> bool:
    return found.string.startswith(">", found.string.rfind("\n", 0, found.start()) + 1)


@cache
def _markdown(author: Author) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": author == "instructor"})
    markdown.enable(["table", "strikethrough"])
    if author == "student":
        markdown.disable(["link", "autolink", "reference"])
    if author != "instructor":
        markdown.disable("image")
    markdown.add_render_rule("text", _text)
    return markdown


def _text(renderer: Any, tokens: Any, index: int, options: Any, env: dict[str, _SetAside]) -> str:
    return env["aside"].as_html(escape(tokens[index].content, quote=False))
