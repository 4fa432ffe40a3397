"""The full checks, hidden cases included, on a learner's own notebook."""

from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from autograder.course import Assignment
from autograder.grading.explaining import explain_submissions
from autograder.grading.grader import Grader, Outcome, Plan
from autograder.intake import read_file, recognise
from autograder.lesson import lesson_names, solution_path, student_path
from autograder.lesson.model import Task, installed_lesson
from autograder.sandbox import SandboxChoice
from mfrl_utils.checks.explanation.result import Explanation
from mfrl_utils.checks.report import as_text

SEED = 0
"""Someone who works alone has no one to keep the hidden cases from."""


@dataclass
class CheckedNotebook:
    lesson: str
    outcome: Outcome
    explanations: dict[str, Explanation] = field(default_factory=dict)
    """By grade id."""

    def state(self, task: Task) -> str:
        """Return "passed", "failed" or "untouched"; for a question, "answered" or "untouched"."""
        if task.written:
            text, slots = self.outcome.answers[task.name], _assignment(self.lesson).template.slots
            stub = next(slot.stub for slot in slots.values() if slot.grade_id == task.name)
            return "untouched" if text.strip() in ("", stub.strip()) else "answered"
        status = self.outcome.scores[task.grade_id].verdict.status
        return {"passed": "passed", "blank": "untouched"}.get(status, "failed")

    def report(self) -> str:
        lines, tasks = [], installed_lesson(self.lesson).tasks
        for task in tasks:
            if not task.written:
                points = self.outcome.scores[task.grade_id].points
                lines += [f"{task.heading} ({points:g} of {task.points:g})", self._text(task), ""]
            elif self.state(task) == "answered":
                lines += [task.heading, f"Mark it yourself: mfrl reveal {task.number}", ""]
            else:
                lines += [task.heading, "○ not answered yet", ""]
        lines += [f"Note: {note}" for note in self.outcome.repairs + self.outcome.doubts]
        most = sum(task.points for task in tasks if not task.written)
        lines.append(f"{self.lesson}: {self.outcome.total:g} of {most:g} points for the exercises.")
        return "\n".join(lines)

    def as_json(self) -> list[dict[str, Any]]:
        """Return a record for each coding exercise."""
        tasks = installed_lesson(self.lesson).tasks
        return [self._record(task) for task in tasks if not task.written]

    def _record(self, task: Task) -> dict[str, Any]:
        score = self.outcome.scores[task.grade_id]
        explanation = self.explanations.get(task.grade_id, Explanation())
        return {
            "exercise": score.verdict.function,
            "points": score.points,
            "maximum": task.points,
            "mistake": score.verdict.diagnosis.name if score.verdict.diagnosis else None,
            "lines": explanation.lines_of(self.outcome.answers.get(task.name, "")),
            "message": self._text(task),
        }

    def _text(self, task: Task) -> str:
        verdict = self.outcome.scores[task.grade_id].verdict
        return as_text(verdict, self.explanations.get(task.grade_id))


def check_notebook(
    path: Path, sandbox: SandboxChoice, *, lesson: str | None = None, explained: bool = False
) -> CheckedNotebook:
    """Grade a saved notebook. If no lesson is named, it is told from the content."""
    document = read_file(path)
    if not lesson:
        lesson = recognise(document, [_assignment(name).template for name in lesson_names()]).name
    plan = Plan(_assignment(lesson), SEED, sandbox=sandbox)
    with closing(Grader(plan)) as grader:
        checked = CheckedNotebook(lesson, grader.grade(document))
    if explained:
        verdicts = {test: score.verdict for test, score in checked.outcome.scores.items()}
        [checked.explanations] = explain_submissions(plan, [(document, verdicts)])
    return checked


@cache
def _assignment(lesson: str) -> Assignment:
    source, blank = (path(lesson).read_text("utf-8") for path in (solution_path, student_path))
    return Assignment(lesson, lesson, source, blank)
