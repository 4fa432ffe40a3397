"""Picture files that were handed in beside a notebook, and that its text shows."""

import base64
import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import unquote

_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_REFERENCE = re.compile(
    r"""(?P<before>\]\(\s{0,9}<?|src=["']?)(?P<path>[^"'<>\n]{1,300}?\.(?:png|jpe?g|gif|webp))\b""",
    re.IGNORECASE,
)


def pictures_named_in(text: str, paths: Collection[str]) -> list[str]:
    references = {reference["path"] for reference in _REFERENCE.finditer(text)}
    by_reference = _by_reference(paths)
    return sorted({_file_for(each, by_reference) for each in references} - {""})


def with_picture_files(text: str, pictures: Mapping[str, bytes]) -> str:
    """Write each picture into the text once, as if it had been pasted."""
    by_reference, unused = _by_reference(pictures), dict(pictures)

    def inlined(reference: re.Match[str]) -> str:
        path = _file_for(reference["path"], by_reference)
        if path not in unused:
            return reference[0]
        kind = _TYPES[PurePosixPath(path).suffix.lower()]
        content = base64.b64encode(unused.pop(path)).decode()
        return f"{reference['before']}data:image/{kind};base64,{content}"

    return _REFERENCE.sub(inlined, text) if pictures else text


def _by_reference(paths: Collection[str]) -> dict[str, str]:
    """Platforms drop a file's folder, and students' disks ignore case."""
    by_name = {PurePosixPath(path).name.lower(): path for path in sorted(paths)}
    return by_name | {path.lower(): path for path in sorted(paths)}


def _file_for(reference: str, by_reference: Mapping[str, str]) -> str:
    path = PureWindowsPath(unquote(reference).lower())  # which takes either slash
    return by_reference.get(path.as_posix()) or by_reference.get(path.name, "")
