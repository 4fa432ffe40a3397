"""Submission times, as the platforms write them. A time that cannot be read is None."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ENGLISH = re.compile(
    r"\b(?:(?P<day_first>\d\d?) )?(?P<month>[a-z]{3})[a-z]*\.?(?: (?P<day>\d\d?))?,? "
    r"(?P<year>\d{4}),?\s(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)\s?(?P<half>am|pm)?"
)


def english_time(text: str) -> datetime | None:
    """Find `Mar 4, 2031 907 PM` or `4 March 2031, 21:07`. The result has no zone."""
    if found := _ENGLISH.search(text.lower()):
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + (12 if found["half"] == "pm" else 0)
        day = int(found["day"] or found["day_first"] or 0)
        with suppress(ValueError):
            month = _MONTHS.index(found["month"]) + 1
            return datetime(int(found["year"]), month, day, hour, int(found["minute"]))
    return None


def in_zone(time: datetime | None, zone: ZoneInfo) -> datetime | None:
    return time and time.replace(tzinfo=zone)


def nbgrader_time(text: str, timezone: ZoneInfo) -> datetime | None:
    """Read `2031-03-04 21:07:55.123456 UTC`; like nbgrader, take a bare time as UTC."""
    found = re.fullmatch(r"(2\d{3}-.+?) ?([A-Z]*)", text.strip())
    if not found:
        return None
    with suppress(ValueError):
        time, zone = datetime.fromisoformat(re.sub(r" (?=[+-])", "", found[1])), found[2]
        if zone in ("", "Z", "UTC", "GMT"):
            return time.replace(tzinfo=time.tzinfo or UTC)
        # Abbreviations are not unique in the world, so only the course's own are trusted.
        for fold in (0, 1):
            local = time.replace(tzinfo=timezone, fold=fold)
            if local.tzname() == zone:
                return local
    return None
