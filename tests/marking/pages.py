"""Reading marking pages, and saving files as they do."""

import json

from examples.term import page_data
from tests.course.term import QUESTION


def grade_answers(term, **answers):
    term.grade(term.files(**{s: term.work(**{QUESTION: text}) for s, text in answers.items()}))


def write_pages(term, markers, *options):
    term.mfrl("mark", "hw1", "--markers", markers, "--out", term.folder / "pages", *options)
    return [term.folder / "pages" / f"{marker}.html" for marker in markers.split(",")]


def write_review(term):
    term.mfrl("mark", "hw1", "--review")
    return term.root / "marking" / "hw1-review.html"


def cards_of(path):
    return [card for section in page_data(path)["sections"] for card in section["cards"]]


def saved_by_hand(path, marks=None, items=(), decisions=(), edited=1):
    """Write a file of marks without a browser. `marks` has a mark for each word in an answer."""
    page = page_data(path)
    file = {field: page[field] for field in ("format", "course", "assignment", "marker")}
    file["items"] = [{"question": QUESTION, "edited": edited} | item for item in items]
    file["decisions"] = decisions
    file["marks"] = [
        {"question": card["question"], "answers": card["answers"], "edited": edited}
        | {"mark": {"scored": True} | mark}
        for word, mark in (marks or {}).items()
        for card in cards_of(path)
        if word in card["html"] and card["type"] == "mark"
    ]
    saved = path.with_suffix(f".{edited}.json")
    saved.write_text(json.dumps(file))
    return saved


def save(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def marks_in(term):
    return {student: result.marks[QUESTION] for student, result in term.results().items()}
