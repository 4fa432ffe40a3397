"""Making nbgrader's own pages show mathematics and pictures with no network.

Every nbgrader process in a course imports this, so the rest is imported only when it is needed.
"""

from pathlib import Path

from jinja2 import pass_context
from jinja2.runtime import Context
from traitlets.config import Config

_TEMPLATE = Path(__file__).with_name("templates") / "formgrader.html.j2"


def show_offline(config: Config) -> None:
    config.HTMLExporter.setdefault("template_file", str(_TEMPLATE))
    filters = config.HTMLExporter.get("filters", {})
    config.HTMLExporter.filters = {"markdown2html": f"{__name__}.cell_html"} | filters


@pass_context
def cell_html(context: Context, source: str) -> str:
    """Stand in for nbconvert's filter, which gets each Markdown cell and each comment."""
    from autograder.feedback.display import finished, prose
    from autograder.feedback.tex import letter_outlines
    from autograder.intake.reading import cell_of
    from autograder.lesson.model import nbgrader_metadata
    from autograder.prose import CELL_START

    cell = context.get("cell")
    if not cell or source != cell.source:
        html = str(prose(source, "marker"))
    elif source.startswith(CELL_START):
        html = finished(source)
    else:  # The instructor's own cell, or an answer that nbgrader graded before we came.
        is_answer = nbgrader_metadata(cell).get("solution")
        html = str(prose(cell_of(cell).source, "student" if is_answer else "instructor"))
    return letter_outlines(html) + html
