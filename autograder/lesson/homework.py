"""Homeworks: a lesson of which only some tasks are graded, or tasks drawn from several."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from autograder.errors import UserError
from autograder.lesson.model import Lesson, Passage, Task, find_task

Points = Mapping[str, float | None]
"""What each chosen task is worth. None stands for its usual points."""

_FOR_FIGURES = ("mfrl_utils.experiments", "mfrl_utils.plots", "mfrl_utils.summaries", "matplotlib")


def part_of(lesson: Lesson, points: Points) -> Lesson:
    """Return the whole lesson, with only these tasks graded.

    Other exercises stay as practice, since later ones build on them. Other questions go.
    """
    worth = {}
    for wanted, chosen in points.items():
        task = next((task for task in lesson.tasks if wanted in (task.name, task.number)), None)
        if task is None:
            names = ", ".join(task.name for task in lesson.tasks)
            raise UserError(f"{lesson.name} has no exercise {wanted!r}. It has {names}.")
        worth[task.name] = task.points if chosen is None else chosen
    blocks: list[Passage | Task] = []
    for block in lesson.blocks:
        if isinstance(block, Passage):
            blocks.append(block)
        elif not block.written or worth.get(block.name):
            blocks.append(replace(block, points=worth.get(block.name, 0)))
    return replace(lesson, blocks=tuple(blocks))


def short_homework(points: Points, private: Sequence[Lesson] = ()) -> Lesson:
    """Return these tasks, from any of the lessons, with only the code that they need."""
    lessons: dict[str, Lesson] = {}
    chosen: dict[str, dict[str, float]] = {}
    for wanted, worth in points.items():
        lesson, task = find_task(wanted, private)
        lessons[lesson.name] = lesson
        chosen.setdefault(lesson.name, {})[task.name] = task.points if worth is None else worth

    in_order = [lessons[key] for key in sorted(lessons)]
    blocks: list[Passage | Task] = [Passage(_imports(in_order), is_code=True)]
    for lesson in in_order:
        blocks += _excerpt(lesson, chosen[lesson.name])
    homework = Lesson("homework", tuple(blocks))
    _refuse_namesakes(homework.tasks)
    return homework


def _excerpt(lesson: Lesson, points: Mapping[str, float]) -> list[Passage | Task]:
    """Return the chosen tasks and, going backwards, the answers and given code that they call."""
    kept: list[Passage | Task] = []
    needed: set[str] = set()
    for block in reversed(lesson.blocks):
        if isinstance(block, Task):
            is_called = not block.written and block.name in needed
            if is_called or points.get(block.name):
                kept.append(_located(replace(block, points=points.get(block.name, 0)), lesson))
                needed |= _names_needed(block)
        elif "given" in block.tags and _names_defined(block.source) & needed:
            kept.append(replace(block, outputs=()))
            needed |= _names_read(block.source)
    return [Passage(f"## From {_cited(lesson)}", is_code=False), *reversed(kept)]


def _located(task: Task, lesson: Lesson) -> Task:
    """Say where the task is taught, since the teaching is not in the homework."""
    if not task.section:
        return task
    pointer = f"*Taught in {_cited(lesson)}, under “{task.section}”*"
    return replace(task, statement=f"{pointer}\n\n{task.statement}")


def _cited(lesson: Lesson) -> str:
    number, _, title = lesson.title.partition(". ")
    return f"lesson {number}, {title}" if number.isdigit() else lesson.title


def _names_needed(task: Task) -> set[str]:
    """Return what the model answer calls, and what the statement invites an answer to call."""
    if task.written:
        return set()
    quoted = re.findall(r"`(\w+)[`(]", task.statement + task.hints)
    return _names_read(task.answer_cell) | set(quoted)


def _names_read(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _names_defined(code: str) -> set[str]:
    names = set()
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign):
            names |= {
                name for target in statement.targets for name in _names_read(ast.unparse(target))
            }
    return names


def _imports(lessons: Iterable[Lesson]) -> str:
    """Return the lessons' set-up, less the imports that only their experiments use."""
    lines = []
    for lesson in lessons:
        first = next(passage.source for passage in lesson.passages if passage.is_code)
        for statement in ast.parse(first).body:
            if not _is_for_figures(statement):
                lines.append(ast.unparse(statement))
    return "\n".join(dict.fromkeys(lines))


def _is_for_figures(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    package = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return all(f"{package}{alias.name}".startswith(_FOR_FIGURES) for alias in statement.names)


def _refuse_namesakes(tasks: Iterable[Task]) -> None:
    seen: dict[str, Task] = {}
    for task in tasks:
        if (other := seen.setdefault(task.name, task)) is not task:
            raise UserError(
                f"{other.label} and {task.label} are both called {task.name}, so they cannot be "
                "in one notebook."
            )
