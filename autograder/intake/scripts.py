"""Cut a notebook's Python export back into cells."""

import ast
import re
import warnings
from collections.abc import Iterator

from autograder.intake.model import Cell, Unreadable

_PERCENT = re.compile(r"^# ?%%( .*)?$", re.M)
_PROMPT = re.compile(r"^# In\[[ \d*]*\]:$", re.M)
_COLAB_PROSE = re.compile(r'(?:\A|(?<=\n\n))r?"""((?:(?!""").)*+"{0,2}?)"""$', re.M | re.S)
_COLAB_MAGIC = re.compile(r"^# Commented out IPython magic.*\n(# %%.*\n(?:#.*\n)*+)", re.M)
_COMMENTED_MAGIC = re.compile(r"^( *)# (%(?:time|run|pylab)\b)", re.M)
_MAGIC_CALL = re.compile(r"^( *)get_ipython\(\)\.run_(?:cell|line)_magic(\(.{,50000}\))$", re.M)


def script_cells(text: str) -> tuple[Cell, ...]:
    """The cells of an export by nbconvert, Colab, VS Code or Jupytext, or of a plain script."""
    text = _COMMENTED_MAGIC.sub(r"\1\2", text)
    if _PERCENT.search(text):
        cells = _percent(text)
    elif _PROMPT.search(text):
        cells = _nbconvert(text)
    else:
        cells = _colab(text)
    return tuple(Cell(kind, source.strip("\n")) for kind, source in cells if source.strip())


def _percent(text: str) -> Iterator[tuple[str, str]]:
    import jupytext  # It is slow to import, and few hand in a script.

    try:
        # Opening with a cell keeps a YAML header, which can expand without bound, from being read.
        notebook = jupytext.reads(f"# %%\n{text}", fmt="py:percent")
    except Exception as error:
        raise Unreadable(f"The script's cell markers are damaged: {error!r:.200}.") from None
    for cell in notebook.cells:
        yield cell.cell_type, cell.source


def _nbconvert(text: str) -> Iterator[tuple[str, str]]:
    """Prose is written as paragraphs of comments after the code cell before it."""
    for part in _PROMPT.split(text):
        paragraphs = part.split("\n\n")
        prose = []
        while paragraphs and not re.search(r"(?m)^[^#\n]", paragraphs[-1]):
            prose.append(paragraphs.pop())
        yield "code", _MAGIC_CALL.sub(_as_magic, "\n\n".join(paragraphs))
        for paragraph in reversed(prose):
            if not paragraph.startswith("#!"):
                yield "markdown", _uncomment(paragraph)


def _colab(text: str) -> Iterator[tuple[str, str]]:
    """Prose is written as strings, and a cell with a cell magic as comments."""
    for index, part in enumerate(_COLAB_PROSE.split(text)):
        if index % 2:
            yield "markdown", part
        else:
            for position, code in enumerate(_COLAB_MAGIC.split(part + "\n")):
                yield "code", _uncomment(code) if position % 2 else code


def _as_magic(call: re.Match[str]) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            name, line, *body = ast.literal_eval(call[2])
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return call[0]
    return f"%%{name} {line}\n{body[0]}" if body else f"{call[1]}%{name} {line}"


def _uncomment(text: str) -> str:
    return re.sub(r"(?m)^# ?", "", text)
