"""A person's decisions. Each is logged, and takes effect at the ledger's next commit."""

import math
from typing import Any

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.gradebook.groups import groups_of
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Marking, Record, Student, Void
from autograder.gradebook.results import Result, results, store_penalties
from autograder.gradebook.students import label


def result_for(ledger: Ledger, assignment: str, student: Student) -> Result:
    """Return a student's standing, or say why there is none."""
    for result in results(ledger, assignment):
        if {result.student, result.record.student} & set(student.ids):
            return result
    if student.dropped:
        raise UserError(f"{label(student)} has been dropped. `mfrl drop --undo` takes that back.")
    raise UserError(f"{label(student)} has no work for {assignment}.")


def own_record(ledger: Ledger, result: Result, typed: str) -> Record:
    """Return the work that came under the typed id or from that student, or else their group's."""
    name = result.record.assignment
    own = (ledger.record(name, typed), ledger.record(name, result.student))
    return next((record for record in own if record and record.outcome), result.record)


def question_id(assignment: Assignment, text: str) -> str:
    """Return the graded cell that a name such as "q_learning", "5.3" or "q5.1" stands for."""
    tasks = assignment.tasks.values()
    found = [task.grade_id for task in tasks if text.lower() in (task.name.lower(), task.number)]
    if text in assignment.tasks:
        return text
    if len(found) != 1:
        names = ", ".join(task.grade_id if found else task.name for task in tasks)
        raise UserError(f"{text!r} is not one question of {assignment.name}. It has {names}.")
    return found[0]


def set_mark(
    ledger: Ledger, record: Record, grade_id: str, marking: Marking, *, comment: str | None = None
) -> None:
    """Give a manual mark, or with no points take it away. A `comment` of None leaves that be."""
    points, marker, reason = marking.points, marking.marker, marking.reason
    record, submission = _graded(ledger, record)
    task = ledger.course.assignments[record.assignment].tasks[grade_id]
    if points is not None and not (math.isfinite(points) and 0 <= points <= task.points):
        raise UserError(f"{task.name} takes a mark from 0 to {task.points:g}, not {points:g}.")
    grade = next(grade for grade in submission.grades if grade.name == grade_id)
    was = grade.auto_score if grade.manual_score is None else grade.manual_score
    grade.manual_score = points
    grade.needs_manual_grade = points is None and grade.auto_score is None
    for row in submission.comments:
        if row.name == task.name and comment is not None:
            row.manual_comment = comment or None
    record.markings[grade_id] = marking

    # Whoever marks the answer as it is now has settled the doubt about the old mark.
    had_doubts = bool(record.doubts)
    record.stale_marks = [name for name in record.stale_marks if name not in (grade_id, task.name)]
    if had_doubts and not record.doubts:
        submission.flagged = False
    ledger.put(record)
    now = grade.auto_score if points is None else points
    what = f"{task.name}: {_spelled(was)} → {_spelled(now)}"
    ledger.log(
        record.assignment, record.student, f"{what}, by {marker}" if marker else what, reason
    )


def accept(
    ledger: Ledger,
    record: Record,
    *,
    late_percent: float | None = None,
    late_days: int | None = None,
    reason: str = "",
) -> None:
    """Let this work and its marks stand, also in place of any that a partner handed in."""
    record, submission = _graded(ledger, record)
    if late_percent is not None and not 0 <= late_percent <= 100:
        raise UserError(f"A late penalty is from 0 to 100 percent, not {late_percent}.")
    what = "accepted"
    if late_percent is not None or late_days is not None:
        record.late_percent, record.late_days = late_percent, late_days
        what += f", {late_days} days late" if late_percent is None else f", {late_percent:g}% off"
    submission.flagged = False
    for grade in submission.grades:
        grade.needs_manual_grade = grade.manual_score is None and grade.auto_score is None
    for other in rivals(ledger, record):
        other.yields = True
        ledger.put(other)
    record.yields = False
    ledger.put(record)
    ledger.log(record.assignment, record.student, what, reason)


def void(ledger: Ledger, assignment: Assignment, grade_id: str, how: Void | None) -> str:
    """Take a question out of the grade or, with None, put it back. Its marks are kept."""
    name = assignment.tasks[grade_id].name
    with ledger.editing_state(assignment.name) as state:
        if how:
            state.voided[grade_id] = how
            what = "voided, with full marks for all" if how.full_marks else "voided"
        elif state.voided.pop(grade_id, None):
            what = "counts again"
        else:
            raise UserError(f"{name} has not been voided.")
    ledger.log(assignment.name, "", f"{name}: {what}", how.reason if how else "")
    store_penalties(ledger, assignment.name)
    return f"{name}: {what}"


def drop(ledger: Ledger, student: Student, *, dropped: bool, reason: str = "") -> None:
    """Leave a student out of every table and export, or take them back. Their work is kept."""
    student.dropped = dropped
    ledger.students.save(student)
    ledger.log("", student.id, "dropped" if dropped else "taken back", reason)


def _graded(ledger: Ledger, record: Record) -> tuple[Record, Any]:
    """Return the record as it is stored now, with nbgrader's submission."""
    stored = ledger.record(record.assignment, record.student)
    submission = ledger.submission(record.assignment, record.student)
    if not (stored and stored.outcome and submission):
        raise UserError(f"{record.student} has no graded work for {record.assignment}.")
    return stored, submission


def rivals(ledger: Ledger, record: Record) -> list[Record]:
    """Return the work that came under the student's other ids, or from their partners."""
    student = ledger.students[record.student]
    found = [ledger.record(record.assignment, filed_id) for filed_id in student.ids]
    for group in groups_of(ledger, record.assignment):
        if student in (*group.members, group.uploader):
            found += group.records(ledger, record.assignment)
    return [other for other in found if other and other.student != record.student]


def _spelled(points: float | None) -> str:
    return "unmarked" if points is None else f"{points:g}"
