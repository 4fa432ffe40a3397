"""Deciding, from all that was uploaded, which files are each student's work on each assignment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from autograder.batch.reading import File, Problem, Reader
from autograder.course import Assignment
from autograder.platforms import Upload, identity_doubts

MAX_VERSIONS = 5
"""The most files of one student and assignment that are graded when none is plainly the last."""


@dataclass
class Choice:
    """A student's work on one assignment, or a file that could not be read."""

    files: list[File]
    """The versions to grade."""
    assignment: str = ""
    problem: Problem | None = None
    earlier: list[File] = field(default_factory=list)
    """Other attempts, which a person may yet choose."""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    stray: bool = False
    """It came in a platform's download of another assignment."""

    @property
    def upload(self) -> Upload:
        return self.files[0].upload


def choose(
    reader: Reader, uploads: Iterable[Upload], assignments: Sequence[Assignment], downloads: int = 1
) -> list[Choice]:
    """Return at least one choice for each student."""
    by_student = defaultdict(list)
    for upload in uploads:
        by_student[upload.student].append(upload)
    students = [_choices(reader.read(own, assignments)) for own in by_student.values()]
    _move_continued_work(students, downloads)

    choices = [choice for own in students for choice in own]
    handed_in, common = Counter(c.assignment for c in choices), common_assignments(choices)
    for own in students:
        for choice in own:
            if choice.problem:
                named = [a.name for a in assignments if a.name in choice.upload.origin]
                likeliest = common if len(common) == 1 else named
                choice.assignment = likeliest[0] if len(likeliest) == 1 else ""
            elif choice.upload.platform != "folder":
                # Earlier homework comes along when students zip their whole folder.
                rivals = sum(handed_in[c.assignment] >= handed_in[choice.assignment] for c in own)
                choice.stray = choice.assignment not in common or rivals > downloads
        if len(common) == downloads == 1 and all(choice.stray for choice in own):
            wrong = f"{own[0].upload.filename} is the notebook of {own[0].assignment}"
            choices.append(Choice(own[0].files, common[0], Problem(f"{wrong}, not {common[0]}.")))
    return choices


def common_assignments(choices: Iterable[Choice]) -> list[str]:
    """Return the assignments that a batch is about, leaving out the odd wrong notebook."""
    handed_in = Counter(choice.assignment for choice in choices if choice.assignment)
    return sorted(name for name, n in handed_in.items() if 2 * n >= max(handed_in.values()))


def _move_continued_work(students: list[list[Choice]], downloads: int) -> None:
    """Find those who carried on in an earlier homework's notebook, and handed that in."""
    choices = [choice for own in students for choice in own if not choice.problem]
    handed_in = Counter(choice.assignment for choice in choices)
    answered = handed_in + Counter(name for c in choices for name in c.files[0].also_answers)
    for own in students:
        for choice in own:
            was, lacking = choice.assignment, handed_in.keys() - {c.assignment for c in own}
            others = lacking & choice.files[0].also_answers
            if likelier := [name for name in others if answered[name] > answered[was]]:
                choice.assignment = max(sorted(likelier), key=answered.__getitem__)
                # A platform's download is of one assignment. A folder may hold several.
                is_certain = downloads == 1 and choice.upload.platform != "folder"
                (choice.notes if is_certain else choice.doubts).append(
                    f"It is the notebook of {was}, but it answers {choice.assignment} like the "
                    "rest of its batch, and was graded as that."
                )


def _choices(files: list[File]) -> list[Choice]:
    readable = [file for file in files if file.assignment]
    if not readable:
        last = max(files, key=lambda file: (file.is_notebook, file.attempt))
        return [Choice([last], problem=last.problem)]
    # Untouched lessons come along when a whole folder is zipped.
    begun = [file for file in readable if not file.is_blank] or readable
    return [_latest(files, name) for name in sorted({file.assignment for file in begun})]


def _latest(files: list[File], assignment: str) -> Choice:
    own = [file for file in files if file.assignment == assignment]
    begun = [file for file in own if not file.is_blank] or own
    candidates = [file for file in begun if file.is_notebook] or begun
    attempt = max(file.attempt for file in candidates)
    latest = {
        tuple(cell.source for cell in file.document.cells): file
        for file in candidates
        if file.attempt == attempt
    }
    versions = list(latest.values())[:MAX_VERSIONS]
    if len(versions) > 1:  # In this order, a tie falls the same way at every regrade.
        versions.sort(key=lambda file: file.data())
    choice = Choice(versions, assignment, earlier=[f for f in candidates if f.attempt < attempt])
    choice.doubts += identity_doubts([file.upload for file in own])
    choice.doubts += dict.fromkeys(doubt for file in versions for doubt in file.doubts)
    if len(latest) > MAX_VERSIONS:
        choice.doubts.append(f"There are {len(latest)} versions; only {MAX_VERSIONS} were graded.")
    for file in files:
        name, problem = file.upload.filename, file.problem
        is_damaged = problem and (problem.is_graders_fault or not file.content)
        if problem and is_damaged and file.is_notebook and file.attempt >= attempt:
            choice.doubts.append(
                f"{name} could not be read, so another file counts: {problem.text}"
            )
        elif file.is_notebook and file.attempt > attempt and file.assignment in ("", assignment):
            choice.doubts.append(f"The later {name} holds no answers, so an earlier file counts.")
        elif problem:
            choice.notes.append(f"Ignored {name}: {problem.text}")
    if len(own) > 1:
        choice.notes.append(f"{len(own)} files of this assignment were handed in.")
    return choice
