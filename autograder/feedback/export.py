"""`mfrl export`: the grades, the feedback and the report of one assignment, in one folder."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.feedback.explanations import Explanations
from autograder.feedback.report import ClassReport
from autograder.feedback.student_page import feedback_page
from autograder.files import write_atomically
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Result, results, store_penalties, unknown_students
from autograder.gradebook.roll import apply_roster
from autograder.gradebook.table import as_csv
from autograder.inert import safe_name
from autograder.platforms import (
    ClassList,
    Mark,
    feedback_path,
    fill_gradebook,
    read_class_list,
    reports_lateness,
)
from autograder.sandbox import SandboxChoice


def export(
    ledger: Ledger,
    assignment: Assignment,
    folder: Path,
    template: Path | None,
    column: str | None,
    sandbox: SandboxChoice | None = "auto",
) -> Iterator[str]:
    """Write the files, and yield lines that say what is where and what was held back.

    With no `sandbox`, no wrong answer is run to find the line at fault.
    """
    gradebook = read_class_list(template) if template else None
    _remove_earlier_export(folder, template)
    if gradebook:
        apply_roster(ledger, assignment.name, gradebook.roster)
    store_penalties(ledger, assignment.name)
    explanations = Explanations(ledger.course, assignment.name)
    if sandbox:
        yield from explanations.complete(ledger, sandbox)
    report, marks, untimed = ClassReport(assignment), [], 0
    archive = folder / ".feedback.partial"
    (folder / "feedback").mkdir(parents=True, exist_ok=True)

    def returned(pages: zipfile.ZipFile) -> Iterator[Result]:
        nonlocal untimed
        for result in results(ledger, assignment.name):
            hand_in, explained = result.hand_in, explanations.of(result.record)
            report.add(result, explained)
            if result.status != "missing":
                page = feedback_page(result, explained)
                (folder / "feedback" / f"{safe_name(result.student)}.html").write_bytes(page)
                pages.writestr(
                    feedback_path(hand_in.platform, hand_in.origin, result.student), page
                )
                total, penalised = result.total, bool(result.lateness.fraction)
                marks.append(
                    Mark(result.student, result.name, total, result.maximum or 0, penalised)
                )
                if not (result.record.time or reports_lateness(result.record.hand_in.platform)):
                    untimed += 1
            yield result

    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as pages:
        table = as_csv(returned(pages))
    archive.replace(folder / "feedback.zip")
    write_atomically(folder / "grades.csv", table)
    write_atomically(folder / "report.html", report.page())
    yield f"Grades:   {folder / 'grades.csv'}"
    yield f"Feedback: {folder / 'feedback.zip'}, and the same pages in {folder / 'feedback'}"
    yield f"Report:   {folder / 'report.html'}"
    if gradebook:
        yield from _write_upload(gradebook, marks, assignment.name, column, folder)
    if waiting := sum(mark.score is None for mark in marks):
        yield f"{waiting} of {len(marks)} totals stay empty until marked or reviewed."
    yield from unknown_students(ledger, assignment.name)
    if untimed and ledger.course.settings.late_policy(assignment.name).percent_per_day:
        yield f"{untimed} submissions carry no time, so no late penalty could be applied to them."


def _remove_earlier_export(folder: Path, template: Path | None) -> None:
    """Its totals may be out of date, and its pages may be of another assignment."""
    uploads = [p for p in folder.glob("*.csv") if re.fullmatch(r"upload-to-[a-z]+", p.stem)]
    if template and template.resolve() in map(Path.resolve, uploads):
        raise UserError(f"{template} would be overwritten. Use a fresh copy of the gradebook.")
    pages = [p for p in folder.glob("feedback/*.html") if b"<title>Feedback on " in p.read_bytes()]
    for path in (*uploads, *pages):
        path.unlink()


def _write_upload(
    gradebook: ClassList, marks: list[Mark], assignment: str, column: str | None, folder: Path
) -> Iterator[str]:
    filled = fill_gradebook(gradebook, marks, assignment=assignment, column=column)
    path = folder / f"upload-to-{gradebook.platform.name}.csv"
    write_atomically(path, filled.data)
    yield f"Upload:   {path}, with {filled.written} grades filled in"
    if filled.unmatched:
        yield f"Not found in {gradebook.table.path.name}: {', '.join(filled.unmatched)}"
    yield from filled.notes
