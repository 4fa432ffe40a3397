"""A learner's work folder: copies of the lessons, kept fresh but never written over once edited."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.lesson import WELCOME, lesson_names, student_path

RECORD = ".mfrl-lessons.json"
"""For each file that was copied into the folder, its fingerprint at that time."""


def fingerprint(path: Path) -> str:
    """Return what changes when a notebook is edited, but not when it is only run and saved."""
    data = path.read_bytes()
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(data)["cells"]]
    except (ValueError, LookupError, TypeError):  # A damaged notebook may still hold work.
        return digest(data)
    # Running the last cell makes JupyterLab add an empty one.
    return digest(*(f"{kind} {text}" for kind, text in cells if text))


def fill(folder: Path) -> list[str]:
    """Bring the folder up to date with the installed lessons, and return what there is to tell."""
    given = _given(folder)
    before = dict(given)
    news = [_offer(folder, name, given, bool(before)) for name in (WELCOME, *lesson_names())]
    if given != before:
        write_atomically(folder / RECORD, json_bytes(given))
    return [line for line in news if line]


def working_copy(folder: Path, lesson: str) -> Path | None:
    """Return the copy of a lesson that was edited last, or None if none has been edited."""
    given, blank = _given(folder), fingerprint(student_path(lesson))
    edited = [
        path
        for path in folder.glob(f"{lesson}*.ipynb")
        if fingerprint(path) not in (blank, given.get(path.name))
    ]
    return max(edited, key=lambda path: path.stat().st_mtime, default=None)


def _offer(folder: Path, name: str, given: dict[str, str], is_upgrade: bool) -> str | None:
    newest, first = fingerprint(student_path(name)), folder / f"{name}.ipynb"
    for path in _places(first):
        present = fingerprint(path) if path.exists() else None
        # A deleted lesson comes back. A deleted new version was not wanted.
        if newest in (present, given.get(path.name)) and (present or path != first):
            given[path.name] = newest
            return None
        if present in (None, given.get(path.name)):
            break
    is_new_lesson = is_upgrade and path.name not in given
    write_atomically(path, student_path(name).read_bytes())
    given[path.name] = newest
    if path != first:
        return f"Your {first.name} is kept. The new version is beside it, as {path.name}."
    if present:
        return f"Updated {path.name}, which you had not edited."
    return f"Added {path.name}, a new lesson." if is_new_lesson else None


def _places(first: Path) -> Iterator[Path]:
    yield first
    for k in count(1):
        yield first.with_suffix(f".new{k if k > 1 else ''}.ipynb")


def _given(folder: Path) -> dict[str, str]:
    path = folder / RECORD
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise UserError(f"{path} is damaged. Delete it; your notebooks will be kept.") from None
