"""Turning mentions of a lesson, a task or a name in the library into links."""

import re
from collections.abc import Callable, Iterator, Mapping

from bs4 import BeautifulSoup, Tag

from autograder.lesson import lesson_names
from autograder.lesson.model import installed_lesson
from autograder.publish.book.chapters import anchor

Place = tuple[str, str]
"""A page, as Sphinx names it, and an id in it."""

_NUMBER = r"\d+(?:\.\d+)?"
_MENTION = re.compile(
    r"(?i)\b(exercise|question|lesson)"
    rf"(?:\s({_NUMBER})|s\s(?:{_NUMBER}(?:,|\sand|\sto)\s)+{_NUMBER})"
)
_NEVER_LINKED = "a, pre, h1, h2, h3, h4, summary, style, svg, .math, .admonition-title, .sig"


def course_places() -> dict[str, Place]:
    """Return where "lesson 5", "exercise 5.3" and the like are."""
    places = {}
    for name in lesson_names():
        page = f"solutions/{name}"
        places[f"lesson {int(name[:2])}"] = (page, "")
        places |= {t.label.lower(): (page, anchor(t)) for t in installed_lesson(name).tasks}
    return places


def link_mentions(
    body: BeautifulSoup, places: Mapping[str, Place], url: Callable[[Place], str]
) -> None:
    for text in body.find_all(string=_MENTION):
        if text.parent and _may_link(text.parent) and text.parent.name != "code":
            pieces: list[Tag | str] = []
            for piece, name in _split(text):
                place = places.get(name)
                pieces.append(body.new_tag("a", href=url(place), string=piece) if place else piece)
            text.replace_with(*pieces)


def _split(text: str) -> Iterator[tuple[str, str]]:
    """Yield the pieces of a text, each with the name of the place that it may mention."""
    end = 0
    for mention in _MENTION.finditer(text):
        yield text[end : mention.start()], ""
        kind, end = mention[1].lower(), mention.end()
        if mention[2]:
            yield mention[0], f"{kind} {mention[2]}"
        else:
            for piece in re.split(f"({_NUMBER})", mention[0]):
                yield piece, f"{kind} {piece}"
    yield text[end:], ""


def link_code(body: BeautifulSoup, names: Mapping[str, Place], url: Callable[[Place], str]) -> None:
    """Link each piece of code in a sentence that is one of `names`, or a call of one."""
    for code in body.select("code"):
        place = names.get(code.get_text().partition("(")[0])
        if place and _may_link(code):
            code.wrap(body.new_tag("a", href=url(place)))


def _may_link(tag: Tag) -> bool:
    return tag.css.closest(_NEVER_LINKED) is None
