"""Find the column of a gradebook that an assignment's grades belong in."""

import re

from autograder.errors import UserError

from .interface import GradeColumn, Platform
from .table import Table, words

_OTHER_WORK = {"quiz", "exam", "test", "midterm", "final"}


def choose_column(
    platform: Platform, table: Table, assignment: str, column: str | None
) -> GradeColumn:
    """The column that is named, or titled like the assignment. No other is ever guessed."""
    taken = table.identity_columns() + table.columns("section", *platform.upload_headings)
    free = [i for i, key in enumerate(table.keys) if key and i not in taken]
    only = platform.only_column(table)
    choices = [only] if only else [c for i in free if (c := platform.grade_column(table, i))]
    if column is None:
        found = choices if only else _titled(choices, assignment) or _on_topic(choices, assignment)
    else:
        exact = [choice for choice in choices if column.strip() in (choice.heading, choice.id)]
        # A column that the instructor has just added has none of the platform's markings.
        added = [
            GradeColumn(i, table.header[i], "", maximum=platform.maximum(table, i)) for i in free
        ]
        found = exact or _titled(choices, column) or _titled(added, column)
    if len(found) != 1:
        listed = "".join(f"\n  {choice.heading}" for choice in found or choices)
        count = "several columns" if found else "no column"
        cure = (
            f"Name one of these with --column:{listed}" if listed else "Add one, and export again."
        )
        raise UserError(f"{table.path} has {count} for {column or assignment!r}. {cure}")
    if found[0].problem:
        raise UserError(f"{table.path}: {found[0].heading!r} {found[0].problem}.")
    return found[0]


def _titled(choices: list[GradeColumn], name: str) -> list[GradeColumn]:
    return [c for c in choices if _key(name) in (_key(c.title or c.heading), _key(c.heading))]


def _on_topic(choices: list[GradeColumn], assignment: str) -> list[GradeColumn]:
    """Match 01_monte_carlo with "Homework 1: Monte Carlo", but not with "Quiz: Monte Carlo"."""
    topic = _key(re.sub(r"^\d+", "", assignment))
    homework = [c for c in choices if not _OTHER_WORK & set(_key(c.title))]
    return [c for c in homework if topic and topic in map(_key, re.split(r":| [-–] ", c.title))]


def _key(title: str) -> list[str]:
    """Equal for "Lab 1" and "lab01", or "Homework 3" and "hw3"; not for "Lab 1.1" and "Lab 11"."""
    parts = [part.lstrip("0") for word in words(title) for part in re.findall(r"\d+|\D+", word)]
    return ["homework" if part == "hw" else part for part in parts]
