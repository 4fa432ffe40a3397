"""`course.toml`: the one file in which an instructor sets up a term."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.errors import UserError
from autograder.platforms import LatePolicy
from autograder.sandbox import Limits

FORMAT = 1

TEMPLATE = f"""\
format = {FORMAT}
timezone = "UTC"  # For due dates, and for the times in a platform's download.

# Each whole lesson is already an assignment, under its own name. To set a due date, choose the
# exercises or change their points, describe an assignment:
#
# [assignments.hw1]
# lesson = "05_control"
# due = 2030-03-01 23:59:00
# points = {{ epsilon_greedy = 2, q_learning = 5, why_off_policy = 3 }}
# extensions = {{ "48213" = 2030-03-04 23:59:00 }}

# [late]
# percent_per_day = 10
# grace_minutes = 15
# max_percent = 50
# flagged_percent = 10  # Canvas flags late work but gives no time.

# [limits]  # For one exercise of one submission.
# cpu_seconds = 10
# memory_mb = 1024
"""


@dataclass(frozen=True)
class Homework:
    """One entry of `[assignments]`."""

    lesson: str | None = None
    points: dict[str, float | None] | None = None
    """The exercises and questions to grade. None stands for the lesson's own choice or points."""
    due: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)
    title: str | None = None


@dataclass(frozen=True)
class Settings:
    timezone: ZoneInfo
    limits: Limits
    late: LatePolicy
    assignments: dict[str, Homework]

    def homework(self, name: str) -> Homework:
        return self.assignments.get(name, Homework())


def read_settings(path: Path) -> Settings:
    """Read the file, refusing any key that is not known: a misspelt one would change grades."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        _only(table, ["format", "timezone", "limits", "late", "assignments"], "the file")
        if table.get("format", FORMAT) != FORMAT:
            raise UserError(f"format {table['format']} needs a newer version of mfrl.")
        zone = ZoneInfo(table.get("timezone", "UTC"))
        for name, kind in (("limits", Limits), ("late", LatePolicy)):
            _only(table.get(name, {}), kind.__dataclass_fields__, f"[{name}]")
        return Settings(
            zone,
            Limits(**table.get("limits", {})),
            LatePolicy(**table.get("late", {})),
            {
                name: _homework(name, entry, zone)
                for name, entry in _table(table.get("assignments", {}), "assignments").items()
            },
        )
    except ZoneInfoNotFoundError:
        raise UserError(f'{path}: timezone must be a name such as "Europe/Oslo".') from None
    except (UserError, ValueError, TypeError) as error:
        raise UserError(f"{path}: {error}") from None


def _homework(name: str, entry: Any, zone: ZoneInfo) -> Homework:
    where = f"[assignments.{name}]"
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"{where} needs a name made of letters, digits, - and _.")
    _only(entry, ["lesson", "exercises", "points", "due", "extensions", "title"], where)
    points = _table(entry.get("points", {}), f"points in {where}")
    if not all(type(p) in (int, float) and 0 <= p < 1e6 for p in points.values()):
        raise UserError(f"points in {where} must be numbers, 0 or more.")
    if not isinstance(entry.get("exercises", []), list):
        raise UserError(f"exercises in {where} must be a list of names.")
    extensions = _table(entry.get("extensions", {}), f"extensions in {where}")
    return Homework(
        str(entry["lesson"]) if "lesson" in entry else None,
        dict.fromkeys(map(str, entry.get("exercises", []))) | points or None,
        _moment(entry["due"], zone, f"due in {where}") if "due" in entry else None,
        {who: _moment(when, zone, f"{who}'s extension") for who, when in extensions.items()},
        str(entry["title"]) if "title" in entry else None,
    )


def _moment(value: Any, zone: ZoneInfo, what: str) -> datetime:
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        value = (datetime if len(value) > 10 else date).fromisoformat(value)
    if not isinstance(value, date):
        raise UserError(f"{what} must be written like 2030-03-01 23:59:00, not {value!r}.")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time(23, 59, 59))
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _table(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError(f"{what} must be a table of names and values.")
    return value


def _only(table: Any, known: Iterable[str], where: str) -> None:
    if unknown := _table(table, where).keys() - set(known):
        raise UserError(f"{where} has no setting {min(unknown)!r}. It has {', '.join(known)}.")
