"""What lateness costs."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from autograder.errors import UserError

_MINUTES_IN_A_YEAR = 365 * 24 * 60


@dataclass(frozen=True)
class LatePolicy:
    """A share of the score lost for each started day, once the grace period is over."""

    percent_per_day: float = 0
    grace_minutes: float = 0
    max_percent: float = 100
    flagged_percent: float | None = None
    """The penalty for work that the platform flags as late without giving a time."""

    def __post_init__(self) -> None:
        limits = {"percent_per_day": 100, "grace_minutes": _MINUTES_IN_A_YEAR, "max_percent": 100}
        if self.flagged_percent is not None:
            limits["flagged_percent"] = 100
        for name, top in limits.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not (
                isinstance(value, int | float) and 0 <= value <= top
            ):
                raise UserError(f"{name} must be a number from 0 to {top}, not {value!r}.")


@dataclass(frozen=True)
class Lateness:
    """The share of the whole score that is lost, or None where a person has to decide."""

    fraction: float | None
    note: str


def late_penalty(
    policy: LatePolicy,
    *,
    due: datetime | None,
    submitted: datetime | None,
    flagged_late: bool,
    extension: datetime | None,
    timezone: tzinfo,
) -> Lateness:
    """A known time outranks the platform's flag, and an extension never shortens a deadline."""
    deadline = max((_utc(time) for time in (due, extension) if time), default=None)
    charges = policy.percent_per_day > 0 and policy.max_percent > 0
    if submitted is None or deadline is None:
        unknown = "submission time" if submitted is None else "due date"
        if flagged_late and policy.flagged_percent is not None:
            if extension:
                return Lateness(None, "Flagged late, with an extension but no submission time.")
            percent = policy.flagged_percent
            return Lateness(percent / 100, f"Flagged late: {percent:g}% off.")
        if flagged_late and charges:
            return Lateness(None, f"Flagged late, but the {unknown} is not known.")
        if flagged_late:
            return Lateness(0.0, "Flagged late; no penalty.")
        return Lateness(0.0, "")
    delay = _delay(deadline, submitted, timezone)
    if delay <= timedelta(0):
        extended = due is not None and _delay(due, submitted, timezone) > timedelta(0)
        return Lateness(0.0, "On time, with an extension." if extended else "")
    if delay <= timedelta(minutes=policy.grace_minutes):
        return Lateness(0.0, f"{_spell(delay)} late, within the grace period.")
    percent = min(math.ceil(delay / timedelta(days=1)) * policy.percent_per_day, policy.max_percent)
    cost = f"{percent:g}% off" if charges else "no penalty"
    return Lateness(percent / 100, f"{_spell(delay)} late: {cost}.")


def _delay(deadline: datetime, submitted: datetime, timezone: tzinfo) -> timedelta:
    """How late the work is, in whole minutes: all of the deadline's minute is on time.

    Across a clock change, the time that passed and the course's wall clock differ by an hour.
    The student gets the shorter of the two.
    """
    start, end = (_utc(time).replace(second=0, microsecond=0) for time in (deadline, submitted))
    # Python subtracts two times of one zone by the wall clock.
    return min(end - start, end.astimezone(timezone) - start.astimezone(timezone))


def _utc(time: datetime) -> datetime:
    if time.utcoffset() is None:
        raise UserError(f"The time {time} needs a time zone.")
    return time.astimezone(UTC)


def _spell(delay: timedelta) -> str:
    hours, minutes = divmod(delay // timedelta(minutes=1), 60)
    amounts = zip((*divmod(hours, 24), minutes), ("d", "h", "min"))
    return " ".join(f"{amount} {unit}" for amount, unit in amounts if amount)
