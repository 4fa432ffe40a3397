"""Automatic copies of what cannot be made again, and stopping when any of it is lost."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.configuration import Configuration
from autograder.errors import UserError

FOLDER = "gradebook-backups"
LATEST, DAYS = 3, 5
"""The latest copies are kept, and so is the last of each of the latest days."""

_STATE = {
    "course.toml": ("due dates, extensions and late penalties", "format = 1"),
    ".mfrl/seed": ("the hidden cases that gave its scores", "any long number"),
    ".mfrl/assignments.json": ("the list of the notebooks that mfrl made", "{}"),
    "nbgrader_config.py": ("nbgrader's settings", "c = get_config()"),
}
"""Each file, with what it holds and with what can stand in for it."""


def has_been_graded(nbgrader: Configuration) -> bool:
    return bool(_copies(nbgrader.root)) or nbgrader.has_graded_notebooks()


def refuse_if_settings_are_lost(root: Path) -> None:
    """Stop, where starting again from the defaults would silently change a course's grades."""
    for name, (content, stand_in) in _STATE.items():
        path = root / name
        if not (path.is_file() and path.read_bytes().strip()):
            raise lost(root, path, content, f"write {stand_in} in it, and run `mfrl init`")


def lost(root: Path, path: Path, content: str, way_out: str) -> UserError:
    copies = [copy / path.name for copy in _copies(root) if (copy / path.name).exists()]
    advice = f"Copy {copies[-1]} there" if copies else "Restore it from your own backup"
    return UserError(
        f"This course has been graded, but {path} is missing or empty. It held {content}. "
        f"{advice}. To go on without it, {way_out}."
    )


def keep_copy(nbgrader: Configuration) -> None:
    """Copy the gradebook and the settings, unless they are as in the latest copy."""
    root, gradebook = nbgrader.root, nbgrader.gradebook_path
    files = [path for path in (*map(root.joinpath, _STATE), gradebook) if path and path.exists()]
    copies = _copies(root)
    if copies and all(_same_time(path, copies[-1] / path.name) for path in files):
        return
    partial = root / FOLDER / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for path in files:
        modified = path.stat().st_mtime_ns
        if path == gradebook:
            _copy_database(path, partial / path.name)
        else:
            shutil.copy(path, partial / path.name)
        os.utime(partial / path.name, ns=(modified, modified))
    partial.rename(root / FOLDER / f"{datetime.now(UTC):%Y-%m-%d_%H-%M-%S.%f}")
    _prune(_copies(root))


def _copy_database(path: Path, copy: Path) -> None:
    """The Formgrader may be writing to it, so let SQLite make the copy."""
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.DatabaseError as error:
        raise UserError(f"Copying {path}: {error}. Put that right, and run this again.") from None


def _prune(copies: list[Path]) -> None:
    last_of_day = {copy.name[:10]: copy for copy in copies}
    for copy in set(copies[:-LATEST]) - set(list(last_of_day.values())[-DAYS:]):
        shutil.rmtree(copy)


def _copies(root: Path) -> list[Path]:
    return sorted((root / FOLDER).glob("????-??-??_??-??-??.??????"))


def _same_time(path: Path, copy: Path) -> bool:
    return copy.exists() and copy.stat().st_mtime_ns == path.stat().st_mtime_ns
