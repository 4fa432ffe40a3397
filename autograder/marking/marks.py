"""The gradebook's answers, marks and rubrics, in the terms of a marking page."""

import msgspec

from autograder.course import Course
from autograder.feedback.display import prose
from autograder.files import digest
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import AssignmentState, RubricItem
from autograder.gradebook.results import Result, results
from autograder.lesson.model import Task
from autograder.marking.formats import Answer, Item, Mark, Question

INSTRUCTOR = "instructor"
"""The marker's name in a page that is written for no one else."""


def fingerprint(*parts: bytes | str) -> str:
    return digest(*parts)[:16]


def course_key(course: Course) -> str:
    """Return a name for the course from which its seed cannot be worked out."""
    return fingerprint("marking", str(course.seed))


def student_key(course: Course, assignment: str, student: str) -> str:
    return fingerprint("marking", str(course.seed), assignment, student)


def submissions(ledger: Ledger, assignment: str) -> dict[str, Result]:
    """Return the graded work by its key. A group's is there once, in review if any member is."""
    found: dict[str, Result] = {}
    for result in results(ledger, assignment):
        key = student_key(ledger.course, assignment, result.record.student)
        if result.grades and (key not in found or result.reasons):
            found[key] = result
    return found


def answer_text(result: Result, task: Task) -> str:
    assert result.record.outcome
    return result.record.outcome.answers.get(task.name, "")


def is_stale(result: Result, task: Task) -> bool:
    """Say whether the answer has changed since it was marked, and nobody has settled that."""
    stale = result.record.stale_marks
    return result.status == "review" and (task.grade_id in stale or task.name in stale)


def current_mark(result: Result, task: Task) -> Mark:
    """Return the manual mark. One from the Formgrader is all adjustment."""
    points, comment = result.grades[task.grade_id].manual, result.comments.get(task.name, "")
    if points is None:
        return Mark(comment=comment)
    if items := sorted(item.id for item in result.rubric(task.grade_id)):
        return Mark(True, items, float(result.record.markings[task.grade_id].adjustment), comment)
    return Mark(True, [], points, comment)


def answer_of(key: str, result: Result, task: Task) -> Answer:
    mark, last = current_mark(result, task), result.record.markings.get(task.grade_id)
    # A mark that was taken away must not pass for one never given, unless its marker undid it.
    was_cleared = last and not mark.scored and (last.points is not None or not last.marker)
    state = msgspec.json.encode([mark, last] if was_cleared else mark)
    return Answer(key, fingerprint(answer_text(result, task)), fingerprint(state))


def points_of(mark: Mark, rubric: dict[str, RubricItem], task: Task) -> float | None:
    """Add up a mark, as `browser/marks.js` does."""
    if not mark.scored:
        return None
    total = mark.adjustment + sum(rubric[item].points for item in mark.items)
    return round(min(max(total, 0.0), task.points), 6)


def rubric_of(state: AssignmentState, task: Task) -> dict[str, RubricItem]:
    """Return the lesson's rubric items by id, with what markers have changed or added."""
    written = [
        RubricItem(fingerprint(str(item.points), item.text), item.text, item.points)
        for item in task.rubric_items
    ]
    return {item.id: item for item in [*written, *state.rubrics.get(task.grade_id, [])]}


def question_of(state: AssignmentState, task: Task) -> Question:
    model = task.model_answer if task.written else f"````python\n{task.model_answer}\n````"
    if task.rubric and not task.rubric_items:
        model += f"\n\n**Rubric.** {task.rubric}"
    items = [
        Item(item.id, item.text, str(prose(item.text, "marker")), item.points, item.edited)
        for item in rubric_of(state, task).values()
    ]
    statement, model = (str(prose(text, "instructor")) for text in (task.statement, model))
    return Question(task.heading, task.points, statement, model, items)
