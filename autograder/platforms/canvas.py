"""Canvas: `ternodo_LATE_512_9001_hw.ipynb`, with a user id and a file id, and the gradebook."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from autograder.inert import some

from .interface import Download, GradeColumn, Mark, Platform, Sender
from .people import Person
from .table import Row, Table, squash

_NUMBER = r"[1-9]\d{0,17}"
_LEADING_NUMBERS = re.compile(rf"(?:_{_NUMBER}(?=_))*")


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
    upload_headings = (
        *("student", "lastname", "firstname", "sisuserid", "sisloginid"),
        *("integrationid", "rootaccount", "section"),
    )
    grade_heading = r"(?P<title>.*)\((?P<id>\d+)\)"

    def senders(self, download: Download) -> dict[str, Sender]:
        senders = super().senders(download)
        numbers = {top: _numbers(match) for top, match in download.matches.items()}
        usual_file_id = median([found[1] for found in numbers.values() if len(found) == 2] or [0])
        namesakes = Counter(name for name, _ in {(s.name, s.student) for s in senders.values()})
        for top, found in numbers.items():
            if len(found) > 2:
                # Is the second number too small for a file's id, or the name that of a team?
                name = senders[top].name
                is_team = namesakes[name] > 1 or name.endswith(("team", "group", "pair"))
                odd = 2 * found[1] < usual_file_id if usual_file_id else is_team
                senders[top] = _with_numbered_name(senders[top], top, found, odd)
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
        return f"{prefix}{_leading_numbers(origin, len(prefix))}_feedback.html"

    def recognise(self, table: Table) -> Table | None:
        numbered = any(re.fullmatch(self.grade_heading, cell) for cell in table.header.cells)
        marked = (
            table.has("sisloginid") or _points_row(table) or (table.has("section") and numbered)
        )
        return table if table.has("id") and marked else None

    def person(self, table: Table, row: Row, person: Person) -> Person | None:
        return None if squash(person.name) in ("studenttest", "teststudent") else person

    def maximum(self, table: Table, index: int) -> str:
        points = _points_row(table)
        return points[index] if points else ""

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
                "If the homework is marked anonymously, enter the totals of grades.csv in "
                "SpeedGrader: Canvas's gradebook has no anonymous ids, and imports no such grade."
            )
        return notes


def _leading_numbers(text: str, start: int) -> str:
    return found[0] if (found := _LEADING_NUMBERS.match(text, start)) else ""


def _numbers(match: re.Match[str]) -> list[int]:
    """The numbers that follow the name, unless a mark such as LATE shows where it ends."""
    text = _leading_numbers(match.string, match.end("name")) if match["id"] else ""
    return [int(number) for number in text.split("_")[1:]]


def _with_numbered_name(sender: Sender, top: str, numbers: list[int], odd: bool) -> Sender:
    """Tell the group `team_1` from a student whose file name begins with a number.

    A student can choose the third number, so a doubt rests on the two that Canvas wrote.
    """
    if numbers[0] >= 100 and not (odd and numbers[2] > numbers[1]):
        return sender
    name, (user, file, *rest) = sender.name, numbers
    doubt = f"{top} could be from user {user} or from user {file}."
    # Files far outnumber users, so a file's id is larger than its owner's.
    while rest and rest[0] > file and (user < 100 or name == sender.name):
        name, user, file = f"{name}_{user}", file, rest.pop(0)
    length = len(f"{name}_{user}_{file}_")
    return replace(
        sender, student=str(user), name=name, file_id=file, prefix_length=length, doubt=doubt
    )


def _points_row(table: Table) -> Row | None:
    return next((row for row in table.body[:5] if "pointspossible" in map(squash, row.cells)), None)
