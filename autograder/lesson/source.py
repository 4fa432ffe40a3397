"""A lesson's one source, in MyST Markdown, as an ordinary nbgrader source notebook.

A statement's cell metadata names its exercise or question. The heading, the check cell and all
nbgrader metadata follow from it, so that none of them can drift.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode, v4

from autograder.errors import UserError
from mfrl_utils.checks.authoring.keys import find

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def read_lesson(
    path: Path, assignment: str | None = None, points: Mapping[str, float] | None = None
) -> NotebookNode:
    """Return the source notebook, not yet executed.

    `points` maps the exercises and questions to grade to their points. Other exercises stay as
    practice, since later ones build on them; other questions are left out.
    """
    cells: list[NotebookNode] = []
    numbers: Counter[str] = Counter()
    chapter = re.match(r"0*(\d+)_", path.name)
    remaining = iter(jupytext.reads(path.read_text("utf-8"), "md:myst").cells)
    for cell in remaining:
        kind = next((kind for kind in ("exercise", "question") if kind in cell.metadata), None)
        if kind is None:
            cells.append(cell)
            continue
        numbers[kind] += 1
        label = f"{kind.title()} {f'{chapter[1]}.' if chapter else ''}{numbers[kind]}"
        name, answer = cell.metadata[kind].rpartition(".")[2], next(remaining, None)
        wanted = "code" if kind == "exercise" else "markdown"
        if answer is None or answer.cell_type != wanted:
            raise UserError(f"{path.name}: a {wanted} cell with the answer must follow {name}.")
        worth = cell.metadata.get("points", 1) if points is None else points.get(name, 0)
        make = _exercise if kind == "exercise" else _question
        cells += make(cell, answer, name, label, worth)

    _assign_ids(cells)
    metadata = {
        "kernelspec": KERNEL,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        "mfrl": {"assignment": assignment or path.stem},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def statements(notebook: NotebookNode) -> list[dict[str, Any]]:
    """Return the name, label, title, minutes and points of each exercise and question."""
    about = (cell.metadata.get("mfrl", {}) for cell in notebook.cells)
    return [dict(entry["statement"]) for entry in about if "statement" in entry]


def _exercise(
    statement: NotebookNode, answer: NotebookNode, name: str, label: str, points: float
) -> list[NotebookNode]:
    exercise = statement.metadata["exercise"]
    try:
        parts = [part.name for part in find(exercise)[0].parts]
    except LookupError as error:
        raise UserError(str(error)) from None
    _head(statement, name, label, points, exercise=exercise)
    if len(parts) > 1:
        marks = f"*Marked in {len(parts)} equal parts: {'; '.join(parts)}.*"
        text, fold, hints = statement.source.partition("<details>")
        statement.source = f"{text.rstrip()}\n\n{marks}\n\n{fold}{hints}".rstrip()
    answer.metadata["nbgrader"] = _nbgrader(name, solution=True)
    check = v4.new_code_cell(f'mfrl.check("{exercise}")', metadata={"mfrl": {"exercise": exercise}})
    if points:
        check.metadata["nbgrader"] = _nbgrader(f"check_{name}", points=points)
        check.source += (
            f'\n### BEGIN HIDDEN TESTS\nmfrl.score("{exercise}", points={points:g})\n'
            "### END HIDDEN TESTS"
        )
    return [statement, answer, check]


def _question(
    statement: NotebookNode, answer: NotebookNode, name: str, label: str, points: float
) -> list[NotebookNode]:
    _head(statement, name, label, points)
    answer.metadata = {"nbgrader": _nbgrader(name, solution=True, points=points)}
    return [statement, answer] if points else []


def _head(statement: NotebookNode, name: str, label: str, points: float, **more: str) -> None:
    title, minutes = statement.metadata.get("title", name), statement.metadata.get("minutes", 10)
    worth = f"{points:g} point{'s' * (points != 1)}" if points else "practice, not graded"
    statement.source = f"**{label}: {title}** ({minutes} minutes, {worth})\n\n{statement.source}"
    about = {"name": name, "label": label, "title": title, "minutes": minutes, "points": points}
    statement.metadata = {"mfrl": {"statement": about | more}}


def _nbgrader(grade_id: str, *, solution: bool = False, points: float | None = None) -> Any:
    metadata = {
        "grade": points is not None,
        "grade_id": grade_id,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    }
    return NotebookNode(metadata if points is None else metadata | {"points": points})


def _assign_ids(cells: list[NotebookNode]) -> None:
    """Derive ids from content, so that building twice gives the same file."""
    seen: Counter[str] = Counter()
    for cell in cells:
        # A statement keeps its id when it is reworded, so that older copies still match it.
        name = cell.metadata.get("mfrl", {}).get("statement", {}).get("name")
        text = name or cell.metadata.get("nbgrader", {}).get("grade_id", cell.source)
        seen[text] += 1
        cell.id = hashlib.sha256(f"{seen[text]} {text}".encode()).hexdigest()[:10]
