"""Tell from the paths in a download or folder whose each file is.

A platform puts its own prefix first and the student's file name after it. So one platform is chosen
for a whole download, and only a path's first part is read: nothing that a student types can move
their work to another id.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zoneinfo import ZoneInfo

from .interface import Download, Sender
from .known import DOWNLOADS
from .listing import (
    COURSE_PACKAGE,
    WORK,
    ListedFile,
    UnreadableFile,
    disk_name,
    is_clutter,
    list_file,
    work_among,
)
from .times import nbgrader_time

_STAFF_FILE = re.compile(
    r"readme(\.\w+)?|index\.html?|thumbs\.db|.*\.(csv|tsv|xlsx?|md|toml|ya?ml|ini|db|log)",
    re.IGNORECASE,
)


def with_senders(
    path: Path, listed: list[ListedFile], zone: ZoneInfo
) -> list[tuple[Sender, ListedFile]]:
    """The students' files at `path`. With no platform, a folder's name or a stem is the id."""
    files, senders = _unwrap(listed, zone)
    if not senders and path.is_file() and list_file(path).is_zip:
        files = [list_file(path)] if _is_returned_hand_out(listed) else _as_class_folder(files)
    times = nbgrader_times(files, zone)
    is_one_file = path.is_file() and [file.parts for file in files] == [list_file(path).parts]
    folder = disk_name(str(path.resolve().parent if is_one_file else path.resolve()))

    def by_name(file: ListedFile) -> Sender:
        student = file.parts[0] if file.parts[1:] else _stem(file.name)
        return Sender(student, submitted=times.get(file.parts[:2]), source=f"{folder}/{student}")

    return [(senders.get(file.parts[0]) or by_name(file), file) for file in files]


def is_download(files: list[ListedFile], zone: ZoneInfo) -> bool:
    return _count_students(_unwrap(files, zone)[1]) > 1


def feedback_path(platform: str, origin: str, student: str) -> str:
    """Where a student's HTML page goes in the zip that is uploaded to the platform."""
    for known in DOWNLOADS:
        found = known.name == platform and known.prefix.match(origin.partition("/")[0])
        if found and (path := known.feedback_path(found["prefix"], origin)):
            return path
    # Escaping, unlike dropping characters, cannot give two students one file.
    unsafe = r'[\x00-\x1f/\\:*?"<>|%]'
    return re.sub(r"^\.", "%2E", re.sub(unsafe, lambda c: quote(c[0], safe=""), student)) + ".html"


def _unwrap(files: list[ListedFile], zone: ZoneInfo) -> tuple[list[ListedFile], dict[str, Sender]]:
    """Look for a platform's layout at the top, and then within folders that wrap it all."""
    level = files = _handed_in(files)
    while level:
        senders = _recognise(level, zone)
        # A lone folder with one sender's files may be a student's own, with names of their choice.
        if senders and (level is files or _count_students(senders) > 1 or level[0].parts[1:]):
            return level, senders
        level = _inside_only_folder(level)
    return files, {}


def _recognise(files: list[ListedFile], zone: ZoneInfo) -> dict[str, Sender]:
    """The sender of each top-level name, by the platform that most of them follow; else empty."""
    tops = {file.parts[0] for file in files}
    loose = {file.name: file for file in files if len(file.parts) == 1}
    readings = []
    for platform in DOWNLOADS:
        found = {top: match for top in tops if (match := platform.prefix.match(top))}
        if 2 * len(found) > len(tops) and (loose.keys() & found or not platform.flat):
            readings.append(platform.senders(Download(found, loose, zone)))
    # A Blackboard title such as lab_1_2 also reads as Canvas, but then as a single student.
    best = max(readings, key=lambda reading: (len(reading), _count_students(reading)), default={})
    # An id that comes with two names is not a person's id, so the name becomes part of it.
    names = defaultdict(set)
    for sender in best.values():
        names[sender.student].add(sender.name)
    for top, sender in best.items():
        if len(names[sender.student]) > 1:
            best[top] = replace(sender, student=f"{sender.name} ({sender.student})")
    return best


def _count_students(senders: Mapping[str, Sender]) -> int:
    return len({sender.student for sender in senders.values()})


def _handed_in(files: list[ListedFile]) -> list[ListedFile]:
    """Leave out what lies beside the students' files at the top of a download."""
    return [
        file
        for file in files
        if not (is_clutter(file.parts[0]) if file.parts[1:] else _is_staff_file(file.name))
    ]


def _is_staff_file(name: str) -> bool:
    has_prefix = any(platform.prefix.match(name) for platform in DOWNLOADS)
    return name.startswith(".") or bool(_STAFF_FILE.fullmatch(name) and not has_prefix)


def _inside_only_folder(files: list[ListedFile]) -> list[ListedFile]:
    """The content of the folder that wraps everything, or nothing if there is no such folder."""
    if len({file.parts[0] for file in files}) > 1 or any(len(f.parts) == 1 for f in files):
        return []
    return _handed_in([replace(file, parts=file.parts[1:]) for file in files])


def _is_returned_hand_out(files: list[ListedFile]) -> bool:
    """One notebook beside the course's package: only the zip's name says whose it is."""
    tops = {file.parts[0] for file in _handed_in(files)}
    has_package = any(COURSE_PACKAGE in file.parts[:2] for file in files)
    return has_package and len(tops) == len(_notebooks(files)) == 1


def _notebooks(files: list[ListedFile]) -> list[ListedFile]:
    """The notebooks, and the zips that may hold some."""
    return [file for file in work_among(files) if not file.name.lower().endswith(".py")]


def _as_class_folder(files: list[ListedFile]) -> list[ListedFile]:
    """Arrange a plain zip so that its top-level names are the students."""
    inside = _inside_only_folder(files)
    if any(file.parts[1:] == ("timestamp.txt",) for file in inside):
        return files
    work = _notebooks(inside) or work_among(inside)
    return inside if len(work) > 1 or any(file.parts[1:] for file in work) else files


def nbgrader_times(
    files: list[ListedFile], zone: ZoneInfo
) -> dict[tuple[str, ...], datetime | None]:
    times = {}
    for file in files:
        if file.parts[2:] == ("timestamp.txt",):
            with suppress(UnreadableFile):
                text = file.read(100).decode(errors="replace")
                times[file.parts[:2]] = nbgrader_time(text, zone)
    return times


def _stem(filename: str) -> str:
    return WORK.sub("", filename) if WORK.search(filename) else PurePosixPath(filename).stem
