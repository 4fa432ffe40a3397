"""Putting a result into nbgrader's tables, so that the Formgrader shows it."""

from typing import Any

from autograder.course import Assignment
from autograder.gradebook.records import Record
from autograder.gradebook.schema import naive_utc


def write_scores(
    submission: Any,
    names: dict[str, str],
    assignment: Assignment,
    record: Record,
    before: Record | None,
) -> None:
    """Set the automatic scores and the flag, and note in `record` which marks have gone stale.

    `names` has the grade id of each cell id. A new grade's own `name` would cost a query each.
    """
    assert record.outcome
    scores, answers = record.outcome.scores, record.outcome.answers
    time = naive_utc(record.hand_in.submitted)
    submission.assignment.timestamp = time or submission.assignment.timestamp
    slots = assignment.template.slots.values()
    untouched = {slot.grade_id for slot in slots if answers.get(slot.grade_id) == slot.stub}
    changed = _changed_cells(assignment, record, before)

    stale = set(before.stale_marks if before and submission.flagged else ())
    for grade in submission.grades:
        name = names[grade.cell_id]
        if name in scores:
            grade.auto_score = scores[name].points
        else:
            grade.auto_score = 0.0 if name in untouched else None
        if name in changed and (grade.manual_score is not None or grade.extra_credit):
            grade.needs_manual_grade = True
            stale.add(name)
        elif grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
    for comment in submission.comments:
        name = names[comment.cell_id]
        if comment.manual_comment and name in changed:
            stale.add(name)
        comment.auto_comment = "No response." if name in untouched else None
    record.stale_marks = sorted(stale)

    # A doubt that a person has settled stays settled, until the work changes.
    known = before.doubts if before and before.hand_in.content == record.hand_in.content else []
    if set(record.doubts) - set(known):
        submission.flagged = True
    elif before and before.doubts and not record.doubts:
        submission.flagged = False


def _changed_cells(assignment: Assignment, record: Record, before: Record | None) -> set[str]:
    """Return the answers that differ from those last graded, and the tests of those answers."""
    if not (before and before.outcome and record.outcome):
        return set()
    old, new = before.outcome.answers, record.outcome.answers
    answers = {name for name in new if old.get(name) != new[name]}
    checks = assignment.template.checks
    return answers | {c.grade_id for c in checks if c.slot and c.slot.grade_id in answers}
