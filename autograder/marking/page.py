"""One marking page as a single file, with its data, styles and scripts inside."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import msgspec

from autograder.feedback.pages import environment, render
from autograder.files import write_atomically
from autograder.marking.formats import Page

_FOLDER = Path(__file__).with_name("browser")
_SCRIPTS = ("store.js", "marks.js", "view.js", "controls.js")
"""Each uses those before it."""


def write_page(page: Page, path: Path) -> None:
    script = "\n".join((_FOLDER / name).read_text("utf-8") for name in _SCRIPTS)
    # The page's policy lets this script run and no other, whatever an answer holds.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    data = msgspec.to_builtins(page)
    html = render("marking.html", _FOLDER, page=data, script=script, script_hash=script_hash)
    write_atomically(path, html)


def fragment(template: str, **values: Any) -> str:
    return environment(_FOLDER).get_template(template).render(values)
