"""The notebook in `autograded/`: our clean copy, with the student's answers and the verdicts."""

from copy import deepcopy
from functools import lru_cache
from typing import Any

from autograder.course import Assignment
from autograder.grading.grader import Outcome, Score
from autograder.lesson.markup import read_statement
from autograder.lesson.model import is_statement, nbgrader_metadata
from autograder.prose import as_markdown
from mfrl_utils.checks.report import as_html, as_text

MARKER_ONLY = "marker-only"

_shared_markdown = lru_cache(maxsize=512)(as_markdown)
"""For the assignment's own text, which is the same in every student's copy."""


def marked_copy(assignment: Assignment, outcome: Outcome, notes: list[str]) -> dict[str, Any]:
    """Return the notebook that the Formgrader shows. Cells for the marker alone are tagged."""
    notebook = assignment.released
    cells = [_for_marker("\n\n".join(notes), "From the grader")] if notes else []
    for cell in deepcopy(_worth_reading(notebook["cells"])):
        name = nbgrader_metadata(cell).get("grade_id", "")
        cells.append(cell)
        if is_statement(cell):
            hints = read_statement(cell["source"]).hints
            cell["source"] = _shared_markdown(cell["source"].removesuffix(hints), "marker")
        elif name in outcome.scores:
            cell["outputs"] = _outputs(outcome.scores[name])
        elif name in outcome.answers:
            answer, written = outcome.answers[name], cell["cell_type"] == "markdown"
            if written and answer == cell["source"]:
                cell["source"] = _shared_markdown("*No answer was given.*")
            else:
                cell["source"] = as_markdown(answer) if written else answer
            if name in assignment.points:
                model = assignment.cells[name]["source"]
                cells.append(_for_marker(model if written else f"```python\n{model}\n```"))
    if outcome.extras:
        cells.append(_cell("markdown", "## The student's other code cells"))
        cells += [_cell("code", code, outputs=[], execution_count=None) for code in outcome.extras]
    for k, cell in enumerate(cells):
        cell.setdefault("id", f"added-{k}")
    return notebook | {"cells": cells, "nbformat_minor": max(5, notebook["nbformat_minor"])}


def _worth_reading(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the teaching: a marker needs the set-up, the statements and the graded cells."""
    imports = next((cell for cell in cells if cell["cell_type"] == "code"), None)
    return [
        cell
        for cell, following in zip(cells, [*cells[1:], {"metadata": {}}])
        if cell is imports
        or "given" in cell["metadata"].get("tags", ())
        or nbgrader_metadata(cell).get("grade_id")
        or (nbgrader_metadata(following).get("solution") and cell["cell_type"] == "markdown")
    ]


def _outputs(score: Score) -> list[dict[str, Any]]:
    report = {"text/plain": as_text(score.verdict), "text/html": as_html(score.verdict)}
    points = {"data": {"text/plain": str(score.points)}, "execution_count": None}
    return [
        {"output_type": "display_data", "data": report, "metadata": {}},
        {"output_type": "execute_result", "metadata": {}} | points,
    ]


def _for_marker(text: str, title: str = "For the marker only") -> dict[str, Any]:
    source = _shared_markdown(f"*{title}:*\n\n{text}")
    return _cell("markdown", source, metadata={"tags": [MARKER_ONLY]})


def _cell(kind: str, source: str, **more: Any) -> dict[str, Any]:
    return {"cell_type": kind, "source": source, "metadata": {}} | more
