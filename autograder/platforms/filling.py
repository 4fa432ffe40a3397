"""Make the file that a platform imports. It holds nothing that could change another grade."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.errors import UserError
from autograder.inert import some, spreadsheet_text

from .columns import choose_column
from .interface import GradeColumn, Mark
from .people import Roster
from .roster import ClassList
from .table import Row, Table, csv_bytes, number

Remarks = defaultdict[str, list[str]]
"""By what there is to say: the students that it is said of."""


@dataclass(frozen=True)
class Filled:
    data: bytes
    written: int
    unmatched: tuple[str, ...]
    notes: tuple[str, ...]


def fill_gradebook(
    gradebook: ClassList, marks: Sequence[Mark], *, assignment: str, column: str | None = None
) -> Filled:
    """Put each known score in the row of every student that it is credited to."""
    platform, table = gradebook.platform, gradebook.table
    target = choose_column(platform, table, assignment, column)
    maximum, decimal_mark = _maximum(table, target), _decimal_mark(table, target)
    remarks: Remarks = defaultdict(list)
    matched, unmatched = _match(gradebook.roster, marks, remarks)
    grades: dict[Row, str] = {}
    written = []
    for person, mark in matched.items():
        row = gradebook.rows[person][0]
        if mark.score is None:
            continue
        if reason := platform.why_no_grade(table, row, target):
            remarks[f"Left out, because {reason}"].append(person)
            continue
        if not (math.isfinite(mark.score) and 0 < mark.maximum < math.inf):
            raise UserError(
                f"{mark.student} has {mark.score} out of {mark.maximum}, which is not a grade."
            )
        grade = round(mark.score * maximum / mark.maximum if maximum else mark.score, 2)
        if maximum and grade > maximum and not platform.takes_extra_credit:
            grade = maximum
            remarks["Cut to the maximum, because the import would skip a higher grade"].append(
                person
            )
        if number(row[target.index]) not in (None, grade):
            remarks["An earlier grade is replaced"].append(person)
        grades |= dict.fromkeys(gradebook.rows[person], f"{grade:.2f}".replace(".", decimal_mark))
        written.append(mark)
    notes = [
        *_file_notes(table, target, maximum, written),
        *(f"{remark}: {some(students)}." for remark, students in remarks.items()),
        *platform.import_notes(written, unmatched),
    ]
    if not platform.upload_headings:
        notes.append("No platform's file was recognised, so the copy keeps all the old cells too.")
    data = _as_csv(gradebook, target, grades)
    return Filled(data, len(written), tuple(mark.student for mark in unmatched), tuple(notes))


def _match(
    roster: Roster, marks: Sequence[Mark], remarks: Remarks
) -> tuple[dict[str, Mark], list[Mark]]:
    """Each person's one mark, by id, and the marks that are nobody's for certain."""
    claims, unmatched = defaultdict(list), []
    for mark in marks:
        people = roster.credited(mark.student, mark.name)
        if not people:
            unmatched.append(mark)
        for person in people:
            claims[person].append(mark)
    matched = {}
    for person, claimed in claims.items():
        students = [mark.student for mark in claimed]
        if len(claimed) > 1:
            remarks[f"Left out, because they all match the row of {person.id}"] += students
            continue
        matched[person.id] = claimed[0]
        if students[0].casefold() not in map(str.casefold, (person.id, *person.aliases)):
            remarks["Matched by name or group, so worth a look"].append(person.id)
    return matched, unmatched


def _as_csv(gradebook: ClassList, target: GradeColumn, grades: dict[Row, str]) -> bytes:
    # An import takes any cell that differs from the live one for a change, even an empty cell.
    platform, table = gradebook.platform, gradebook.table
    rows, columns = table.rows, list(range(max(len(row.cells) for row in table.rows)))
    if platform.upload_headings:
        needed = table.id_columns(platform.id_heading)[:1] + table.columns(
            *platform.upload_headings
        )
        rows = (table.header, *(row for row in table.body if row in grades))
        columns = sorted({*needed, target.index})

    def cell(row: Row, column: int) -> str:
        if column == target.index and row in grades:
            return grades[row]
        text = row.cells[column] if column < len(row.cells) else ""
        # Students can choose their own names.
        return spreadsheet_text(text) if column in table.name_columns else text

    return csv_bytes(([cell(row, column) for column in columns] for row in rows), table.separator)


def _maximum(table: Table, target: GradeColumn) -> float | None:
    maximum = number(target.maximum)
    if target.maximum and (maximum is None or maximum < 0):
        raise UserError(
            f"{table.path}: the maximum of {target.heading!r} is {target.maximum!r}. "
            "Write it as a plain number, such as 20.00."
        )
    # Canvas states 0 points for extra credit.
    return maximum or None


def _decimal_mark(table: Table, target: GradeColumn) -> str:
    """The mark of the column's own numbers, or else of any others in the file."""
    own = [target.maximum, *(row[target.index] for row in table.body)]
    for cell in (*own, *(cell for row in table.body for cell in row.cells)):
        if found := re.fullmatch(r"\d+([.,])(\d\d?|\d{4,})", cell):
            return found[1]
    return "."


def _file_notes(
    table: Table, target: GradeColumn, maximum: float | None, written: list[Mark]
) -> list[str]:
    notes = [f"Grades are in the column {target.heading!r}."]
    for ours in sorted({mark.maximum for mark in written} - {maximum}):
        notes.append(
            f"Scores out of {ours:g} were scaled to the file's maximum of {maximum:g}."
            if maximum
            else f"With no maximum in the file, scores are out of {ours:g}, unscaled."
        )
    ids = (row[column] for column in table.id_columns()[:1] for row in table.body)
    if any(re.fullmatch(r"\d+[.,][\d,.E+]+", each) for each in ids):
        notes.append("A spreadsheet has reformatted the ids; the platform may not know them.")
    return notes
