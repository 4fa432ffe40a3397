"""Making nbgrader's own commands and the Formgrader's buttons use the confined grader."""

import json
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Unicode
from traitlets.config import Config

from autograder.batch.filing import file_outcome, plan_for
from autograder.course import Course
from autograder.files import digest
from autograder.gradebook.ledger import open_ledger
from autograder.gradebook.records import HandIn
from autograder.grading.grader import grade_documents
from autograder.grading.marked_copy import MARKER_ONLY
from autograder.intake import read_document


def configure(config: Config, config_file: str) -> None:
    """Called by a course's `nbgrader_config.py`."""
    config.CourseDirectory.root = config.ConfinedGrading.root = str(
        Path(config_file).resolve().parent
    )
    # The first pass is the one that sees the submitted file; the second is left with nothing to do.
    config.Autograde.sanitize_preprocessors = [f"{__name__}.ConfinedGrading"]
    config.Autograde.autograde_preprocessors = []
    config.GenerateFeedback.preprocessors = [
        f"{__name__}.HideMarkerCells",
        "nbgrader.preprocessors.GetGrades",
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]


class ConfinedGrading(NbGraderPreprocessor):
    """Replaces a submitted notebook with its graded, clean copy, and records the result."""

    root = Unicode().tag(config=True)

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        about, course = resources["nbgrader"], Course.open(Path(self.root))
        path = Path(resources["metadata"]["path"], f"{about['notebook']}.ipynb")
        data, plan = path.read_bytes(), plan_for(course, about["assignment"])
        (outcome,) = grade_documents(plan, [read_document(data, path.name)])
        with open_ledger(course) as ledger:
            before = ledger.record(about["assignment"], about["student"])
            if before and before.hand_in.content == digest(data):
                hand_in = before.hand_in
            else:
                stamp = ledger.book.find_submission(about["assignment"], about["student"]).timestamp
                when = f"{stamp.isoformat()}+00:00" if stamp else ""
                hand_in = HandIn(
                    about["student"],
                    filename=path.name,
                    submitted=when,
                    content=digest(data),
                    versions=[path.name],
                )
            notebook = file_outcome(ledger, plan, hand_in, outcome)
        return nbformat.from_dict(json.loads(notebook)), resources


class HideMarkerCells(NbGraderPreprocessor):
    """Keeps rubrics and model answers out of nbgrader's own feedback."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        nb.cells = [cell for cell in nb.cells if MARKER_ONLY not in cell.metadata.get("tags", ())]
        return nb, resources
