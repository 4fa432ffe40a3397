"""`mfrl book`: gather the pages, let Sphinx make the site, and copy it out."""

import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import nbformat

from autograder.errors import UserError
from autograder.lesson import ROOT, lesson_names
from autograder.publish.book.api import api_page
from autograder.publish.book.chapters import chapter
from autograder.publish.book.delivery import deliver

_SITE = Path(__file__).parent / "site"
_EXTRA = ("sphinx", "myst_nb", "furo", "sphinx-mathjax-offline")
DOCS = ("notation", "algorithms", "library")


def build_book(folder: Path) -> None:
    """Write the site into `folder`. No lesson is run."""
    if missing := [module for module in _EXTRA if find_spec(module) is None]:
        raise UserError(
            f"The book needs {', '.join(missing)}. Install the course again with its `book` "
            "extra; in a checkout, that is: pip install -e '.[book]'"
        )
    from sphinx.cmd.build import build_main

    with tempfile.TemporaryDirectory() as scratch:
        pages, site = Path(scratch, "pages"), Path(scratch, "site")
        _gather(pages)
        if build_main([str(pages), str(site), "--quiet", "--doctree-dir", f"{scratch}/trees"]):
            raise UserError(f"Sphinx failed, as it says above. {folder} is unchanged.")
        deliver(site, folder)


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
