"""What a student's page and the class report say."""

import json

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from autograder.errors import UserError
from autograder.feedback import explanations
from examples.sample_class import as_bytes
from tests.browser import CHROMIUM, needs_chromium
from tests.commands import gradebook, mark
from tests.course.term import QUESTION, RIGHT, SLIP, TARGET

UNLISTED = f"""def {TARGET}(reward, next_values, *, gamma, terminated):
    best = 0.0 if terminated else max(next_values)
    return reward - gamma * best"""


def read(term, name):
    return BeautifulSoup((term.folder / "out" / name).read_bytes(), "html.parser")


def words(html):
    return " ".join(html.body.get_text(" ").split())


def with_cell(work, source):
    notebook = json.loads(work)
    notebook["cells"].insert(2, {"cell_type": "code", "source": source, "metadata": {}})
    return as_bytes(notebook)


def test_feedback_shows_helpers_extra_credit_lateness_and_the_markers_markdown(term):
    work = with_cell(term.work(**{QUESTION: "Because."}), "def my_helper():\n    pass")
    term.grade(term.download(2, a={"a.ipynb": work}, b={"b.ipynb": term.work()}))
    comment = "```python\nx = 1\n```\nSee [the notes](https://example.org/a_b_c)."
    mark(term.root, "a", QUESTION, 2, comment, lesson="hw1")
    with gradebook(term.root) as book:
        book.find_grade(f"check_{TARGET}", "hw1", "hw1", "a").extra_credit = 1
    term.export()

    page = read(term, "feedback/a.html")
    assert "Total: 6.3 of 7. The marks add up to 7, and lateness costs 0.7." in words(page)
    assert "Extra credit: 1" in words(page) and "changed this" not in words(page)
    assert "def my_helper" in words(page)
    assert page.select_one(".comment pre").get_text() == "x = 1\n"
    assert page.select_one(".comment a")["href"] == "https://example.org/a_b_c"
    blank = words(read(term, "feedback/b.html"))
    assert "No answer was given." in blank and "YOUR ANSWER" not in blank


def test_feedback_shows_the_version_that_was_counted(term):
    first, second = f"{SLIP}  # first", f"{RIGHT}  # second"
    term.grade(term.files(a=with_cell(term.work(**{TARGET: second}), first)))
    term.export()
    assert term.results()["a"].auto_score == 4
    shown = read(term, "feedback/a.html").select_one(".numbered").get_text()
    assert "# second" in shown and "# first" not in shown


def test_each_different_wrong_answer_is_explained_once_and_no_score_moves(term, monkeypatch):
    asked, explain = [], explanations._explain

    def counting(plan, jobs):
        asked.extend(jobs)
        return explain(plan, jobs)

    monkeypatch.setattr(explanations, "_explain", counting)
    wrong = {s: term.work(**{TARGET: UNLISTED, QUESTION: s}) for s in "ab"}
    term.grade(term.files(**wrong, c=term.work()))
    before = {student: result.marks for student, result in term.results().items()}
    for _ in range(2):
        term.export()
        assert len(asked) == 1
        for student in "ab":
            verdict = read(term, f"feedback/{student}.html").select_one(".mathjax_ignore")
            assert "return reward - gamma * best" in verdict.get_text()
    assert "2 A slip in one line." in words(read(term, "report.html"))
    assert {student: result.marks for student, result in term.results().items()} == before


def test_an_export_goes_on_where_nothing_can_be_explained(term, monkeypatch):
    def refusing(plan, jobs):
        raise UserError("No sandbox.")

    monkeypatch.setattr(explanations, "_explain", refusing)
    term.grade(term.files(a=term.work(**{TARGET: UNLISTED})))
    assert term.export() == ["a"]
    assert "without the line at fault: No sandbox." in term.printed


def test_the_report_names_who_is_struggling_and_counts_overrides(term):
    wrong = term.work(**{TARGET: f"def {TARGET}(*a, **k):\n    return 7"})
    term.grade(term.files(weak=wrong, lifted=wrong, strong=term.work(**{QUESTION: "Unmarked."})))
    term.mfrl("set-mark", "lifted", "hw1", TARGET, "4", "--reason", "Shown in person")
    term.mfrl("export", "hw1", "--out", term.folder / "out", "--no-explain")
    report = read(term, "report.html")
    table = report.find("h2", string="Who is struggling").find_next("table")
    assert [row.td.get_text() for row in table.select("tr")[1:]] == ["weak"]
    assert "Overrides: 1" in words(report) and "lifted 0 → 4 Shown in person" in words(report)


@pytest.mark.slow
@needs_chromium
def test_feedback_fits_a_phone(term):
    long = " + ".join(f"\\gamma^{{{k}}} R_{{t+{k}}}" for k in range(30))
    text = f"${long}$\n\n$${long}$$\n\n{'w' * 200}\n\n```\n{'x ' * 200}\n```"
    term.grade(term.files(a=term.work(**{QUESTION: text, TARGET: f"{SLIP} # {'y' * 200}"})))
    mark(term.root, "a", QUESTION, 1, text, lesson="hw1")
    term.export()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 340, "height": 700})
        page.goto((term.folder / "out" / "feedback" / "a.html").as_uri())
        page.get_by_text("Your answer, as it was graded").click()
        assert page.evaluate("() => document.documentElement.scrollWidth") == 340
