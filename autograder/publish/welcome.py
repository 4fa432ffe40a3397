"""The welcome page, made from `welcome.md`."""

from dataclasses import replace
from pathlib import Path

import nbformat

from autograder.lesson import source_path, student_path
from autograder.lesson.notebook import source_notebook
from autograder.lesson.source import read_source
from autograder.study.workspace import WELCOME


def build_welcome(*, check: bool = False) -> list[Path]:
    """Write the notebook, or with `check` only compare it. Return it if it was stale."""
    welcome = replace(read_source(source_path("welcome")), name=WELCOME)
    text = nbformat.writes(source_notebook(welcome)) + "\n"
    path = student_path(WELCOME)
    if path.exists() and path.read_text("utf-8") == text:
        return []
    if not check:
        path.write_text(text, "utf-8", newline="\n")
    return [path]
