"""Taking in a roster: names, other ids, groups, the worksheet's times, and who is missing."""

from collections import defaultdict

from autograder.gradebook.groups import groups_of
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import HandIn, Record, Student
from autograder.gradebook.students import label
from autograder.platforms import Person, Roster


def apply_roster(ledger: Ledger, assignment: str, roster: Roster) -> list[str]:
    """Store what a roster says of the class and of this assignment. Return what to report."""
    enrolled = _enrol(ledger, roster)
    records = [r for r in ledger.records(assignment=assignment) if not r.is_missing]
    with ledger.editing_state(assignment) as state:
        state.roster_groups = _roster_groups(roster, enrolled) or state.roster_groups
        for record in records:
            people = roster.credited(record.student, record.hand_in.name)
            if people and not _one_person(roster, record.student, record.hand_in.name):
                state.group_uploads[record.student] = [enrolled[p.id].id for p in people]
    for record in records:
        times = roster.times(record.student, record.hand_in.name, ledger.course.settings.timezone)
        time, extension = times
        if any(times) and times != (record.roster_time, record.roster_extension):
            # The worksheet's time is that of the last attempt, which a person has passed over.
            record.roster_time = record.roster_time if record.passed_over else time
            record.roster_extension = extension
            ledger.put(record)
    ledger.db.commit()

    expected = {student.id for student in enrolled.values()}
    expected |= {group.uploader.id for group in groups_of(ledger, assignment) if group.uploader}
    senders = (ledger.students[record.student] for record in records)
    return [
        f"{label(student)} handed in {assignment} but is not on the roster."
        for student in senders
        if student.id not in expected and not student.dropped
    ]


def call_roll(ledger: Ledger, assignment: str, roster: Roster) -> list[str]:
    """Give a `missing` record to each student with no work, after `apply_roster`. Return them."""
    for record in list(ledger.records(assignment=assignment)):
        if record.is_missing:
            ledger.forget(assignment, record.student)
    known, absent = _known(ledger, roster), []
    for person in roster.people:
        for student in known[person.id][:1]:
            if not ledger.record_of(assignment, student.ids):
                absent.append(person.id if person.id in student.ids else student.id)
                ledger.put(Record(assignment, HandIn(absent[-1], person.name)))
    ledger.db.commit()
    return absent


def _enrol(ledger: Ledger, roster: Roster) -> dict[str, Student]:
    """Return the roster's people as the course's students, by the roster's id."""
    known = _known(ledger, roster)
    return {person.id: ledger.students.enrol(person, known[person.id]) for person in roster.people}


def _known(ledger: Ledger, roster: Roster) -> dict[str, list[Student]]:
    known = defaultdict(list)
    for student in ledger.students:
        found = (_one_person(roster, key, student.name) for key in (*student.ids, *student.aliases))
        if person := next(filter(None, found), None):
            known[person.id].append(student)
    return known


def _one_person(roster: Roster, student: str, name: str) -> Person | None:
    """Return the person with this id, unless the name shows it to be a group's."""
    person = roster.find(student, name)
    return person if roster.credited(student, name) == (person,) else None


def _roster_groups(roster: Roster, enrolled: dict[str, Student]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for person in roster.people:
        if person.group:
            groups.setdefault(person.group, []).append(enrolled[person.id].id)
    return groups
