"""A `Lesson`, written as an ordinary nbgrader source notebook.

Headings, check cells and all of nbgrader's metadata follow from the tasks, so none can drift.
"""

from collections import Counter
from typing import Any

from nbformat import NotebookNode, from_dict, v4

from autograder.lesson import markup
from autograder.lesson.model import Lesson, Passage, Task

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def source_notebook(lesson: Lesson) -> NotebookNode:
    """Return the notebook, with its model answers and hidden tests, not yet executed."""
    cells: list[NotebookNode] = []
    seen: Counter[str] = Counter()
    for block in lesson.blocks:
        made = _task_cells(block) if isinstance(block, Task) else [_passage_cell(block)]
        for identity, cell in made:
            seen[identity] += 1
            cells.append(from_dict(cell | {"id": markup.cell_id(identity, seen[identity])}))
    metadata = {
        "kernelspec": KERNEL,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        "mfrl": {"assignment": lesson.name},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def new_cell(source: str, *, is_code: bool, **metadata: Any) -> dict[str, Any]:
    """Return a cell. nbformat's own functions validate each one, which is most of their time."""
    cell = {"id": markup.cell_id(source), "metadata": metadata, "source": source}
    if is_code:
        return cell | {"cell_type": "code", "execution_count": None, "outputs": []}
    return cell | {"cell_type": "markdown"}


def _passage_cell(passage: Passage) -> tuple[str, dict[str, Any]]:
    ours = _without_empty(role=passage.role, only=passage.only)
    metadata = _without_empty(mfrl=ours, tags=list(passage.tags))
    return passage.source, new_cell(passage.source, is_code=passage.is_code, **metadata)


def _task_cells(task: Task) -> list[tuple[str, dict[str, Any]]]:
    """Return each cell with what its id follows from: a name, so that rewording keeps the id."""
    about = {key: getattr(task, key) for key in ("name", "label", "title", "minutes", "points")}
    statement = markup.Statement(task.statement, task.parts, task.hints)
    text = markup.write_statement(task.heading, task.minutes, task.points, statement)
    about |= _without_empty(exercise=task.exercise)
    solution = _nbgrader(task.name, solution=True, points=task.points if task.written else 0)
    cells = [
        (task.name, new_cell(text, is_code=False, mfrl={"statement": about})),
        (task.name, new_cell(task.answer_cell, is_code=not task.written, nbgrader=solution)),
    ]
    if task.exercise:
        code = markup.write_check(task.exercise, task.points)
        check = new_cell(code, is_code=True, mfrl={"exercise": task.exercise})
        if task.points:
            check["metadata"]["nbgrader"] = _nbgrader(task.grade_id, points=task.points)
        cells.append((task.grade_id if task.points else code, check))
    return cells


def _nbgrader(grade_id: str, *, points: float, solution: bool = False) -> dict[str, Any]:
    metadata = {
        "grade": bool(points),
        "grade_id": grade_id,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    }
    return metadata | _without_empty(points=points)


def _without_empty(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}
