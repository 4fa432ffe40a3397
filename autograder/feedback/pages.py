"""Self-contained HTML pages, which need no network."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from autograder.feedback.display import prose
from autograder.feedback.tex import letter_outlines
from mfrl_utils.checks.report import as_html

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, *folders: Path, **values: Any) -> bytes:
    """Fill in a page. Every value is escaped unless a filter here made it."""
    page = environment(*folders).get_template(template).render(values)
    return page.replace("<body>", f"<body>{letter_outlines(page)}", 1).encode(errors="replace")


@cache
def environment(*folders: Path) -> Environment:
    """Return what reads the templates of these folders, and the shared ones."""
    loader = FileSystemLoader([*folders, TEMPLATES])
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    jinja.filters["prose"] = prose
    jinja.filters["verdict"] = lambda *arguments: Markup(as_html(*arguments))
    jinja.filters["number"] = lambda value: f"{round(value, 2):g}"
    return jinja
