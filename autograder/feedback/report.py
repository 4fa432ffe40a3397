"""The class on one page: how it did, what to teach again, and who needs a person."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.course import Assignment
from autograder.feedback.pages import render
from autograder.gradebook.result import Grade, Result
from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.result import Explanation
from mfrl_utils.checks.verdict import Verdict

BINS = 10
STRUGGLING = 0.5
"""A student is named if they have less than this share of the points marked so far."""


class Mistake(NamedTuple):
    grade_id: str
    name: str
    why: str


class Struggler(NamedTuple):
    share: float
    who: str
    blank: int
    wrong: list[str]


class Override(NamedTuple):
    who: str
    grade_id: str
    grade: Grade
    reason: str


@dataclass
class ClassReport:
    """Takes results one at a time and keeps only their tallies."""

    assignment: Assignment
    statuses: Counter[str] = field(default_factory=Counter)
    shares: list[float] = field(default_factory=list)
    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    marks: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    mistakes: dict[Mistake, list[str]] = field(default_factory=lambda: defaultdict(list))
    rubric_items: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    needs: list[tuple[str, str, list[str]]] = field(default_factory=list)
    struggling: list[Struggler] = field(default_factory=list)
    overrides: list[Override] = field(default_factory=list)
    changes: list[tuple[str, list[str]]] = field(default_factory=list)
    unmarked: Counter[str] = field(default_factory=Counter)

    def add(self, result: Result, explanations: Mapping[str, Explanation]) -> None:
        record = result.record
        who = f"{result.name} ({result.student})" if result.name else result.student
        self.statuses[result.status] += 1
        if result.status != "graded":
            self.needs.append((who, result.status, result.reasons))
        if record.changes:
            self.changes.append((who, record.changes))
        if record.outcome is None:
            return
        if result.auto_max:
            self.shares.append((result.auto_score or 0) / result.auto_max)
        for name, mark in result.marks.items():
            self.marks[name] += [] if mark is None else [mark]
            self.rubric_items[name].update(item.text for item in result.rubric(name))
        verdicts = {name: score.verdict for name, score in record.outcome.scores.items()}
        for name, verdict in verdicts.items():
            self.outcomes[name][verdict.status] += 1
            if mistake := _mistake(name, verdict, explanations.get(name)):
                self.mistakes[mistake].append(who)
        self._add_if_struggling(who, result, list(verdicts.values()))
        if result.is_owner:  # A group's work is marked once.
            self.unmarked.update(result.unmarked)
            self.overrides += [_override(who, result, name) for name in result.overrides]

    def _add_if_struggling(self, who: str, result: Result, verdicts: list[Verdict]) -> None:
        possible = sum(result.points[name] for name in result.marks.keys() - result.unmarked)
        if result.earned < STRUGGLING * possible:
            wrong = [each.function for each in verdicts if each.status not in ("passed", "blank")]
            blank = sum(verdict.status == "blank" for verdict in verdicts)
            self.struggling.append(Struggler(result.earned / possible, who, blank, wrong))

    def page(self) -> bytes:
        heights = Counter(min(int(share * BINS + 1e-9), BINS - 1) for share in self.shares)
        return render(
            "report.html",
            report=self,
            tasks=self.assignment.tasks,
            histogram=[(100 * k // BINS, 100 * (k + 1) // BINS, heights[k]) for k in range(BINS)],
            tallest=max(heights.values(), default=1),
            median=statistics.median(self.shares or [0]),
            commonest=sorted(self.mistakes.items(), key=lambda entry: -len(entry[1])),
            overridden=Counter(override.grade_id for override in self.overrides),
        )


def _mistake(grade_id: str, verdict: Verdict, explanation: Explanation | None) -> Mistake | None:
    """Return the named mistake or, for one that is on no list, the kind of slip."""
    if verdict.diagnosis:
        return Mistake(grade_id, verdict.diagnosis.name, verdict.diagnosis.why)
    clues = explanation.clues if explanation else []
    slips = [clue.slip for clue in clues if clue.slip != Slip.UNKNOWN]
    return Mistake(grade_id, "A slip in one line", slips[0]) if slips else None


def _override(who: str, result: Result, grade_id: str) -> Override:
    grade, marking = result.grades[grade_id], result.record.markings.get(grade_id)
    reason = marking.reason if marking and marking.points == grade.manual else ""
    return Override(who, grade_id, grade, reason)
