"""`mfrl release`: record an assignment, try the hand-out, and zip it."""

import io
import json
import re
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from autograder.course import Assignment, Course
from autograder.errors import UserError
from autograder.files import json_bytes, write_atomically
from autograder.lesson.model import nbgrader_metadata
from autograder.publish.handout.package import instructions, student_package
from mfrl_utils.checks import recording

CELL_SECONDS = 600
_LEFT_OUT = "# This cell showed the course's library, which holds answers and is not in a hand-out."

Cell = dict[str, Any]


def release(course: Course, assignment: Assignment, out: Path) -> None:
    """Write the hand-out to `out`, but only once the model answers have passed in it."""
    name, notebook = assignment.name, f"{assignment.notebook}.ipynb"
    blank = [_without_library(cell) for cell in assignment.released["cells"]]
    answers = {
        key: cell
        for key, cell in assignment.cells.items()
        if nbgrader_metadata(cell).get("solution")
    }
    solved = [answers.get(nbgrader_metadata(cell).get("grade_id", ""), cell) for cell in blank]
    code = [cell["source"] for cell in solved if cell["cell_type"] == "code"]

    recorded = _record(name, code, course.private_modules)
    files = {
        notebook: json_bytes(assignment.released | {"cells": blank}),
        **instructions(name, notebook, out.name, course.settings.homework(name).due),
        **student_package(json.loads(recorded)["experiments"]),
        f"mfrl_utils/checks/{recording.PATH.name}": recorded,
    }
    _rehearse(name, code, files)
    write_atomically(out, _zipped(name, files))


def _without_library(cell: Cell) -> Cell:
    if "library" not in cell["metadata"].get("tags", ()):
        return cell
    return cell | {"source": _LEFT_OUT}  # The prose above it still speaks of a cell.


def _record(name: str, code: list[str], private_modules: dict[str, str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, recording.PATH.name)
        start = (
            "from autograder.publish.handout.recorder import Recorder as _Recorder\n"
            f"_recorder = _Recorder({private_modules!r})"
        )
        cells = [start, *code, f"_recorder.save({str(path)!r})"]
        _run(cells, folder, f"{name} does not run with its model answers")
        return path.read_bytes()


def _rehearse(name: str, code: list[str], files: dict[str, bytes]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path, data in files.items():
            write_atomically(Path(folder, path), data)
        start = f"import sys\nsys.path.insert(0, {folder!r})\nsys.modules['autograder'] = None"
        problem = f"{name} does not run as a hand-out. Tag a cell `library` to leave it out"
        shown = _run([start, *code], folder, problem)
    if failed := [text for text in shown if text.startswith(("✗ ", "○ "))]:
        raise UserError(f"A model answer in {name} fails its own check:\n{failed[0]}")


def _run(code: list[str], folder: str, problem: str) -> list[str]:
    """Run the cells in a new kernel, and return the text of what they display."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text) for text in code])
    client = NotebookClient(notebook, timeout=CELL_SECONDS, extra_arguments=["--log-level=ERROR"])
    try:
        client.execute(cwd=folder)
    except CellExecutionError as error:
        cell = next(c for c in notebook.cells if any("ename" in output for output in c.outputs))
        cause = re.sub(r"(?m)^", "    ", cell.source)
        raise UserError(f"{problem}:\n\n{cause}\n\n{error.ename}: {error.evalue}") from None
    except (CellTimeoutError, DeadKernelError) as error:
        raise UserError(f"{problem}: {error}") from None
    outputs = (output for cell in notebook.cells for output in cell.outputs)
    return [output.get("data", {}).get("text/plain", "") for output in outputs]


def _zipped(name: str, files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(f"{name}/{path}")  # Undated, so that releasing again repeats.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
