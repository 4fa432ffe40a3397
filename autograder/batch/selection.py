"""Deciding, from all that was uploaded, which files are each student's work on each assignment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import digest
from autograder.gradebook.records import FAULT
from autograder.inert import encodable
from autograder.intake import Document, Template, Unreadable, extract, read_document, recognise
from autograder.platforms import Upload

SAME_LESSON = 0.8
"""The share of their lines above which two assignments are cut from one lesson."""
MAX_VERSIONS = 5
"""The most files of one student and assignment that are graded when none is plainly the last."""


@dataclass
class Choice:
    """A student's work on one assignment, or a file that could not be read."""

    uploads: list[Upload]
    lesson: str = ""
    problem: str = ""
    """Why it could not be read."""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    stray: bool = False
    """It came in a platform's download of another assignment."""

    @property
    def student(self) -> str:
        return self.uploads[0].student


@dataclass
class _File:
    upload: Upload
    lesson: str = ""
    problem: str = ""
    damaged: bool = False
    blank: bool = False
    content: str = ""

    @property
    def is_notebook(self) -> bool:
        return ".ipynb" in self.upload.filename.lower()


def document_of(upload: Upload) -> Document:
    return read_document(upload.read(), upload.filename)


def fault(error: BaseException) -> str:
    """Say why one submission has no result."""
    return str(error) if isinstance(error, UserError) else f"{FAULT}: {error!r:.300}"


def choose(
    uploads: Iterable[Upload], assignments: Sequence[Assignment], downloads: int = 1
) -> list[Choice]:
    """Return at least one choice for each student. Only one file is in memory at a time."""
    by_student = defaultdict(list)
    for upload in map(_encodable, uploads):
        by_student[upload.student].append(upload)
    groups = [
        _choices([_inspect(upload, assignments, len(own) > 1) for upload in own])
        for own in by_student.values()
    ]
    choices = [choice for group in groups for choice in group]
    handed_in, common = Counter(choice.lesson for choice in choices), common_lessons(choices)
    for group in groups:
        for choice in group:
            if choice.problem:
                named = [a.name for a in assignments if a.name in choice.uploads[0].origin]
                likeliest = (common if len(common) == 1 else []) or named
                choice.lesson = likeliest[0] if len(likeliest) == 1 else ""
            elif choice.uploads[0].platform != "folder":
                # Earlier homework comes along when students zip their whole folder.
                rivals = sum(handed_in[c.lesson] >= handed_in[choice.lesson] for c in group)
                choice.stray = choice.lesson not in common or rivals > downloads
    return choices


def choose_filed(uploads: Iterable[Upload], assignments: Sequence[Assignment]) -> list[Choice]:
    """Choose within `submitted/`, where the folders say whose work it is, and on what."""
    by_folder = defaultdict(list)
    for upload in uploads:
        student, _, rest = upload.origin.partition("/")
        by_folder[rest.partition("/")[0]].append(replace(upload, student=student))
    return [
        replace(choice, lesson=assignment.name)
        for assignment in assignments
        for choice in choose(by_folder[assignment.name], [assignment])
    ]


def common_lessons(choices: Iterable[Choice]) -> list[str]:
    """Return the assignments that a batch is about, leaving out the odd wrong notebook."""
    handed_in = Counter(choice.lesson for choice in choices if choice.lesson)
    return sorted(name for name, n in handed_in.items() if 2 * n >= max(handed_in.values()))


def _encodable(upload: Upload) -> Upload:
    return replace(
        upload,
        student=encodable(upload.student),
        name=encodable(upload.name),
        origin=encodable(upload.origin),
        filename=encodable(upload.filename),
        problem=upload.problem and encodable(upload.problem),
    )


def _inspect(upload: Upload, assignments: Sequence[Assignment], one_of_many: bool) -> _File:
    templates = {assignment.template: assignment for assignment in assignments}
    try:
        document = document_of(upload)
    except Exception as error:  # Whatever one file does, the rest of the class is graded.
        return _File(upload, problem=fault(error), damaged=True)
    try:
        template = _recognise(document, list(templates))
        file = _File(upload, template.name)
        if one_of_many:
            work = extract(templates[template].with_current_points(document), template)
            stubs = {slot.grade_id: slot.stub for slot in template.slots.values()}
            file.blank = work.answers == stubs
            file.content = digest(*(cell.source for cell in document.cells))
        return file
    except Unreadable as error:
        return _File(upload, problem=str(error))
    except Exception as error:
        return _File(upload, problem=fault(error), damaged=True)


def _recognise(document: Document, templates: list[Template]) -> Template:
    """Between homeworks of one lesson, believe the file: their points may have changed since."""
    best = recognise(document, templates)
    named = next((template for template in templates if template.name == document.assignment), best)
    return named if len(named.lines & best.lines) >= SAME_LESSON * len(best.lines) else best


def _choices(files: list[_File]) -> list[Choice]:
    readable = [file for file in files if file.lesson]
    if not readable:
        last = max(files, key=lambda file: (file.is_notebook, file.upload.attempt))
        return [Choice([last.upload], problem=last.problem)]
    # Untouched lessons come along when a whole folder is zipped.
    lessons = {file.lesson for file in readable if not file.blank} or {f.lesson for f in readable}
    return [_latest(files, lesson) for lesson in sorted(lessons)]


def _latest(files: list[_File], lesson: str) -> Choice:
    own = [file for file in files if file.lesson == lesson]
    begun = [file for file in own if not file.blank] or own
    candidates = [file for file in begun if file.is_notebook] or begun
    attempt = max(file.upload.attempt for file in candidates)
    latest = {file.content: file.upload for file in candidates if file.upload.attempt == attempt}
    choice = Choice(list(latest.values())[:MAX_VERSIONS], lesson)
    if len(latest) > MAX_VERSIONS:
        choice.doubts.append(f"There are {len(latest)} versions; only {MAX_VERSIONS} were graded.")
    for file in files:
        name, later = file.upload.filename, file.upload.attempt > attempt
        if file.is_notebook and file.damaged and file.upload.attempt >= attempt:
            choice.doubts.append(
                f"{name} could not be read, so another file counts: {file.problem}"
            )
        elif file.is_notebook and later and file.lesson in ("", lesson):
            choice.doubts.append(f"The later {name} holds no answers, so an earlier file counts.")
        elif file.problem:
            choice.notes.append(f"Ignored {name}: {file.problem}")
    if len(own) > 1:
        choice.notes.append(f"{len(own)} files of this assignment were handed in.")
    return choice
