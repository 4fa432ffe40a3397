"""The lessons: finding their sources, and making notebooks from them."""

from pathlib import Path

from autograder.errors import UserError

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "material" if (_PACKAGE / "material").is_dir() else _PACKAGE.parent
"""The folder that holds `solutions/` and `notebooks/`: inside a wheel, or the checkout."""
WELCOME = "00_welcome"
"""The notebook that a learner opens first. It is no lesson, and its source is `welcome.md`."""
OPTIONAL = "00_foundations"
"""The lesson that a learner may skip."""


def lesson_names() -> list[str]:
    """Return the lessons in the order in which they are read."""
    return sorted(path.stem for path in (ROOT / "solutions").glob("[0-9][0-9]_*.md"))


def lesson_name(text: str) -> str:
    """Return the lesson that "05_control", "control", "5" or its notebook's name stands for."""
    wanted = Path(text).stem.lower()
    for name in lesson_names():
        if wanted in (name, name[3:]) or wanted.zfill(2) == name[:2]:
            return name
    raise UserError(f"There is no lesson {text!r}. The lessons are {', '.join(lesson_names())}.")


def source_path(lesson: str) -> Path:
    return ROOT / "solutions" / f"{lesson}.md"


def solution_path(lesson: str) -> Path:
    """Return the executed notebook, with its answers."""
    return ROOT / "solutions" / f"{lesson}.ipynb"


def student_path(name: str) -> Path:
    """Return the blank notebook of a lesson, or of the welcome page."""
    return ROOT / "notebooks" / f"{name}.ipynb"
