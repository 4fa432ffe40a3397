"""Helper files: those handed in with a notebook that its code uses, or that its text shows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path, PurePosixPath, PureWindowsPath

from autograder.errors import UserError
from autograder.intake.model import Document
from autograder.intake.pictures import pictures_named_in
from autograder.intake.reading import MAX_BYTES, MAX_CODE, read_document

MAX_HELPERS = 50
MAX_HELPER_BYTES = 4 * 2**20  # of all together
MAX_PICTURE_BYTES = 32 * 2**20  # likewise

_NEVER_HELPERS = {"mfrl_utils", "autograder", "__pycache__", "__MACOSX"}
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.\w+$)")  # added by Canvas, or by a browser
_IMPORTS = re.compile(r"\b(?:from +[\w.]+ +)?import\b.*|%run\b.*|\b(?:import_module|__import__).*")


def read_file(path: Path) -> Document:
    """Read a notebook on this machine, with the helper files in its folder or one below."""
    document = read_document(_read(path), path.name)
    others = [*path.parent.glob("[!.]*"), *path.parent.glob("[!.]*/*")]
    readers = {
        other.relative_to(path.parent).as_posix(): partial(_read, other)
        for other in others
        if other != path and other.is_file()
    }
    return with_helpers(document, readers)


def with_helpers(document: Document, files: Mapping[str, Callable[[], bytes]]) -> Document:
    """Add the files that the notebook names. `files` has a reader for each path beside it."""
    unread = {path: read for path, read in files.items() if _may_be_helper(path)}
    for path in sorted(unread):
        original = _COPY_NUMBER.sub("", path)
        if original not in files:
            unread[original] = files[path]
    helpers: dict[str, bytes] = {}
    pictures: dict[str, bytes] = {}
    repairs = list(document.repairs)
    text = "\n".join(cell.source for cell in document.cells if cell.kind != "code")
    for path in pictures_named_in(text, unread) if unread else ():
        try:
            pictures[path] = _within_limits(unread[path], pictures, MAX_PICTURE_BYTES)
        except (UserError, OSError) as error:
            repairs.append(f"The picture {path} was left out: {error}")
    pending = ["\n".join(cell.source for cell in document.cells if cell.kind == "code")]
    while pending and unread:
        for path in _named_in(pending.pop(), sorted(unread)):
            try:
                helpers[path] = _within_limits(unread.pop(path), helpers, MAX_HELPER_BYTES)
            except (UserError, OSError) as error:
                repairs.append(f"The helper file {path} was left out: {error}")
            else:
                pending.append(helper_source(path, helpers[path]))
    return replace(document, helpers=helpers, pictures=pictures, repairs=tuple(repairs))


def helper_source(path: str, data: bytes) -> str:
    """Return a helper's code, or nothing if it is data or Python could not read it either."""
    if not path.endswith(".py") or len(data) > MAX_CODE:
        return ""
    try:
        return decode_source(data).replace("\0", "")
    except (SyntaxError, ValueError, LookupError):
        return ""


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _may_be_helper(path: str) -> bool:
    as_on_windows = PureWindowsPath(path)  # which takes either slash, and knows drives
    inside = not as_on_windows.anchor and ".." not in as_on_windows.parts
    return inside and _NEVER_HELPERS.isdisjoint(as_on_windows.parts) and not path.endswith(".ipynb")


def _named_in(code: str, paths: list[str]) -> list[str]:
    imported = set(re.findall(r"\w+", " ".join(_IMPORTS.findall(code))))
    named = []
    for path in map(PurePosixPath, paths):
        module = path.parent.name if path.name == "__init__.py" else path.stem
        if (path.suffix and path.name in code) or (path.suffix == ".py" and module in imported):
            named.append(str(path))
    return [path for path in named if path in paths]


def _within_limits(read: Callable[[], bytes], others: dict[str, bytes], most: int) -> bytes:
    if len(others) == MAX_HELPERS:
        raise UserError(f"the limit is {MAX_HELPERS} files.")
    data = read()
    if len(data) + sum(map(len, others.values())) > most:
        raise UserError(f"the limit is {most:,} bytes in all.")
    return data
