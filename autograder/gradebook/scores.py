"""Putting a result into nbgrader's tables, so that the Formgrader shows it.

This goes by tables and not by nbgrader's classes, each of which sums its scores whenever it loads.
"""

from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.course import Assignment
from autograder.gradebook.records import Record
from autograder.gradebook.schema import naive_utc
from autograder.inert import safe_name

_STUDENTS, _GRADES, _COMMENTS = api.Student.__table__, api.Grade.__table__, api.Comment.__table__
_PARENTS, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__


class ScoreWriter:
    """For one assignment that has been registered. It never touches a manual mark or comment."""

    def __init__(self, db: Any, assignment: Assignment, notebook: api.Notebook) -> None:
        self.db, self.assignment = db, assignment
        self.assignment_id, self.notebook_id = notebook.assignment_id, notebook.id
        cells = db.query(api.BaseCell).filter_by(notebook_id=notebook.id).all()
        self._graded = {c.id: c.name for c in cells if not isinstance(c, api.SolutionCell)}
        self._commented = {c.id: c.name for c in cells if not isinstance(c, api.GradeCell)}

    def write(self, record: Record, before: Record | None, name: tuple[str, str]) -> None:
        """Set the automatic scores and the flag, and note in `record` which marks are stale."""
        assert record.outcome
        scores, answers = record.outcome.scores, record.outcome.answers
        submission = self._submission(record, name)
        slots = self.assignment.template.slots.values()
        untouched = {slot.grade_id for slot in slots if answers.get(slot.grade_id) == slot.stub}
        changed = self._changed_cells(record, before)
        stale = set(before.stale_marks if before and submission.flagged else ())

        grades = self._rows(_GRADES, submission.id, self._graded)
        for cell, grade in grades.items():
            unscored = 0.0 if cell in untouched else None
            grade["auto_score"] = scores[cell].points if cell in scores else unscored
            is_marked = grade.get("manual_score") is not None
            if cell in changed and (is_marked or grade.get("extra_credit")):
                grade["needs_manual_grade"] = True
                stale.add(cell)
            elif not is_marked:
                grade["needs_manual_grade"] = grade["auto_score"] is None
        self._store(_GRADES, list(grades.values()), "auto_score", "needs_manual_grade")

        comments = self._rows(_COMMENTS, submission.id, self._commented)
        for cell, comment in comments.items():
            if cell in changed and comment.get("manual_comment"):
                stale.add(cell)
            comment["auto_comment"] = "No response." if cell in untouched else None
        self._store(_COMMENTS, list(comments.values()), "auto_comment")

        record.stale_marks = sorted(stale)
        if (flagged := _flag(record, before, submission.flagged)) != submission.flagged:
            self.db.execute(_NOTEBOOKS.update().filter_by(id=submission.id), {"flagged": flagged})

    def _submission(self, record: Record, name: tuple[str, str]) -> Any:
        student = safe_name(record.student)
        self._row(_STUDENTS, {"id": student}, first_name=name[0], last_name=name[1])
        time = naive_utc(record.hand_in.submitted)
        owner = {"assignment_id": self.assignment_id, "student_id": student}
        parent = self._row(_PARENTS, owner, timestamp=time)
        if time and time != parent.timestamp:
            self.db.execute(_PARENTS.update().filter_by(id=parent.id), {"timestamp": time})
        return self._row(_NOTEBOOKS, {"notebook_id": self.notebook_id, "assignment_id": parent.id})

    def _row(self, table: sql.Table, key: dict[str, str], **if_new: Any) -> Any:
        query = table.select().filter_by(**key)
        if found := self.db.execute(query).first():
            return found
        self.db.execute(table.insert(), key | if_new)
        return self.db.execute(query).one()

    def _rows(self, table: sql.Table, submission: str, cells: dict[str, str]) -> dict[str, Any]:
        """Return a submission's rows by grade id. One that is yet to be inserted has no `id`."""
        found = self.db.execute(table.select().filter_by(notebook_id=submission))
        stored = {row.cell_id: row._asdict() for row in found}
        return {
            name: stored.get(cell_id, {"cell_id": cell_id, "notebook_id": submission})
            for cell_id, name in cells.items()
        }

    def _store(self, table: sql.Table, rows: list[dict[str, Any]], *columns: str) -> None:
        if new := [row for row in rows if "id" not in row]:
            self.db.execute(table.insert(), new)
        old = [{"key": row["id"]} | {c: row[c] for c in columns} for row in rows if "id" in row]
        if old:
            self.db.execute(table.update().where(table.c.id == sql.bindparam("key")), old)

    def _changed_cells(self, record: Record, before: Record | None) -> set[str]:
        """Return the answers that differ from those last graded, and their tests."""
        if not (before and before.outcome and record.outcome):
            return set()
        old, new = before.outcome.answers, record.outcome.answers
        answers = {name for name in new if old.get(name) != new[name]}
        checks = self.assignment.template.checks
        return answers | {c.grade_id for c in checks if c.slot and c.slot.grade_id in answers}


def _flag(record: Record, before: Record | None, flagged: bool) -> bool:
    """A doubt that a person has settled stays settled, until the work changes."""
    known = before.doubts if before and before.hand_in.content == record.hand_in.content else []
    if set(record.doubts) - set(known):
        return True
    doubts_have_gone = before and before.doubts and not record.doubts
    return flagged and not doubts_have_gone
