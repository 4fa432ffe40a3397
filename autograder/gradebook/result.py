"""One student's standing in one assignment."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from autograder.course import Assignment
from autograder.course.late import Lateness
from autograder.gradebook.records import AssignmentState, HandIn, Record, RubricItem, Student
from autograder.inert import safe_name

Status = Literal["graded", "review", "unreadable", "missing"]
Remedy = Literal["accept", "choose", "late", "set-mark", "grade"]


class Grade(NamedTuple):
    automatic: float | None
    manual: float | None
    extra_credit: float


@dataclass
class Result:
    record: Record
    """The work that counts. In a group it may be a partner's; marks go to `record.student`."""
    assignment: Assignment | None
    """None for an unreadable file of no known assignment."""
    hand_in: HandIn
    """This student's own, which says how to return feedback."""
    student: str
    name: str
    state: AssignmentState
    partners: list[Student]
    is_owner: bool = True
    """Of a group, only one member is. Use it for what is done once for each piece of work."""
    status: Status = "graded"
    reasons: list[str] = field(default_factory=list)
    """Why a person is needed."""
    remedies: list[Remedy] = field(default_factory=list)
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    """By the answer cell's grade id."""
    lateness: Lateness = field(default_factory=lambda: Lateness(0.0, ""))

    def hold(self, reason: str, remedy: Remedy | None = None) -> None:
        """Keep the total back until a person has dealt with this."""
        self.status = "review"
        self.reasons.append(reason)
        if remedy and remedy not in self.remedies:
            self.remedies.append(remedy)

    @property
    def key(self) -> tuple[str, str]:
        return self.record.assignment, safe_name(self.student)

    @property
    def repairs(self) -> dict[str, str]:
        """One sentence for each kind of repair, by the words that such sentences share."""
        names = set(self.assignment.cells) if self.assignment else set()
        kinds = defaultdict(list)
        for sentence in self.record.repairs:
            words = (word.strip(".,:;") for word in sentence.split())
            shared = (word for word in words if word.isalpha() and word not in names)
            kinds[" ".join(shared)].append(sentence)
        return {
            kind: f"{first} (And {len(more)} more like it.)" if more else first
            for kind, (first, *more) in kinds.items()
        }

    @property
    def points(self) -> dict[str, float]:
        """What each graded cell is worth. One that was voided without full marks is worth 0."""
        points = self.assignment.points if self.assignment else {}
        left_out = {name for name, void in self.state.voided.items() if not void.full_marks}
        return {name: 0.0 if name in left_out else worth for name, worth in points.items()}

    @property
    def marks(self) -> dict[str, float | None]:
        """By grade id: the marker's score or else the grader's, with extra credit, if any yet."""
        marks: dict[str, float | None] = {}
        for name, grade in self.grades.items():
            score = grade.automatic if grade.manual is None else grade.manual
            if name in self.state.voided:
                score = self.points[name]
            marks[name] = None if score is None else score + grade.extra_credit
        return marks

    @property
    def unmarked(self) -> list[str]:
        return [name for name, mark in self.marks.items() if mark is None]

    @property
    def overrides(self) -> list[str]:
        """The cells in which a person has changed the grader's score."""
        return [
            name
            for name, grade in self.grades.items()
            if None not in (grade.automatic, grade.manual) and grade.manual != grade.automatic
        ]

    def rubric(self, name: str) -> list[RubricItem]:
        """Return the ticked items, unless the mark has since been changed in another way."""
        marking, grade = self.record.markings.get(name), self.grades.get(name)
        if not (marking and grade and marking.points == grade.manual):
            return []
        return [item for item in self.state.rubrics.get(name, []) if item.id in marking.rubric]

    @property
    def auto_score(self) -> float | None:
        if self.record.outcome is None:
            return None
        points, voided = self.points, self.state.voided
        scores = self.record.outcome.scores.items()
        return round(sum(points.get(n, 0) if n in voided else s.points for n, s in scores), 6)

    @property
    def auto_max(self) -> float | None:
        points = self.points
        return sum(points[test] for test in self.assignment.tests) if self.assignment else None

    @property
    def maximum(self) -> float | None:
        return sum(self.points.values()) if self.assignment else None

    @property
    def earned(self) -> float:
        """The sum of the marks so far, before any late penalty."""
        return sum(mark or 0.0 for mark in self.marks.values())

    @property
    def penalty(self) -> float:
        """The points that lateness costs."""
        return round(self.earned * (self.lateness.fraction or 0), 6)

    @property
    def total(self) -> float | None:
        """The final score, after any late penalty. None until nothing about it is in doubt."""
        if self.status != "graded" or self.unmarked or self.lateness.fraction is None:
            return None
        return round(self.earned * (1 - self.lateness.fraction), 2)
