"""Making and opening a course folder."""

import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.course.assignments import Assignment, refresh
from autograder.course.settings import TEMPLATE, read_settings
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.inert import safe_name
from autograder.lesson import lesson_name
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

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.settings = read_settings(self.root / "course.toml")
        self.seed = int((self.root / ".mfrl" / "seed").read_text())
        self.private_modules = {
            path.stem: path.read_text("utf-8") for path in sorted(self.root.glob("exercises/*.py"))
        }
        use_private_modules(self.private_modules)
        self._lock = FileLock(self.root / ".mfrl" / "lock")
        with self.locked():
            self.assignments, self.set_aside = refresh(self.root, self.settings)

    @classmethod
    def open(cls, root: Path) -> "Course":
        """Open a course that exists."""
        if not (root / ".mfrl" / "seed").exists():
            raise UserError(f"{root} is not a course. Make one with `mfrl init {root}`.")
        return cls(root)

    @classmethod
    def create(cls, root: Path) -> "Course":
        """Open a course, first making whatever it lacks. An nbgrader course is adopted as it is."""
        (root / ".mfrl").mkdir(parents=True, exist_ok=True)
        files = {
            "course.toml": TEMPLATE,
            "nbgrader_config.py": _NBGRADER_CONFIG.format(course_id=safe_name(root.resolve().name)),
            ".mfrl/seed": f"{secrets.randbits(128)}\n",
        }
        with FileLock(root / ".mfrl" / "creation.lock"):
            for name, text in files.items():
                if not (root / name).exists():
                    write_atomically(root / name, text.encode())
            config = root / "nbgrader_config.py"
            if b"autograder.nbgrader_hooks" not in config.read_bytes():
                write_atomically(config, config.read_bytes() + _HOOKS.encode())
        return cls(root)

    def assignment(self, name: str) -> Assignment:
        """Return an assignment by its name, or a whole lesson by its number or topic."""
        if name in self.set_aside:
            raise UserError(self.set_aside[name])
        try:
            return self.assignments.get(name) or self.assignments[lesson_name(name)]
        except UserError:
            known = ", ".join(self.assignments)
            raise UserError(f"The course has no assignment {name!r}. It has {known}.") from None

    def folder(self, step: str, student: str, assignment: str) -> Path:
        """Return a student's folder under `submitted`, `autograded` or the like."""
        return self.root / step / safe_name(student) / assignment

    @property
    def course_id(self) -> str:
        """The name that nbgrader's exchange knows the course by."""
        config = (self.root / "nbgrader_config.py").read_text("utf-8")
        named = re.findall(r"""(?m)^c\.CourseDirectory\.course_id *= *["'](.+)["']""", config)
        return named[-1] if named else "default_course"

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
