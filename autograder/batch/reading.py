"""Reading each uploaded file, once, and telling which assignment it is."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from tempfile import SpooledTemporaryFile

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import digest
from autograder.inert import some
from autograder.intake import Cell, Document, extract, read_document, recognise, with_helpers
from autograder.platforms import Upload

SAME_LESSON = 0.8
"""The share of their lines above which two assignments are cut from one lesson."""
MEMORY_BYTES = 200 * 2**20
"""Past this, the files of a run wait on disk."""
_POSES = re.compile(r"(timestamp|submission_secret)\b.*\.txt", re.IGNORECASE)
_WRITE_UPS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".png", ".jpg", ".jpeg", ".heic")


@dataclass(frozen=True)
class Problem:
    """Why a file has no result."""

    text: str
    is_graders_fault: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Problem":
        if isinstance(error, UserError):
            return cls(str(error))
        return cls(f"Grading failed: {error!r:.300}", is_graders_fault=True)


@dataclass
class File:
    upload: Upload
    document: Document = field(default_factory=lambda: Document(()))
    data: Callable[[], bytes] = bytes
    content: str = ""
    """A fingerprint of `data`."""
    assignment: str = ""
    also_answers: frozenset[str] = frozenset()
    """The other assignments of which it answers an exercise that its own does not grade."""
    is_blank: bool = False
    write_ups: list[str] = field(default_factory=list)
    """The documents and pictures that came with it, and that it does not name."""
    doubts: list[str] = field(default_factory=list)
    problem: Problem | None = None

    @property
    def is_notebook(self) -> bool:
        return ".ipynb" in self.upload.filename.lower()

    @property
    def attempt(self) -> tuple[float, int]:
        """Files that were handed in together have the same."""
        time = self.upload.submitted
        return time.timestamp() if time else 0, self.upload.file_id


class Reader:
    """Keeps what it has read until it is closed. A cell that many files share is kept once."""

    def __init__(self) -> None:
        self._spool = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._cells: dict[Cell, Cell] = {}

    def close(self) -> None:
        self._spool.close()

    def read(self, uploads: Sequence[Upload], assignments: Sequence[Assignment]) -> list[File]:
        """Read one student's uploads."""
        files = [File(upload) for upload in uploads]
        for file in files:
            try:
                self._load(file)
                _recognise(file, assignments, one_of_many=len(files) > 1)
            except Exception as error:  # Whatever one file does, the rest of the class is graded.
                file.problem = Problem.of(error)
        used = (file.document.helpers.values() for file in files if file.assignment)
        helpers = {digest(data) for contents in used for data in contents}
        return [f for f in files if f.is_notebook or f.content not in helpers] or files

    def _load(self, file: File) -> None:
        data, others = file.upload.read(), file.upload.helpers()
        document = read_with_helpers(data, file.upload.filename, others)
        unused = sorted(others.keys() - document.other_files.keys())
        file.write_ups = [path for path in unused if path.lower().endswith(_WRITE_UPS)]
        cells = tuple(self._cells.setdefault(cell, cell) for cell in document.cells)
        file.document, file.content = replace(document, cells=cells), digest(data)
        file.data = partial(self._stored, self._spool.seek(0, 2), len(data))
        self._spool.write(data)

    def _stored(self, start: int, size: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(size)


def read_with_helpers(
    data: bytes, filename: str, others: Mapping[str, Callable[[], bytes]]
) -> Document:
    """Helpers are kept in `submitted/`, so none may pose as one of nbgrader's own files."""
    allowed = {path: read for path, read in others.items() if not _POSES.match(path)}
    return with_helpers(read_document(data, filename), allowed)


def _recognise(file: File, assignments: Sequence[Assignment], one_of_many: bool) -> None:
    document, by_name = file.document, {each.name: each for each in assignments}
    best = by_name[recognise(document, [each.template for each in assignments]).name]
    # Between homeworks of one lesson, believe the file: their points may have changed since.
    named, lines = by_name.get(document.assignment, best), best.template.lines
    own = named if len(named.template.lines & lines) >= SAME_LESSON * len(lines) else best
    if one_of_many or file.write_ups:
        answers, slots = extract(document, own.template).answers, own.template.slots.values()
        blank = [slot for slot in slots if answers[slot.grade_id] == slot.stub]
        file.is_blank = len(blank) == len(slots)
        unwritten = [slot.grade_id for slot in blank if not slot.is_code]
        if unwritten and file.write_ups:
            file.doubts.append(
                f"The notebook has no answer to {some(unwritten, 5)}, but the download also has "
                f"{some(file.write_ups, 5)}. Give any mark for that with `mfrl set-mark`."
            )
    answered = _answered_functions(document) - _graded_functions(own)
    others = (each.name for each in assignments if answered & _graded_functions(each))
    file.assignment, file.also_answers = own.name, frozenset(others)


def _answered_functions(document: Document) -> set[str]:
    code = (cell.source for cell in document.cells if cell.kind == "code")
    written = (source for source in code if "raise NotImplementedError" not in source)
    return {name for source in written for name in re.findall(r"(?m)^def +(\w+)", source)}


def _graded_functions(assignment: Assignment) -> set[str]:
    return {check.function for check in assignment.template.checks}
