"""The versions of one submission that an instructor may have to choose between."""

from dataclasses import dataclass
from functools import cached_property

from autograder.batch.attempts import Attempt, attempts_of, describe
from autograder.course import Assignment
from autograder.gradebook.changes import rivals
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Record
from autograder.intake import Unreadable, Work, extract, read_file
from autograder.marking.marks import fingerprint


@dataclass
class Version:
    """One of a student's files, or the work that came from a partner or under another id."""

    assignment: Assignment
    record: Record
    attempt: Attempt | None = None
    """None for all that was graded as the record."""

    @property
    def id(self) -> str:
        hand_in = self.attempt.hand_in if self.attempt else self.record.hand_in
        return fingerprint(self.record.student, hand_in.content)

    @property
    def label(self) -> str:
        if self.attempt:
            return describe(self.attempt)
        return f"{self.record.hand_in.filename}, from {self.record.student}"

    @cached_property
    def work(self) -> Work | None:
        if self.attempt is None:
            return None
        try:
            return extract(read_file(self.attempt.path), self.assignment.template)
        except Unreadable:
            return None

    @property
    def answers(self) -> dict[str, str] | None:
        """None if the file cannot be read."""
        source = self.work if self.attempt else self.record.outcome
        return source.answers if source else None


def versions_of(ledger: Ledger, record: Record) -> list[Version]:
    """Return the student's own files, earliest first, and then any rival work."""
    assignment = ledger.course.assignments[record.assignment]
    own = [Version(assignment, record, attempt) for attempt in attempts_of(ledger, record)]
    others = [Version(assignment, other) for other in rivals(ledger, record) if other.outcome]
    return [*(own or [Version(assignment, record)]), *others]


def counted(versions: list[Version], record: Record) -> Version:
    """Return the version that the present score is for. Of several files, the best has counted."""
    assert record.outcome
    whole = Version(versions[0].assignment, record)
    current = [each for each in versions if each.attempt and each.attempt.is_current]
    same = [each for each in versions if each.id == whole.id]
    same += [each for each in current if each.answers == record.outcome.answers]
    return same[0] if same else whole
