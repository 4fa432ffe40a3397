"""Results as a CSV file."""

from collections.abc import Iterable

from autograder.gradebook.result import Result
from autograder.platforms import plain_csv

COLUMNS = [
    "student",
    "name",
    "lesson",
    "auto_score",
    "auto_max",
    "status",
    "total",
    "maximum",
    "late_percent",
    "notes",
]


def as_csv(results: Iterable[Result]) -> bytes:
    """Return one row per student and assignment. What is not known is empty."""
    return plain_csv(COLUMNS, map(_row, results))


def _row(result: Result) -> list[str | float | None]:
    record, lost = result.record, result.lateness.fraction
    notes = list(result.reasons)
    if result.unmarked:
        notes.append(f"Not yet marked: {', '.join(result.unmarked)}.")
    if result.partners:
        notes.append(f"With {', '.join(partner.id for partner in result.partners)}.")
    return [
        result.student,
        result.name,
        record.assignment,
        result.auto_score,
        result.auto_max,
        result.status,
        result.total,
        result.maximum,
        None if lost is None or not record.outcome else round(100 * lost, 2),
        " ".join([*notes, *result.repairs.values()]),
    ]
