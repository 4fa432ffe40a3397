"""Turn a file's bytes into cells, or say why that cannot be done."""

import json
import re
from dataclasses import replace
from importlib.util import decode_source
from typing import Any
from urllib.parse import unquote

from autograder.intake.model import Cell, Document, Unreadable
from autograder.intake.scripts import script_cells
from autograder.lesson.markup import without_setup

MAX_BYTES = 64 * 2**20
MAX_JSON_VALUES = 8_000_000
MAX_CELLS = 5_000
MAX_LINES = 100_000
MAX_CODE = 500_000
MAX_CODE_LINES = 20_000

_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an office document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"{\\rtf": "a rich-text document",
    b"\x00\x05\x16\x07": "a macOS resource fork",
    b"<": "a web page (HTML)",
}
_BEFORE_THE_TEXT = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # white space and byte-order marks
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ATTACHMENT = re.compile(r"""<attachment:([^<>\n]{1,300})>|attachment:([^"'<>\n]{1,300})""")
_REPORT = re.compile(r"([✓✗○]) (\w+): ")


def read_document(data: bytes, filename: str) -> Document:
    """Read a notebook or a Python export of one. Of its outputs, only which checks passed."""
    _limit(len(data), MAX_BYTES, "bytes")
    start = data.lstrip(_BEFORE_THE_TEXT)[:8]
    for signature, what in _OTHER_FORMATS.items():
        if data.startswith(signature) or start.startswith(signature):
            raise Unreadable(f"The file is {what}, not a notebook.")
    if not start:
        raise Unreadable("The file is empty.")
    try:
        document = _notebook(data) if start[:1] in b"{[" else _script(data, filename)
    except (UnicodeError, SyntaxError, LookupError):  # The last two are a script's `# coding:`.
        raise Unreadable(
            "The file is not Unicode text: it is damaged, or was saved in another encoding than "
            "UTF-8."
        ) from None
    return _checked(document)


def cell_of(raw: dict[str, Any]) -> Cell:
    """Read one cell of nbformat 3 or 4."""
    source = _joined(raw.get("source", raw.get("input")) or "")
    if source is None:
        raise Unreadable("The notebook is damaged: a cell's source is not text.")
    source, kind = source.replace("\r\n", "\n").replace("\r", "\n"), _text_at(raw, "cell_type")
    if kind == "heading":
        kind, source = "markdown", f"# {source}"
    elif kind in ("markdown", "raw"):
        source = _with_pictures(source, raw.get("attachments"))
    else:
        kind, source = "code", without_setup(source)
    cell_id = _text_at(raw, "id") or _text_at(raw, "metadata", "id")
    return Cell(kind, source, cell_id, _text_at(raw, "metadata", "nbgrader", "grade_id"))


def _script(data: bytes, filename: str) -> Document:
    if not (filename.lower().endswith((".py", ".py.txt")) or re.search(b"(?m)^def ", data)):
        raise Unreadable("The file is neither a notebook nor a Python script.")
    text = without_setup(decode_source(data))
    _limit(text.count("\n"), MAX_LINES, "lines")
    _limit(text.count("%%"), MAX_CELLS, "cells")
    return Document(script_cells(text), ("The file is a Python script; it was cut into cells.",))


def _notebook(data: bytes) -> Document:
    notebook, repairs = _load(data), []
    cells = _at(notebook, "cells")
    if cells is None and (sheets := _list_at(notebook, "worksheets")):
        cells = [cell for sheet in sheets for cell in _list_at(sheet, "cells")]
        repairs.append("The notebook is in the old nbformat 3; it was converted.")
    if not isinstance(cells, list):
        raise Unreadable("The file is JSON but not a notebook: it has no list of cells.")
    _limit(len(cells), MAX_CELLS, "cells")
    if not all(isinstance(cell, dict) for cell in cells):
        raise Unreadable("The notebook is damaged: its list of cells holds something else.")
    read, characters = [], 0
    for cell in map(cell_of, cells):
        read.append(cell)
        characters += len(cell.source)
        _limit(characters, MAX_BYTES, "characters of text and pictures")
    hint = _text_at(notebook, "metadata", "mfrl", "assignment")
    return Document(tuple(read), tuple(repairs), hint, _saved_passes(cells))


def _load(data: bytes) -> Any:
    # Tiny values take some thirty times their size in memory, so count before loading.
    if len(data) > MAX_JSON_VALUES and _count_values(data) > MAX_JSON_VALUES:
        _limit(_count_values(_JSON_STRING.sub(b"", data)), MAX_JSON_VALUES, "JSON values")
    try:
        # No number is used, and Python refuses to convert a very long one.
        return json.loads(data, strict=False, parse_int=len)
    except RecursionError:
        raise Unreadable("The file's JSON is nested too deeply to be a notebook.") from None
    except json.JSONDecodeError as error:
        raise Unreadable(_damage(error)) from None


def _count_values(data: bytes) -> int:
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def _damage(error: json.JSONDecodeError) -> str:
    if re.search("(?m)^<<<<<<< ", error.doc):
        return "The notebook holds an unresolved Git merge conflict."
    rest = error.doc[error.pos :].strip()
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.\\-]*", rest):
        return f"The notebook is cut off: its JSON stops at line {error.lineno}."
    return f"The notebook's JSON is damaged at line {error.lineno}: {error.msg}."


def _with_pictures(source: str, attachments: Any) -> str:
    """Write attached pictures into the text, as Colab does, so that they go wherever it goes."""
    if not isinstance(attachments, dict):
        return source
    characters = len(source)

    def inlined(reference: re.Match[str]) -> str:
        nonlocal characters
        text = reference[1] or reference[2]
        # A name may hold brackets, as "image (1).png" does, so the longest known one is taken.
        ends = [len(text), *(mark.start() for mark in re.finditer(r"[ )]", text))]
        for end in sorted(ends, reverse=True):
            name = text[:end]
            if uri := _data_uri(attachments.get(name) or attachments.get(unquote(name))):
                characters += len(uri)
                _limit(characters, MAX_BYTES, "characters of text and pictures")
                return uri + _ATTACHMENT.sub(inlined, text[end:])
        return reference[0]

    return _ATTACHMENT.sub(inlined, source)


def _data_uri(bundle: Any) -> str:
    for mime, content in bundle.items() if isinstance(bundle, dict) else ():
        if mime.startswith("image/") and (encoded := _joined(content)):
            return f"data:{mime};base64,{''.join(encoded.split())}"
    return ""


def _saved_passes(cells: list[dict[str, Any]]) -> frozenset[str]:
    """Return the functions that the saved reports show as passed, and never as anything else."""
    passed, failed = set[str](), set[str]()
    for cell in cells:
        for output in _list_at(cell, "outputs"):
            if report := _REPORT.match(_joined(_at(output, "data", "text/plain")) or ""):
                (passed if report[1] == "✓" else failed).add(report[2])
    return frozenset(passed - failed)


def _checked(document: Document) -> Document:
    cells = document.cells
    _limit(len(cells), MAX_CELLS, "cells")
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    _limit(len(code), MAX_CODE, "characters of code")
    _limit(code.count("\n") + code.count(";"), MAX_CODE_LINES, "lines of code")
    _limit(sum(cell.source.count("\n") for cell in cells), MAX_LINES, "lines")
    # JSON can spell characters that no file or database takes. This is the one place they go.
    if any(_NOT_TEXT.search(cell.source) for cell in cells):
        cells = tuple(replace(cell, source=_NOT_TEXT.sub("", cell.source)) for cell in cells)
        repair = "Characters that are not text (NULs or lone surrogates) were removed."
        document = replace(document, cells=cells, repairs=(*document.repairs, repair))
    if not any(cell.source.strip() for cell in cells):
        raise Unreadable("The notebook is empty: none of its cells holds any text.")
    return document


def _limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Unreadable(f"The file has {count:,} {unit}; the limit is {limit:,}.")


def _joined(text: Any) -> str | None:
    """A notebook holds text as a string or as a list of lines."""
    if isinstance(text, list) and all(isinstance(line, str) for line in text):
        return "".join(text)
    return text if isinstance(text, str) else None


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text_at(value: Any, *path: str) -> str:
    found = _at(value, *path)
    return found if isinstance(found, str) else ""


def _list_at(value: Any, key: str) -> list[Any]:
    found = _at(value, key)
    return found if isinstance(found, list) else []
