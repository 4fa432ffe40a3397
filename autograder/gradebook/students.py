"""Who is in the course: each person's ids and name, and finding one from what was typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from nbgrader import api

from autograder.errors import UserError
from autograder.gradebook.records import Student
from autograder.gradebook.tables import STUDENTS
from autograder.inert import safe_name, some
from autograder.platforms import Person

_NAMES = api.Student.__table__


class Students:
    """Changes take effect at the session's next commit."""

    def __init__(self, db: Any) -> None:
        self._db = db
        self._by_id: dict[str, Student] = {}
        self._by_spelling: dict[str, dict[str, Student]] = defaultdict(dict)
        self._all: dict[str, Student] = {}
        for student in list(STUDENTS.all(db)):
            self._index(student)
        for row in db.execute(_NAMES.select()).all():
            if row.id in self._by_id:
                self._take_correction(self._by_id[row.id], row)

    def __iter__(self) -> Iterator[Student]:
        return iter(list(self._all.values()))

    def __getitem__(self, filed_id: str) -> Student:
        return self._by_id[filed_id]

    def recognise(self, given_id: str, name: str = "") -> Student | None:
        """Return the student whom a hand-in is from, if its id is one of theirs in any case."""
        if given_id in self._by_id:
            return self._by_id[given_id]
        found = list(self._by_spelling[folded(given_id)].values())
        if len(found) != 1:
            return None
        # A platform's number may by chance be another person's student number.
        by_chance = given_id.isdigit() and name and _letters(name) != _letters(found[0].name)
        return None if by_chance else found[0]

    def meet(self, given_id: str, name: str) -> Student:
        """Return the student to file a record under this id for, who may be new."""
        return self.add(self.recognise(given_id, name) or Student(given_id), given_id, name)

    def add(self, student: Student, given_id: str, name: str) -> Student:
        if given_id not in student.ids or (name and not student.name):
            student.ids = list(dict.fromkeys([*student.ids, given_id]))
            if not student.name:
                _rename(student, name)
            row = self._db.execute(_NAMES.select().filter_by(id=safe_name(given_id))).first()
            if row and (row.first_name or row.last_name) and row.last_name != row.id:
                self._take_correction(student, row)
            self.save(student)
        return student

    def enrol(self, person: Person, known: list[Student]) -> Student:
        """Make one student of a roster's person and of those `known` to be that person."""
        free_id = person.name if person.id in self._by_id else person.id
        student, *others = known or [Student(free_id, ids=[free_id])]
        as_it_was = deepcopy(student) if known else None
        for other in others:
            student.ids += other.ids
            student.aliases += other.aliases
            student.dropped |= other.dropped
            self._remove(other)
        if person.id not in self._by_id and person.id not in student.ids:
            student.ids.append(person.id)
        aliases = dict.fromkeys([*student.aliases, person.id, *person.aliases])
        student.aliases = [alias for alias in aliases if alias not in student.ids]
        if person.name and not student.name_is_corrected:
            _rename(student, person.name, person.first_name, person.last_name)
        if student != as_it_was:
            self.save(student)
        return student

    def save(self, student: Student) -> None:
        self._index(student)
        STUDENTS.put(self._db, student, id=safe_name(student.id))
        first, last = shown_name(student)
        rows = _NAMES.update().where(_NAMES.c.id.in_([safe_name(each) for each in student.ids]))
        self._db.execute(rows, {"first_name": first, "last_name": last})

    def matching(self, text: str) -> list[Student]:
        """Return those who have this id or, failing that, this whole name in either order."""
        if text in self._by_id:
            return [self._by_id[text]]
        if by_id := self._by_spelling[folded(text)]:
            return list(by_id.values())
        words = _words(text)
        rotations = {"".join(words[k:] + words[:k]) for k in range(len(words))}
        return [student for name in rotations for student in self._by_name.get(name, [])]

    def find(self, text: str) -> Student:
        """Return the one student with this id, name or part of a name."""
        words = set(_words(text))
        found = self.matching(text) or [s for s in self if words and words <= set(_words(s.name))]
        if len(found) != 1:
            raise UserError(self.why_not_found(text, found))
        return found[0]

    def why_not_found(self, text: str, found: list[Student]) -> str:
        if found:
            return f"{text!r} could be {some(sorted(map(label, found)))}. Give an id."
        known = {key: s for s in self for key in (*s.ids, *s.aliases, s.name)}
        near = dict.fromkeys(label(known[key]) for key in get_close_matches(text, known))
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        return f"No student has the id or name {text!r}.{hint}"

    @cached_property
    def _by_name(self) -> dict[str, list[Student]]:
        """Made afresh after any change."""
        named = defaultdict(list)
        for student in self:
            named["".join(_words(student.name))].append(student)
        return named

    def _take_correction(self, student: Student, row: Any) -> None:
        """Take a name that has been typed in the Formgrader."""
        typed = row.first_name or "", row.last_name or ""
        if any(typed) and typed != shown_name(student):
            _rename(student, ", ".join(filter(None, reversed(typed))), *typed)
            student.name_is_corrected = True
            self.save(student)

    def _index(self, student: Student) -> None:
        self._all[student.id] = student
        vars(self).pop("_by_name", None)
        for filed_id in student.ids:
            self._by_id[filed_id] = self._by_id[safe_name(filed_id)] = student
        for spelling in _spellings(student):
            self._by_spelling[spelling][student.id] = student

    def _remove(self, student: Student) -> None:
        STUDENTS.delete(self._db, id=safe_name(student.id))
        del self._all[student.id]
        for spelling in _spellings(student):
            self._by_spelling[spelling].pop(student.id, None)


def label(student: Student) -> str:
    return f"{student.name} ({student.id})" if student.name else student.id


def shown_name(student: Student) -> tuple[str, str]:
    """Return the first and last name for nbgrader, which escapes them in no page and no CSV."""

    def plain(name: str) -> str:
        return re.sub(r"""[<>&"'`\\]""", "’", re.sub(r"[,\s]+", " ", name)).lstrip("=+-@")[:128]

    return plain(student.first_name), plain(student.last_name or safe_name(student.id))


def _rename(student: Student, name: str, first: str = "", last: str = "") -> None:
    if not (first or last):
        if "," in name:
            last, _, first = name.partition(",")
        else:
            first, _, last = name.rpartition(" ")
    student.name, student.first_name, student.last_name = name, first.strip(), last.strip()


def _spellings(student: Student) -> Iterable[str]:
    return map(folded, [*student.ids, *student.aliases])


def folded(text: str) -> str:
    """Return an id as a disk that ignores case would see it."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(name))


def _letters(name: str) -> list[str]:
    """Return what is the same however a platform orders a name's words, or runs them together."""
    return sorted("".join(_words(name)))
