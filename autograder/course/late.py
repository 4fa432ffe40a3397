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
    slip_days: int = 0
    """How many late days are free for each student in the whole term."""
    max_slip_days: int = 365
    """How many of those one homework may take."""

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
        for name in ("slip_days", "max_slip_days"):
            if type(value := getattr(self, name)) is not int or value < 0:
                raise UserError(f"{name} must be a whole number, 0 or more, not {value!r}.")

    @property
    def is_set(self) -> bool:
        return self != LatePolicy()

    def slip_days_for(self, used: int) -> int:
        """Return how many slip days this homework may take, of a student who has used so many."""
        return max(0, min(self.slip_days - used, self.max_slip_days))


@dataclass(frozen=True)
class Lateness:
    """The share of the whole score that is lost, or None where a person has to decide."""

    fraction: float | None
    note: str
    delay: timedelta | None = None
    """How late the work is, if that is known. It is 0 within the grace period."""
    slip_days: int = 0


def late_penalty(
    policy: LatePolicy,
    *,
    due: datetime | None,
    submitted: datetime | None,
    flagged_late: bool,
    extension: datetime | None,
    timezone: tzinfo,
    slip_days: int = 0,
) -> Lateness:
    """A known time outranks the platform's flag, and an extension never shortens a deadline."""
    deadline = max((_utc(time) for time in (due, extension) if time), default=None)
    if submitted is None or deadline is None:
        if not flagged_late:
            return Lateness(0.0, "")
        return _flagged(
            policy, "due date" if submitted else "submission time", extension, slip_days
        )
    delay = _delay(deadline, submitted, timezone)
    if delay <= timedelta(0):
        extended = due is not None and _delay(due, submitted, timezone) > timedelta(0)
        return Lateness(0.0, "On time, with an extension." if extended else "", timedelta(0))
    if delay <= timedelta(minutes=policy.grace_minutes):
        return Lateness(0.0, f"{_spell(delay)} late, within the grace period.", timedelta(0))
    return charge_days(policy, delay, slip_days)


def charge_days(policy: LatePolicy, delay: timedelta, slip_days: int) -> Lateness:
    """Spend up to `slip_days` on the days that were started, and charge for the rest."""
    days = math.ceil(delay / timedelta(days=1))
    if not days:
        return Lateness(0.0, "", delay)
    spent = min(days, slip_days)
    percent = min((days - spent) * policy.percent_per_day, policy.max_percent)
    cost = f"{percent:g}% off" if percent else "no penalty"
    if spent:
        cost = f"{spent} slip {'day' if spent == 1 else 'days'} used, {cost}"
    return Lateness(percent / 100, f"{_spell(delay)} late: {cost}.", delay, spent)


def _flagged(
    policy: LatePolicy, unknown: str, extension: datetime | None, slip_days: int
) -> Lateness:
    """Judge work that the platform calls late, without saying by how much."""
    if slip_days:
        return Lateness(None, f"Flagged late, with slip days left but no {unknown}.")
    if policy.flagged_percent is not None:
        if extension:
            return Lateness(None, "Flagged late, with an extension but no submission time.")
        percent = policy.flagged_percent
        return Lateness(percent / 100, f"Flagged late: {percent:g}% off.")
    if policy.percent_per_day and policy.max_percent:
        return Lateness(None, f"Flagged late, but the {unknown} is not known.")
    return Lateness(0.0, "Flagged late; no penalty.")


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
