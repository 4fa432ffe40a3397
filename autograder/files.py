"""Writing files so that a crash or a full disk never leaves half of one."""

import hashlib
import io
import json
import os
import zipfile
from functools import cache
from pathlib import Path
from typing import Any


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        try:
            os.replace(partial, path)
        except PermissionError:  # Windows replaces no file that Excel has open.
            raise PermissionError(f"{path} cannot be replaced. If it is open, close it.") from None
    finally:
        partial.unlink(missing_ok=True)


def json_bytes(value: Any) -> bytes:
    """Return JSON laid out as Jupyter saves a notebook."""
    return json.dumps(value, indent=1, sort_keys=True).encode() + b"\n"


def digest(*parts: bytes | str) -> str:
    """Return a fingerprint that changes when any part does."""
    total = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="replace") if isinstance(part, str) else part
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()


def file_digest(path: Path) -> str:
    """Return a fingerprint of a file's content, which is read again only if it has been touched."""
    stat = path.stat()
    return _file_digest(path, (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino))


@cache
def _file_digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def zipped(files: dict[str, bytes], folder: str = "") -> bytes:
    """Return a zip of these files, by path, that is the same whenever it is made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(folder + path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
