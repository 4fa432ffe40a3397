"""Filing one student's result: the files first, then the gradebook, so that a rerun finishes it."""

import json
from collections.abc import Mapping
from pathlib import Path

from msgspec import convert
from msgspec.structs import replace

from autograder.batch.reading import File
from autograder.course import Course
from autograder.files import digest, write_atomically
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Grading, HandIn, Record
from autograder.grading.grader import Outcome, Plan
from autograder.grading.marked_copy import marked_copy

_SECRET = "submission_secret.txt"
_FOR_NBGRADER = ("timestamp.txt", _SECRET)
"""By these, nbgrader sees that work has been graded, and returns feedback to its sender."""


def hand_in_of(files: list[File]) -> HandIn:
    """Return the stored form of one or more versions that were handed in together."""
    hand_in = convert(vars(files[0].upload), HandIn)
    if helpers := helpers_of(files):
        hand_in.helpers = digest(*(digest(path, helpers[path]) for path in sorted(helpers)))
    hand_in.versions = [file.upload.filename for file in files]
    hand_in.content = digest(*(f.data() for f in files)) if files[1:] else files[0].content
    return hand_in


def helpers_of(files: list[File]) -> dict[str, bytes]:
    return {path: data for file in files for path, data in file.document.other_files.items()}


def file_outcome(ledger: Ledger, plan: Plan, decided: Record, outcome: Outcome) -> None:
    """Save a result, and write its notebook for the Formgrader."""
    course, name, student = ledger.course, decided.assignment, decided.student
    before = ledger.record(name, student)
    record = replace(
        decided,
        outcome=Grading.of(outcome),
        plan=plan.fingerprint,
        checks=course.checks_fingerprint(name),
        folder=course.submitted_fingerprint(student, name),
        changes=_changes(before, decided.hand_in, outcome) if before else [],
        stale_marks=[],
    )
    copy = marked_copy(plan.assignment, outcome, record.doubts + record.repairs)
    notebook = json.dumps(copy).encode()  # Indenting it would take ten times as long.
    folder = course.folder("autograded", student, name)
    write_atomically(folder / f"{plan.assignment.notebook}.ipynb", notebook)
    for path in map(course.folder("submitted", student, name).joinpath, _FOR_NBGRADER):
        if path.is_file() and not path.is_symlink():
            write_atomically(folder / path.name, path.read_bytes())
        else:
            (folder / path.name).unlink(missing_ok=True)
    ledger.forget("", student)  # Any unreadable file of no known assignment is superseded.
    ledger.save(record, before)


def keep_files(
    course: Course,
    record: Record,
    versions: list[tuple[str, bytes]],
    helpers: Mapping[str, bytes],
) -> bool:
    """Copy a submission into `submitted/`, and say if that was new. The old goes to `replaced/`."""
    folder = course.folder("submitted", record.student, record.assignment)
    wanted = {folder / name: data for name, data in helpers.items()}
    for number, (filename, data) in enumerate(versions, 1):
        wanted[folder / _kept_name(course, record, filename, number)] = data
    if record.hand_in.submitted:
        wanted[folder / "timestamp.txt"] = timestamp(record.hand_in)
    for path in filter(Path.is_file, list(folder.rglob("*"))):
        if path.name != _SECRET and (data := path.read_bytes()) != wanted.get(path):
            _to_replaced(course, record, path.name, data)
            path.unlink()
    absent = [path for path in wanted if not path.exists()]
    for path in absent:
        write_atomically(path, wanted[path])
    return bool(absent)


def keep_attempt(course: Course, record: Record, file: File) -> None:
    """Keep a file that does not count, in case a person chooses it."""
    _to_replaced(course, record, _kept_name(course, record, file.upload.filename), file.data())


def timestamp(hand_in: HandIn) -> bytes:
    return f"{hand_in.submitted:%Y-%m-%d %H:%M:%S.%f %z}".encode()


def _kept_name(course: Course, record: Record, filename: str, number: int = 1) -> str:
    notebook = course.assignments[record.assignment].notebook
    suffix = ".py" if filename.lower().endswith(".py") else ".ipynb"
    return f"{notebook}{suffix}" if number == 1 else f"{notebook}-{number}{suffix}"


def _to_replaced(course: Course, record: Record, name: str, data: bytes) -> None:
    folder = course.folder("replaced", record.student, record.assignment)
    if not (path := folder / f"{digest(data)[:8]}-{name}").exists():
        write_atomically(path, data)


def _changes(before: Record, hand_in: HandIn, outcome: Outcome) -> list[str]:
    if before.outcome is None:
        return []
    same = (before.hand_in.content, before.hand_in.helpers) == (hand_in.content, hand_in.helpers)
    cause = "the check changed" if same else "new work"
    old = {name: score.points for name, score in before.outcome.scores.items()}
    changes = [
        f"{name}: {old[name]:g} → no longer graded" for name in old.keys() - outcome.scores.keys()
    ]
    for name, score in outcome.scores.items():
        if old.get(name) != score.points:
            verdict, was = score.verdict, f"{old[name]:g}" if name in old else "not graded"
            now = verdict.diagnosis.name if verdict.diagnosis else verdict.summary
            changes.append(f"{verdict.function}: {was} → {score.points:g} ({cause}; {now})")
    return changes
