"""Making and opening a course folder."""

import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.course import backups
from autograder.course.assignments import Assignment
from autograder.course.configuration import Configuration
from autograder.course.settings import TEMPLATE, read_settings
from autograder.course.sources import STATE, refresh
from autograder.errors import UserError
from autograder.files import digest, file_digest, write_atomically
from autograder.inert import safe_name
from autograder.intake import read_file
from autograder.lesson import lesson_name
from autograder.lesson.model import checked_exercise
from mfrl_utils.checks.authoring.keys import use_private_modules

_NBGRADER_CONFIG = 'c = get_config()\nc.CourseDirectory.course_id = "{course_id}"\n'
_HOOKS = """
# Autograding runs confined, as in `mfrl grade`, and feedback leaves out the rubrics. nbgrader
# ignores a file that fails to load, and would then run students' code unconfined; so stop instead.
try:
    from autograder.nbgrader_hooks import configure
except ImportError as error:
    raise SystemExit(f"This course needs the mfrl package: {error}")
configure(get_config(), __file__)
"""


class Course:
    """An open course, whose notebooks are in step with its settings."""

    def __init__(self, nbgrader: Configuration) -> None:
        self.nbgrader, self.root = nbgrader, nbgrader.root
        self.settings = read_settings(self.root / "course.toml")
        self.seed = _read_seed(self.root / ".mfrl" / "seed")
        self.private_modules = self._private_sources()
        use_private_modules(self.private_modules)
        self._lock = FileLock(self.root / ".mfrl" / "lock")
        with self.locked():
            self.catalogue = refresh(nbgrader, self.settings)
        self.assignments, self.set_aside = self.catalogue.assignments, self.catalogue.set_aside

    def _private_sources(self) -> dict[str, str]:
        """Return the instructor's modules by topic, and their lessons by path."""
        lessons = [*self.root.glob("exercises/*.md")]
        lessons += [self.root / (each.lesson or "") for each in self.settings.assignments.values()]
        paths = {path.stem: path for path in sorted(self.root.glob("exercises/*.py"))}
        paths |= {
            os.path.relpath(path, self.root): path for path in sorted(lessons) if path.is_file()
        }
        return {name: path.read_text("utf-8-sig") for name, path in paths.items()}

    @classmethod
    def open(cls, root: Path) -> "Course":
        """Open a course that exists."""
        nbgrader = _intact(root) if root.is_dir() else None
        if nbgrader is None or not (root / ".mfrl" / "seed").exists():
            raise UserError(f"{root} is not a course. Make one with `mfrl init {root}`.")
        return cls(nbgrader)

    @classmethod
    def create(cls, root: Path) -> "Course":
        """Open a course, first making whatever it lacks. An nbgrader course is adopted as it is."""
        root.mkdir(parents=True, exist_ok=True)
        nbgrader, config = _intact(root), root / "nbgrader_config.py"
        if (
            config.exists()
            and nbgrader.stated_root != nbgrader.root
            and not nbgrader.source_names()
        ):
            raise UserError(
                f"{config} puts the course in {nbgrader.stated_root}. Name that folder."
            )
        files = {
            "course.toml": TEMPLATE,
            config.name: _NBGRADER_CONFIG.format(course_id=safe_name(nbgrader.root.name)),
            ".mfrl/seed": f"{secrets.randbits(128)}\n",
        }
        (root / ".mfrl").mkdir(exist_ok=True)
        with FileLock(root / ".mfrl" / "creation.lock"):
            for name, text in files.items():
                if not ((root / name).exists() and (root / name).read_bytes().strip()):
                    write_atomically(root / name, text.encode())
            if not _has_hooks(root):
                write_atomically(config, config.read_bytes() + _HOOKS.encode())
                nbgrader = Configuration(nbgrader.root)
        return cls(nbgrader)

    def assignment(self, text: str) -> Assignment:
        """Return an assignment by its name or title, or a whole lesson by its number or topic."""
        name = self._name_for(text)
        if name in self.set_aside:
            raise UserError(self.set_aside[name])
        if name not in self.assignments:
            known = ", ".join(self.assignments)
            raise UserError(f"The course has no assignment {text!r}. It has {known}.")
        return self.assignments[name]

    def _name_for(self, text: str) -> str:
        names = [*self.assignments, *self.set_aside]
        if text in names:
            return text
        alike = [
            name
            for name in names
            if _loosely(text) in map(_loosely, (name, self.settings.homework(name).title or name))
        ]
        if len(alike) == 1:
            return alike[0]
        with suppress(UserError):
            return lesson_name(text)
        return text

    def folder(self, step: str, student: str, assignment: str) -> Path:
        """Return a student's folder under `submitted`, `autograded` or the like."""
        return self.nbgrader.folder(step, safe_name(student), assignment)

    def private_modules_of(self, assignment: Assignment) -> dict[str, str]:
        exercises = filter(None, map(checked_exercise, assignment.cells.values()))
        topics = {exercise.partition(".")[0] for exercise in exercises}
        return {name: text for name, text in self.private_modules.items() if name in topics}

    def given_files(self, assignment: Assignment) -> dict[str, bytes]:
        """Return the data and modules beside a source notebook that its code names."""
        folder = self.nbgrader.folder("source", ".", assignment.name)
        if not self.nbgrader.supplementary_files(folder):
            return {}
        return read_file(folder / f"{assignment.notebook}.ipynb").helpers

    def checks_fingerprint(self, name: str) -> str:
        """Changes when the instructor alters how an assignment is scored, but not on an upgrade."""
        assignment = self.assignments[name]
        modules = self.private_modules_of(assignment).values()
        files = self.given_files(assignment).values()
        return digest(assignment.source_text, str(self.seed), *modules, *files)

    def submitted_fingerprint(self, student: str, assignment: str) -> str:
        """Changes when any file in a student's folder does. It is empty if there is no work."""
        folder = self.folder("submitted", student, assignment)
        nearby = [*folder.glob("[!.]*"), *folder.glob("[!._]*/[!.]*")]  # Not `__pycache__`.
        paths = sorted(path for path in nearby if path.is_file() and not path.is_symlink())
        if not any(path.suffix in (".ipynb", ".py") for path in paths):
            return ""
        return digest(*(f"{path.name} {file_digest(path)}" for path in paths))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The system frees the lock if this process dies."""
        try:
            self._lock.acquire(timeout=1)
        except Timeout:
            print(f"Waiting for another command to finish with {self.root} ...", file=sys.stderr)
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()


def _intact(root: Path) -> Configuration:
    """Load nbgrader's configuration, and stop if a course that we have graded has lost a part."""
    nbgrader = Configuration(root.resolve())
    is_ours = _has_hooks(root) or (root / STATE).exists() or (root / backups.FOLDER).exists()
    _refuse_if_kept_elsewhere(nbgrader)
    if is_ours and backups.has_been_graded(nbgrader):
        backups.refuse_if_settings_are_lost(nbgrader.root)
    return nbgrader


def _refuse_if_kept_elsewhere(nbgrader: Configuration) -> None:
    """Version 0.1.0 ignored these settings. Heeding them now would hide what it graded."""
    root, directory = nbgrader.root, nbgrader.directory
    is_old = (root / STATE).exists() and b'"released"' in (root / STATE).read_bytes()
    names = ["directory_structure", "source_directory", "submitted_directory"]
    moved = [name for name in names if getattr(directory, name) != directory.trait_defaults(name)]
    moved += [] if nbgrader.gradebook_path == root / "gradebook.db" else ["db_url"]
    was_graded = (root / "gradebook.db").exists() and any(root.glob("autograded/*/*/*.ipynb"))
    if is_old and moved and was_graded:
        raise UserError(
            f"An earlier mfrl graded this course without heeding nbgrader's {' and '.join(moved)}. "
            "To keep those grades, take that out of nbgrader's configuration. To grade afresh "
            "where the configuration says, move gradebook.db out of the course."
        )


def _has_hooks(root: Path) -> bool:
    config = root / "nbgrader_config.py"
    return config.exists() and b"autograder.nbgrader_hooks" in config.read_bytes()


def _read_seed(path: Path) -> int:
    try:
        return int(path.read_bytes())
    except ValueError:
        raise UserError(f"{path} must hold one whole number. Restore it from a copy.") from None


def _loosely(name: str) -> str:
    """Return what "hw3", "HW 03" and "Homework 3" have in common."""
    words = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return " ".join("hw" if word == "homework" else word.lstrip("0") for word in words)
