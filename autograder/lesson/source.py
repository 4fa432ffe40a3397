"""A lesson's one source, in MyST Markdown, read as a `Lesson`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import jupytext
from nbformat import NotebookNode

from autograder.errors import UserError
from autograder.lesson import markup
from autograder.lesson.model import Edition, Lesson, Passage, Role, Task
from mfrl_utils.checks.authoring.keys import find

USUAL_MINUTES = 10


def read_source(path: Path) -> Lesson:
    """Return the lesson, with its tasks numbered in the order in which they stand."""
    cells = jupytext.reads(path.read_text("utf-8-sig"), "md:myst").cells
    chapter = re.match(r"(\d+)_", path.name)
    try:
        return Lesson(path.stem, tuple(_blocks(cells, f"{int(chapter[1])}." if chapter else "")))
    except (UserError, LookupError) as error:
        raise UserError(f"{path.name}: {error}") from None


def _blocks(cells: list[NotebookNode], chapter: str) -> Iterator[Passage | Task]:
    numbers: Counter[str] = Counter()
    section = ""
    remaining = iter(cells)
    for cell in remaining:
        kind = next((kind for kind in ("exercise", "question") if kind in cell.metadata), None)
        if kind is None:
            passage = _passage(cell)
            section = passage.last_heading or section
            yield passage
        else:
            numbers[kind] += 1
            label = f"{kind.title()} {chapter}{numbers[kind]}"
            yield _task(cell, next(remaining, None), label, section)


def _passage(cell: NotebookNode) -> Passage:
    about = cell.metadata
    for setting, choices in (("role", get_args(Role)), ("only", get_args(Edition))):
        if about.get(setting) not in (None, *choices):
            raise UserError(f"{setting} must be {' or '.join(choices)}, not {about[setting]!r}.")
    return Passage(
        cell.source,
        is_code=cell.cell_type == "code",
        role=about.get("role"),
        only=about.get("only"),
        tags=tuple(about.get("tags", ())),
    )


def _task(cell: NotebookNode, answer: NotebookNode | None, label: str, section: str) -> Task:
    about = cell.metadata
    exercise = about.get("exercise")
    name = (exercise or about["question"]).rpartition(".")[2]
    wanted = "code" if exercise else "markdown"
    if answer is None or answer.cell_type != wanted:
        raise UserError(f"a {wanted} cell with the answer must follow {name}.")
    statement = markup.read_statement(cell.source)
    return Task(
        name,
        markup.check_id(name) if exercise else name,
        written=exercise is None,
        points=about.get("points", 1),
        answer_cell=answer.source,
        label=label,
        title=about.get("title", name),
        minutes=about.get("minutes", USUAL_MINUTES),
        exercise=exercise,
        statement=statement.text,
        parts=tuple(part.name for part in find(exercise)[0].parts) if exercise else (),
        hints=statement.hints,
        section=section,
    )
