"""Self-contained HTML pages. They need no script and no network."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.feedback.display import prose
from autograder.feedback.tex import letter_outlines
from mfrl_utils.checks.report import as_html


def render(template: str, **values: Any) -> bytes:
    """Fill in a template. Every value is escaped unless a filter here made it."""
    page = _environment().get_template(template).render(values)
    return page.replace("<body>", f"<body>{letter_outlines(page)}", 1).encode(errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["prose"] = prose
    environment.filters["verdict"] = lambda verdict: Markup(as_html(verdict))
    environment.filters["number"] = lambda value: f"{round(value, 2):g}"
    return environment
