"""Papers and keys as self-contained pages, made to be printed."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from autograder.feedback.pages import render
from autograder.publish.delivery import deliver
from autograder.publish.exam.versions import Version

_TEMPLATES = Path(__file__).with_name("templates")
_PAGES = ("paper", "key")


def write_exam(versions: Sequence[Version], title: str, folder: Path) -> list[Path]:
    """Write each version's paper and key. Return any others that the folder already held."""
    with tempfile.TemporaryDirectory() as staging:
        written = set()
        for version in versions:
            for page in _PAGES:
                name = f"{page}-{version.number}.html"
                html = render(f"{page}.html", _TEMPLATES, title=title, version=version)
                Path(staging, name).write_bytes(html)
                written.add(name)
        deliver(Path(staging), folder)
    found = (path for page in _PAGES for path in folder.glob(f"{page}-[0-9]*.html"))
    return sorted(path for path in found if path.name not in written)
