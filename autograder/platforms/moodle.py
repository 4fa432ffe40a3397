"""Moodle: `Odo Tern_512_assignsubmission_file/hw.ipynb`, and its two files of grades."""

import re
from collections.abc import Sequence
from dataclasses import replace

from .interface import GradeColumn, Mark, Platform
from .people import Person
from .table import Row, Table, number, squash
from .times import english_time

# A translated word and a number: "Participant 70412", "Teilnehmer/in70412".
_PARTICIPANT = re.compile(r"(\D{3,})(\d+)")


class Moodle(Platform):
    """An assignment's download, and its offline grading worksheet."""

    name = "moodle"
    # The default group has a name and no number.
    prefix = re.compile(
        r"(?P<prefix>(?P<name>[^_]*)_(?:(?P<id>\d*)_)?assignsubmission_[a-z0-9]+)(?:_|$)"
    )
    has_download_ids = True
    id_heading = "identifier"
    # An old copy of the comments would overwrite the ones written since.
    upload_headings = ("fullname", "lastmodifiedgrade")
    takes_extra_credit = False

    def recognise(self, table: Table) -> Table | None:
        if table.has("identifier", "grade") and any(
            k.startswith("lastmodified") for k in table.keys
        ):
            return table
        return _translated_worksheet(table)

    def person(self, table: Table, row: Row, person: Person) -> Person:
        if participant := _PARTICIPANT.fullmatch(person.id):
            person = replace(person, id=participant[2], anonymous_name=participant[1])
        # A due date is listed only where it is overridden. An extension is part of the status.
        extension = table.cell(row, "status").casefold().partition("extension")[2]
        deadlines = map(english_time, (extension, table.cell(row, "duedate")))
        return replace(
            person,
            submitted=english_time(table.cell(row, "lastmodifiedsubmission")),
            extension=max(filter(None, deadlines), default=None),
        )

    def only_column(self, table: Table) -> GradeColumn:
        (index,) = table.columns("grade")
        maximum = next(filter(None, (table.cell(row, "maximumgrade") for row in table.body)), "")
        problem = "is graded on a scale. Set the assignment to points" if table.has("scale") else ""
        return GradeColumn(index, table.header[index], "", maximum=maximum, problem=problem)

    def why_no_grade(self, table: Table, row: Row, column: GradeColumn) -> str | None:
        locked = squash(table.cell(row, "gradecanbechanged")) == "no"
        return "their grade is locked in Moodle" if locked else None

    def import_notes(self, written: Sequence[Mark], unmatched: Sequence[Mark]) -> list[str]:
        notes = [
            "Upload the grades before feedback.zip. Moodle skips a student whose grade or feedback "
            "changed after the worksheet was downloaded, so use a new worksheet for any correction."
        ]
        if unmatched:
            notes.append(
                "A group's work reaches its members only if the worksheet has a Group column."
            )
        return notes


class MoodleGradebook(Platform):
    """The gradebook of a whole course, in English."""

    name = "moodle"
    has_download_ids = False
    upload_headings = (
        *("firstname", "lastname", "surname", "idnumber", "username", "emailaddress"),
        "lastdownloadedfromthiscourse",  # With it, Moodle refuses to overwrite a newer grade.
    )
    grade_heading = r"(?!.*total ?\()(?:\w+: )?(?P<title>.*)\(Real\)"

    def recognise(self, table: Table) -> Table | None:
        marked = table.has("lastdownloadedfromthiscourse") or any(
            k.endswith("real") for k in table.keys
        )
        return table if marked else None


def _translated_worksheet(table: Table) -> Table | None:
    """Moodle translates a worksheet's headings, but their order is fixed."""
    wide = [row for row in table.rows if len(row.cells) > 5 and row[0]]
    body = [row for row in wide if _PARTICIPANT.fullmatch(row[0])]
    above = [row for row in wide if body and row.line < body[0].line]
    if not above or len({row[0].rstrip("0123456789") for row in body}) > 1:
        return None
    header = above[-1]
    columns = range(len(header.cells))
    # The maximum is the last column with one number all the way down.
    values = [{number(row[i]) for row in body} for i in columns]
    maximum = max(
        (i for i in columns[2:] if len(values[i]) == 1 and None not in values[i]), default=0
    )
    # The two "Last modified (...)" keep their brackets in translation.
    dated = [i for i in columns[maximum:] if header[i].endswith(")")]
    if not maximum or dated[:1] != [maximum + 2]:
        return None
    emails = [i for i in columns[:maximum] if all("@" in row[i] for row in body)]
    keys = {0: "identifier", maximum - 1: "grade", maximum: "maximumgrade"}
    keys |= {dated[0]: "lastmodifiedsubmission", dated[:2][-1]: "lastmodifiedgrade"}
    keys |= dict.fromkeys(emails, "email")
    if maximum > 3:  # Under anonymous marking, only the status lies before the grade.
        keys[1] = "fullname"
    if emails and emails[-1] + 2 < maximum - 1:  # After the address come the status and any group.
        keys[emails[-1] + 2] = "group"
    return replace(table, header=header, keys=tuple(keys.get(i, "") for i in columns))
