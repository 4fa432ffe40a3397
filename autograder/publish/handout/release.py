"""`mfrl release`: record an assignment, try the hand-out, and write it."""

import json
import tempfile
from pathlib import Path

import nbformat
from platformdirs import user_cache_path

from autograder.course import Assignment, Course
from autograder.errors import UserError
from autograder.files import json_bytes, write_atomically, zipped
from autograder.grading.grader import code_version
from autograder.lesson.model import nbgrader_metadata
from autograder.publish.execution import run_cells
from autograder.publish.handout.instructions import Cover, instructions
from autograder.publish.handout.notebook import cells_for_students, handout_notebook, setup_code
from autograder.publish.handout.package import student_package
from mfrl_utils.checks import recording
from mfrl_utils.self_test.session import BANK, recorded_bank


def release(course: Course, assignment: Assignment, out: Path) -> None:
    """Write the hand-out, as a zip or a notebook, once the model answers have passed in it."""
    code = solved_code(assignment)
    package = recorded_package(assignment.name, code, course.private_modules)
    setup = setup_code(zipped(package))
    _rehearse(assignment.name, [setup, *code])

    cover = Cover.of(assignment, course.settings.homework(assignment.name))
    notebook = json_bytes(handout_notebook(assignment.released, cover, setup))
    if out.suffix.lower() == ".ipynb":
        write_atomically(out, notebook)
        return
    filename = f"{assignment.notebook}.ipynb"
    files = {filename: notebook, **instructions(cover, filename), **package}
    write_atomically(out, zipped(files, folder=f"{assignment.name}/"))


def solved_code(assignment: Assignment) -> list[str]:
    """Return the hand-out's code cells, with the model answers filled in."""
    code = []
    for cell in cells_for_students(assignment.released["cells"]):
        about = nbgrader_metadata(cell)
        if cell["cell_type"] == "code":
            solved = assignment.cells[about["grade_id"]] if about.get("solution") else cell
            code.append(solved["source"])
    return code


def recorded_package(name: str, code: list[str], private: dict[str, str]) -> dict[str, bytes]:
    """Return a copy of `mfrl_utils`, by path, that holds no answer and yet can run this code."""
    cache = user_cache_path("mfrl") / "experiments" / code_version()[:16]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, recording.PATH.name)
        start = (
            "from autograder.publish.handout.recorder import Recorder as _Recorder\n"
            f"_recorder = _Recorder({private!r}, {str(cache)!r})"
        )
        cells = [start, *code, f"_recorder.save({str(path)!r})"]
        _run(cells, f"{name} does not run with its model answers")
        recorded = path.read_bytes()
    used = json.loads(recorded)
    return student_package(used["experiments"]) | {
        f"mfrl_utils/checks/{recording.PATH.name}": recorded,
        f"mfrl_utils/self_test/{BANK.name}": recorded_bank(used["practised"]),
    }


def _rehearse(name: str, code: list[str]) -> None:
    alone = "import sys\nsys.modules['autograder'] = None"
    problem = f"{name} does not run as a hand-out. Tag a cell `library` to leave it out"
    shown = _run([alone, *code], problem)
    if failed := [text for text in shown if text.startswith(("✗ ", "○ "))]:
        raise UserError(f"A model answer in {name} fails its own check:\n{failed[0]}")


def _run(code: list[str], problem: str) -> list[str]:
    """Run the cells and return the text of what they display."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text) for text in code])
    run_cells(notebook, problem)
    outputs = (output for cell in notebook.cells for output in cell.outputs)
    return [output.get("data", {}).get("text/plain", "") for output in outputs]
