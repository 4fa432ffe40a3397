"""The book on a web server, where a reader solves the exercises in Chromium."""

import re
import zipfile
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from autograder import wasm_runtime
from autograder.lesson import lesson_names, student_path
from autograder.lesson.model import find_task, installed_lesson
from autograder.publish.book.chapters import anchor
from benchmarks.book import served, write
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.recording import recordable
from mfrl_utils.self_test.session import practice
from tests.browser import PATIENCE
from tests.commands import mfrl, rows

pytestmark = pytest.mark.slow
CONTROL = installed_lesson("05_control")
TARGET, LEARNER = (find_task(f"control.{name}")[1] for name in ("q_learning_target", "q_learning"))
QUESTION = next(task for task in CONTROL.tasks if task.written)
WRONG = """def q_learning_target(reward, next_values, *, gamma, terminated):
    print("<b>best</b>", max(next_values))
    return reward + gamma * max(next_values)"""
AXE = "axe-core/axe.min.js"
AXE_SHA256 = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c"


@contextmanager
def reading(browser, folder, lesson):
    """Open a lesson below the top of a host, as GitHub Pages has it. Nothing may go amiss."""
    with served(folder.parent) as (host, _), browser.new_context() as context:
        site, faults = f"{host}/{folder.name}/", []
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda r: r.url.startswith((site, "blob:")) or faults.append(r.url))
        context.on("response", lambda reply: reply.status < 400 or faults.append(reply.url))
        context.on("weberror", lambda fault: faults.append(fault.error.message))
        page = context.new_page()
        go(page, f"{site}solutions/{lesson}.html")
        yield page
        assert not faults


def go(page, address):
    page.goto(address)
    page.wait_for_selector("html.settled")


def box(page, task):
    return page.locator(f"#{anchor(task)}")


def check(page, task, code):
    """Return the result that the page shows for this answer, once it is complete."""
    write(box(page, task), code)
    page.keyboard.press("Shift+Enter")
    box(page, task).get_by_role("button", name="Check").wait_for()
    return box(page, task).locator(".result").inner_text()


def load(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load a notebook").click()
    chooser.value.set_files(path)
    return page.locator(".lesson-bar [role=status]")


@pytest.fixture(scope="module")
def page(browser, built):
    with reading(browser, built[0], CONTROL.name) as page:
        yield page


@pytest.mark.parametrize("name", lesson_names())
def test_every_model_answer_passes_in_the_page_on_all_the_notebooks_cases(browser, built, name):
    with reading(browser, built[0], name) as page:
        assert not page.workers  # Reading does not start Python.
        for task in installed_lesson(name).tasks:
            if task.exercise:
                key = keys.answer_key(task.exercise)
                assert len(recordable(key).trials) == len(key.trials)
                assert check(page, task, task.model_answer).startswith(f"✓ {task.name}: passed")


def test_python_and_a_lessons_checks_weigh_under_25_megabytes(built):
    static = built[0] / "_static"
    checks = max(path.stat().st_size for path in static.glob("lessons/*.zip"))
    assert checks + sum(path.stat().st_size for path in static.glob("python/*")) < 25e6


def test_a_wrong_answer_is_explained_and_can_be_debugged(page):
    result = check(page, TARGET, WRONG)
    assert "Mistake: Bootstraps after termination." in result
    assert "<b>best</b>" in result
    call = re.search(r"To run this input yourself: (.*)", result)[1]
    assert check(page, TARGET, f"{WRONG}\n{call}").startswith("<b>best</b>")
    assert "syntax error at line 1" in check(page, TARGET, "def q_learning_target(:")


def test_a_right_answer_stands_in_for_a_wrong_earlier_one(page):
    check(page, TARGET, WRONG)
    result = check(page, LEARNER, LEARNER.model_answer)
    assert result.startswith("✓")
    assert "Judged with a right" in result


def test_an_endless_loop_is_stopped_and_the_page_lives(page):
    head = WRONG.partition("\n")[0]
    assert "timed out at line" in check(page, TARGET, f"{head}\n    while True:\n        pass")

    # This one never returns to the interpreter, so only ending the worker stops it.
    write(box(page, TARGET), "import itertools\nsum(itertools.count())")
    page.keyboard.press("Shift+Enter")
    box(page, QUESTION).get_by_role("textbox").fill("Still alive.")
    box(page, TARGET).get_by_role("button", name="Stop").click()
    expect(box(page, TARGET).locator(".result")).to_have_text("Stopped.")
    assert check(page, TARGET, TARGET.model_answer).startswith("✓")


def test_a_downloaded_notebook_is_graded_and_loads_back(page, browser, built, tmp_path):
    essay = "Größer: $\\max_a Q$ 🙂\n\n<script>alert(1)</script>"
    check(page, TARGET, TARGET.model_answer)
    box(page, QUESTION).get_by_role("textbox").fill(essay)
    write(box(page, LEARNER), "def q_learning(): pass")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my notebook").click()
    path = tmp_path / "inbox" / "ada.ipynb"
    download.value.save_as(path)

    mfrl(tmp_path, "init", "course")
    mfrl(tmp_path / "course", "grade", path.parent, "--csv", "grades.csv")
    (row,) = rows(tmp_path / "course" / "grades.csv").values()
    assert (row["status"], float(row["auto_score"])) == ("graded", TARGET.points)
    assert row["notes"] == f"Not yet marked: {QUESTION.name}."

    with reading(browser, built[0], CONTROL.name) as other:
        expect(load(other, student_path("07_deep_q"))).to_contain_text("no task of this lesson")
        expect(load(other, __file__)).to_contain_text("not a Jupyter notebook")
        box(other, QUESTION).get_by_role("textbox").fill("Mine.")
        expect(load(other, path)).to_have_text("Nothing was loaded.")  # The question is declined.
        other.on("dialog", lambda dialog: dialog.accept())
        expect(load(other, path)).to_contain_text("Answers loaded: 3.")
        expect(box(other, QUESTION).get_by_role("textbox")).to_have_value(essay)
        expect(box(other, LEARNER).get_by_role("textbox")).to_have_text("def q_learning(): pass")


def test_answers_and_progress_survive_a_reload_and_reach_another_tab(page):
    check(page, TARGET, TARGET.model_answer + "  # Mine.")
    write(box(page, LEARNER), "unfinished")
    box(page, QUESTION).get_by_role("textbox").fill("Because.")
    with page.context.new_page() as tab:
        go(tab, page.url)
        expect(box(tab, QUESTION).get_by_role("textbox")).to_have_value("Because.")
        box(tab, QUESTION).get_by_role("textbox").fill("Because of the maximum.")
        expect(box(page, QUESTION).get_by_role("textbox")).to_have_value("Because of the maximum.")
        tab.reload()
        expect(box(tab, TARGET).locator(".printed")).to_contain_text("# Mine.")
        expect(box(tab, TARGET).locator(".state")).to_have_text("✓ Passed")
        progress = f"2 of {len(CONTROL.tasks)} done"
        expect(tab.locator(".progress")).to_contain_text(f"{progress}. Next: Exercise 5.1")
        tab.locator(".sidebar-brand").click()
        expect(tab.locator("#the-course")).to_contain_text(progress)


def test_the_keyboard_alone_passes_through_an_editor_edits_and_checks(page):
    exercise, press = box(page, TARGET), page.keyboard.press
    write(exercise, "")
    exercise.locator("summary").first.focus()
    while not exercise.locator(".cm-content:focus").count():
        press("Tab")
    press("Tab")
    expect(exercise.get_by_role("button", name="Check")).to_be_focused()
    press("Shift+Tab")
    page.keyboard.type("def q_learning_target(reward, next_values, *, gamma, terminated):\n")
    press("Shift+Tab")
    press("Tab")
    page.keyboard.type("return reward if terminated else reward + gamma * max(next_values)")
    for key in ("Escape", "Tab", "Enter"):
        press(key)
    expect(exercise.locator(".verdict")).to_contain_text("✓ q_learning_target: passed")


def test_the_self_test_sets_marks_and_solves_the_notebooks_problems(page):
    with page.context.new_page() as tab:
        assert_the_self_test_works(tab, page.url)


def assert_the_self_test_works(page, neighbour):
    page.add_init_script("Math.random = () => 0")  # Which makes the first seed 0.
    go(page, urljoin(neighbour, "00_foundations.html"))
    test, problem = page.locator(".self-test"), practice(0, 0)
    test.get_by_role("button", name="New problem").click()
    expect(test.locator(".problem")).to_contain_text(problem.title)
    for typed in ("<img src=x>", problem.expected):
        test.get_by_role("textbox").fill(typed)
        page.keyboard.press("Enter")
        opening = re.search(r"[A-Za-z ]{4,}", problem.answer(typed).text)[0]
        expect(test.locator(".reply")).to_contain_text(opening)
        expect(test.locator("img")).to_have_count(0)
    test.get_by_role("button", name="New proof").click()
    expect(test.locator(".problem")).to_contain_text(practice(0, 0, proof=True).title)
    test.get_by_role("button", name="Show the solution").click()
    expect(test.locator(".reply mjx-container").first).to_be_visible()
    assert "$" not in test.inner_text()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_violation(page, scheme):
    script = wasm_runtime.fetch_npm("axe", {"axe-core": "4.14.1"}, {AXE: AXE_SHA256}) / AXE
    run = """async () => {
        const formulas = ["mjx-container", "th:has(mjx-container)"];  // It reads no MathML.
        const report = await axe.run({exclude: formulas}, {resultTypes: ["violations"]});
        return report.violations.map(it => [it.id, it.nodes[0].html, it.nodes[0].failureSummary]);
    }"""
    site = page.url.partition("solutions/")[0]
    with page.context.new_page() as tab:
        tab.emulate_media(color_scheme=scheme)
        for name in ("index.html", "search.html?q=trace", f"solutions/{lesson_names()[0]}.html"):
            go(tab, site + name)
            tab.add_script_tag(path=script)
            assert tab.evaluate(run) == [], name


@pytest.fixture(scope="module")
def for_term(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    assert "WARNING" not in mfrl(folder, "book", ".", "--without-answers")
    return folder


def all_text(folder):
    """Return all that a curious student could read in a site, with no spaces or markup."""
    texts = []
    for path in folder.rglob("*.*"):
        if {"mathjax", "npm"} & set(path.parts) or path.name.startswith(("pyodide", "python_")):
            continue
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                ours = [name for name in archive.namelist() if re.match("mfrl|auto|book", name)]
                texts += [f"{name} {archive.read(name).decode()}" for name in ours]
        elif path.suffix == ".html":
            texts.append(BeautifulSoup(path.read_bytes(), "html.parser").get_text())
        elif path.suffix in (".json", ".js"):
            texts.append(path.read_text("utf-8").replace("\\n", "\n"))
    return letters("".join(texts))


def letters(text):
    return re.sub(r"[^A-Za-z0-9]", "", text)


def test_the_book_without_answers_holds_none(built, for_term):
    full, public = all_text(built[0]), all_text(for_term)
    for lesson in map(installed_lesson, lesson_names()):
        for task in lesson.tasks:
            solution = re.search(r"(?s)BEGIN SOLUTION(.*?)### END", task.answer_cell)
            secrets = [task.model_answer, task.rubric] if task.written else [solution[1]]
            for secret in map(letters, secrets):
                assert secret in full
                assert secret not in public or len(secret) < 50, task.heading
    assert "visibletrue" in public
    assert "visiblefalse" not in public
    with zipfile.ZipFile(for_term / "_static/python/packages.zip") as archive:
        withheld = [n for n in archive.namelist() if re.match("mfrl_utils/(ref|exp|exe|pro)", n)]
    assert sorted(withheld) == [f"mfrl_utils/{n}/__init__.py" for n in ("experiments", "reference")]
    assert not {"api.html", "library.html"} & {path.name for path in for_term.rglob("*.html")}


def test_the_book_without_answers_still_checks_and_names_mistakes(browser, for_term):
    mistake = keys.find(TARGET.exercise)[0].mistakes[0]
    with reading(browser, for_term, CONTROL.name) as page:
        wrong = model_answers("control").source(TARGET.name, mistake)
        assert f"Mistake: {mistake.name}" in check(page, TARGET, wrong)
        assert check(page, TARGET, TARGET.model_answer).startswith("✓")
        assert "check that first" in check(page, LEARNER, LEARNER.model_answer)
        assert_the_self_test_works(page, page.url)
