"""A student's text, made safe for a terminal, a spreadsheet or a folder's name."""

import re
import sys

from autograder.files import digest

# A spreadsheet set to another separator starts a new cell after a semicolon, a tab or a line end.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|^(?=\s+[=+\-@])')
_WINDOWS_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))", re.IGNORECASE)


def printable(text: str) -> str:
    """Return one line with nothing in it that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def some(names: list[str], limit: int = 10) -> str:
    """Return a list for a message, cut short so that it cannot flood the terminal."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def spreadsheet_text(text: str) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    return _FORMULA_START.sub("'", text)


def safe_name(text: str) -> str:
    """Return an id that is safe as a folder's name and in the Formgrader's pages.

    Ordinary ids are unchanged, and different ids stay different.
    """
    kept = re.sub(r"[^\w .,@()=-]|^[. ]|[. ]$", "_", text)
    if sys.platform == "win32":
        kept = _WINDOWS_DEVICE.sub(r"_\g<0>", kept)
    return text if kept == text and 0 < len(text) <= 60 else f"{kept[:50]}-{digest(text)[:8]}"
