"""Who is in the class, and which of them an upload belongs to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from .table import squash, words
from .times import in_zone


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    first_name: str = ""
    last_name: str = ""
    """Both are empty unless the file tells them apart."""
    group: str = ""
    anonymous_name: str = ""
    """Set where groups' ids may equal people's: what an anonymous download calls this person."""
    submitted: datetime | None = None
    extension: datetime | None = None
    """Both times are as the file states them, without a zone."""


class Roster:
    def __init__(self, people: tuple[Person, ...], has_download_ids: bool | None = None) -> None:
        self.people, self._has_download_ids = people, has_download_ids
        self._exact = self._index(lambda person: [person.id])
        self._ids = self._index(lambda person: [_id_key(person.id)])
        self._aliases = self._index(lambda person: map(_id_key, person.aliases))
        self._names = self._index(lambda person: _name_keys(person.name))
        self._shapes = self._index(lambda person: map(_shape, (person.id, *person.aliases)))
        self._groups = self._index(lambda person: [squash(person.group)])

    def find(self, student: str, name: str = "") -> Person | None:
        """The one person with this id or alias; failing that, where it is safe, with this name."""
        key = _id_key(student)
        by_id = self._exact.get(student) or self._ids.get(key) or self._aliases.get(key, [])
        by_name = self._names.get(squash(name or student), [])
        if self._has_download_ids is False and name and key.isdigit():
            # The download's number may equal someone else's student number by chance.
            return _only([person for person in by_id if person in by_name] or by_name)
        # Where the file has ids of this sort, a namesake must be someone else.
        if by_id or self._has_download_ids or (name and _shape(student) in self._shapes):
            return _only([person for person in by_id if _answers_to(person, name)])
        return _only(by_name)

    def credited(self, student: str, name: str = "") -> tuple[Person, ...]:
        """Whose work this is: a group's members if it bears the group's name, or one person."""
        person, members = self.find(student, name), self._groups.get(squash(name or student), [])
        if person and (not name or not members or squash(name) in _name_keys(person.name)):
            return (person,)
        return tuple(members)

    def times(
        self, student: str, name: str, zone: ZoneInfo
    ) -> tuple[datetime | None, datetime | None]:
        """When the file says that this work was handed in, and until when it was allowed."""
        people = self.credited(student, name)
        submitted = max((p.submitted for p in people if p.submitted), default=None)
        extension = max((p.extension for p in people if p.extension), default=None)
        return in_zone(submitted, zone), in_zone(extension, zone)

    def _index(self, keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            for key in set(keys(person)) - {""}:
                index[key].append(person)
        return dict(index)


def _answers_to(person: Person, name: str) -> bool:
    """False if work under this person's id bears so different a name that it must be a group's."""
    if not (name and person.name and person.anonymous_name):
        return True
    return bool(set(words(name)) & set(words(f"{person.name} {person.anonymous_name}")))


def _id_key(text: str) -> str:
    # Spreadsheets drop leading zeros.
    return re.sub(r"^0+(?=\d+$)", "", unicodedata.normalize("NFKC", text).casefold().strip())


def _shape(text: str) -> str:
    """What ids of one sort share: `S0042` and `S0107`, two email addresses, or two logins."""
    if "@" in text:
        return "@"
    if re.fullmatch(r"\D{0,2}\d{3,}|\d+", text):
        return re.sub(r"\d", "0", text.casefold())
    return "login" if re.fullmatch(r"[\w.-]+", text, re.ASCII) else ""


def _name_keys(name: str) -> list[str]:
    """A name with its words run together as Canvas does, with the family name at either end."""
    parts = words(name)
    return ["".join(parts[start:] + parts[:start]) for start in range(len(parts))]


def _only(people: list[Person]) -> Person | None:
    return people[0] if len(people) == 1 else None
