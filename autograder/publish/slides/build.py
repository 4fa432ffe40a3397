"""`mfrl slides`: gather the decks, and let sphinx-revealjs make them into pages."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from autograder.lesson.model import Lesson
from autograder.publish.slides.deck import deck_of
from autograder.publish.sphinx_site import build_site

_SITE = Path(__file__).parent / "site"


def build_slides(lessons: Sequence[Lesson], folder: Path) -> None:
    """Write one page for each lesson, and an index. No lesson is run."""
    build_site(partial(_gather, lessons), folder, builder="revealjs")


def _gather(lessons: Sequence[Lesson], pages: Path) -> None:
    (pages / "_static").mkdir()
    for name in ("conf.py", "_static/slides.css", "_static/fit.js"):
        shutil.copyfile(_SITE / name, pages / name)
    for lesson in lessons:
        deck = deck_of(lesson)
        (pages / f"{lesson.name}.md").write_text(deck.text, "utf-8")
        for path, picture in deck.pictures.items():
            (pages / path).write_bytes(picture)
    names = "\n".join(lesson.name for lesson in lessons)
    index = f"# Slides\n\n```{{toctree}}\n:maxdepth: 1\n\n{names}\n```\n"
    (pages / "index.md").write_text(index, "utf-8")
