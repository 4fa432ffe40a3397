"""One student's page: points, diagnoses and the marker's comments."""

from dataclasses import dataclass

from autograder.course import Assignment
from autograder.course.assignments import tags
from autograder.feedback.pages import render
from autograder.gradebook.results import Result


@dataclass(frozen=True)
class Item:
    """A graded cell, as it is presented."""

    name: str
    title: str
    points: float
    question: str
    """The statement of a written question."""
    answer_cell: str
    is_code: bool


def items(assignment: Assignment) -> list[Item]:
    """Describe the graded cells from the released notebook, which holds nothing hidden."""
    answer_cells = {c.grade_id: c.slot.grade_id for c in assignment.template.checks if c.slot}
    found, about, statement = [], {}, ""
    for cell in assignment.released["cells"]:
        if "statement" in cell["metadata"].get("mfrl", {}):
            about, statement = cell["metadata"]["mfrl"]["statement"], cell["source"]
        if (name := tags(cell).get("grade_id")) in assignment.points:
            answer_cell, is_code = answer_cells.get(name, name), cell["cell_type"] == "code"
            ours = about.get("name") == answer_cell and name in (
                answer_cell,
                f"check_{answer_cell}",
            )
            title = f"{about['label']}: {about['title']}" if ours else name
            text = statement.partition("\n\n")[2].partition("<details>")[0]
            question = text if ours and not is_code else ""
            found.append(Item(name, title, assignment.points[name], question, answer_cell, is_code))
    return found


def feedback_page(result: Result, graded: list[Item]) -> bytes:
    return render("feedback.html", result=result, outcome=result.record.outcome, items=graded)
