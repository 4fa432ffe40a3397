"""Telling the gradebook what an assignment holds, in one transaction, keeping every manual mark."""

import json
from datetime import UTC, datetime
from typing import Any

from nbformat import from_dict
from nbgrader import api
from nbgrader.utils import compute_checksum, is_locked

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.lesson.model import nbgrader_metadata


def naive_utc(moment: datetime | None) -> datetime | None:
    """Return a time as nbgrader stores it."""
    return moment and moment.astimezone(UTC).replace(tzinfo=None)


def register(book: api.Gradebook, assignment: Assignment) -> api.Notebook:
    """Do for the gradebook what `nbgrader generate_assignment` does, also after submissions."""
    book.db.commit()  # A refusal below then undoes nothing else.
    entry = book.db.query(api.Assignment).filter_by(name=assignment.name).one_or_none()
    if entry is None:
        entry = api.Assignment(name=assignment.name, course_id=book.course_id)
        book.db.add(entry)
    notebook = next((n for n in entry.notebooks if n.name == assignment.notebook), None)
    if notebook is None:
        notebook = api.Notebook(name=assignment.notebook)
        entry.notebooks.append(notebook)
    notebook.kernelspec = json.dumps(assignment.source["metadata"].get("kernelspec", {}))
    book.db.flush()

    wanted: dict[Any, dict[str, dict[str, Any]]] = {
        kind: {} for kind in (api.GradeCell, api.TaskCell, api.SolutionCell, api.SourceCell)
    }
    for name, plain in assignment.cells.items():
        cell, kind = from_dict(plain), {"cell_type": plain["cell_type"]}
        if name in assignment.points:
            graded = api.TaskCell if nbgrader_metadata(cell).get("task") else api.GradeCell
            wanted[graded][name] = kind | {"max_score": assignment.points[name]}
        if nbgrader_metadata(cell).get("solution"):
            wanted[api.SolutionCell][name] = {}
            cell = from_dict(
                next(
                    c
                    for c in assignment.released["cells"]
                    if nbgrader_metadata(c).get("grade_id") == name
                )
            )
        facts = {
            "source": cell.source,
            "checksum": compute_checksum(cell),
            "locked": is_locked(cell),
        }
        wanted[api.SourceCell][name] = kind | facts
    for table, cells in wanted.items():
        _reconcile(book, notebook, table, cells)
    book.db.commit()
    return notebook


def _reconcile(book: api.Gradebook, notebook: Any, table: Any, wanted: dict[str, Any]) -> None:
    present = {cell.name: cell for cell in book.db.query(table).filter_by(notebook_id=notebook.id)}
    for name in present.keys() - wanted.keys():
        _remove(book, present[name], notebook.name)
    for name, fields in wanted.items():
        if name in present:
            for column, value in fields.items():
                setattr(present[name], column, value)
            continue
        cell = table(name=name, notebook_id=notebook.id, **fields)
        book.db.add(cell)
        book.db.flush()
        for submission in notebook.submissions:
            if table in (api.GradeCell, api.TaskCell):
                book.db.add(api.Grade(cell_id=cell.id, notebook_id=submission.id))
            if table in (api.SolutionCell, api.TaskCell):
                book.db.add(api.Comment(cell_id=cell.id, notebook_id=submission.id))


def _remove(book: api.Gradebook, cell: Any, notebook: str) -> None:
    grades = book.db.query(api.Grade).filter_by(cell_id=cell.id)
    comments = book.db.query(api.Comment).filter_by(cell_id=cell.id)
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if marked or any(comment.manual_comment for comment in comments):
        message = (
            f"{cell.name} has been taken out of {notebook}, but it has manual marks or comments. "
            "Put it back; `mfrl void` leaves a question out of the grade."
        )
        book.db.rollback()
        raise UserError(message)
    grades.delete()
    comments.delete()
    book.db.delete(cell)
