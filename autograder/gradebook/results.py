"""Reading the gradebook: each student's standing, with marks, groups and lateness applied."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.errors import UserError
from autograder.gradebook.deadlines import Deadlines, SlipDays, due_date
from autograder.gradebook.groups import Group, groups_of, work_that_counts
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import HandIn, Record, Student
from autograder.gradebook.result import Grade, Result
from autograder.inert import safe_name

__all__ = ["Result", "in_order_due", "results", "results_of", "store_penalties", "unknown_students"]


def results(ledger: Ledger, assignment: str, used: SlipDays | None = None) -> Iterator[Result]:
    """Yield one assignment's results, by student. "" has the files of no known assignment.

    `used` has the slip days spent on earlier assignments, if the caller has counted them.
    """
    if used is None:
        used = {}
        if ledger.course.settings.late.slip_days and assignment in (order := in_order_due(ledger)):
            for earlier in order[: order.index(assignment)]:
                for _ in _Reader(ledger, earlier, used).results():
                    pass
    return _Reader(ledger, assignment, used).results()


def results_of(ledger: Ledger, keys: set[tuple[str, str]]) -> Iterator[Result]:
    """Yield the results that these records count for, by assignment and student."""
    for assignment in sorted({assignment for assignment, _ in keys}):
        for result in results(ledger, assignment):
            if result.key in keys or (assignment, safe_name(result.record.student)) in keys:
                yield result


def in_order_due(ledger: Ledger) -> list[str]:
    """Return the assignments that have records, the undated ones last."""

    def when(name: str) -> float:
        due = due_date(ledger, name)
        return due.timestamp() if due else float("inf")

    return sorted(filter(None, ledger.graded_assignments()), key=when)


def unknown_students(ledger: Ledger, assignment: str) -> list[str]:
    """Say which of the ids and names in `course.toml` are not those of exactly one student."""
    homework, students = ledger.course.settings.homework(assignment), ledger.students
    named = [("extension", who) for who in homework.extensions]
    if homework.groups != "roster":
        named += [("group member", who) for group in homework.groups.values() for who in group]
    return [
        f"The {what} {who!r} of {assignment} has no effect. {students.why_not_found(who, found)}"
        for what, who in named
        if len(found := students.matching(who)) != 1
    ]


def store_penalties(ledger: Ledger, assignment: str) -> None:
    """Tell nbgrader what lateness costs, so that its own totals agree with ours."""
    handed, parent = api.SubmittedNotebook, api.SubmittedAssignment
    query = sql.select(parent.student_id, handed.id, handed.late_submission_penalty)
    query = query.select_from(parent).join(handed).join(api.Assignment)
    used: SlipDays = {}
    # Slip days that one homework spends change the penalties of the later ones.
    for name in in_order_due(ledger) if ledger.course.settings.late.slip_days else [assignment]:
        rows = ledger.db.execute(query.where(api.Assignment.name == name))
        stored = {student: (key, penalty or 0) for student, key, penalty in rows}
        for result in results(ledger, name, used):
            key, penalty = stored.get(safe_name(result.student), (None, 0))
            if key and result.grades and penalty != result.penalty:
                update = sql.update(handed.__table__).filter_by(id=key)
                ledger.db.execute(update.values(late_submission_penalty=result.penalty))


@dataclass
class _Submission:
    """What nbgrader's tables say of one student's work."""

    flagged: bool = False
    extension: timedelta | None = None
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)


class _Reader:
    def __init__(self, ledger: Ledger, name: str, used: SlipDays) -> None:
        self.ledger, self.name, self.state = ledger, name, ledger.state(name)
        self.assignment = ledger.course.assignments.get(name)
        self.obstacle = ledger.course.set_aside.get(name, "")
        try:
            self.submissions = self._submissions()
        except UserError as error:  # One assignment's conflict must not hide the term's others.
            self.submissions, self.obstacle = {}, str(error)
        self.deadlines = Deadlines(ledger, name, used)
        self.checks = ledger.course.checks_fingerprint(name) if self.assignment else ""

    def results(self) -> Iterator[Result]:
        ledger = self.ledger
        filed: dict[str, list[str]] = defaultdict(list)
        for filed_id in ledger.filed_ids(self.name):
            filed[ledger.students[filed_id].id].append(filed_id)
        group_of: dict[str, Group] = {}
        for group in groups_of(ledger, self.name):
            if group.records(ledger, self.name):
                group_of |= {member.id: group for member in group.members}
                filed.pop(group.uploader.id if group.uploader else "", None)
        for student in map(ledger.students.__getitem__, sorted({*filed, *group_of})):
            if student.dropped:
                continue
            own = ledger.record_of(self.name, filed[student.id])
            if student.id in group_of:
                result = self._shared(student, own, group_of[student.id])
            else:
                assert own
                result = self._result(student, own, own.hand_in, [])
            graded = [each for each in filed[student.id] if each in self.submissions]
            if len(graded) > 1 and not self._has_yielded(graded):
                doubt = f"Work came under each of the ids {' and '.join(graded)}."
                result.hold(doubt, "accept")
            yield result

    def _has_yielded(self, ids: list[str]) -> bool:
        records = [self.ledger.record(self.name, each) for each in ids]
        return sum(not record.yields for record in records if record) == 1

    def _shared(self, student: Student, own: Record | None, group: Group) -> Result:
        records = group.records(self.ledger, self.name)
        marks = {record.student: self._manual_marks(record) for record in records}
        record, certain = work_that_counts(records, marks)
        active = [member for member in group.members if not member.dropped]
        owner = next((member for member in active if record.student in member.ids), active[0])
        hand_in = own.hand_in if own else HandIn(student.id, student.name)
        if student is owner and (own is None or own.is_missing):
            hand_in = record.hand_in  # Feedback must go back by the way that the work came.
        partners = [member for member in group.members if member is not student]
        result = self._result(student, record, hand_in, partners)
        result.student, result.is_owner = own.student if own else student.id, student is owner
        if not certain:
            senders = " and ".join(record.student for record in records)
            result.hold(
                f"The files or marks of {senders} differ, but they are one group.", "accept"
            )
        for doubt in group.doubts:
            result.hold(doubt)
        return result

    def _manual_marks(self, record: Record) -> dict[str, float]:
        grades = self.submissions.get(safe_name(record.student), _Submission()).grades
        return {name: grade.manual for name, grade in grades.items() if grade.manual is not None}

    def _result(
        self, student: Student, record: Record, hand_in: HandIn, partners: list[Student]
    ) -> Result:
        result = Result(
            record, self.assignment, hand_in, hand_in.student, student.name, self.state, partners
        )
        submission = self.submissions.get(safe_name(record.student))
        if record.is_missing:
            result.status = "missing"
        elif record.outcome is None:
            result.status, result.reasons = "unreadable", record.doubts
        elif submission is None:
            self.deadlines.lateness(student, partners, record, None, 0)  # It spends slip days.
            result.hold(self.obstacle or "Its assignment or its scores have been deleted.")
        else:
            result.grades, result.comments = submission.grades, submission.comments
            result.lateness = self.deadlines.lateness(
                student, partners, record, submission.extension, result.earned
            )
            self._hold_if_in_doubt(result, submission)
        return result

    def _hold_if_in_doubt(self, result: Result, submission: _Submission) -> None:
        assert self.assignment
        record, course = result.record, self.ledger.course
        if submission.flagged:
            for doubt in record.doubts or ["Flagged in the Formgrader."]:
                result.hold(doubt, "accept")
            if len(record.attempts) > 1:
                result.remedies.append("choose")
        if result.lateness.fraction is None:
            result.hold(result.lateness.note, "late")
        for name, grade in result.grades.items():
            worth = self.assignment.points[name]
            if (grade.manual or 0) > worth and name not in self.state.voided:
                result.hold(f"{name} is marked {grade.manual:g} out of {worth:g}.", "set-mark")
        if record.checks != self.checks:
            result.hold("The assignment has changed since this was graded.", "grade")
        elif course.submitted_fingerprint(record.student, self.name) not in ("", record.folder):
            result.hold("The files in its folder have changed since this was graded.", "grade")

    def _submissions(self) -> dict[str, _Submission]:
        if self.assignment is None:
            return {}
        notebook = self.ledger.register(self.assignment).notebook_id
        handed, parent = api.SubmittedNotebook, api.SubmittedAssignment

        def rows(*columns: Any, table: Any = None) -> Any:
            query = sql.select(parent.student_id, *columns).select_from(parent).join(handed)
            if table is not None:
                query = query.join(table, table.notebook_id == handed.id)
                query = query.join(api.BaseCell, api.BaseCell.id == table.cell_id)
            return self.ledger.db.execute(query.where(handed.notebook_id == notebook))

        found = {
            student: _Submission(flagged, extension)
            for student, flagged, extension in rows(handed.flagged, parent.extension)
        }
        scores = api.Grade.auto_score, api.Grade.manual_score, api.Grade.extra_credit
        for student, name, auto, manual, extra in rows(api.BaseCell.name, *scores, table=api.Grade):
            found[student].grades[name] = Grade(auto, manual, extra or 0.0)
        comment = api.Comment.manual_comment
        for student, name, text in rows(api.BaseCell.name, comment, table=api.Comment):
            if text:
                found[student].comments[name] = text
        return found
