"""What the rest of the package asks of a platform. The defaults suit a folder and a plain list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from .listing import ListedFile
from .people import Person
from .table import Row, Table, squash


@dataclass(frozen=True)
class Download:
    """The top level of a download, by the name of each file or folder."""

    matches: Mapping[str, re.Match[str]]
    """Those that begin with the platform's prefix."""
    files: Mapping[str, ListedFile]
    zone: ZoneInfo


@dataclass(frozen=True)
class Sender:
    """Who handed a file in and when, as far as the first part of its path says."""

    student: str
    name: str = ""
    platform: str = "folder"
    submitted: datetime | None = None
    late: bool = False
    file_id: int = 0
    """Canvas's highest running number among the student's files. It tells the newer download."""
    doubt: str = ""
    """Why `student` may be wrong."""
    source: str = ""
    """The folder or loose file that `student` was read from, where no platform vouches for it."""
    prefix_length: int = 0


@dataclass(frozen=True)
class Mark:
    """A student's total, which is None while it is held back."""

    student: str
    name: str
    score: float | None
    maximum: float
    penalised: bool = False


@dataclass(frozen=True)
class GradeColumn:
    index: int
    heading: str
    title: str
    id: str = ""
    maximum: str = ""
    """As the file writes it. Empty if the file states none."""
    problem: str = ""
    """Why it cannot take a number of points."""


class Platform:
    name = "plain"

    # Downloads

    prefix: re.Pattern[str]
    """Matches what the platform puts first in a path, with the groups `prefix`, `id` and `name`.

    The student's own file name comes after it, and must not be able to change the match.
    """
    flat = False
    """Whether a download never has a folder for each student."""
    flags_late_work = False

    def senders(self, download: Download) -> dict[str, Sender]:
        """The sender of each top-level name."""
        return {top: self.sender(match) for top, match in download.matches.items()}

    def sender(self, match: re.Match[str]) -> Sender:
        fields = match.groupdict("")
        name = fields.get("name", "")
        return Sender(fields["id"] or name, name, self.name, prefix_length=match.end())

    def feedback_path(self, prefix: str, origin: str) -> str | None:
        """Where the platform expects a page in a feedback zip, if it takes one."""
        return f"{prefix}/feedback.html"

    # Rosters and gradebooks

    has_download_ids: bool | None = None
    """Whether the file has the ids that downloads use. None if that is not known."""
    id_heading = ""
    """The column with that id."""
    grade_heading = r"(?P<title>.*)"
    """Matches an assignment's heading, with the groups `title`, and perhaps `id` and `maximum`."""
    upload_headings: tuple[str, ...] = ()
    """The columns that an import needs beside the id and the grade. With none, all is kept."""
    takes_extra_credit = True

    def recognise(self, table: Table) -> Table | None:
        """The table, if it is this platform's, with any translated headings keyed in English."""
        return None

    def person(self, table: Table, row: Row, person: Person) -> Person | None:
        """Add what only this platform's rows say. None if the row is not a student's."""
        return person

    def grade_column(self, table: Table, index: int) -> GradeColumn | None:
        """The assignment in this column, if it holds one."""
        heading = table.header[index]
        if not (match := re.fullmatch(self.grade_heading, heading, re.IGNORECASE)):
            return None
        fields = match.groupdict("")
        maximum = fields.get("maximum") or self.maximum(table, index)
        return GradeColumn(index, heading, fields["title"], fields.get("id", ""), maximum)

    def maximum(self, table: Table, index: int) -> str:
        """What the column is out of, where that is stated outside its heading."""
        return ""

    def only_column(self, table: Table) -> GradeColumn | None:
        """The column to fill, in a file that is about one assignment only."""
        return None

    def why_no_grade(self, table: Table, row: Row, column: GradeColumn) -> str | None:
        return (
            "they are excused" if squash(row[column.index]) in ("ex", "excused", "exempt") else None
        )

    def import_notes(self, written: Sequence[Mark], unmatched: Sequence[Mark]) -> list[str]:
        """What the instructor must know before importing these marks."""
        return []
