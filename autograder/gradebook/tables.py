"""Our tables in nbgrader's database. Each row holds one class of `records.py`, as JSON."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec
import sqlalchemy as sql

from autograder.errors import UserError
from autograder.gradebook.records import AssignmentState, Change, Record, Student

Stored = TypeVar("Stored")
METADATA = sql.MetaData()


class Table(Generic[Stored]):
    """Writes take effect at the session's next commit, together with nbgrader's own."""

    def __init__(self, name: str, kind: type[Stored], *keys: sql.Column[Any]) -> None:
        self.kind = kind
        # SQLAlchemy writes with Python's `json`, which keeps the NaN that a student returned.
        self.table = sql.Table(name, METADATA, *keys, sql.Column("data", sql.JSON, nullable=False))

    def get(self, db: Any, **key: str) -> Stored | None:
        data = db.scalar(sql.select(self.table.c.data).filter_by(**key))
        return None if data is None else self._checked(data)

    def all(self, db: Any, **where: str) -> Iterator[Stored]:
        """Yield the matching rows, in the order of their keys."""
        query = sql.select(self.table.c.data).filter_by(**where).order_by(*self.table.primary_key)
        return map(self._checked, db.scalars(query.execution_options(yield_per=100)))

    def put(self, db: Any, value: Stored, **key: str) -> None:
        if key:
            self.delete(db, **key)
        db.execute(sql.insert(self.table), key | {"data": msgspec.to_builtins(value)})

    def delete(self, db: Any, **key: str) -> None:
        db.execute(sql.delete(self.table).filter_by(**key))

    def _checked(self, data: Any) -> Stored:
        try:
            return msgspec.convert(data, self.kind)
        except msgspec.ValidationError as error:
            raise UserError(
                f"The gradebook's table {self.table.name} is damaged: {error}. Restore a copy."
            ) from None


def _key(name: str, stored_as: str | None = None) -> sql.Column[str]:
    return sql.Column(stored_as or name, sql.String(128), key=name, primary_key=True)


RECORDS = Table("mfrl_record", Record, _key("assignment", stored_as="lesson"), _key("student"))
ASSIGNMENTS = Table("mfrl_assignment", AssignmentState, _key("name"))
STUDENTS = Table("mfrl_student", Student, _key("id"))
LOG = Table("mfrl_log", Change, sql.Column("number", sql.Integer, primary_key=True))
FORMATS = Table("mfrl_format", int, _key("name"))


def create_tables(engine: sql.Engine) -> None:
    METADATA.create_all(engine)
    if engine.name == "sqlite":
        # Without these, finding one student's marks reads the whole course's.
        with engine.begin() as connection:
            for table in ("grade", "comment"):
                index = f"CREATE INDEX IF NOT EXISTS mfrl_{table}_owner ON {table} (notebook_id)"
                connection.execute(sql.text(index))
