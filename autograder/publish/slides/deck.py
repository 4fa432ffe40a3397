"""A lesson as slides: key statements, pseudocode, questions for the room, and figures.

No task and no code goes into a deck, so it shows no exercise's answer.
"""

import base64
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.lesson.model import Lesson, Passage

_FOLDED = re.compile(r"(?s)<details>.*?</details>")
_LINK = re.compile(r"\[([^\]]+)\]\([\w./-]+\.(?:ipynb|md)[^)]*\)")


@dataclass
class Deck:
    """MyST Markdown, in which each second-level heading starts a slide."""

    text: str
    pictures: dict[str, bytes] = field(default_factory=dict)
    """By the path that the text gives them."""


def deck_of(lesson: Lesson) -> Deck:
    """Return the slides of an executed lesson."""
    deck = Deck(f"# {lesson.title}\n\nModel-free reinforcement learning\n")
    section = lesson.title
    for passage in lesson.passages:
        section = passage.last_heading or section
        if passage.role:
            deck.text += _slide(
                section, f"::::{{container}} {passage.role}\n{_shown(passage)}\n::::"
            )
        for picture, alt in _figures(passage):
            path = f"_static/{lesson.name}-{len(deck.pictures) + 1}.png"
            deck.pictures[path] = picture
            deck.text += _slide(section, f'<img src="{path}" alt="{html.escape(alt)}">')
    return deck


def _slide(heading: str, body: str) -> str:
    return f"\n## {heading}\n\n{body}\n"


def _shown(passage: Passage) -> str:
    """Return the text, less its heading, folded answers, and links to files that are not here."""
    text = re.sub(r"(?m)^#+ .*\n?", "", _FOLDED.sub("", passage.source))
    return _LINK.sub(r"\1", text).strip()


def _figures(passage: Passage) -> Iterator[tuple[bytes, str]]:
    for output in passage.outputs:
        if picture := output.get("data", {}).get("image/png"):
            alt = output["metadata"].get("image/png", {}).get("alt", "")
            yield base64.b64decode("".join(picture)), alt
