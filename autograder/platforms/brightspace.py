"""Brightspace: `512-88 - Odo Tern - Mar 4, 2031 907 PM/hw.ipynb`, and its file of grades."""

import re
from dataclasses import replace

from .interface import Download, Platform, Sender
from .table import Table
from .times import english_time, in_zone


class Brightspace(Platform):
    name = "brightspace"
    prefix = re.compile(
        r"(?P<prefix>(?P<id>\d+)-(?P<other>\d+) - (?P<name>.+?) ?- "
        r"(?P<time>(?:(?! - ).){0,30}\b20\d\d\b.*?))(?: - |$)"
    )
    has_download_ids = False
    upload_headings = ("orgdefinedid", "username", "lastname", "firstname", "endoflineindicator")
    grade_heading = r"(?P<title>.*) Points Grade(?: <Numeric MaxPoints:(?P<maximum>[\d.,]+).*)?"

    def senders(self, download: Download) -> dict[str, Sender]:
        found = download.matches
        # One number is the user's and one the assignment's, and samples disagree about their order.
        first, second = ({match[group] for match in found.values()} for group in ("id", "other"))
        user = "other" if len(first) == 1 < len(second) else "id"
        return {
            top: replace(
                self.sender(match),
                student=match[user],
                submitted=in_zone(english_time(match["time"]), download.zone),
            )
            for top, match in found.items()
        }

    def feedback_path(self, prefix: str, origin: str) -> str:
        in_folder = origin.startswith(f"{prefix}/")
        return f"{prefix}/feedback.html" if in_folder else f"{prefix} - feedback.html"

    def recognise(self, table: Table) -> Table | None:
        return table if table.columns("endoflineindicator", "orgdefinedid") else None
