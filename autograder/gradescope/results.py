"""The content of Gradescope's `results.json`."""

from dataclasses import dataclass, field
from typing import Any

from autograder.course import Assignment
from autograder.grading.grader import Outcome
from mfrl_utils.checks.report import as_text

Json = dict[str, Any]

_NOT_REACHED = "This was not graded in the time that Gradescope allows."


@dataclass
class Results:
    """What is known so far. It can be written at any moment."""

    assignment: Assignment
    show_scores: bool
    """Whether the student sees the scores at once, and not only after the due date."""
    scored: Outcome | None = None
    visible: Outcome | None = None
    """The outcome on the visible cases alone, which gives nothing away."""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def as_json(self) -> Json:
        notes = [*self.notes]
        if not self.show_scores:
            notes.insert(0, "Your scores, which use hidden cases too, appear after the due date.")
        if outcome := self.scored if self.show_scores else self.visible:
            notes += outcome.repairs
        tests = [*self._for_a_person(), *self._visible_tests(), *self._scored_tests()]
        return {"tests": tests, "output": "\n".join(notes), "output_format": "text"}

    def _scored_tests(self) -> list[Json]:
        scores = self.scored.scores if self.scored else {}
        return [
            {
                "name": score.verdict.function if score else test,
                "score": score.points if score else 0,
                "max_score": self.assignment.points[test],
                "output": as_text(score.verdict) if score else _NOT_REACHED,
                "visibility": self._visibility,
            }
            for test in self.assignment.tests
            for score in [scores.get(test)]
        ]

    def _visible_tests(self) -> list[Json]:
        """An instructor's own test cell is left out, as its hidden part cannot be run apart."""
        return [
            {
                "name": f"{score.verdict.function}, on the visible cases",
                "status": "passed" if score.verdict.status == "passed" else "failed",
                "output": as_text(score.verdict),
                "visibility": "visible",
            }
            for test, score in (self.visible.scores if self.visible else {}).items()
            if self.assignment.tasks[test].exercise
        ]

    def _for_a_person(self) -> list[Json]:
        """Gradescope has no "no score", so a doubt becomes a failed test that staff can see."""
        doubts = [*self.doubts, *(self.scored.doubts if self.scored else ())]
        if not self.scored or len(self.scored.scores) < len(self.assignment.tests):
            doubts.append("Grading did not finish. The exercises that it did not reach have 0.")
        test = {"name": "Needs a person", "status": "failed", "visibility": self._visibility}
        return [test | {"output": "\n".join(doubts)}] if doubts else []

    @property
    def _visibility(self) -> str:
        return "visible" if self.show_scores else "after_due_date"


def not_graded(message: str) -> Json:
    """The format has no way to say "no score", but the student sees this at once."""
    return {"score": 0, "output": message, "output_format": "text"}
