"""Canvas: `ternodo_LATE_512_9001_hw.ipynb`, with a user id and a file id, and the gradebook."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median_low
from zoneinfo import ZoneInfo

from autograder.inert import some

from .interface import GradeColumn, Mark, Matches, Platform, Sender
from .listing import ListedFile
from .people import Person
from .table import Row, Table, squash

_NUMBER = r"[1-9]\d{0,17}"
_IDS_AND_A_NUMBER = re.compile(rf"({_NUMBER})_({_NUMBER})_({_NUMBER})_")


class Canvas(Platform):
    name = "canvas"
    flat = True
    flags_late_work = True
    prefix = re.compile(
        r"(?P<prefix>(?:(?P<late_anon>LATE_)?anon_(?P<anon>[A-Za-z0-9]{5})"
        rf"|(?P<name>[^ A-Z]*?)_(?P<late>LATE_|late_)?(?P<id>{_NUMBER}))"
        rf"(?:_(?P<file>{_NUMBER})|(?=_(?:text|link)\.html$)))_"
    )
    has_download_ids = True
    id_heading = "id"
    grade_heading = r"(?P<title>.*)\((?P<id>\d+)\)"

    def senders(
        self, found: Matches, files: Mapping[str, ListedFile], zone: ZoneInfo
    ) -> dict[str, Sender]:
        senders = super().senders(found, files, zone)
        unclear = {top for top, match in found.items() if _three_numbers(match, match.start("id"))}
        clear = [sender.file_id for top, sender in senders.items() if top not in unclear]
        names, ids = {m["name"] for m in found.values()}, {m["id"] for m in found.values()}
        if not clear and len(names) == 1 < len(ids):  # A whole class of team_101, team_102, ...
            clear = [_three_numbers(found[top], found[top].start("id"))[2] for top in unclear]
        usual_file_id = median_low(clear) if clear else 0
        for top in unclear:
            senders[top] = _with_numbered_name(senders[top], found[top], usual_file_id)
        # A download holds one attempt of each student, whose files are numbered in no useful order.
        highest = {s.student: s.file_id for s in sorted(senders.values(), key=lambda s: s.file_id)}
        return {top: replace(s, file_id=highest[s.student]) for top, s in senders.items()}

    def sender(self, match: re.Match[str]) -> Sender:
        return replace(
            super().sender(match),
            student=match["id"] or match["anon"],
            late=bool(match["late"] or match["late_anon"]),
            file_id=int(match["file"] or 0),
        )

    def feedback_path(self, prefix: str, origin: str) -> str:
        # With every leading number kept, a numbered name is as whole as Canvas wrote it.
        numbers = re.match(rf"(?:_{_NUMBER}(?=_))*", origin[len(prefix) :])
        return f"{prefix}{numbers[0] if numbers else ''}_feedback.html"

    def recognise(self, table: Table) -> Table | None:
        numbered = any(re.fullmatch(self.grade_heading, cell) for cell in table.header.cells)
        marked = (
            table.has("sisloginid") or _points_row(table) or (table.has("section") and numbered)
        )
        return table if table.has("id") and marked else None

    def person(self, table: Table, row: Row, person: Person) -> Person | None:
        return None if squash(person.name) in ("studenttest", "teststudent") else person

    def grade_column(self, table: Table, index: int) -> GradeColumn | None:
        column, points = super().grade_column(table, index), _points_row(table)
        return replace(column, maximum=points[index]) if column and points else column

    def upload_columns(self, table: Table) -> Sequence[int]:
        return table.columns(
            *("student", "lastname", "firstname", "id", "sisuserid", "sisloginid"),
            *("integrationid", "rootaccount", "section"),
        )

    def why_no_grade(self, table: Table, row: Row, column: GradeColumn) -> str | None:
        if squash(row[column.index]) == "na":
            return "Canvas shows N/A: the homework is not assigned to them, or is still anonymous"
        return super().why_no_grade(table, row, column)

    def import_notes(self, written: Sequence[Mark], unmatched: Sequence[Mark]) -> list[str]:
        notes = []
        if late := [mark.student for mark in written if mark.penalised]:
            notes.append(
                f"A late penalty is already taken off for {some(late)}. If the course has a late "
                "policy in Canvas, they would be charged twice: use only one of the two."
            )
        if any(not mark.name and re.fullmatch(r"\w{5}", mark.student) for mark in unmatched):
            notes.append(
                "Canvas's gradebook has no anonymous ids, and imports no grade while a homework is "
                "anonymous. Enter the totals of grades.csv in SpeedGrader."
            )
        return notes


def _three_numbers(match: re.Match[str], start: int) -> list[int]:
    """The user id, file id and a third number at `start`, if it could be the last two instead."""
    if not match["id"] or match["late"]:
        return []
    found = _IDS_AND_A_NUMBER.match(match.string, start)
    numbers = [int(number) for number in found.groups()] if found else []
    # Files far outnumber users, so a file's id is larger than its owner's.
    return numbers if numbers and numbers[2] > numbers[1] else []


def _with_numbered_name(sender: Sender, match: re.Match[str], usual_file_id: int) -> Sender:
    """Tell the group `team_1` from a student whose file name begins with a number.

    A student chooses the third number, so the decision rests on the two that Canvas wrote.
    """
    start = match.start("id")
    while numbers := _three_numbers(match, start):
        first, second, third = numbers
        odd_file_id = start == match.start("id") and 2 * second < usual_file_id
        if first >= 100 and not odd_file_id:
            break
        start += len(f"{first}_")
        sender = replace(
            sender,
            student=str(second),
            name=match.string[: start - 1],
            file_id=third,
            prefix_length=start + len(f"{second}_{third}_"),
            doubt=f"{match.string} was taken as from user {second}, but could be from {first}.",
        )
    return sender


def _points_row(table: Table) -> Row | None:
    return next((row for row in table.body[:5] if "pointspossible" in map(squash, row.cells)), None)
