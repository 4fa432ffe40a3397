"""The copy report: the pairs as lines, as a CSV file and as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment
from autograder.feedback.pages import render
from autograder.lesson.model import Task
from autograder.platforms.table import plain_csv
from autograder.similarity.ranking import Kind, Pair, ranked_pairs
from autograder.similarity.works import Work, given_to_all, profile_of, solutions_of

MAX_SHOWN = 200
"""The page shows this many pairs. The CSV file has them all."""
_LEAST_SHARE = 0.05
"""A task is named as evidence if it adds this share of a pair's score."""


@dataclass(frozen=True)
class Match:
    first: Work
    second: Work
    score: float
    flagged: bool
    tasks: dict[Task, list[Kind]]
    """What is alike in each task, the most telling first."""

    @property
    def evidence(self) -> str:
        return "; ".join(f"{task.name} ({', '.join(kinds)})" for task, kinds in self.tasks.items())


def matches(assignment: Assignment, works: Sequence[Work], at_least: int = 0) -> list[Match]:
    """Return the flagged pairs and, to make up `at_least`, the next closest. Likeliest first."""
    tasks = {task.name: task for task in assignment.tasks.values()}
    given = profile_of(given_to_all(assignment), tasks, leave_out={})
    solutions = solutions_of(tasks.values())
    profiles = [profile_of(work, tasks, leave_out=given) for work in works]
    public = profile_of(solutions, tasks, leave_out=given)

    def match(pair: Pair) -> Match:
        alike: dict[Task, list[Kind]] = {}
        for aspect, part in pair.evidence.items():
            if part >= _LEAST_SHARE * pair.score:
                alike.setdefault(tasks[aspect.task], []).append(aspect.kind)
        second = solutions if pair.second is None else works[pair.second]
        return Match(works[pair.first], second, pair.score, pair.flagged, alike)

    return [match(pair) for pair in ranked_pairs(profiles, public, at_least)]


def as_lines(found: Sequence[Match], compared: int) -> Iterator[str]:
    for match in found:
        note = "" if match.flagged else "  (not flagged)"
        pair = f"{match.first.student} and {match.second.student}"
        yield f"{match.score:6.1f}  {pair}: {match.evidence}{note}"
    flagged = sum(match.flagged for match in found)
    yield f"Submissions compared: {compared}. Pairs flagged: {flagged}. No grade was changed."


def as_csv(found: Sequence[Match]) -> bytes:
    header = ["student", "other", "score", "flagged", "name", "other_name", "evidence"]
    rows = (
        [
            match.first.student,
            match.second.student,
            round(match.score, 1),
            "yes" if match.flagged else "no",
            match.first.name,
            match.second.name,
            match.evidence,
        ]
        for match in found
    )
    return plain_csv(header, rows)


def as_page(assignment: Assignment, found: Sequence[Match]) -> bytes:
    templates = Path(__file__).with_name("templates")
    shown, left_out = found[:MAX_SHOWN], len(found[MAX_SHOWN:])
    return render("similar.html", templates, name=assignment.name, shown=shown, left_out=left_out)
