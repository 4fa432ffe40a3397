"""The text that marks a lesson's structure in a notebook, each piece beside the code that reads it.

Notebooks outlive the version that wrote them, so all of this is a stored format.
"""

import hashlib
import re
from typing import NamedTuple

_HEADING = re.compile(r"\A\*\*.{1,200}\*\* \(\d+ minutes, [^()\n]{1,40}\)")
_PARTS = re.compile(r"(?m)^\*Marked in \d+ equal parts: (.*)\.\*$")
_SOLUTION = re.compile(r"(?ms)^( *)### BEGIN SOLUTION\n(.*?)^ *### END SOLUTION\n?")
_RUBRIC_POINTS = re.compile(r"(?:\A|(?<=[.;\n]))\s*(?:- )?(\d+(?:\.\d+)?) points?(?::| for)\s*")
_HINTS = "<details>"

SETUP_FIRST_LINE = '# @title Set-up: run this cell first { display-mode: "form" }'
SETUP_LAST_LINE = "# End of the set-up."


class Statement(NamedTuple):
    """What a task's first cell holds below its heading."""

    text: str
    parts: tuple[str, ...]
    hints: str


class RubricItem(NamedTuple):
    points: float
    text: str


def points_text(points: float) -> str:
    """
    >>> points_text(1), points_text(2.5)
    ('1 point', '2.5 points')
    """
    return "1 point" if points == 1 else f"{points:g} points"


def write_statement(heading: str, minutes: int, points: float, statement: Statement) -> str:
    worth = points_text(points) if points else "practice, not graded"
    paragraphs = [f"**{heading}** ({minutes} minutes, {worth})", statement.text]
    if len(statement.parts) > 1:
        listed = "; ".join(statement.parts)
        paragraphs.append(f"*Marked in {len(statement.parts)} equal parts: {listed}.*")
    return "\n\n".join([*paragraphs, statement.hints]).rstrip()


def read_statement(source: str) -> Statement:
    """Split a statement, with or without the heading and parts that `write_statement` adds."""
    text, fold, hints = without_heading(source).partition(_HINTS)
    listed = _PARTS.search(text)
    parts = tuple(listed[1].split("; ")) if listed else ()
    return Statement(_PARTS.sub("", text).strip(), parts, fold + hints)


def without_heading(source: str) -> str:
    """Return a statement less its heading, whose points an instructor may have changed since."""
    return _HEADING.sub("", source).lstrip()


def check_id(function: str) -> str:
    """Return the grade id of the cell that checks an exercise."""
    return f"check_{function}"


def write_check(exercise: str, points: float) -> str:
    visible = f'mfrl.check("{exercise}")'
    if not points:
        return visible
    hidden = f'mfrl.score("{exercise}", points={points:g})'
    return f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"


def with_solution(source: str) -> str:
    """Return an answer cell's code, less the lines that mark off the solution."""
    return _SOLUTION.sub(r"\2", source).rstrip()


def without_solution(source: str, placeholder: str) -> str:
    """Return an answer cell's code, with `placeholder` indented in place of the solution."""

    def indented(solution: re.Match[str]) -> str:
        return "".join(f"{solution[1]}{line}\n" for line in placeholder.splitlines())

    return _SOLUTION.sub(indented, source).rstrip()


def read_written_answer(source: str) -> tuple[str, str]:
    """Return the model answer to a question, and its rubric."""
    answer, _, rubric = source.partition("**Rubric.**")
    return answer.strip().removeprefix("**Model answer.**").strip(), rubric.strip()


def read_rubric(rubric: str) -> tuple[RubricItem, ...]:
    """Return the items of a rubric. One that does not start with an item has none.

    >>> read_rubric("1 point: the mean. 2 points for a reason.")
    (RubricItem(points=1.0, text='the mean.'), RubricItem(points=2.0, text='a reason.'))
    """
    before, *pieces = _RUBRIC_POINTS.split(rubric)
    if before:
        return ()
    pairs = zip(pieces[::2], pieces[1::2])
    return tuple(RubricItem(float(points), " ".join(text.split())) for points, text in pairs)


def cell_id(text: str, occurrence: int = 1) -> str:
    """Return an id that follows from a cell's content, so that building twice gives one file."""
    return hashlib.sha256(f"{occurrence} {text}".encode()).hexdigest()[:10]


def without_setup(source: str) -> str:
    """Return a code cell less a hand-out's set-up, which unpacks `mfrl_utils` and is no answer."""
    before, first, rest = source.partition(SETUP_FIRST_LINE)
    _, last, after = rest.partition(SETUP_LAST_LINE)
    return before + after if first and last else source
