"""Making nbgrader's own pages show mathematics and pictures with no network."""

from pathlib import Path

from traitlets.config import Config

from autograder.feedback.display import finished, prose
from autograder.feedback.tex import letter_outlines
from autograder.prose import CELL_START

_TEMPLATE = Path(__file__).with_name("templates") / "formgrader.html.j2"


def show_offline(config: Config) -> None:
    config.HTMLExporter.setdefault("template_file", str(_TEMPLATE))
    filters = config.HTMLExporter.get("filters", {})
    config.HTMLExporter.filters = {"markdown2html": f"{__name__}.cell_html"} | filters


def cell_html(source: str) -> str:
    """Show a cell of `marked_copy`, or any other: an instructor's cell, or a marker's comment."""
    html = finished(source) if source.startswith(CELL_START) else prose(source, "instructor")
    return f"{letter_outlines(html)}{html}"
