"""Compiling the lessons' learners in the background, while the learner reads.

Which functions a lesson compiles, and for which types, is known only by running it. So this runs
the solved lessons, unseen and at the lowest priority, once for each version of the library.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from autograder.lesson.model import Passage, installed_lesson
from mfrl_utils.engine.jit import cache_folder


@contextmanager
def compiling_in_background(lessons: Sequence[str]) -> Iterator[None]:
    """Work through the lessons that have not been compiled yet, until the block ends."""
    pending = [lesson for lesson in lessons if not _marker(lesson).exists()]
    if not pending:
        yield
        return
    process = subprocess.Popen(
        [sys.executable, "-m", __name__, *pending],
        env=os.environ | {"MPLBACKEND": "Agg"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
    )
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def compile_lesson(lesson: str) -> None:
    """Run a lesson's cells. One that fails is left for the learner's own run to report."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for block in installed_lesson(lesson).blocks:
            if isinstance(block, Passage):
                source = block.source if block.is_code else ""
            else:
                source = "" if block.written else block.model_answer
            with suppress(Exception):
                exec(source, namespace)
    _marker(lesson).parent.mkdir(parents=True, exist_ok=True)
    _marker(lesson).touch()


def _marker(lesson: str) -> Path:
    return cache_folder() / f"{lesson}.compiled"


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    for name in sys.argv[1:]:
        compile_lesson(name)
