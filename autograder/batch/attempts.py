"""The files that a student has handed in, and making one of them count."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from autograder.batch import filing
from autograder.batch.plans import plan_for, verify
from autograder.batch.pools import InProcess
from autograder.batch.resubmission import chosen
from autograder.files import digest
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import HandIn, Record
from autograder.grading.grader import grade_documents
from autograder.intake import read_document, with_helpers
from autograder.sandbox import SandboxChoice


@dataclass(frozen=True)
class Attempt:
    hand_in: HandIn
    path: Path
    is_current: bool
    """It is in `submitted/`. Several are, if none was plainly the last."""


def attempts_of(ledger: Ledger, record: Record) -> list[Attempt]:
    """Return the student's notebooks and scripts that the course still has, earliest first."""
    course, found = ledger.course, {}
    notebook = course.assignments[record.assignment].notebook
    known = {attempt.content: attempt for attempt in record.attempts}
    for step in ("replaced", "submitted"):
        for path in sorted(course.folder(step, record.student, record.assignment).glob("*")):
            if path.suffix not in (".ipynb", ".py") or not path.is_file():
                continue
            content, is_current = digest(path.read_bytes()), step == "submitted"
            if content in known:
                found[content] = Attempt(known[content], path, is_current)
            elif not known and notebook in path.name:
                found[content] = Attempt(
                    _undated(record, path, content, is_current), path, is_current
                )

    def order(attempt: Attempt) -> tuple[float, int, int]:
        hand_in = attempt.hand_in
        arrival = list(known).index(hand_in.content) if known else attempt.is_current
        return hand_in.submitted.timestamp() if hand_in.submitted else 0, hand_in.file_id, arrival

    return sorted(found.values(), key=order)


def _undated(record: Record, path: Path, content: str, is_current: bool) -> HandIn:
    """Describe a file that version 0.1.0 kept, without a note of when it came."""
    facts = {"filename": path.name, "content": content, "versions": [path.name], "notes": []}
    if is_current:
        return replace(record.hand_in, doubts=[], **facts)
    doubt = "It is not known when this attempt came. Set any penalty with --late-percent."
    return replace(record.hand_in, submitted=None, late=False, doubts=[doubt], **facts)


def choose_attempt(
    ledger: Ledger, record: Record, attempt: Attempt, sandbox: SandboxChoice, reason: str = ""
) -> None:
    """Grade this attempt in place of the current one. No later run of the same files undoes it."""
    plan = plan_for(ledger.course, record.assignment, sandbox=sandbox)
    verify(ledger, plan, InProcess())
    data, filename = attempt.path.read_bytes(), attempt.hand_in.filename
    folder = ledger.course.folder("submitted", record.student, record.assignment)
    others = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    readers = {path.relative_to(folder).as_posix(): path.read_bytes for path in others}
    document = with_helpers(read_document(data, filename), readers)
    (outcome,) = grade_documents(plan, [document])
    record = chosen(record, attempt.hand_in)
    filing.keep_files(ledger.course, record, [(filename, data)], document.helpers)
    ledger.log(record.assignment, record.student, f"chose {describe(attempt)}", reason)
    filing.file_outcome(ledger, plan, record, outcome)


def listing(attempts: list[Attempt]) -> list[str]:
    lines = [
        f"{number}. {describe(each)}{' (current)' if each.is_current else ''}: {each.path}"
        for number, each in enumerate(attempts, 1)
    ]
    return lines or ["The course has no file that could be read."]


def describe(attempt: Attempt) -> str:
    hand_in = attempt.hand_in
    when = f", {hand_in.submitted:%Y-%m-%d %H:%M %z}" if hand_in.submitted else ""
    return f"{hand_in.filename}{when}{', flagged late' if hand_in.late else ''}"
