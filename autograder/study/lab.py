"""Starting JupyterLab on a work folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from autograder.jupyterlab import open_jupyterlab
from autograder.lesson import WELCOME, lesson_names
from autograder.study.precompiling import compiling_in_background
from autograder.study.workspace import working_copy


def launch(folder: Path, extra: Sequence[str], *, precompile: bool) -> None:
    """Open the welcome page, without nbgrader's menus, which a lone learner has no use for."""
    arguments = [f"--LabApp.default_url=/lab/tree/{WELCOME}.ipynb", *extra]
    os.environ["PYTHONUTF8"] = "1"  # So that a kernel on Windows reads `!mfrl ...` rightly.
    with compiling_in_background(_lessons_ahead(folder) if precompile else []):
        open_jupyterlab(folder, arguments, Path(__file__).with_name("jupyter"))


def _lessons_ahead(folder: Path) -> list[str]:
    """Return the lessons, starting from the furthest that the learner has begun."""
    lessons = lesson_names()
    start = max((k for k, name in enumerate(lessons) if working_copy(folder, name)), default=0)
    return lessons[start:] + lessons[:start]
