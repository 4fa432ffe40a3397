"""A learner's first hour, in real JupyterLab in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from autograder.lesson.model import find_task
from tests.browser import PATIENCE, jupyterlab, needs_chromium

pytestmark = [needs_chromium, pytest.mark.slow]
LESSON, TARGET = find_task("control.q_learning_target")
WRONG = """def q_learning_target(
    reward: float, next_values: np.ndarray, *, gamma: float, terminated: bool
) -> float:
    return reward + gamma * next_values.max()"""
SLOW_EXPERIMENT = """import gymnasium as gym, mfrl_utils as mfrl
from mfrl_utils import plots
def draw(slope):
    fig, ax = plots.figure()
    ax.plot([0, slope])
    return fig
plots.slider(draw, "slope", [1, 2, 3], start=2, alt="A line.")
mfrl.q_learning(gym.make("CliffWalking-v1"), episodes=10**6, runs=4, alpha=0.1, epsilon=1)"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def page(home):
    with jupyterlab(home, "lab", home / "work", "--no-precompile") as page:
        yield page


def opened(page, name):
    """Return the notebook of this name, once it is in front and its kernel is ready."""
    ready = """name => {
        const panel = window.jupyterapp?.shell.currentWidget, session = panel?.sessionContext
        return panel?.title.label === name && session.isReady
            && session.session?.kernel?.status === "idle" && panel.id
    }"""
    return page.locator(f"[id='{page.wait_for_function(ready, arg=name).json_value()}']")


def run_in(page, cell, code):
    cell.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)
    page.keyboard.press("Shift+Enter")


def command(page, name, **arguments):
    run = "async ([name, arguments_]) => { await jupyterapp.commands.execute(name, arguments_) }"
    page.evaluate(run, [name, arguments])


def assert_a_slider_moves(lesson):
    slider = lesson.locator(".mfrl-slider").first
    before = slider.locator("img:visible").get_attribute("src")
    slider.get_by_role("slider").press("ArrowLeft")
    expect(slider.locator("img:visible")).not_to_have_attribute("src", before)


def test_the_welcome_page_shows_progress_and_reveals_answers(page):
    cells = opened(page, "00_welcome.ipynb").locator(".jp-CodeCell")
    expect(page.get_by_text("Validate", exact=True)).to_have_count(0)
    cells.first.locator(".cm-content").click()
    page.keyboard.press("Shift+Enter")
    expect(cells.first).to_contain_text("Next: do Exercise 1.1")
    run_in(page, cells.nth(1), f"!mfrl reveal {TARGET.number}")
    expect(cells.nth(1)).to_contain_text("def q_learning_target(")
    run_in(page, cells.nth(2), "%run -m autograder reveal q5.1")
    expect(cells.nth(2).locator(".jp-RenderedMarkdown")).to_contain_text("Rubric.")


def test_a_learner_errs_reads_the_diagnosis_mends_it_and_moves_a_slider(page):
    opened(page, "00_welcome.ipynb").get_by_role("link", name="5. Control").click()
    lesson = opened(page, "05_control.ipynb")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator("[data-command='runmenu:run-all']").click()
    last = lesson.locator(".jp-CodeCell .jp-InputPrompt").last
    expect(last).to_have_text(re.compile(r"\d"), timeout=PATIENCE)
    outputs = lesson.locator(".jp-OutputArea-output")
    exercises = [task for task in LESSON.tasks if not task.written]
    expect(outputs.filter(has_text="not attempted yet")).to_have_count(len(exercises))
    expect(lesson.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    expect(lesson.locator("[data-mime-type='application/vnd.jupyter.error']")).to_have_count(0)
    assert outputs.locator("img").count() >= 3
    expect(outputs.locator("img:not([alt]), img[alt='']")).to_have_count(0)

    cells = lesson.locator(".jp-CodeCell")
    check = cells.filter(has_text='mfrl.check("control.q_learning_target")')
    answer = check.locator("xpath=preceding::div[contains(@class, 'jp-CodeCell')][1]")
    run_in(page, answer, WRONG)
    page.keyboard.press("Shift+Enter")
    expect(check).to_contain_text("Mistake: Bootstraps after termination.")
    expect(check).to_contain_text("Look at line 4.")
    expect(check.locator(".jp-OutputArea-output")).to_have_count(1)
    expect(answer.locator(".cm-lineNumbers")).to_contain_text("4")
    run_in(page, answer, TARGET.model_answer)
    page.keyboard.press("Shift+Enter")
    expect(check).to_contain_text("✓ q_learning_target: passed")

    assert_a_slider_moves(lesson)


def test_after_a_slow_experiment_a_save_and_a_restart_the_lesson_reopens_whole(page, home):
    name = "04_eligibility_traces.ipynb"
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext")
    command(page, "docmanager:open", path=name)
    lesson = opened(page, name)
    run_in(page, lesson.locator(".jp-CodeCell").first, SLOW_EXPERIMENT)
    expect(lesson.get_by_text("episodes/s")).to_be_visible(timeout=PATIENCE)
    command(page, "notebook:interrupt-kernel")
    expect(lesson.get_by_text("episodes/s")).to_have_count(0)
    command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.reload()
    page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
    command(page, "docmanager:open", path=name)
    lesson = opened(page, name)
    assert_a_slider_moves(lesson)
    expect(lesson.get_by_text(re.compile("widget|model not found|episodes/s"))).to_have_count(0)

    # A notebook that was changed elsewhere is not trusted, so its outputs are sanitised.
    saved = (home / "work" / name).read_text("utf-8")
    (home / "work" / "sent.ipynb").write_text(saved.replace("A line.", "Changed."), "utf-8")
    command(page, "docmanager:open", path="sent.ipynb")
    outputs = opened(page, "sent.ipynb").locator(".jp-RenderedHTML")
    strip = outputs.filter(has_text="Scroll sideways").first
    expect(strip.get_by_text("Scroll sideways")).to_be_visible()
    expect(strip.get_by_role("slider")).to_have_count(0)
    first, last = strip.locator("img").first, strip.locator("img").last
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport(ratio=0.9)
    expect(first).not_to_be_in_viewport()
    assert last.evaluate("image => image.naturalWidth") > 0
