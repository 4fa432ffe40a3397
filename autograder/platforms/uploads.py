"""Find every student's notebooks and scripts in files, folders and downloads."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from autograder.errors import UserError
from autograder.inert import some

from .interface import Sender
from .layouts import is_download, nbgrader_times, with_senders
from .listing import (
    MAX_STUDENT_ZIP_BYTES,
    MB,
    ListedFile,
    UnreadableFile,
    disk_name,
    list_path,
    list_student_zip,
    without_clutter,
)

MAX_FILE_BYTES = 64 * MB
MAX_FILES_PER_ZIP = 500
MAX_ZIP_DEPTH = 2

SentFile = tuple[Sender, ListedFile]


@dataclass(frozen=True, kw_only=True)
class Upload(Sender):
    """One notebook or script of one student, or the reason why there is nothing to read."""

    origin: str
    filename: str
    problem: str | None
    _file: ListedFile = field(repr=False, compare=False)
    _handed_in: Sequence[SentFile] = field(repr=False, compare=False)

    def read(self) -> bytes:
        """The file's content. Raises UserError if `problem` is set, or the file is damaged."""
        if self.problem:
            raise UnreadableFile(self.problem)
        return self._file.read(MAX_FILE_BYTES)

    def helpers(self) -> dict[str, Callable[[], bytes]]:
        """A reader for each other file that came with this one or before it, by relative path."""
        folder = posixpath.dirname(_own_path(self, self._file))
        files = [sent for sent in self._handed_in if _seconds(sent[0]) <= _seconds(self)]
        return {
            posixpath.relpath(_own_path(sender, file), folder): partial(file.read, MAX_FILE_BYTES)
            for sender, file in sorted(files, key=lambda sent: _seconds(sent[0]))
            if file is not self._file and not file.is_zip
        }


def collect(paths: Sequence[Path], *, timezone: ZoneInfo, skip: Path | None = None) -> list[Upload]:
    """Every upload under `paths` but outside `skip`. A time with no zone is in `timezone`."""
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
    # Listing comes first, so that a refused archive is refused before any file is read.
    distinct = {path.resolve(): path for path in paths}.values()
    listings = [(path, list_path(path, skip)) for path in distinct]
    uploads: list[Upload] = []
    for path, listed in listings:
        by_student = defaultdict(list)
        for sender, file in with_senders(path, listed, timezone):
            by_student[sender.student].append((sender, file))
        for sent in by_student.values():
            uploads += _uploads(sent, timezone)
    if not uploads:
        raise UserError(f"There are no submissions in {', '.join(map(str, paths))}.")
    return uploads


def collect_student(folder: Path, student: str, timezone: ZoneInfo) -> list[Upload]:
    """The uploads in a folder that is known to be this student's, if it holds anything."""
    listed = list_path(folder, None) if folder.is_dir() else []
    files = [replace(file, parts=(student, disk_name(folder.name), *file.parts)) for file in listed]
    if not files:
        return []
    sender = Sender(student, submitted=nbgrader_times(files, timezone).get(files[0].parts[:2]))
    return _uploads([(sender, file) for file in files], timezone)


def identity_doubts(uploads: Sequence[Upload]) -> list[str]:
    """Why these files, of one student for one assignment, may not all be that student's."""
    doubts = sorted({upload.doubt for upload in uploads} - {""})
    if len(sources := sorted({upload.source for upload in uploads} - {""})) > 1:
        doubts.append(
            f"{some(sources, 5)} were taken for one student. If they are not, "
            "put each student's work in a folder named by their id."
        )
    return doubts


def _uploads(sent: list[SentFile], zone: ZoneInfo) -> list[Upload]:
    """One student's uploads. There is at least one, so that nobody vanishes."""
    own = set(without_clutter([file for _, file in sent]))
    found = [
        (sender, each)
        for sender, file in sent
        if file in own
        for each in _unpack(file, sender, zone)
    ]

    def upload(sender: Sender, file: ListedFile, problem: str | None) -> Upload:
        return Upload(
            **vars(sender),
            origin="/".join(file.parts),
            filename=_filename(sender, file),
            problem=problem,
            _file=file,
            _handed_in=found,
        )

    if work := [upload(sender, file, file.problem) for sender, file in found if file.may_be_work]:
        return work
    names = sorted({_filename(sender, file) for sender, file in sent})
    problem = next((file.problem for _, file in sent if file.problem), None)
    return [upload(*sent[-1], problem or f"no notebook or .py file was found in {some(names, 5)}")]


def _unpack(outer: ListedFile, sender: Sender, zone: ZoneInfo) -> list[ListedFile]:
    """The file itself, or what is in a student's zip. A zip that cannot be opened has a problem."""
    found, pending = [], [(outer, 0)]
    count = size = 0
    while pending:
        file, depth = pending.pop()
        if not file.is_zip:
            found.append(file)
            continue
        try:
            if depth == MAX_ZIP_DEPTH:
                raise UnreadableFile(f"{file.name} is nested more than {MAX_ZIP_DEPTH} zips deep")
            members = list_student_zip(file)
            # A whole class must not become one student, nor a student's zip speak for the class.
            if sender.platform == "folder" and len(file.parts) == 1 and is_download(members, zone):
                raise UnreadableFile(
                    f"{file.name} looks like a platform's download: give its own path"
                )
        except UnreadableFile as error:
            found.append(replace(file, problem=str(error)))
            continue
        members = without_clutter(members)
        count += sum(member.may_be_work for member in members)
        size += sum(member.size for member in members if member.may_be_work)
        if count > MAX_FILES_PER_ZIP or size > MAX_STUDENT_ZIP_BYTES:
            limits = f"{MAX_FILES_PER_ZIP} files or {MAX_STUDENT_ZIP_BYTES // MB} MB"
            problem = f"{outer.name} holds more than {limits} of notebooks, code and zips"
            return [replace(outer, problem=problem)]
        if depth > 0:  # Or hundreds of inner zips could list millions of other files.
            members = [member for member in members if member.may_be_work]
        pending += [(replace(m, parts=file.parts + m.parts), depth + 1) for m in reversed(members)]
    return found


def _filename(sender: Sender, file: ListedFile) -> str:
    if file.parts[1:]:
        return file.name or f"{file.parts[-2]}/"
    return file.name[sender.prefix_length :] or file.name


def _own_path(sender: Sender, file: ListedFile) -> str:
    """A file's path as on the student's own disk: without the platform's prefix, or any zip."""
    folders = [part for part in file.parts[1:-1] if not part.lower().endswith(".zip")]
    return posixpath.join("/", *folders, _filename(sender, file))


def _seconds(sender: Sender) -> float:
    return sender.submitted.timestamp() if sender.submitted else 0
