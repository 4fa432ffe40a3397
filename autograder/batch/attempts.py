"""The files that a student has handed in, and making one of them count."""

import re
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from autograder.batch import filing
from autograder.batch.plans import plan_for, verify
from autograder.batch.pools import InProcess
from autograder.batch.reading import read_with_helpers
from autograder.batch.resubmission import chosen
from autograder.files import digest
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import HandIn, Record
from autograder.grading.grader import grade_documents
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
    notebook = re.escape(course.assignments[record.assignment].notebook)
    kept_name = re.compile(rf"(\w{{8}}-)?{notebook}(-\d)?\.(ipynb|py)")
    known = {attempt.content: attempt for attempt in record.attempts}
    for step in ("replaced", "submitted"):
        folder, is_current = (
            course.folder(step, record.student, record.assignment),
            step != "replaced",
        )
        for path in sorted([*folder.glob("*.ipynb"), *folder.glob("*.py")]):
            content = "" if path.is_symlink() else digest(path.read_bytes())
            if content in known or (content and kept_name.fullmatch(path.name)):
                hand_in = known.get(content) or _unrecorded(record, path, content, is_current)
                found[content] = Attempt(hand_in, path, is_current)
    arrival = {content: number for number, content in enumerate(known)}

    def order(attempt: Attempt) -> tuple[float, int, int]:
        hand_in = attempt.hand_in
        time = hand_in.submitted.timestamp() if hand_in.submitted else 0
        return time, hand_in.file_id, arrival.get(hand_in.content, -1)

    return sorted(found.values(), key=order)


def _unrecorded(record: Record, path: Path, content: str, is_current: bool) -> HandIn:
    """Describe a file that version 0.1.0 kept, without a note of when it came."""
    hand_in = replace(record.hand_in, filename=path.name, content=content, versions=[path.name])
    if is_current:
        return replace(hand_in, notes=[], doubts=[])
    doubt = "It is not known when this attempt came. Set any penalty with --late-percent."
    return replace(hand_in, submitted=None, late=False, notes=[], doubts=[doubt])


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
    document = read_with_helpers(data, filename, readers)
    (outcome,) = grade_documents(plan, [document])
    record = chosen(record, attempt.hand_in)
    filing.keep_files(ledger.course, record, [(filename, data)], document.other_files)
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
