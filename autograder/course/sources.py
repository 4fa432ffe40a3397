"""Keeping `source/` in step with `course.toml` and the instructor's edits."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.course.assignments import Assignment
from autograder.course.configuration import Configuration
from autograder.course.releases import Releases
from autograder.course.settings import Homework, Settings
from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.lesson import lesson_name, lesson_names, solution_path, source_path, student_path

STATE = Path(".mfrl", "assignments.json")
"""Fingerprints of what was written, by which our files are told from the instructor's."""


@dataclass
class Catalogue:
    assignments: dict[str, Assignment] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot be graded."""
    handed_out: list[Assignment] = field(default_factory=list)
    """Those set aside that students may have. Their work must not be taken for another's."""
    notices: list[str] = field(default_factory=list)


def refresh(nbgrader: Configuration, settings: Settings) -> Catalogue:
    """Write what is out of date. A fault in one assignment sets only that one aside.

    A source is remade only when its entry in `course.toml` changes. An upgrade of this package
    therefore never alters an assignment that students already have.
    """
    path = nbgrader.root / STATE
    before = path.read_bytes() if path.exists() else b"{}"
    state: dict[str, dict[str, str]] = json.loads(before)
    catalogue, releases = Catalogue(), Releases(nbgrader)
    names = {*lesson_names(), *settings.assignments, *nbgrader.source_names()}
    try:
        for name in sorted(names):
            known = state.setdefault(name, {})
            try:
                _refresh_source(releases, name, settings.homework(name), known)
                if source := _notebook(nbgrader.folder("source", ".", name), name, known):
                    catalogue.assignments[name] = releases.assignment(name, source, known)
            except UserError as error:
                catalogue.set_aside[name] = f"{name} cannot be used: {error}"
                catalogue.handed_out += releases.last_released(name)
    finally:
        if json_bytes(state) != before:
            write_atomically(path, json_bytes(state))
    catalogue.notices = releases.notices
    return catalogue


def _notebook(folder: Path, name: str, known: dict[str, str]) -> Path | None:
    notebooks = list(folder.glob(f"{name}.ipynb" if "recipe" in known else "*.ipynb"))
    if len(notebooks) > 1:
        raise UserError(f"{folder} holds several notebooks. Give each its own folder.")
    return notebooks[0] if notebooks else None


def _refresh_source(
    releases: Releases, name: str, homework: Homework, known: dict[str, str]
) -> None:
    path = releases.nbgrader.folder("source", ".", name) / f"{name}.ipynb"
    lesson = homework.lesson or (name if name in lesson_names() else None)
    is_instructors_own = path.parent.is_dir() and "recipe" not in known
    if lesson is None and (is_instructors_own or not homework.points):
        if not path.parent.is_dir():
            raise UserError(
                f'[assignments.{name}] needs a lesson, as in lesson = "05_control", or a list of '
                'exercises, as in exercises = ["5.3", "q5.1"].'
            )
        return
    private = _private_sources(releases.nbgrader.root, lesson, homework)
    if missing := [source for source in private if not source.is_file()]:
        raise UserError(f"Its lesson {missing[0]} does not exist.")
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
        releases.remember(name, name, data, student_path(name).read_text("utf-8"))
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


def _without_outputs(path: Path) -> bytes:
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json_bytes(notebook)
