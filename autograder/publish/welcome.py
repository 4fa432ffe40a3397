"""The welcome page, made from `welcome.md`."""

from pathlib import Path

import nbformat

from autograder.lesson import source_path, student_path
from autograder.lesson.source import read_lesson
from autograder.study.workspace import WELCOME


def build_welcome(*, check: bool = False) -> list[Path]:
    """Write the notebook, or with `check` only compare it. Return it if it was stale."""
    text = nbformat.writes(read_lesson(source_path("welcome"), WELCOME)) + "\n"
    path = student_path(WELCOME)
    if path.exists() and path.read_text("utf-8") == text:
        return []
    if not check:
        path.write_text(text, "utf-8", newline="\n")
    return [path]
