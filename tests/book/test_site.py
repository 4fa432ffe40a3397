"""The built book, opened as plain files in Chromium."""

import re
import subprocess
import unicodedata

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import mfrl_utils
from autograder.lesson import ROOT, lesson_names
from autograder.lesson.model import Lesson
from autograder.publish.book.build import DOCS

pytestmark = pytest.mark.slow
LESSONS = [f"solutions/{lesson}" for lesson in lesson_names()]
PAGES = ["index", *LESSONS, *(f"docs/{name}" for name in DOCS), "api"]
PHONE = {"width": 375, "height": 700}
UNFOLD = """async () => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
}"""
PROSE = "article > section"
FIGURES = "article :is(img:not(.mfrl-frame:not(.chosen) img), svg[role=img])"
WITHOUT_CODE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, .cell_output").forEach(code => code.remove());
    return copy.textContent;
}"""


@pytest.fixture(scope="module")
def visit(built, browser):
    """Open a page on an offline phone in dark mode. Nothing that it asks for may be missing."""
    site = built[0].as_uri()

    def open_page(name, query=""):
        page, faults = browser.new_page(viewport=PHONE, color_scheme="dark", offline=True), []
        page.on("request", lambda r: r.url.startswith((site, "data:")) or faults.append(r.url))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(f"{site}/{name}.html{query}")
        page.wait_for_selector("html.settled")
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
    assert "WARNING" not in printed
    assert f'http.server --bind 127.0.0.1 --directory "{folder.resolve()}"' in printed
    assert (folder / "notes.txt").read_text() == "mine"


def test_no_raw_tex_markup_or_grading_is_visible(unfolded):
    page, name = unfolded
    text = page.locator("article").inner_text()
    prose = page.locator("article").evaluate(WITHOUT_CODE)
    assert not re.findall(r".*(?:\\|\$|[_^]\{|`|:::|</?details).*", prose)
    assert not re.findall(r"SOLUTION|HIDDEN|Rubric|Marked in|mfrl\.(?:check|score|solved)\(", text)
    if name in LESSONS:
        assert not re.findall(
            r"(?i).*(?:\bcells?\b|th(?:is|e)\s+notebook|mfrl[. ]reveal).*",
            page.locator(PROSE).evaluate(WITHOUT_CODE),
        )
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
    loaded = "figures => figures.map(it => it.ariaLabel ?? (it.naturalWidth && it.alt))"
    assert page.locator(FIGURES).evaluate_all(loaded) == descriptions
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


def test_on_a_phone_few_formulas_need_a_swipe(unfolded):
    widths = "boxes => boxes.map(box => box.scrollWidth / box.clientWidth)"
    ratios = unfolded[0].locator(".math-wrapper").evaluate_all(widths)
    assert sum(ratio > 1.01 for ratio in ratios) <= len(ratios) / 10


def test_every_slider_shows_another_frame_at_each_stop(unfolded):
    page, name = unfolded
    source = (ROOT / f"{name}.md").read_text("utf-8") if name in LESSONS else ""
    sliders = page.locator(".mfrl-slider").all()
    assert len(sliders) == source.count("plots.slider(")
    for slider in sliders:
        handle, seen = slider.get_by_role("slider"), set()
        start, stops = handle.input_value(), int(handle.get_attribute("max")) + 1
        for key in ["Home", *["ArrowRight"] * (stops - 1)]:
            handle.press(key)
            seen.add(slider.locator("img:visible").get_attribute("src"))
        assert len(seen) == stops
        handle.fill(start)


def test_a_table_keeps_its_row_names_in_view_on_a_phone(visit):
    table = visit("docs/algorithms").locator(".table-wrapper").first
    table.scroll_into_view_if_needed()
    assert table.evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 0
    expect(table.locator("td").first).to_be_in_viewport(ratio=0.9)


def test_as_plain_files_a_lesson_says_how_to_get_the_editors(visit):
    expect(visit(LESSONS[0]).get_by_text("python -m http.server")).to_be_visible()


@pytest.mark.parametrize(
    ("query", "lesson", "words"),
    [
        ("importance sampling", "06_off_policy", "importance sampling"),
        ("Wald", "01_monte_carlo", "Wald"),
        ("Double DQN", "07_deep_q", "Double DQN"),
        ("maximization bias", "05_control", "maximisation bias"),
    ],
)
def test_a_search_lands_on_its_topic_and_shows_an_excerpt(visit, query, lesson, words):
    with visit("index") as page:
        page.locator(".mobile-header .nav-overlay-icon").click()
        page.locator("input.sidebar-search").fill(query)
        page.keyboard.press("Enter")
        best = page.locator("#search-results li").first
        expect(best.locator("p")).to_contain_text(re.compile(r"(\S+ ){5}"))
        best.get_by_role("link").click()
        page.wait_for_url(f"**/{lesson}.html#*")
        page.wait_for_selector("html.settled")
        landing = page.locator(":target:not(section), section:target > :is(h1, h2, h3)")
        expect(landing).to_contain_text(words, ignore_case=True)
        expect(landing).to_be_in_viewport()


def test_a_print_with_real_margins_has_its_hints_and_whole_lines_of_code(visit, tmp_path):
    margins = dict.fromkeys(["top", "right", "bottom", "left"], "20mm")
    with visit("solutions/03_lambda_returns") as page:
        hints = page.locator(".task details:not(.answer) p:not(:has(.math, code))")
        wanted = hints.all_text_contents()
        code = page.locator(".cell_input pre, .workspace pre").all_text_contents()
        page.pdf(path=tmp_path / "lesson.pdf", format="A4", margin=margins)
        expect(page.locator("details[open]")).to_have_count(0)
    command = ["pdftotext", "-raw", tmp_path / "lesson.pdf", "-"]
    printed = squeezed(subprocess.run(command, capture_output=True, encoding="utf-8").stdout)
    assert wanted
    for line in [*wanted, *"\n".join(code).splitlines()]:
        assert squeezed(line) in printed
    for unwanted in ("Skip to content", "Back to top", "Model answer", "http.server"):
        assert squeezed(unwanted) not in printed


def squeezed(text):
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKC", text))


def test_every_link_between_pages_has_its_target(built):
    pages = {
        path.resolve(): BeautifulSoup(path.read_bytes(), "html.parser")
        for path in built[0].rglob("*.html")
    }
    ids = {path: {"", *(tag["id"] for tag in page.select("[id]"))} for path, page in pages.items()}
    for path, page in pages.items():
        for link in page.select("article a:not([href^=http], .image-reference)"):
            file, _, fragment = link["href"].partition("#")
            assert fragment in ids[(path.parent / file).resolve() if file else path], link
    reference = pages[(built[0] / "api.html").resolve()]
    assert reference.select("dd a[href$='#mfrl_utils.Schedule']")


def test_the_map_links_to_every_lesson_in_order(visit):
    links = visit("index").locator("article table a").all()
    assert [link.get_attribute("href") for link in links] == [f"{name}.html" for name in LESSONS]


def test_the_reference_describes_every_public_name(visit):
    page = visit("api")
    for name in mfrl_utils.__all__:
        assert page.locator(f"[id='mfrl_utils.{name}'] + dd").inner_text().strip()
