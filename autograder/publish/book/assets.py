"""What the pages load besides their own files: Python, the editor, and each lesson's checks."""

import ast
import json
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from autograder import wasm_runtime
from autograder.files import json_bytes, zipped
from autograder.lesson import source_path, student_path
from autograder.lesson.model import Lesson, Task
from autograder.publish.book.chapters import SELF_TEST, anchor
from autograder.publish.handout.notebook import cells_for_students
from autograder.publish.handout.package import student_package
from mfrl_utils import problems
from mfrl_utils.checks import recording
from mfrl_utils.checks.authoring import keys, model
from mfrl_utils.checks.packing import pack
from mfrl_utils.self_test.session import BANK, recorded_bank

_HERE = Path(__file__).parent
_PACKAGES = tomllib.loads((_HERE / "pins.toml").read_text("utf-8"))


def assets(lessons: Sequence[Lesson], *, with_answers: bool) -> Iterator[tuple[str, bytes]]:
    """Yield the path below `_static`, and the content, of each file."""
    yield from _npm_files()
    runtime = wasm_runtime.fetch()
    for name in wasm_runtime.PYODIDE_FILES:
        yield f"python/{name}", (runtime / name).read_bytes()
    packages = dict(wasm_runtime.library_files()) | student_package(experiments=())
    packages["book_session.py"] = (_HERE / "session.py").read_bytes()
    if with_answers:
        for path in sorted(Path(problems.__file__).parent.glob("*.py")):
            packages[f"mfrl_utils/problems/{path.name}"] = path.read_bytes()
    yield "python/packages.zip", zipped(packages)

    yield "lessons/contents.json", json_bytes([_contents(lesson) for lesson in lessons])
    for lesson in lessons:
        yield f"lessons/{lesson.name}.json", json_bytes(_workbook(lesson.name, with_answers))
        yield f"lessons/{lesson.name}.zip", zipped(_checks(lesson, with_answers))


def import_map() -> str:
    """Return where a lesson's page finds each module that it imports."""
    scripts = {
        name: f"../_static/npm/{name}/{path}"
        for name, package in _PACKAGES.items()
        for path in package["files"]
        if path.endswith(".js")
    }
    return json.dumps({"imports": scripts})


def _npm_files() -> Iterator[tuple[str, bytes]]:
    versions = {name: package["version"] for name, package in _PACKAGES.items()}
    hashes = {
        f"{name}/{path}": sha256
        for name, package in _PACKAGES.items()
        for path, sha256 in package["files"].items()
    }
    folder = wasm_runtime.fetch_npm("the book's editor and search", versions, hashes)
    return ((f"npm/{name}", (folder / name).read_bytes()) for name in hashes)


def _contents(lesson: Lesson) -> dict[str, Any]:
    return {"name": lesson.name, "tasks": [_listed(task) for task in lesson.tasks]}


def _listed(task: Task) -> dict[str, Any]:
    return {"name": task.name, "label": task.label, "title": task.title, "anchor": anchor(task)}


def _workbook(name: str, with_answers: bool) -> dict[str, Any]:
    """Return what a page needs to take answers. It all comes from the student's notebook."""
    notebook = json.loads(student_path(name).read_bytes())
    if not with_answers:
        notebook["cells"] = cells_for_students(notebook["cells"])
    blank = Lesson.of(notebook)
    code = [passage for passage in blank.passages if passage.is_code]
    imports = [
        ast.unparse(statement)
        for passage in code
        for statement in ast.parse(passage.source).body
        if isinstance(statement, ast.Import | ast.ImportFrom)
    ]
    return {
        "name": name,
        "imports": imports,
        "given": [passage.source for passage in code if "given" in passage.tags],
        "tasks": [
            _listed(task) | {"exercise": task.exercise, "stub": task.answer_cell}
            for task in blank.tasks
        ],
        "notebook": notebook,
    }


def _checks(lesson: Lesson, with_answers: bool) -> dict[str, bytes]:
    """Return the recorded visible keys, with the source of stand-ins or a bank of problems."""
    exercises = [task.exercise for task in lesson.tasks if task.exercise]
    recorded = {name: pack(recording.recordable(keys.answer_key(name))) for name in exercises}
    text = json.dumps({"keys": recorded, "experiments": {}}, separators=(",", ":"))
    files = {f"mfrl_utils/checks/{recording.PATH.name}": text.encode()}
    if with_answers:
        source = source_path(lesson.name)
        files[(model.PACKAGED / source.name).as_posix()] = source.read_bytes()
    elif any(SELF_TEST in passage.tags for passage in lesson.passages):
        files[f"mfrl_utils/self_test/{BANK.name}"] = recorded_bank([lesson.topic])
    return files
