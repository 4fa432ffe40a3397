"""Blackboard: `HW_otern_attempt_2031-03-04-21-07-55_hw.ipynb`, and the Grade Center's file."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

from .interface import Download, GradeColumn, Platform, Sender
from .listing import MB, UnreadableFile
from .table import Table


class Blackboard(Platform):
    name = "blackboard"
    flat = True
    # Here `id` is the assignment's title and the user name together.
    prefix = re.compile(
        r"(?P<prefix>(?P<id>.+?_.+?)_[^\W\d_]+_(?P<time>20\d\d(?:-\d\d){5}))(?:_|(?=\.txt$))"
    )
    has_download_ids = True
    id_heading = "username"
    upload_headings = ("lastname", "firstname", "studentid")
    # A calculated column, which takes no grades, says "up to" before its maximum.
    grade_heading = r"(?P<title>.*)\[Total Pts: (?P<maximum>[\d.,]+)(?: [^\]]*)?\] ?\|?(?P<id>\d*)"

    def senders(self, download: Download) -> dict[str, Sender]:
        found, files = download.matches, download.files
        # Titles and user names can both hold underscores. A receipt says where the title ends;
        # without one, the title is what all the names share.
        fields = zip(*(match["id"].split("_")[:-1] for match in found.values()))
        shared = takewhile(lambda field: len(set(field)) == 1, fields)
        title_length = sum(len(field[0]) + 1 for field in shared)
        receipts = {top for top in files.keys() & found if top == f"{found[top]['prefix']}.txt"}
        people = {}
        for top in receipts:
            with suppress(UnreadableFile):
                line = files[top].read(MB)[:500].decode(errors="replace").partition("\n")[0]
                person = re.match(r".*?: *(.*) \(([^()]+)\)\s*$", line)
                if person and found[top]["id"].endswith(f"_{person[2]}"):
                    people[found[top]["id"]] = person[2], person[1]
        return {
            top: Sender(
                *people.get(match["id"], (match["id"][title_length:], "")),
                platform=self.name,
                submitted=_time(match["time"], download.zone),
                prefix_length=0 if top in receipts else match.end(),
            )
            for top, match in found.items()
        }

    def feedback_path(self, prefix: str, origin: str) -> None:
        return None

    def recognise(self, table: Table) -> Table | None:
        marked = table.has("lastaccess") or any("totalpts" in key for key in table.keys)
        return table if table.has("username") and marked else None

    def grade_column(self, table: Table, index: int) -> GradeColumn | None:
        """A column's cells are written as it displays them, which its heading names last."""
        column = super().grade_column(table, index)
        if not column or re.search(r"(\d|score)\][ |\d]*$", column.heading, re.IGNORECASE):
            return column
        if "percentage]" in column.heading.casefold():
            return replace(column, maximum="100")
        return replace(column, problem="does not show points. Set its primary display to Score")


def _time(text: str, zone: ZoneInfo) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S").replace(tzinfo=zone)
    return None
