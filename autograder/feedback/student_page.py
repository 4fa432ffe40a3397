"""One student's page: points, diagnoses and the marker's comments."""

from autograder.feedback.pages import render
from autograder.gradebook.results import Result
from autograder.lesson.model import Task


def feedback_page(result: Result, tasks: dict[str, Task]) -> bytes:
    outcome = result.record.outcome
    return render("feedback.html", result=result, outcome=outcome, items=tasks.values())
