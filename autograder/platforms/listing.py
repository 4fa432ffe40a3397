"""List folders and zips alike, within limits, without unpacking anything to disk."""

import io
import os
import re
import stat
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from autograder.errors import UserError

MB = 2**20
MAX_DOWNLOAD_BYTES = 20_000 * MB
MAX_DOWNLOAD_ENTRIES = 500_000
MAX_STUDENT_ZIP_BYTES = 200 * MB
MAX_STUDENT_ZIP_ENTRIES = 50_000
MAX_PATH_LENGTH = 1_000

COURSE_PACKAGE = "mfrl_utils"

# Canvas numbers a repeated name after any of its dots: lab.ipynb-1.txt.
WORK = re.compile(r"\.(?:ipynb|py)(?:(?:-\d+)?\.(?:txt|json))?$", re.IGNORECASE)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_ENVIRONMENT_FOLDERS = {"bin", "scripts", "lib", "lib64", "library", "include", "share", "etc"}
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", COURSE_PACKAGE}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DIRECTORY_RECORD = b"PK\x01\x02"
_LINK = "is a symbolic link or another special file, which is never followed"
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


class UnreadableFile(UserError):
    """A file or archive that is damaged, unsafe or past a limit."""


@dataclass(frozen=True, eq=False)
class ListedFile:
    """A file in a folder or a zip."""

    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    @property
    def may_be_work(self) -> bool:
        return self.is_zip or bool(WORK.search(self.name))

    def read(self, limit: int) -> bytes:
        if self.problem:
            raise UnreadableFile(self.problem)
        if self.size <= limit:
            with _reporting_damage(self.name), self.open() as stream:
                data = stream.read(self.size + 1)
            if len(data) > self.size:
                raise UnreadableFile(f"{self.name} has grown since it was collected")
            return data
        raise UnreadableFile(f"{self.name} is larger than the limit of {limit / MB:g} MB")


def is_clutter(folder: str) -> bool:
    """Whether a folder of this name holds tools' files, and never a student's work."""
    return folder.startswith(".") or folder in _CLUTTER


def without_clutter(files: list[ListedFile]) -> list[ListedFile]:
    """The files that are not part of a tool or a Python environment."""
    environments = {
        file.parts[: file.parts.index(marker)]
        for file in files
        for marker in _ENVIRONMENT_MARKERS
        if marker in file.parts
    }

    def in_clutter(parts: tuple[str, ...]) -> bool:
        return any(
            is_clutter(folder)
            or (folder.lower() in _ENVIRONMENT_FOLDERS and parts[:depth] in environments)
            for depth, folder in enumerate(parts[:-1])
        )

    return [file for file in files if not (file.name.startswith("._") or in_clutter(file.parts))]


def work_among(files: list[ListedFile]) -> list[ListedFile]:
    """The students' own notebooks, scripts and zips."""
    return [file for file in without_clutter(files) if file.may_be_work]


def list_path(path: Path, skip: Path | None) -> list[ListedFile]:
    """The files in a folder or zip, or the one file that `path` is."""
    if path.is_dir():
        return _list_folder(path, skip)
    return _list_download(path) if list_file(path).is_zip else [list_file(path)]


def list_file(path: Path) -> ListedFile:
    return _disk_file(path.resolve(), (disk_name(path.name),))


def _list_folder(root: Path, skip: Path | None) -> list[ListedFile]:
    files: list[ListedFile] = []
    pending: list[tuple[Path, tuple[str, ...]]] = [(root.resolve(), ())]
    while pending:
        folder, parts = pending.pop()
        try:
            children = [child for child in folder.iterdir() if child != skip]
            for child in children:
                below = (*parts, disk_name(child.name))
                if child.is_symlink() or not child.is_dir():
                    files.append(_disk_file(child, below))
                elif is_clutter(child.name):
                    # Not walked, but listed: it may be all that this student handed in.
                    files.append(ListedFile((*below, ""), 0, io.BytesIO))
                else:
                    pending.append((child, below))
        except OSError as error:
            if not parts:
                raise UnreadableFile(f"{root} cannot be listed: {error.strerror}") from error
            files.append(
                ListedFile(parts, 0, io.BytesIO, f"{parts[-1]} cannot be listed: {error.strerror}")
            )
        if len(files) + len(pending) > MAX_DOWNLOAD_ENTRIES:
            raise UnreadableFile(f"{root} holds more than {MAX_DOWNLOAD_ENTRIES:,} files")
    return sorted(files, key=lambda file: file.parts)


def _list_download(path: Path) -> list[ListedFile]:
    """The files of a zip on disk, which stays open for as long as any of them is kept."""
    with _reporting_damage(str(path)):
        archive = ZipFile(path)
    members = archive.infolist()
    if len(members) > MAX_DOWNLOAD_ENTRIES:
        raise UnreadableFile(f"{path} holds more than {MAX_DOWNLOAD_ENTRIES:,} files")
    if sum(member.file_size for member in members) > MAX_DOWNLOAD_BYTES:
        raise UnreadableFile(f"{path} unpacks to more than {MAX_DOWNLOAD_BYTES // MB:,} MB")
    return _list_members(disk_name(str(path)), members, archive.open)


def list_student_zip(file: ListedFile) -> list[ListedFile]:
    """The files of a zip that is itself a listed file. They keep neither it nor its bytes alive."""
    members = _open_student_zip(file).infolist()
    return _list_members(file.name, members, lambda member: _open_student_zip(file).open(member))


# Files are read in order, so the latest zip and the one around it are all that is worth keeping.
@lru_cache(maxsize=2)
def _open_student_zip(file: ListedFile) -> ZipFile:
    data = file.read(MAX_STUDENT_ZIP_BYTES)
    # Counted before parsing, because the parsed directory is ten times the size of its bytes.
    if data.count(_DIRECTORY_RECORD) > MAX_STUDENT_ZIP_ENTRIES:
        raise UnreadableFile(f"{file.name} holds more than {MAX_STUDENT_ZIP_ENTRIES:,} files")
    with _reporting_damage(file.name):
        return ZipFile(io.BytesIO(data))


def _list_members(
    archive: str, members: list[ZipInfo], open_member: Callable[[ZipInfo], IO[bytes]]
) -> list[ListedFile]:
    named = [(_member_name(member), member) for member in members]
    for name, _ in named:
        if re.search(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)", name) or len(name) > MAX_PATH_LENGTH:
            raise UnreadableFile(f"{archive} holds an unsafe path: {name[:100]!r}")
    copies = Counter(name for name, _ in named)
    files = [
        ListedFile(
            parts,
            member.file_size,
            partial(open_member, member),
            _member_problem(member, parts[-1], copies[name]),
        )
        for name, member in named
        if not name.endswith("/")
        and (parts := tuple(part for part in name.split("/") if part not in ("", ".")))
    ]
    return sorted(files, key=lambda file: file.parts)


def _member_name(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        # macOS and Java write UTF-8 without saying so, which zipfile then reads as CP437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _member_problem(member: ZipInfo, name: str, copies: int) -> str | None:
    if stat.S_ISLNK(member.external_attr >> 16):
        return f"{name} {_LINK}"
    if member.flag_bits & _ENCRYPTED:
        return f"{name} is encrypted with a password"
    # zipfile cannot bound the memory that the other methods take.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return f"{name} is compressed by a method other than the usual Deflate"
    if copies > 1:
        return f"{name} is in the zip {copies} times, and the copies cannot be told apart"
    return None


def disk_name(name: str) -> str:
    """A file's name as ordinary text, with any bytes that are not UTF-8 spelt out."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _disk_file(path: Path, parts: tuple[str, ...]) -> ListedFile:
    status = path.lstat()
    problem = None if stat.S_ISREG(status.st_mode) else f"{parts[-1]} {_LINK}"
    return ListedFile(parts, status.st_size, lambda: path.open("rb"), problem)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UnreadableFile(f"{name} is damaged or cannot be opened ({error})") from error
