"""The text that the search looks through, by section and by paragraph."""

from typing import Any

from bs4 import BeautifulSoup, Tag

_PARAGRAPHS = "p, tr, dt.sig"
# An excerpt must not give away what the page keeps folded for a reason.
_LEFT_OUT = ".task details, .cell, .self-test, .toctree-wrapper, td, th"


def sections(body: BeautifulSoup, page: str) -> list[dict[str, Any]]:
    """Return a page's sections, and give each paragraph an id if it has none."""
    found: dict[int, dict[str, Any]] = {}
    chapter = _heading(body)
    for number, paragraph in enumerate(body.select(_PARAGRAPHS)):
        section = paragraph.css.closest("section, dl.py")
        if section is None or paragraph.css.closest(_LEFT_OUT):
            continue
        if id(section) not in found:
            start = section.dt if section.name == "dl" and section.dt else section
            about = {"page": page, "chapter": chapter, "anchor": start.get("id", "")}
            found[id(section)] = about | {"title": _heading(section), "paragraphs": []}
        paragraph["id"] = paragraph.get("id") or f"p{number}"
        terms = [_text(term) for term in paragraph.select("strong")]
        if "admonition-title" in paragraph.get_attribute_list("class"):
            terms.append(_text(paragraph))
        entry = {"anchor": paragraph["id"], "text": _text(paragraph), "terms": " · ".join(terms)}
        found[id(section)]["paragraphs"].append(entry)
    return list(found.values())


def _heading(section: Tag) -> str:
    heading = section.select_one("h1, h2, h3, h4, .sig-name")
    return _text(heading) if heading else ""


def _text(tag: Tag) -> str:
    if tag.name == "tr":
        return " · ".join(filter(None, map(_text, tag.select("td, th"))))
    return " ".join(tag.get_text().removesuffix("¶").split())
