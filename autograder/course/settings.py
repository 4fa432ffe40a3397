"""`course.toml`: the one file in which an instructor sets up a term."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.course.late import LatePolicy
from autograder.errors import UserError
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
# groups = [["48213", "48214"], ["Bo Birch", "Cy Cedar"]]
# late = {{ percent_per_day = 20 }}  # In place of the term's.

# [late]
# percent_per_day = 10
# grace_minutes = 15
# max_percent = 50
# slip_days = 3  # Free late days, for the whole term.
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
    groups: dict[str, list[str]] | Literal["roster"] = field(default_factory=dict)
    """The members' ids or names, by the group's name; or else the roster's column of groups."""
    late: LatePolicy | None = None


@dataclass(frozen=True)
class Settings:
    timezone: ZoneInfo
    limits: Limits
    late: LatePolicy
    assignments: dict[str, Homework]

    def homework(self, name: str) -> Homework:
        return self.assignments.get(name, Homework())

    def late_policy(self, name: str) -> LatePolicy:
        return self.homework(name).late or self.late


def read_settings(path: Path) -> Settings:
    """Read the file, refusing any key that is not known: a misspelt one would change grades."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        _only(table, ["format", "timezone", "limits", "late", "assignments"], "the file")
        _check_format(table.get("format", FORMAT))
        zone = _zone(table.get("timezone", "UTC"))
        for name, kind in (("limits", Limits), ("late", LatePolicy)):
            _only(table.get(name, {}), kind.__dataclass_fields__, f"[{name}]")
        late = LatePolicy(**table.get("late", {}))
        entries = _table(table.get("assignments", {}), "assignments")
        homeworks = {name: _homework(name, entry, zone, late) for name, entry in entries.items()}
        return Settings(zone, Limits(**table.get("limits", {})), late, homeworks)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    except (UserError, ValueError, TypeError) as error:
        raise UserError(f"{path}: {error}") from None


def _check_format(value: Any) -> None:
    if value in (FORMAT, str(FORMAT)):
        return
    if str(value).isdecimal() and int(value) > FORMAT:
        raise UserError(f"format {value} needs a newer version of mfrl.")
    raise UserError(f"format must be {FORMAT}, not {value!r}.")


def _zone(name: Any) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise UserError(f'timezone must be a name such as "Europe/Oslo", not {name!r}.') from None


def _homework(name: str, entry: Any, zone: ZoneInfo, late: LatePolicy) -> Homework:
    where = f"[assignments.{name}]"
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"{where} needs a name made of letters, digits, - and _.")
    keys = ["lesson", "exercises", "points", "due", "extensions", "title", "groups", "late"]
    _only(entry, keys, where)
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
        _groups(entry.get("groups", {}), f"groups in {where}"),
        _own_policy(entry["late"], late, f"late in {where}") if "late" in entry else None,
    )


def _groups(value: Any, what: str) -> dict[str, list[str]] | Literal["roster"]:
    if value == "roster":
        return "roster"
    if isinstance(value, list):
        value = {f"group {number} of the list": members for number, members in enumerate(value, 1)}
    if not (isinstance(value, dict) and all(isinstance(each, list) for each in value.values())):
        raise UserError(f'{what} must be lists of students, as in [["ann", "bo"]], or "roster".')
    return {name: [str(member) for member in members] for name, members in value.items()}


def _own_policy(table: Any, usual: LatePolicy, what: str) -> LatePolicy:
    """A homework changes only the settings that it names. The slip days are the term's."""
    _only(table, [name for name in LatePolicy.__dataclass_fields__ if name != "slip_days"], what)
    return replace(usual, **table)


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
