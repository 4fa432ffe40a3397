"""Keeping `source/` and `release/` in step with `course.toml` and the instructor's edits."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from autograder.course.settings import Homework, Settings
from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.intake import Document, Template
from autograder.lesson import lesson_name, lesson_names, solution_path, source_path, student_path
from autograder.lesson.model import Lesson, Task, nbgrader_metadata

_HEADING = re.compile(r"\A(\*\*.{1,200}\*\*) \(\d+ minutes, [^()\n]{1,40}\)")


@dataclass(frozen=True)
class Assignment:
    """One nbgrader assignment, which is one notebook."""

    name: str
    notebook: str
    source_text: str
    released_text: str

    @cached_property
    def source(self) -> dict[str, Any]:
        return _parsed(self.source_text)

    @cached_property
    def released(self) -> dict[str, Any]:
        return _parsed(self.released_text)

    @cached_property
    def version(self) -> str:
        """Changes when the instructor edits the notebook or its points."""
        return digest(self.source_text)

    @cached_property
    def template(self) -> Template:
        return Template.of(self.name, self.source, self.released)

    @cached_property
    def cells(self) -> dict[str, dict[str, Any]]:
        """The source's nbgrader cells, by their grade id."""
        tagged = (cell for cell in self.source["cells"] if nbgrader_metadata(cell).get("grade_id"))
        return {nbgrader_metadata(cell)["grade_id"]: cell for cell in tagged}

    @cached_property
    def points(self) -> dict[str, float]:
        """What each graded cell is worth."""
        graded = ((name, nbgrader_metadata(cell)) for name, cell in self.cells.items())
        return {name: float(t["points"]) for name, t in graded if t.get("grade") or t.get("task")}

    @cached_property
    def tests(self) -> list[str]:
        """The graded cells that need no marker."""
        return [check.grade_id for check in self.template.checks]

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The graded cells by grade id, plain nbgrader ones too.

        Statements are as students have them. Only `answer_cell` is secret: it is the source's.
        """
        described = {task.grade_id: task for task in Lesson.of(self.released).tasks}
        tasks = (described.get(name) or self._plain_task(name) for name in self.points)
        return {
            task.grade_id: replace(task, answer_cell=self.cells[task.name]["source"])
            for task in tasks
        }

    def _plain_task(self, grade_id: str) -> Task:
        """Describe a graded cell of the instructor's own. The prose above is its statement."""
        tested = (c.slot for c in self.template.checks if c.grade_id == grade_id and c.slot)
        name = next((slot.grade_id for slot in tested), grade_id)
        above = next(
            (
                before["source"]
                for before, cell in pairwise(self.released["cells"])
                if nbgrader_metadata(cell).get("grade_id") == name
                and before["cell_type"] == "markdown"
                and not nbgrader_metadata(before).get("solution")
            ),
            "",
        )
        written = self.cells[grade_id]["cell_type"] != "code"
        return Task(name, grade_id, written, self.points[grade_id], answer_cell="", statement=above)

    def with_current_points(self, document: Document) -> Document:
        """Update the points in a submission's headings, lest an old one be taken for an answer."""

        def current(heading: re.Match[str]) -> str:
            return self._headings.get(heading[1], heading[0])

        cells = (replace(c, source=_HEADING.sub(current, c.source)) for c in document.cells)
        return replace(document, cells=tuple(cells))

    @cached_property
    def _headings(self) -> dict[str, str]:
        found = (_HEADING.match(cell["source"]) for cell in self.released["cells"])
        return {heading[1]: heading[0] for heading in found if heading}

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self.name, self.notebook, self.source_text, self.released_text)


def refresh(root: Path, settings: Settings) -> tuple[dict[str, Assignment], dict[str, str]]:
    """Write what is out of date. Return the assignments, and why any others cannot be graded.

    A source is remade only when its entry in `course.toml` changes. An upgrade of this package
    therefore never alters an assignment that students already have.
    """
    state_path = root / ".mfrl" / "assignments.json"
    before = state_path.read_bytes() if state_path.exists() else b"{}"
    state: dict[str, dict[str, str]] = json.loads(before)
    assignments, set_aside = {}, {}
    try:
        for name in dict.fromkeys([*lesson_names(), *settings.assignments]):
            _refresh_source(root, name, settings.homework(name), state.setdefault(name, {}))
        for folder in sorted((root / "source").glob("[!.]*")):
            ours = "recipe" in state.get(folder.name, {})
            notebooks = list(folder.glob(f"{folder.name}.ipynb" if ours else "*.ipynb"))
            try:
                if len(notebooks) > 1:
                    raise UserError(f"{folder} holds several notebooks. Give each its own folder.")
                if notebooks:
                    known = state.setdefault(folder.name, {})
                    assignments[folder.name] = _with_release(root, notebooks[0], known)
            except UserError as error:
                if ours:  # Its submissions would be taken for another part of the same lesson.
                    raise
                set_aside[folder.name] = str(error)
    finally:
        if json_bytes(state) != before:
            write_atomically(state_path, json_bytes(state))
    return assignments, set_aside


def _refresh_source(root: Path, name: str, homework: Homework, known: dict[str, str]) -> None:
    path = root / "source" / name / f"{name}.ipynb"
    lesson = homework.lesson or (name if name in lesson_names() else None)
    is_instructors_own = path.parent.is_dir() and "recipe" not in known
    if lesson is None and (is_instructors_own or not homework.points):
        if not path.parent.is_dir():
            raise UserError(
                f'[assignments.{name}] needs a lesson, as in lesson = "05_control", or a list of '
                'exercises, as in exercises = ["5.3", "q5.1"].'
            )
        return
    private = _private_sources(root, lesson, homework)
    recipe = digest(repr((lesson, homework.points)), b"".join(map(Path.read_bytes, private)))
    if path.exists() and known.setdefault("recipe", recipe) == recipe:
        return
    if path.exists() and digest(path.read_bytes()) != known.get("made"):
        raise UserError(
            f"Both {path} and its entry in course.toml have been edited. Undo the change to "
            "course.toml, or move that notebook away to have it made afresh."
        )
    if lesson == name and homework.points is None:
        data = _without_outputs(solution_path(name))
        released = student_path(name).read_bytes()
        write_atomically(root / "release" / name / path.name, released)
        known["released"] = digest(data)
    else:
        data = json_bytes(_tailored(name, lesson, homework, private))
    write_atomically(path, data)
    known.update(recipe=recipe, made=digest(data))


def _private_sources(root: Path, lesson: str | None, homework: Homework) -> list[Path]:
    """Return the instructor's lesson sources that the assignment may draw on."""
    if lesson:
        return [root / lesson] if lesson.endswith(".md") else []
    names = [wanted.rpartition(".")[2] for wanted in homework.points or ()]
    quoted = [f'{name}"'.encode() for name in names if name.isidentifier()]
    sources = sorted(root.glob("exercises/*.md"))
    return [path for path in sources if any(name in path.read_bytes() for name in quoted)]


def _tailored(name: str, lesson: str | None, homework: Homework, private: list[Path]) -> Any:
    from autograder.lesson.homework import part_of, short_homework
    from autograder.lesson.notebook import source_notebook
    from autograder.lesson.source import read_source

    if lesson is None:
        made = short_homework(homework.points or {}, [read_source(path) for path in private])
    else:
        whole = read_source(private[0] if private else source_path(lesson_name(lesson)))
        made = whole if homework.points is None else part_of(whole, homework.points)
    return source_notebook(replace(made, name=name))


def _with_release(root: Path, source: Path, known: dict[str, str]) -> Assignment:
    name, data = source.parent.name, source.read_bytes()
    released = root / "release" / name / source.name
    if not released.exists() or known.get("released") != digest(data):
        import nbformat

        from autograder.publish.student import student_notebook

        try:
            notebook = student_notebook(nbformat.reads(data.decode(), 4))
        except (ValueError, RuntimeError, nbformat.ValidationError) as error:
            raise UserError(f"{source} is not a valid nbgrader notebook: {error}") from None
        write_atomically(released, json_bytes(notebook))
        known["released"] = digest(data)
    return Assignment(name, source.stem, data.decode(), released.read_text("utf-8"))


def _without_outputs(path: Path) -> bytes:
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json_bytes(notebook)


def _parsed(text: str) -> dict[str, Any]:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook
