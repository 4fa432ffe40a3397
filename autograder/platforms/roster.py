"""Read the people in a roster or gradebook, whichever platform it is from."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.errors import UserError

from .interface import Platform
from .known import GRADEBOOKS
from .people import Person, Roster
from .table import Row, Table, read_table, squash

_NOT_A_STUDENT = {"pointspossible", "total", "totals", "average"}


@dataclass(frozen=True)
class ClassList:
    platform: Platform
    table: Table
    roster: Roster
    rows: dict[str, list[Row]]
    """By a person's id. A student of two sections may be listed twice."""


def read_roster(path: Path) -> Roster:
    """Read a roster or gradebook, as a platform or a spreadsheet saves it."""
    return read_class_list(path).roster


def read_class_list(path: Path) -> ClassList:
    platform, table = _recognise(read_table(path))
    if not table.identity_columns():
        raise UserError(
            f"{path} has no column that says who the students are. Head one with ID, Username, "
            f"Email or Name. Its first row is: {', '.join(table.rows[0].cells)[:200]}"
        )
    id_columns = table.id_columns(platform.id_heading)
    people: dict[str, Person] = {}
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in table.body:
        person = _person(table, row, id_columns)
        if person and (person := platform.person(table, row, person)):
            known = people.setdefault(person.id, person)
            if rows[person.id] and (replace(person, group=known.group) != known or not id_columns):
                raise UserError(
                    f"{path}: lines {rows[person.id][0].line} and {row.line} are both "
                    f"{person.id!r}. Give each student an id of their own."
                )
            rows[person.id].append(row)
    if not people:
        raise UserError(f"{path} lists no students.")
    return ClassList(
        platform, table, Roster(tuple(people.values()), platform.has_download_ids), rows
    )


def _recognise(table: Table) -> tuple[Platform, Table]:
    for platform in GRADEBOOKS:
        if recognised := platform.recognise(table):
            return platform, recognised
    return Platform(), table


def _person(table: Table, row: Row, id_columns: tuple[int, ...]) -> Person | None:
    where = f"{table.path}, line {row.line}"
    names = [row[column] for column in table.name_columns]
    name = " ".join(names).strip()
    ids = [_restore_id(row[column]) for column in id_columns] or [name]
    ids = [each for each in dict.fromkeys(ids) if squash(each)]
    if not (squash(name) or ids) or not _NOT_A_STUDENT.isdisjoint(map(squash, [name, *ids[:1]])):
        return None
    if not ids:
        raise UserError(f"{where}: {name!r} has no id. Fill it in, or delete the row.")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", ids[0], re.IGNORECASE):
        raise UserError(
            f"{where}: a spreadsheet has rounded the id to {ids[0]}. "
            "Export the file again, and open that column as text."
        )
    if len(names) == 1 and "," in name:
        last, _, first = name.partition(",")
        names = [first.strip(), last.strip()]
    first, last = names if len(names) == 2 else ("", "")
    group = table.cell(row, "group", "groupname", "team", "teamname")
    return Person(ids[0], name, tuple(ids[1:]), first, last, group)


def _restore_id(cell: str) -> str:
    """Undo Brightspace's leading #, and a spreadsheet's `48213.0`, `48,213` and `4.8213E+04`."""
    text = cell.lstrip("#'")
    if re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", text):
        return re.sub(r"\D", "", text)
    found = re.fullmatch(r"(\d)[.,](\d+)E\+(\d\d?)", text, re.IGNORECASE)
    if found and len(found[2].rstrip("0")) <= int(found[3]) <= len(found[2]):
        return found[1] + found[2][: int(found[3])]
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
