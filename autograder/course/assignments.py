"""Keeping `source/` and `release/` in step with `course.toml` and the instructor's edits."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.course.settings import Homework, Settings
from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.intake import Document, Template
from autograder.lesson import lesson_name, lesson_names, solution_path, source_path, student_path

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
        tagged = (cell for cell in self.source["cells"] if tags(cell).get("grade_id"))
        return {tags(cell)["grade_id"]: cell for cell in tagged}

    @cached_property
    def points(self) -> dict[str, float]:
        """What each graded cell is worth."""
        graded = ((name, tags(cell)) for name, cell in self.cells.items())
        return {name: float(t["points"]) for name, t in graded if t.get("grade") or t.get("task")}

    @cached_property
    def tests(self) -> list[str]:
        """The graded cells that need no marker."""
        return [check.grade_id for check in self.template.checks]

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


def tags(cell: dict[str, Any]) -> dict[str, Any]:
    """Return a cell's nbgrader metadata."""
    return cell["metadata"].get("nbgrader", {})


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
    if homework.lesson is None and name not in lesson_names():
        if not path.parent.is_dir():
            raise UserError(f'[assignments.{name}] needs a lesson, as in lesson = "05_control".')
        return
    lesson = homework.lesson or name
    private = root / lesson if lesson.endswith(".md") else None
    recipe = digest(repr((lesson, homework.points)), private.read_bytes() if private else b"")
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
        data = json_bytes(_tailored(private or source_path(lesson_name(lesson)), name, homework))
    write_atomically(path, data)
    known.update(recipe=recipe, made=digest(data))


def _tailored(lesson: Path, name: str, homework: Homework) -> Any:
    from autograder.lesson.source import read_lesson, statements

    whole = read_lesson(lesson, name)
    if homework.points is None:
        return whole
    usual = {entry["name"]: entry["points"] for entry in statements(whole)}
    if unknown := homework.points.keys() - usual.keys():
        raise UserError(
            f"{lesson.stem} has no exercise {min(unknown)!r}. It has {', '.join(usual)}."
        )
    points = {key: usual[key] if worth is None else worth for key, worth in homework.points.items()}
    return read_lesson(lesson, name, points)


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
