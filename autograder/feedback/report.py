"""The class on one page: how it did, what to teach again, and what needs a person."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from autograder.course import Assignment
from autograder.feedback.pages import render
from autograder.gradebook.results import Result
from mfrl_utils.checks.verdict import Diagnosis

BINS = 10


@dataclass
class ClassReport:
    """Takes results one at a time and keeps only their tallies."""

    assignment: Assignment
    statuses: Counter[str] = field(default_factory=Counter)
    shares: list[float] = field(default_factory=list)
    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    marks: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    mistakes: dict[tuple[str, Diagnosis], list[str]] = field(
        default_factory=lambda: defaultdict(list)
    )
    needs: list[tuple[str, str, list[str]]] = field(default_factory=list)
    changes: list[tuple[str, list[str]]] = field(default_factory=list)
    unmarked: Counter[str] = field(default_factory=Counter)

    def add(self, result: Result) -> None:
        record = result.record
        who = f"{result.name} ({result.student})" if result.name else result.student
        self.statuses[result.status] += 1
        self.unmarked.update(result.unmarked)
        if result.status != "graded":
            self.needs.append((who, result.status, result.reasons))
        if record.changes:
            self.changes.append((who, record.changes))
        if record.outcome is None:
            return
        if result.auto_max:
            self.shares.append(record.outcome.total / result.auto_max)
        for name, mark in result.marks.items():
            self.marks[name] += [] if mark is None else [mark]
        for name, score in record.outcome.scores.items():
            self.outcomes[name][score.verdict.status] += 1
            if score.verdict.diagnosis:
                self.mistakes[name, score.verdict.diagnosis].append(who)

    def page(self) -> bytes:
        heights = Counter(min(int(share * BINS + 1e-9), BINS - 1) for share in self.shares)
        return render(
            "report.html",
            report=self,
            items=self.assignment.tasks,
            histogram=[(100 * k // BINS, 100 * (k + 1) // BINS, heights[k]) for k in range(BINS)],
            tallest=max(heights.values(), default=1),
            median=statistics.median(self.shares or [0]),
            commonest=sorted(self.mistakes.items(), key=lambda entry: -len(entry[1])),
        )
