"""`mfrl export`: the grades, the feedback and the report of one assignment, in one folder."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.feedback.report import ClassReport
from autograder.feedback.student_page import feedback_page
from autograder.files import write_atomically
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Result, results
from autograder.gradebook.table import as_csv
from autograder.inert import safe_name
from autograder.platforms import Mark, feedback_path, fill_gradebook


def export(
    ledger: Ledger, assignment: Assignment, folder: Path, template: Path | None, column: str | None
) -> Iterator[str]:
    """Write the files, and yield lines that say what is where and what was held back."""
    report, graded, marks, untimed = ClassReport(assignment), assignment.tasks, [], 0
    archive = folder / ".feedback.partial"
    (folder / "feedback").mkdir(parents=True, exist_ok=True)
    for old in (folder / "feedback").glob("*.html"):  # It could be of another assignment.
        if b"<title>Feedback on " in old.read_bytes():
            old.unlink()

    def returned(pages: zipfile.ZipFile) -> Iterator[Result]:
        nonlocal untimed
        for result in results(ledger, assignment.name):
            hand_in = result.record.hand_in
            report.add(result)
            if result.status != "missing":
                page = feedback_page(result, graded)
                (folder / "feedback" / f"{safe_name(result.student)}.html").write_bytes(page)
                pages.writestr(
                    feedback_path(hand_in.platform, hand_in.origin, result.student), page
                )
                marks.append(Mark(result.student, hand_in.name, result.total, result.maximum or 0))
                untimed += not (hand_in.submitted or hand_in.platform == "canvas")
            yield result

    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as pages:
        table = as_csv(returned(pages))
    archive.replace(folder / "feedback.zip")
    write_atomically(folder / "grades.csv", table)
    write_atomically(folder / "report.html", report.page())
    yield f"Grades:   {folder / 'grades.csv'}"
    yield f"Feedback: {folder / 'feedback.zip'}, and the same pages in {folder / 'feedback'}"
    yield f"Report:   {folder / 'report.html'}"
    if template:
        filled = fill_gradebook(template, marks, assignment=assignment.name, column=column)
        path = folder / f"upload-to-{filled.platform}.csv"
        if path.resolve() == template.resolve():
            raise UserError(f"{template} would be overwritten. Use a fresh copy of the gradebook.")
        write_atomically(path, filled.data)
        yield f"Upload:   {path}, with {filled.written} grades filled in"
        yield from filled.notes
        if filled.unmatched:
            yield f"Not found in {template.name}: {', '.join(filled.unmatched)}"
    if waiting := sum(mark.score is None for mark in marks):
        yield f"{waiting} of {len(marks)} totals stay empty until marked or reviewed."
    extended = ledger.course.settings.homework(assignment.name).extensions
    if unused := sorted(extended.keys() - {mark.student for mark in marks}):
        yield f"Extensions that match no submission: {', '.join(unused)}"
    if untimed and ledger.course.settings.late.percent_per_day:
        yield f"{untimed} submissions carry no time, so no late penalty could be applied to them."
