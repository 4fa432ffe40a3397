"""Copying the site into a folder that may also hold files of the user's."""

import json
from pathlib import Path

from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically

RECORD = ".mfrl-book.json"
"""Lists the fingerprints of the files that any build has written here."""


def deliver(site: Path, folder: Path) -> None:
    """Copy `site` into `folder`, deleting nothing and replacing only what a build wrote."""
    files = {
        folder / path.relative_to(site): path.read_bytes()
        for path in sorted(site.rglob("*"))
        if path.is_file()
    }
    ours = _recorded(folder / RECORD) | {digest(data) for data in files.values()}
    for path in files:
        if path.exists() and (path.is_dir() or digest(path.read_bytes()) not in ours):
            raise UserError(
                f"The build would replace {path}, which is yours or has been edited. "
                "Nothing was written. Move it, or choose another folder."
            )
    # The record goes first, so that a build which is cut short can be repeated.
    write_atomically(folder / RECORD, json_bytes(sorted(ours)))
    for path, data in files.items():
        write_atomically(path, data)


def _recorded(record: Path) -> set[str]:
    try:
        return set(json.loads(record.read_bytes())) if record.exists() else set()
    except (ValueError, TypeError):
        raise UserError(f"{record} is damaged. Build in a new folder.") from None
