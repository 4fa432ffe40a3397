"""The full checks, hidden cases included, on a learner's own notebook."""

from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.course import Assignment
from autograder.grading.grader import Grader, Outcome, Plan
from autograder.intake import MAX_BYTES, Document, read_document, recognise
from autograder.lesson import lesson_names, student_path
from autograder.sandbox import ConfinementUnavailable
from autograder.study.contents import Item, items, solution_text
from mfrl_utils.checks.report import as_text

SEED = 0
"""Someone who works alone has no one to keep the hidden cases from."""


@dataclass
class Checked:
    """One notebook, graded."""

    lesson: str
    outcome: Outcome

    def state(self, item: Item) -> str:
        """Return "passed", "failed" or "untouched"; for a question, "answered" or "untouched"."""
        if item.written:
            text, slots = self.outcome.answers[item.name], _assignment(self.lesson).template.slots
            stub = next(slot.stub for slot in slots.values() if slot.grade_id == item.name)
            return "untouched" if text.strip() in ("", stub.strip()) else "answered"
        status = self.outcome.scores[f"check_{item.name}"].verdict.status
        return {"passed": "passed", "blank": "untouched"}.get(status, "failed")

    def report(self) -> str:
        lines = []
        for item in items(self.lesson):
            if not item.written:
                score = self.outcome.scores[f"check_{item.name}"]
                lines += [f"{item.heading} ({score.points:g} of {item.points:g})"]
                lines += [as_text(score.verdict), ""]
            elif self.state(item) == "answered":
                lines += [item.heading, f"Mark it yourself: mfrl reveal {item.number}", ""]
            else:
                lines += [item.heading, "○ not answered yet", ""]
        lines += [f"Note: {note}" for note in self.outcome.repairs + self.outcome.doubts]
        most = sum(item.points for item in items(self.lesson) if not item.written)
        lines.append(f"{self.lesson}: {self.outcome.total:g} of {most:g} points for the exercises.")
        return "\n".join(lines)


def check_notebook(path: Path, lesson: str | None = None) -> Checked:
    """Grade a saved notebook. If no lesson is named, it is told from the content."""
    with path.open("rb") as file:
        document = read_document(file.read(MAX_BYTES + 1), path.name)
    lesson = lesson or _lesson_of(document)
    with closing(_grader(_assignment(lesson))) as grader:
        return Checked(lesson, grader.grade(document))


def _lesson_of(document: Document) -> str:
    return recognise(document, [_assignment(name).template for name in lesson_names()]).name


@cache
def _assignment(lesson: str) -> Assignment:
    return Assignment(
        lesson, lesson, solution_text(lesson), student_path(lesson).read_text("utf-8")
    )


def _grader(assignment: Assignment) -> Grader:
    """Use the sandbox where there is one, for its speed. The code is the learner's own."""
    try:
        return Grader(Plan(assignment, SEED))
    except ConfinementUnavailable:
        return Grader(Plan(assignment, SEED, sandbox="unconfined"))
