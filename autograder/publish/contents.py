"""The page `docs/lessons.md`, made from the lessons so that it cannot fall behind them."""

from collections.abc import Iterable

from autograder.lesson.model import Lesson, Task

_OPENING = """\
<!-- Made by `mfrl build` from the lessons' sources. -->

# The lessons

Exercises are functions, which the grader marks. Questions are written, and a person marks them from
a rubric. The links open the executed solutions, with every answer showing. The students' notebooks
are in `notebooks/`, and [the book](book.md) is the same course as a site.

| Lesson | Exercises | Their points | Questions | Their points |
|---|--:|--:|--:|--:|"""

_NAMES = """
## Names

[`course.toml`](teaching.md) takes the numbers or the names below. The minutes are those of a
student who makes no mistake, so allow up to twice as long."""


def contents_page(lessons: list[Lesson]) -> str:
    lines = [_OPENING, *map(_summary_row, lessons), _NAMES]
    for lesson in lessons:
        lines += [f"\n### {lesson.title}\n", f"The whole lesson is `{lesson.name}`.\n"]
        lines += ["| Number | Name | Title | Points | Minutes |", "|---|---|---|--:|--:|"]
        lines += [
            _row(task.number, f"`{task.name}`", task.title, f"{task.points:g}", task.minutes)
            for task in lesson.tasks
        ]
    return "\n".join(lines) + "\n"


def _summary_row(lesson: Lesson) -> str:
    exercises = [task for task in lesson.tasks if not task.written]
    questions = [task for task in lesson.tasks if task.written]
    link = f"[{lesson.title}](../solutions/{lesson.name}.ipynb)"
    return _row(link, len(exercises), _points(exercises), len(questions), _points(questions))


def _points(tasks: Iterable[Task]) -> str:
    return f"{sum(task.points for task in tasks):g}"


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
