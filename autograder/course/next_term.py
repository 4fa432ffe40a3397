"""Starting next term's course from this one."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from autograder.course.folder import Course
from autograder.course.sources import STATE
from autograder.errors import UserError
from autograder.files import digest, write_atomically
from autograder.inert import safe_name
from autograder.lesson import lesson_names

_OF_ONE_TERM = ("due", "extensions", "groups")
_JUNK = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__")


def next_term(old: Course, root: Path) -> Iterator[str]:
    """Copy what the instructor wrote, and nothing about any student. Yield what to tell them."""
    root = root.resolve()
    if root.is_relative_to(old.root) or (root.exists() and any(root.iterdir())):
        raise UserError(f"{root} must be a new or empty folder, outside this course.")
    directory = old.nbgrader.directory
    layout = [directory.directory_structure, directory.source_directory]
    layout += [directory.release_directory, directory.submitted_directory]
    if any(Path(part).is_absolute() or ".." in Path(part).parts for part in layout):
        raise UserError("This course keeps folders outside itself, which two terms would share.")

    root.mkdir(parents=True, exist_ok=True)
    for path in _authored(old):
        copy = root / path.relative_to(old.root)
        if path.is_dir():
            shutil.copytree(path, copy, ignore=_JUNK, dirs_exist_ok=True)
        elif path.is_file():
            write_atomically(copy, path.read_bytes())
    _remove_unedited_sources(old, root)
    undated = _copy_settings(old.root, root)
    _copy_configuration(old, root)

    new = Course.create(root)
    yield f"{root} has {len(new.assignments)} assignments, a new seed and no students."
    if undated:
        yield f"Set new due dates in its course.toml for {', '.join(undated)}."
    yield from new.set_aside.values()


def _authored(course: Course) -> list[Path]:
    nbgrader, root = course.nbgrader, course.root
    frame = nbgrader.config.IncludeHeaderFooter
    named = [frame.get("header"), frame.get("footer"), "autotests.yml", "exercises", str(STATE)]
    named += [homework.lesson for homework in course.settings.assignments.values()]
    paths = [(root / name).resolve() for name in named if name]
    paths += [nbgrader.folder("source", ".", name) for name in nbgrader.source_names()]
    paths += root.glob("*.py")  # The configuration, and any plug-in that it names.
    return [path for path in paths if path.is_relative_to(root)]


def _remove_unedited_sources(old: Course, root: Path) -> None:
    """They are made afresh, so that the new term has the lessons of this version."""
    for name, known in json.loads((old.root / STATE).read_bytes()).items():
        source = old.nbgrader.folder("source", ".", name) / f"{name}.ipynb"
        is_described = name in old.settings.assignments or name in lesson_names()
        if is_described and source.exists() and digest(source.read_bytes()) == known.get("made"):
            (root / source.relative_to(old.root)).unlink()


def _copy_settings(old: Path, new: Path) -> list[str]:
    """Keep the instructor's comments and layout. Return the assignments that had a due date."""
    settings = tomlkit.parse((old / "course.toml").read_text("utf-8-sig"))
    homeworks = settings.get("assignments", {})
    dated = [name for name in homeworks if "due" in homeworks[name]]
    for name in list(homeworks):
        for key in _OF_ONE_TERM:
            if homeworks[name].get(key, "roster") != "roster":
                del homeworks[name][key]
    write_atomically(new / "course.toml", tomlkit.dumps(settings).encode())
    return dated


def _copy_configuration(old: Course, root: Path) -> None:
    """Give the new term its own name in the exchange, and its own database."""
    path, course_id = root / "nbgrader_config.py", safe_name(root.name)
    if course_id == old.nbgrader.directory.course_id:
        course_id += "-next"
    own = f'\nc = get_config()\nc.CourseDirectory.course_id = "{course_id}"\n'
    if "db_url" in old.nbgrader.config.CourseDirectory:
        own += 'c.CourseDirectory.db_url = "sqlite:///gradebook.db"\n'
    write_atomically(path, path.read_bytes() + own.encode())
