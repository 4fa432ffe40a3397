"""The one writer of the gradebook."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api, dbutil

from autograder.course import Assignment, Course
from autograder.course.backups import FOLDER, has_been_graded, keep_copy, lost
from autograder.errors import UserError
from autograder.gradebook.migrations import migrate
from autograder.gradebook.records import AssignmentState, Change, Record
from autograder.gradebook.schema import naive_utc, register
from autograder.gradebook.scores import ScoreWriter
from autograder.gradebook.students import Students, shown_name
from autograder.gradebook.tables import ASSIGNMENTS, LOG, RECORDS, create_tables
from autograder.inert import safe_name


@contextmanager
def open_ledger(course: Course) -> Iterator["Ledger"]:
    """Lock the course and open its gradebook. What is not committed when it fails is undone."""
    nbgrader = course.nbgrader
    path = nbgrader.gradebook_path
    with course.locked():
        try:
            if has_been_graded(nbgrader):
                _refuse_if_lost(course)
                keep_copy(nbgrader)  # It may have new marks from the Formgrader.
            if path and not (path.exists() and path.stat().st_size):
                _create(path)
            course_id = nbgrader.directory.course_id or "default_course"
            with api.Gradebook(nbgrader.db_url, course_id) as book:
                create_tables(book.engine)
                migrate(course, book.db)
                yield Ledger(course, book)
                book.db.commit()
            if has_been_graded(nbgrader):
                keep_copy(nbgrader)
        except sql.exc.DatabaseError as error:
            raise UserError(
                f"{path or 'The gradebook'}: {error.orig}. Put that right, and run this again. "
                f"Any copies of it are in {course.root / FOLDER}."
            ) from None


def _refuse_if_lost(course: Course) -> None:
    """Stop if the gradebook is gone, or if nbgrader has put an empty one in its place."""
    path = course.nbgrader.gradebook_path
    if path is None or path.exists():
        engine = sql.create_engine(course.nbgrader.db_url, poolclass=sql.NullPool)
        with engine.connect() as connection:
            tables, submissions = sql.inspect(connection).get_table_names(), api.SubmittedNotebook
            if RECORDS.table.name in tables or (
                submissions.__tablename__ in tables
                and connection.scalar(sql.select(submissions.__table__.c.id))
            ):
                return
    way_out = f"move autograded/ and {FOLDER}/ out of the course"
    raise lost(course.root, path or Path("its database"), "the scores and marks", way_out)


def _create(path: Path) -> None:
    """Make the tables aside, since nbgrader cannot finish a gradebook that was left half made."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(partial)))
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        # nbgrader would ask an `alembic` command for this, which is slow and may not be on PATH.
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
    engine.dispose()
    partial.replace(path)


class Ledger:
    """An open gradebook. `student` is always an id under which records are filed."""

    def __init__(self, course: Course, book: api.Gradebook) -> None:
        self.course, self.book, self.db = course, book, book.db
        self.students = Students(self.db)
        self._writers: dict[str, ScoreWriter] = {}

    def rollback(self) -> None:
        self.db.rollback()
        self.students = Students(self.db)

    def register(self, assignment: Assignment) -> ScoreWriter:
        """Bring an assignment's cells up to date, once."""
        if assignment.name not in self._writers:
            notebook = register(self.book, assignment)
            due = self.course.settings.homework(assignment.name).due
            with self.editing_state(assignment.name) as state:
                if due or state.due_is_ours:  # Otherwise the Formgrader's own date stands.
                    notebook.assignment.duedate = naive_utc(due)
                state.due_is_ours = due is not None
            self.db.commit()
            self._writers[assignment.name] = ScoreWriter(self.db, assignment, notebook)
        return self._writers[assignment.name]

    def register_all(self) -> dict[str, str]:
        """Show the Formgrader every assignment. Return why any of them cannot be used."""
        faults = dict(self.course.set_aside)
        for name, assignment in self.course.assignments.items():
            try:
                self.register(assignment)
            except UserError as error:
                faults[name] = str(error)
        return faults

    def record(self, assignment: str, student: str) -> Record | None:
        return RECORDS.get(self.db, assignment=assignment, student=safe_name(student))

    def records(self, **where: str) -> Iterator[Record]:
        """Yield the records, perhaps of one `assignment` or `student`, in that order."""
        return RECORDS.all(self.db, **where)

    def filed_ids(self, assignment: str) -> list[str]:
        """Return the students who have a record, as nbgrader spells them."""
        return list(
            self.db.scalars(sql.select(RECORDS.table.c.student).filter_by(assignment=assignment))
        )

    def graded_assignments(self) -> list[str]:
        """Return the assignments that have records. "" stands for files of no known one."""
        return sorted(self.db.scalars(sql.select(RECORDS.table.c.assignment).distinct()))

    def has_records(self, assignment: str) -> bool:
        return assignment in self.graded_assignments()

    def record_of(self, assignment: str, ids: list[str]) -> Record | None:
        """Return the record of the person who has these ids: the one with work, if any has."""
        found = filter(None, (self.record(assignment, student) for student in ids))
        return max(found, key=_claim, default=None)

    def put(self, record: Record) -> None:
        """Write a record whose scores have not changed, at the next commit."""
        self.students.meet(record.student, record.hand_in.name)
        RECORDS.put(
            self.db, record, assignment=record.assignment, student=safe_name(record.student)
        )

    def save(self, record: Record, before: Record | None) -> None:
        """Commit a record with its scores. Manual marks and comments are never touched."""
        if record.outcome:
            name = shown_name(self.students.meet(record.student, record.hand_in.name))
            self.register(self.course.assignments[record.assignment]).write(record, before, name)
        self.put(record)
        self.db.commit()

    def forget(self, assignment: str, student: str) -> None:
        """Drop a record that has no scores, at the next commit."""
        RECORDS.delete(self.db, assignment=assignment, student=safe_name(student))

    def state(self, assignment: str) -> AssignmentState:
        return ASSIGNMENTS.get(self.db, name=assignment) or AssignmentState()

    @contextmanager
    def editing_state(self, assignment: str) -> Iterator[AssignmentState]:
        """Yield an assignment's state, and write it back at the next commit."""
        state = self.state(assignment)
        yield state
        if state != self.state(assignment):
            ASSIGNMENTS.put(self.db, state, name=assignment)

    def log(self, assignment: str, student: str, what: str, reason: str = "") -> None:
        """Note a person's decision, in the same commit as the decision itself."""
        try:
            user = getpass.getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            user = ""
        LOG.put(self.db, Change(datetime.now(UTC), user, assignment, student, what, reason))

    def changes(self) -> list[Change]:
        return list(LOG.all(self.db))

    def submission(self, assignment: str, student: str) -> Any:
        """Return the student's `SubmittedNotebook`, or None."""
        notebook = self.register(self.course.assignments[assignment]).notebook_id
        query = self.db.query(api.SubmittedNotebook).join(api.SubmittedAssignment)
        return query.filter(
            api.SubmittedNotebook.notebook_id == notebook,
            api.SubmittedAssignment.student_id == safe_name(student),
        ).one_or_none()


def _claim(record: Record) -> tuple[bool, bool, bool]:
    return bool(record.outcome), not record.yields, bool(record.problem)
