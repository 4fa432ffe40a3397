"""What lateness costs each student: the policy, extensions, slip days and nbgrader's plug-in."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import sqlalchemy as sql
from nbgrader import api

from autograder.course.late import Lateness, charge_days, late_penalty
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Record, Student
from autograder.inert import safe_name

SlipDays = dict[str, int | None]
"""How many each student has used so far. None if some lateness is still to be settled."""


def due_date(ledger: Ledger, assignment: str) -> datetime | None:
    """Return the date in `course.toml` or, if that has none, one set in the Formgrader."""
    due = ledger.course.settings.homework(assignment).due
    if due or ledger.state(assignment).due_is_ours:
        return due
    stored = ledger.db.scalar(sql.select(api.Assignment.duedate).filter_by(name=assignment))
    return stored and stored.replace(tzinfo=UTC)


class Deadlines:
    """The rules of one assignment. It adds the slip days that it spends to `used`."""

    def __init__(self, ledger: Ledger, assignment: str, used: SlipDays) -> None:
        settings = ledger.course.settings
        self.policy, self.timezone = settings.late_policy(assignment), settings.timezone
        self.plugin = None if self.policy.is_set else ledger.course.nbgrader.late_plugin
        self.due, self.used = due_date(ledger, assignment), used
        self.extensions: dict[str, datetime] = {}
        for who, until in settings.homework(assignment).extensions.items():
            if len(found := ledger.students.matching(who)) == 1:
                self.extensions[found[0].id] = max(until, self.extensions.get(found[0].id, until))

    def lateness(
        self,
        student: Student,
        partners: list[Student],
        record: Record,
        granted: timedelta | None,
        earned: float,
    ) -> Lateness:
        """`granted` is nbgrader's own extension. Any partner's extension serves the group."""
        if record.late_percent is not None:
            return Lateness(record.late_percent / 100, f"Late penalty: {record.late_percent:g}%.")
        used = self.used.get(student.id, 0)
        slip_days = self.policy.slip_days_for(used or 0)
        if record.late_days is not None:
            lateness = charge_days(self.policy, timedelta(days=record.late_days), slip_days)
        else:
            extensions = [self.extensions.get(each.id) for each in (student, *partners)]
            extensions += [record.roster_extension]
            extensions += [self.due + granted] if self.due and granted else []
            lateness = late_penalty(
                self.policy,
                due=self.due,
                submitted=record.time,
                flagged_late=record.hand_in.late,
                extension=max(filter(None, extensions), default=None),
                timezone=self.timezone,
                slip_days=slip_days,
            )
        if self.plugin:
            return self._by_plugin(record, lateness, earned)
        if slip_days and lateness.delay and used is None:
            return Lateness(None, "Late, and the slip days of an earlier homework are unsettled.")
        if slip_days and used is not None:
            unsettled = lateness.fraction is None
            self.used[student.id] = None if unsettled else used + lateness.slip_days
        return lateness

    def _by_plugin(self, record: Record, lateness: Lateness, earned: float) -> Lateness:
        assert self.plugin
        if lateness.delay is None and record.hand_in.late:
            return Lateness(None, "Flagged late, but nbgrader's late plug-in needs a time.")
        if not (lateness.delay and earned):
            return lateness
        seconds = lateness.delay.total_seconds()
        points = self.plugin.late_submission_penalty(safe_name(record.student), earned, seconds)
        points = min(max(points or 0, 0), earned)
        return replace(lateness, fraction=points / earned, note=f"Late: {points:g} points off.")
