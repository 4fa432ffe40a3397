"""`mfrl book`: gather the pages, let Sphinx make the site, and copy it out."""

import shutil
from functools import partial
from pathlib import Path

import nbformat
from jinja2 import StrictUndefined, Template

from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.lesson import ROOT, lesson_names, solution_path, student_path
from autograder.lesson.model import installed_lesson
from autograder.publish.book.api import api_page
from autograder.publish.book.assets import assets
from autograder.publish.book.chapters import chapter
from autograder.publish.sphinx_site import build_site

_SITE = Path(__file__).parent / "site"
_LIBRARY_DOCS = ("algorithms", "library")
DOCS = ("notation", *_LIBRARY_DOCS)


def build_book(folder: Path, *, with_answers: bool = True, repository: str = "") -> None:
    """Write the site into `folder`. No lesson is run."""
    for lesson in lesson_names():
        if not (solution_path(lesson).exists() and student_path(lesson).exists()):
            raise UserError(f"A notebook of {lesson} is missing. Run `mfrl build {lesson}` first.")
    # A build deletes nothing, so pages that only the full book has would be published too.
    if not with_answers and (folder / "api.html").exists():
        raise UserError(f"{folder} holds a book with answers. Choose another folder.")
    build_site(partial(_gather, with_answers=with_answers, repository=repository), folder)


def _gather(pages: Path, *, with_answers: bool, repository: str) -> None:
    """Lay the pages out as in the checkout, so that a link between two works in both places."""
    for name in ("docs", "solutions"):
        (pages / name).mkdir()
    # One by one, since copying a tree would also copy a read-only install's permissions.
    for path in _SITE.rglob("*.*"):
        if "__pycache__" not in path.parts:
            write_atomically(pages / path.relative_to(_SITE), path.read_bytes())

    lessons = [installed_lesson(name) for name in lesson_names()]
    template = Template((_SITE / "index.md").read_text("utf-8"), undefined=StrictUndefined)
    index = template.render(lessons=lessons, with_answers=with_answers, repository=repository)
    (pages / "index.md").write_text(index, "utf-8")
    for lesson in lessons:
        page = chapter(lesson, with_answers=with_answers)
        nbformat.write(page, pages / "solutions" / f"{lesson.name}.ipynb")
    for name, data in assets(lessons, with_answers=with_answers):
        write_atomically(pages / "_static" / name, data)

    # The library's pages spell out each update rule, with worked examples.
    for name in DOCS:
        if with_answers or name not in _LIBRARY_DOCS:
            shutil.copyfile(ROOT / "docs" / f"{name}.md", pages / "docs" / f"{name}.md")
    if with_answers:
        (pages / "api.rst").write_text(api_page(), "utf-8")
