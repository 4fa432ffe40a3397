"""`mfrl book`: gather the pages, let Sphinx make the site, and copy it out."""

import shutil
from pathlib import Path

import nbformat

from autograder.errors import UserError
from autograder.lesson import ROOT, lesson_names
from autograder.publish.book.api import api_page
from autograder.publish.book.chapters import chapter
from autograder.publish.sphinx_site import build_site

_SITE = Path(__file__).parent / "site"
DOCS = ("notation", "algorithms", "library")


def build_book(folder: Path) -> None:
    """Write the site into `folder`. No lesson is run."""
    build_site(_gather, folder)


def _gather(pages: Path) -> None:
    """Lay the pages out as in the checkout, so that a link between two works in both places."""
    for name in ("_static", "docs", "solutions"):
        (pages / name).mkdir(parents=True)
    # One by one, since copying a tree would also copy a read-only install's permissions.
    for name in ("conf.py", "index.md", "_static/book.css"):
        shutil.copyfile(_SITE / name, pages / name)
    for name in DOCS:
        shutil.copyfile(ROOT / "docs" / f"{name}.md", pages / "docs" / f"{name}.md")
    (pages / "api.rst").write_text(api_page(), "utf-8")
    for lesson in lesson_names():
        name = f"solutions/{lesson}.ipynb"
        if not (ROOT / name).exists():
            raise UserError(f"{name} is missing. Run `mfrl build {lesson}` first.")
        nbformat.write(chapter(nbformat.read(ROOT / name, 4)), pages / name)
