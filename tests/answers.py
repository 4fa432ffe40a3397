"""Loading a lesson's model answers, and judging variants of them, in this process."""

import linecache
from functools import cache

from autograder.lesson import lesson_names, source_path
from autograder.lesson.notebook import source_notebook
from autograder.lesson.source import read_source
from mfrl_utils.checks.notebook import assess


@cache
def source_lesson(lesson):
    return read_source(source_path(lesson))


@cache
def notebook(lesson):
    return source_notebook(source_lesson(lesson))


def lesson_of(exercise):
    return next(name for name in lesson_names() if name[3:] == exercise.partition(".")[0])


def exercises(lessons=None):
    """Return ids such as "control.q_learning", in the order of the course."""
    tasks = (task for name in lessons or lesson_names() for task in source_lesson(name).tasks)
    return [task.exercise for task in tasks if task.exercise]


def cells_of(exercise):
    """Return the sources of an exercise's statement and model answer."""
    cells = notebook(lesson_of(exercise)).cells
    k = next(
        k for k, c in enumerate(cells) if c.metadata.get("mfrl", {}).get("exercise") == exercise
    )
    return cells[k - 2].source, cells[k - 1].source


def run(source, namespace):
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def namespace_with(lesson, *sources):
    """Run the lesson's first code cell, the cells tagged `given`, its answers, then `sources`."""
    code = [cell for cell in notebook(lesson).cells if cell.cell_type == "code"]
    namespace = run(code[0].source, {"__name__": "__main__"})
    for cell in code:
        if cell.metadata.get("nbgrader", {}).get("solution") or "given" in cell.metadata.get(
            "tags", ()
        ):
            run(cell.source, namespace)
    for source in sources:
        run(source, namespace)
    return namespace


def verdict_on(exercise, source="", seed=0):
    """Judge `source` in place of the model answer. A seed of None gives the visible check."""
    return assess(exercise, namespace_with(lesson_of(exercise), source), seed)
