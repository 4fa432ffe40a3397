"""One student's page: points, explanations, rubric items and the marker's comments."""

from collections.abc import Mapping

from autograder.feedback.pages import render
from autograder.gradebook.results import Result
from mfrl_utils.checks.explanation.result import Explanation


def feedback_page(result: Result, explanations: Mapping[str, Explanation]) -> bytes:
    """`explanations` are by grade id, for any of the exercises that lost points."""
    assert result.assignment
    outcome, slots = result.record.outcome, result.assignment.template.slots.values()
    answers = outcome.answers if outcome else {}
    return render(
        "feedback.html",
        result=result,
        outcome=outcome,
        tasks=result.assignment.tasks.values(),
        blanks={slot.grade_id for slot in slots if answers.get(slot.grade_id) == slot.stub},
        explanations=explanations,
    )
