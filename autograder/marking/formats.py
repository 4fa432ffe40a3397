"""What goes into a marking page, and what comes back. The scripts in `browser/` use the same names.

A file of marks may come back weeks later, so a change to `MarksFile` needs a new `FORMAT`.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 1

Points = Annotated[float, Meta(ge=-10_000, le=10_000)]
Text = Annotated[str, Meta(max_length=50_000)]
Time = Annotated[int, Meta(ge=0)]
"""Milliseconds since 1970, by the marker's clock. Only one marker's times are put in order."""


class Mark(Struct):
    """What a marker gives an answer. Its points are the items' sum plus the adjustment."""

    scored: bool = False
    items: list[str] = []
    adjustment: Points = 0.0
    comment: Text = ""


class Answer(Struct):
    """One student's answer, as the gradebook had it when the page was written."""

    key: str
    """Stands for the student. Only the course can tell who it is."""
    text: str
    mark: str
    """Fingerprints of the answer and of its mark, to notice a change in either."""


class Case(Struct):
    """One submission in review, as the gradebook had it when the page was written."""

    key: str
    work: str
    reasons: list[str]
    """Fingerprints of the files and of each reason for the review."""


class Item(Struct):
    id: str
    text: str
    html: str
    points: float
    edited: Time


class Question(Struct):
    heading: str
    points: float
    statement: str
    model_answer: str
    items: list[Item]


class MarkCard(Struct, tag="mark"):
    """One screen: an answer to mark, which several students may have given word for word."""

    id: str
    question: str
    html: str
    answers: list[Answer]
    mark: Mark


class Choice(Struct):
    version: str
    label: str


class DecisionCard(Struct, tag="decision"):
    """One screen: a review to settle."""

    id: str
    html: str
    case: Case
    choices: list[Choice]
    asks_days_late: bool


class Section(Struct):
    """The answers to one question or, in a review, all that concerns one submission."""

    title: str
    cards: list[MarkCard | DecisionCard]


class Page(Struct):
    course: str
    assignment: str
    marker: str
    purpose: Literal["marks", "review"]
    questions: dict[str, Question]
    sections: list[Section]
    format: int = FORMAT


class ItemEdit(Struct):
    question: str
    id: str
    text: Text
    points: Points
    edited: Time
    was_edited: Time = 0
    """The time of the item's last change before this page was written, if it had one."""


class MarkEdit(Struct):
    question: str
    answers: list[Answer]
    mark: Mark
    edited: Time
    is_undone: bool = False
    """It is back as the page first showed it. That matters only if it was imported meanwhile."""


class Decision(Struct):
    case: Case
    version: str
    reason: Text = ""
    days_late: Annotated[int, Meta(ge=0, le=10_000)] | None = None


class MarksFile(Struct):
    """All that a marker has changed in one page. Each file saved from it holds the lot."""

    format: int
    course: str
    assignment: str
    marker: Annotated[str, Meta(min_length=1, max_length=100)]
    items: list[ItemEdit]
    marks: list[MarkEdit]
    decisions: list[Decision]
