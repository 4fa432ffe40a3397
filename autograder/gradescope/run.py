"""What `run_autograder` does: grade `submission/`, and write `results/results.json`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from autograder.batch.selection import choose, document_of
from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import json_bytes, write_atomically
from autograder.grading.grader import Plan, best_of, grade_documents
from autograder.intake import Unreadable
from autograder.platforms import collect
from autograder.sandbox import Limits
from mfrl_utils.checks.report import as_text


def results(root: Path) -> dict[str, Any]:
    """Return Gradescope's results. Without confinement this raises, and none is given."""
    saved = json.loads((root / "source" / "plan.json").read_bytes())
    assignment, limits = Assignment(*saved.pop("assignment")), Limits(**saved.pop("limits"))
    plan = Plan(assignment, limits=limits, hidden=(root,), **saved)
    try:
        uploads = collect([root / "submission"], timezone=ZoneInfo("UTC"))
    except UserError:
        return _unreadable("It holds no notebook.")
    (choice,) = choose([replace(upload, student="") for upload in uploads], [assignment])
    if choice.problem:
        return _unreadable(choice.problem)
    try:
        outcomes = grade_documents(plan, [document_of(upload) for upload in choice.uploads])
    except Unreadable as error:
        return _unreadable(str(error))
    outcome = best_of(outcomes, [upload.filename for upload in choice.uploads])
    tests = [
        {
            "name": score.verdict.function,
            "score": score.points,
            "max_score": assignment.points[name],
            "output": as_text(score.verdict),
            "output_format": "text",
        }
        for name, score in outcome.scores.items()
    ]
    notes = [*choice.doubts, *outcome.doubts, *choice.notes, *outcome.repairs]
    return {"tests": tests, "output": "\n".join(notes), "output_format": "text"}


def _unreadable(cause: str) -> dict[str, Any]:
    # The format has no way to say "no score", but the student sees this at once.
    message = f"Your upload could not be graded. {cause} Please submit again."
    return {"score": 0, "output": message, "output_format": "text"}


if __name__ == "__main__":
    write_atomically(Path("results", "results.json"), json_bytes(results(Path.cwd())))
