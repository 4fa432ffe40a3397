"""The built book, as a reader meets it in Chromium."""

import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

import mfrl_utils
from autograder.lesson import ROOT, lesson_names
from autograder.lesson.model import Lesson
from autograder.publish.book.build import DOCS

LESSONS = [f"solutions/{lesson}" for lesson in lesson_names()]
PAGES = ["index", *LESSONS, *(f"docs/{name}" for name in DOCS), "api"]
PHONE = {"width": 375, "height": 700}
UNFOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
WITHOUT_CODE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code").forEach(code => code.remove());
    return copy.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def visit(built, browser):
    """Open a page on an offline phone in dark mode. Nothing that it asks for may be missing."""
    site = built[0].as_uri()

    def open_page(name):
        page, faults = browser.new_page(viewport=PHONE, color_scheme="dark", offline=True), []
        page.on("request", lambda r: r.url.startswith((site, "data:")) or faults.append(r.url))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(f"{site}/{name}.html")
        page.evaluate("async () => { await window.MathJax?.startup.promise; }")
        page.evaluate("async () => { await document.fonts.ready; }")
        assert not faults
        return page

    return open_page


@pytest.fixture(scope="module", params=PAGES)
def unfolded(request, visit):
    with visit(request.param) as page:
        page.evaluate(UNFOLD)
        yield page, request.param


def test_the_build_prints_no_warning_and_keeps_the_users_file(built):
    folder, printed = built
    assert printed == f"Open {(folder / 'index.html').resolve().as_uri()}\n"
    assert (folder / "notes.txt").read_text() == "mine"


def test_no_raw_tex_markup_or_grading_is_visible(unfolded):
    page, name = unfolded
    text = page.locator("article").inner_text()
    prose = page.locator("article").evaluate(WITHOUT_CODE)
    assert not re.findall(r".*(?:\\|\$|[_^]\{|`|:::|</?details).*", prose)
    assert not re.findall(r"SOLUTION|HIDDEN|Rubric|Marked in|mfrl\.(?:check|score|solved)\(", text)
    assert page.locator("mjx-merror, mjx-mtext[style*=red], .problematic").count() == 0
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert name not in LESSONS or page.locator("mjx-container").count() > 50


def test_nothing_sticks_out_of_a_phone_except_in_a_box_that_scrolls(unfolded):
    page, _ = unfolded
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    sticking_out = """
        parts => parts.filter(part => {
            if (part.getBoundingClientRect().right <= innerWidth) return false;
            for (let box = part; box.tagName != "ARTICLE"; box = box.parentElement)
                if (getComputedStyle(box).overflowX == "auto") return false;
            return true;
        }).map(part => part.textContent)
    """
    parts = page.locator("article :is(mjx-math, table, pre, code, img, .sig span)")
    assert parts.evaluate_all(sticking_out) == []


def test_no_line_starts_with_the_stop_after_a_formula(unfolded):
    stranded = """
        formulas => formulas.filter(formula => {
            if (!/^[.,]/.test(formula.nextSibling?.nodeValue)) return false;
            const stop = new Range();
            stop.setStart(formula.nextSibling, 0);
            stop.setEnd(formula.nextSibling, 1);
            return stop.getBoundingClientRect().left < formula.getBoundingClientRect().right - 2;
        }).map(formula => formula.textContent)
    """
    assert unfolded[0].locator("article span.math").evaluate_all(stranded) == []


def test_in_dark_mode_every_cell_is_dark(unfolded):
    page, _ = unfolded
    colours = page.locator("body, .cell_input, .output, .highlight, .task, summary").evaluate_all(
        "boxes => boxes.map(box => getComputedStyle(box).backgroundColor)"
    )
    for colour in set(colours):
        assert max(map(float, re.findall(r"[\d.]+", colour))) < 80


def test_a_page_has_every_figure_with_its_description_and_every_answer(unfolded):
    page, name = unfolded
    source = ROOT / f"{name}.ipynb"
    notebook = nbformat.read(source, 4) if name in LESSONS else nbformat.v4.new_notebook()
    descriptions = [
        about["alt"]
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for about in output.get("metadata", {}).values()
    ]
    loaded = "images => images.map(image => image.naturalWidth && image.alt)"
    assert page.locator("article img").evaluate_all(loaded) == descriptions
    assert page.locator(".task > .answer").count() == len(Lesson.of(notebook).tasks)


def test_folds_open_one_at_a_time_and_leave_the_signature_showing(visit):
    page = visit("solutions/03_lambda_returns")
    exercise = page.locator("#exercise-3-1")
    assert "def n_step_return(" in exercise.inner_text()
    assert "return total" not in exercise.inner_text()
    exercise.get_by_text("Hint").first.click()
    expect(exercise.locator("details p").first).to_be_visible()
    assert "return total" not in exercise.inner_text()
    exercise.get_by_text("Model answer").click()
    assert "return total" in exercise.inner_text()

    answer = page.locator("#question-3-1 .answer")
    expect(answer.locator("mjx-container").first).to_be_hidden()
    answer.locator("summary").click()
    expect(answer.locator("mjx-container").first).to_be_visible()


def test_search_leads_from_the_menu_to_the_lesson(visit):
    page = visit("index")
    page.locator(".mobile-header .nav-overlay-icon").click()
    page.locator("input.sidebar-search").fill("Wald")
    page.keyboard.press("Enter")
    page.locator("ul.search a", has_text="Monte Carlo prediction").first.click()
    expect(page).to_have_url(re.compile("01_monte_carlo.html"))


def test_the_map_links_to_every_lesson_in_order(visit):
    links = visit("index").locator("article table a").all()
    assert [link.get_attribute("href") for link in links] == [f"{name}.html" for name in LESSONS]


def test_the_reference_describes_every_public_name(visit):
    page = visit("api")
    for name in mfrl_utils.__all__:
        assert page.locator(f"[id='mfrl_utils.{name}'] + dd").inner_text().strip()
