"""Bringing a gradebook that an earlier version wrote up to today's format, all or nothing."""

from collections import defaultdict
from typing import Any

import msgspec
import sqlalchemy as sql
from nbgrader import api

from autograder.course import Course
from autograder.errors import UserError
from autograder.files import digest
from autograder.gradebook.records import FORMAT, Record, Student
from autograder.gradebook.students import Students
from autograder.gradebook.tables import FORMATS, RECORDS
from autograder.inert import safe_name

_FORMAT_1_CODE = "ece2377b05a6606878bacdfe70f2dd4f5cdf7c3c07a02d21c614e86a440ce37e"
"""The fingerprint of the code of version 0.1.0, which is part of each plan that it stored."""


def migrate(course: Course, db: Any) -> None:
    found = FORMATS.get(db, name="records") or 1
    if found > FORMAT:
        raise UserError("This course's gradebook was written by a newer version of mfrl.")
    if found < FORMAT:
        _from_format_1(course, db)
        FORMATS.put(db, FORMAT, name="records")
        db.commit()


def _from_format_1(course: Course, db: Any) -> None:
    columns = RECORDS.table.c
    names: dict[str, list[str]] = defaultdict(list)
    for assignment, student in db.execute(sql.select(columns.assignment, columns.student)).all():
        key = {"assignment": assignment, "student": student}
        old = db.scalar(sql.select(columns.data).filter_by(**key))
        record = _record(course, old)
        RECORDS.put(db, record, **key)
        names[record.student] = [old["roster_name"], *names[record.student], record.hand_in.name]

    students = Students(db)
    for student, known in names.items():  # Ids that differ only in case stay apart.
        row = db.get(api.Student, safe_name(student))
        if row and not row.first_name and _letters(row.last_name or "") in map(_letters, known):
            row.last_name = None  # Format 1 put the whole name here; nobody typed it.
            db.flush()
        students.add(Student(student), student, next(filter(None, known), ""))


def _record(course: Course, old: dict[str, Any]) -> Record:
    hand_in = old["hand_in"]
    time = hand_in["submitted"] or None
    new = old | {
        "assignment": old["lesson"],
        "hand_in": hand_in | {"submitted": time, "file_id": 0 if time else hand_in["attempt"]},
        "late_percent": hand_in["late_percent"],
        "at_fault": "grader" if old["problem"].startswith("Grading failed") else "file",
    }
    record = msgspec.convert(new, Record)
    if record.outcome and _is_current(course, old):
        record.checks = course.checks_fingerprint(record.assignment)
        record.folder = course.submitted_fingerprint(record.student, record.assignment)
    return record


def _is_current(course: Course, old: dict[str, Any]) -> bool:
    """Say whether the instructor has left the checks alone since this was graded."""
    assignment = course.assignments.get(old["lesson"])
    if assignment is None:
        return False
    folder = course.nbgrader.folder("source", ".", assignment.name)
    source = (folder / f"{assignment.notebook}.ipynb").read_bytes()
    if old["version"] != digest(source):
        return False
    if not course.private_modules_of(assignment):
        return True
    names = ("cpu_seconds", "memory_mb", "output_mb", "disk_mb")
    limits = ", ".join(f"{name}={getattr(course.settings.limits, name)}" for name in names)
    modules = {k: text for k, text in course.private_modules.items() if not k.endswith(".md")}
    settings = f"({course.seed}, Limits({limits}), {modules!r})"
    return old["plan"] == digest(source, settings, _FORMAT_1_CODE)


def _letters(name: str) -> list[str]:
    return [character for character in name if character.isalnum()]
