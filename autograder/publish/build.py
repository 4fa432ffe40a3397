"""`mfrl build`: the executed solutions and the student notebooks, from the sources."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from autograder.errors import UserError
from autograder.lesson import ROOT, WELCOME, lesson_names, solution_path, source_path, student_path
from autograder.lesson.model import checked_exercise
from autograder.lesson.notebook import source_notebook
from autograder.lesson.source import read_source
from autograder.lesson.student import student_notebook
from autograder.publish.contents import contents_page
from autograder.publish.execution import executed


def build(lesson: str, *, check: bool = False) -> list[Path]:
    """Write a lesson's two notebooks, or with `check` only compare them. Return the stale ones."""
    source = source_notebook(read_source(source_path(lesson)))
    solution = executed(source)
    _require_full_marks(solution)
    made = {solution_path(lesson): solution, student_path(lesson): student_notebook(source)}
    stale = [
        path
        for path, notebook in made.items()
        if not path.exists() or _essence(nbformat.read(path, 4)) != _essence(notebook)
    ]
    if not check:
        for path, notebook in made.items():
            path.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")
    return stale


def build_pages(*, check: bool = False) -> list[Path]:
    """Likewise for the welcome notebook and the table of lessons, which need no kernel."""
    welcome = replace(read_source(source_path("welcome")), name=WELCOME)
    lessons = [read_source(source_path(name)) for name in lesson_names()]
    made = {
        student_path(WELCOME): nbformat.writes(source_notebook(welcome)) + "\n",
        ROOT / "docs" / "lessons.md": contents_page(lessons),
    }
    stale = [path for path in made if not path.exists() or path.read_text("utf-8") != made[path]]
    if not check:
        for path in stale:
            path.write_text(made[path], "utf-8", newline="\n")
    return stale


def _require_full_marks(solution: NotebookNode) -> None:
    for cell in solution.cells:
        if exercise := checked_exercise(cell):
            texts = [output.data["text/plain"] for output in cell.outputs]
            if texts[-1] != str(float(cell.metadata.nbgrader.points)):
                raise UserError(f"The model answer to {exercise} loses points:\n{texts[0]}")


def _essence(notebook: NotebookNode) -> list[Any]:
    """Return all but the pixels, which vary with Matplotlib's version and the fonts installed.

    A cell tagged `varies` prints figures that depend on the processor, such as float32 training.
    """
    cells = []
    for cell in notebook.cells:
        outputs = [] if "varies" in cell.metadata.get("tags", ()) else cell.get("outputs", [])
        texts = [output.get("text") or output.data["text/plain"] for output in outputs]
        cells.append((cell.id, cell.cell_type, cell.source, cell.metadata, texts))
    return [notebook.metadata, cells]
