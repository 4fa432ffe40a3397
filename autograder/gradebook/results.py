"""Reading the gradebook: each student's standing, with manual marks and lateness applied."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any, Literal

import sqlalchemy as sql
from nbgrader import api

from autograder.course import Assignment
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Record
from autograder.inert import safe_name
from autograder.platforms import Lateness, late_penalty

Status = Literal["graded", "review", "unreadable", "missing"]


@dataclass
class Result:
    """One student and assignment, as the gradebook has it now."""

    record: Record
    assignment: Assignment | None
    """None for an unreadable file of no known lesson."""
    status: Status
    reasons: list[str]
    """Why a person is needed."""
    marks: dict[str, float | None] = field(default_factory=dict)
    """By grade id: the marker's score or else the grader's, with extra credit. None if unmarked."""
    comments: dict[str, str] = field(default_factory=dict)
    lateness: Lateness = field(default_factory=lambda: Lateness(0.0, ""))

    @property
    def student(self) -> str:
        return self.record.hand_in.student

    @property
    def key(self) -> tuple[str, str]:
        return self.record.lesson, safe_name(self.student)

    @property
    def auto_score(self) -> float | None:
        return self.record.outcome.total if self.record.outcome else None

    @property
    def auto_max(self) -> float | None:
        if self.assignment is None:
            return None
        return sum(self.assignment.points[test] for test in self.assignment.tests)

    @property
    def maximum(self) -> float | None:
        return sum(self.assignment.points.values()) if self.assignment else None

    @property
    def unmarked(self) -> list[str]:
        return [name for name, mark in self.marks.items() if mark is None]

    @property
    def total(self) -> float | None:
        """The final score, after any late penalty. None until nothing about it is in doubt."""
        if self.status != "graded" or self.unmarked or self.lateness.fraction is None:
            return None
        earned = sum(mark or 0.0 for mark in self.marks.values())
        return round(earned * (1 - self.lateness.fraction), 2)


def results_of(ledger: Ledger, keys: set[tuple[str, str]]) -> Iterator[Result]:
    """Yield the results with these keys, by lesson and student."""
    for lesson in sorted({lesson for lesson, _ in keys}):
        yield from (result for result in results(ledger, lesson) if result.key in keys)


def results(ledger: Ledger, lesson: str) -> Iterator[Result]:
    """Yield one assignment's results, by student. The lesson "" has the files of no known one."""
    assignment = ledger.course.assignments.get(lesson)
    _, notebook = ledger.register(assignment) if assignment else ("", "")
    handed, parent = api.SubmittedNotebook, api.SubmittedAssignment

    def rows(*columns: Any, table: Any = None) -> Any:
        query = sql.select(parent.student_id, *columns).select_from(parent).join(handed)
        if table is not None:
            query = query.join(table, table.notebook_id == handed.id)
            query = query.join(api.BaseCell, api.BaseCell.id == table.cell_id)
        return ledger.db.execute(query.where(handed.notebook_id == notebook))

    marks: dict[str, dict[str, float | None]] = defaultdict(dict)
    comments: dict[str, dict[str, str]] = defaultdict(dict)
    scores = api.Grade.auto_score, api.Grade.manual_score, api.Grade.extra_credit
    excess: dict[str, list[str]] = defaultdict(list)
    for student, name, auto, manual, extra in rows(api.BaseCell.name, *scores, table=api.Grade):
        score = auto if manual is None else manual
        marks[student][name] = None if score is None else score + (extra or 0)
        if assignment and (manual or 0) > assignment.points[name]:
            worth = assignment.points[name]
            excess[student].append(f"{name} is marked {manual:g} out of {worth:g}. Mark it again.")
    for student, name, text in rows(
        api.BaseCell.name, api.Comment.manual_comment, table=api.Comment
    ):
        if text:
            comments[student][name] = text
    standing = {student: rest for student, *rest in rows(handed.flagged, parent.extension)}

    settings, homework = ledger.course.settings, ledger.course.settings.homework(lesson)
    stored = ledger.db.scalar(sql.select(api.Assignment.duedate).filter_by(name=lesson))
    due = stored and stored.replace(tzinfo=UTC)
    for record in ledger.records(lesson=lesson):
        hand_in, student = record.hand_in, safe_name(record.hand_in.student)
        if record.outcome is None or student not in standing:
            yield Result(
                record, assignment, "unreadable" if record.problem else "missing", record.doubts
            )
            continue
        flagged, granted = standing[student]
        extension = homework.extensions.get(hand_in.student) or (due and granted and due + granted)
        lateness = late_penalty(
            settings.late,
            due=due,
            submitted=hand_in.time,
            flagged_late=hand_in.late,
            extension=extension or None,
            timezone=settings.timezone,
        )
        if hand_in.late_percent is not None:
            lateness = Lateness(
                hand_in.late_percent / 100, f"Late penalty: {hand_in.late_percent:g}%."
            )
        reasons = (record.doubts or ["Flagged in the Formgrader."]) if flagged else []
        reasons += [lateness.note] * (lateness.fraction is None)
        reasons += excess[student]
        if assignment and record.version != assignment.version:
            reasons.append("The assignment has changed since this was graded. Run `mfrl grade`.")
        status: Status = "review" if reasons else "graded"
        yield Result(
            record, assignment, status, reasons, marks[student], comments[student], lateness
        )
