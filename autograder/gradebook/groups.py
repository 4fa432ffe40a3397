"""Pairs and groups: whose work counts for whom."""

from dataclasses import dataclass, field

from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Record, Student
from autograder.gradebook.students import label


@dataclass
class Group:
    members: list[Student]
    uploader: Student | None = None
    """What the course took for a student, if work came under the group's own name."""
    doubts: list[str] = field(default_factory=list)

    def records(self, ledger: Ledger, assignment: str) -> list[Record]:
        """Return what any of them has handed in."""
        senders = [self.uploader, *self.members] if self.uploader else self.members
        found = (ledger.record_of(assignment, sender.ids) for sender in senders)
        return [record for record in found if record and not record.is_missing]


def groups_of(ledger: Ledger, assignment: str) -> list[Group]:
    """Return the groups of `course.toml`, and any others that a roster has put a name to."""
    students, state = ledger.students, ledger.state(assignment)
    listed = ledger.course.settings.homework(assignment).groups
    named = state.roster_groups if listed == "roster" else listed

    groups: list[Group] = []
    group_of: dict[str, Group] = {}
    for name, entries in [*named.items(), *state.group_uploads.items()]:
        matches = [students.matching(entry) for entry in entries]
        members = {found[0].id: found[0] for found in matches if len(found) == 1}
        uploaders = [student for student in students.matching(name) if student.id not in members]
        earlier = next((group_of[member] for member in members if member in group_of), None)
        group = Group(list(members.values()), uploaders[0] if len(uploaders) == 1 else None)
        if earlier and earlier.members == group.members:
            earlier.uploader = earlier.uploader or group.uploader
        elif members:
            for member in group.members:
                if (other := group_of.setdefault(member.id, group)) is not group:
                    doubt = f"{label(member)} is in two groups. Correct that in course.toml."
                    other.doubts.append(doubt)
                    group.doubts.append(doubt)
            groups.append(group)
    return groups


def work_that_counts(
    records: list[Record], marks: dict[str, dict[str, float]]
) -> tuple[Record, bool]:
    """Return a group's one submission, and whether that is certain.

    Of files with the same answers, the one that has manual `marks` counts, or else the earliest.
    """
    rivals = [record for record in records if not record.yields] or records

    def precedence(record: Record) -> tuple[bool, bool, bool, float]:
        time = record.time.timestamp() if record.time else 0
        return not record.outcome, not marks[record.student], record.hand_in.late, time

    first = min(rivals, key=precedence)
    if first.outcome is None:
        return first, True
    answers, total = first.outcome.answers, first.outcome.total
    return first, all(
        record.outcome
        and (record.outcome.answers, record.outcome.total) == (answers, total)
        and marks[record.student].items() <= marks[first.student].items()
        for record in rivals
    )
