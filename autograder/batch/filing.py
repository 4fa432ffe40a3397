"""Filing one student's result: the files first, then the gradebook, so that a rerun finishes it."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course
from autograder.files import digest, json_bytes, write_atomically
from autograder.gradebook.records import FAULT, HandIn, Record
from autograder.grading.grader import Outcome, Plan
from autograder.grading.marked_copy import marked_copy
from autograder.sandbox import SandboxChoice

if TYPE_CHECKING:  # Importing nbgrader takes seconds, which the workers can put to use.
    from autograder.gradebook.ledger import Ledger


def plan_for(course: Course, lesson: str, *hidden: Path, sandbox: SandboxChoice = "auto") -> Plan:
    """Return what a worker needs to grade one of the course's assignments."""
    return Plan(
        course.assignment(lesson),
        course.seed,
        course.settings.limits,
        course.private_modules,
        (course.root, *(path.resolve() for path in hidden)),
        sandbox,
    )


def file_outcome(ledger: "Ledger", plan: Plan, hand_in: HandIn, outcome: Outcome) -> bytes:
    """Save a result, and return its notebook for `autograded/`, which is written too."""
    assignment, course = plan.assignment, ledger.course
    before = ledger.record(assignment.name, hand_in.student)
    record = Record(assignment.name, hand_in, outcome, plan=plan.fingerprint)
    record.version, record.roster_name = assignment.version, before.roster_name if before else ""
    if before and before.outcome:
        record.changes = _changes(before, hand_in, outcome)
        if before.hand_in == hand_in and not before.problem.startswith(FAULT):
            record.problem = before.problem
    notebook = json_bytes(marked_copy(assignment, outcome, record.doubts + record.repairs))
    folder = course.folder("autograded", hand_in.student, assignment.name)
    write_atomically(folder / f"{assignment.notebook}.ipynb", notebook)
    stamp = course.folder("submitted", hand_in.student, assignment.name) / "timestamp.txt"
    if stamp.exists():  # nbgrader compares the two to see whether it has been graded.
        write_atomically(folder / stamp.name, stamp.read_bytes())
    ledger.forget("", hand_in.student)  # Any unreadable file of no known lesson is superseded.
    ledger.save(record, before)
    return notebook


def keep_files(
    course: Course, lesson: str, hand_in: HandIn, files: list[tuple[str, bytes]]
) -> bool:
    """Copy a submission into `submitted/`, and say if that was new. The old goes to `replaced/`."""
    folder, notebook = (
        course.folder("submitted", hand_in.student, lesson),
        course.assignments[lesson].notebook,
    )
    wanted = {}
    for k, (filename, data) in enumerate(files):
        suffix = ".py" if filename.lower().endswith(".py") else ".ipynb"
        wanted[f"{notebook}{f'-{k + 1}' if k else ''}{suffix}"] = data
    if hand_in.time:
        wanted["timestamp.txt"] = hand_in.time.strftime("%Y-%m-%d %H:%M:%S.%f %z").encode()
    for path in filter(Path.is_file, list(folder.glob("*"))):
        if (data := path.read_bytes()) != wanted.get(path.name):
            attic = course.folder("replaced", hand_in.student, lesson)
            write_atomically(attic / f"{digest(data)[:8]}-{path.name}", data)
            path.unlink()
    absent = [name for name in wanted if not (folder / name).exists()]
    for name in absent:
        write_atomically(folder / name, wanted[name])
    return bool(absent)


def _changes(before: Record, hand_in: HandIn, outcome: Outcome) -> list[str]:
    assert before.outcome
    cause = "the check changed" if before.hand_in.content == hand_in.content else "new work"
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
