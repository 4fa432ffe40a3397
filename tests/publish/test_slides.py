"""The lecture slides."""

import re

import pytest
from playwright.sync_api import sync_playwright

from autograder.lesson import lesson_names
from autograder.lesson.model import installed_lesson
from autograder.publish.slides.deck import deck_of
from tests.browser import CHROMIUM, needs_chromium
from tests.handout.unpacked import mfrl

OVERFLOWING_SLIDES = """() => Reveal.getSlides().filter((slide) => {
    const {h, v} = Reveal.getIndices(slide);
    Reveal.slide(h, v);
    const boxes = [...slide.querySelectorAll("div")];
    return slide.offsetHeight > 720 || boxes.some((box) => box.scrollWidth > slide.clientWidth);
}).map((slide) => slide.innerText)"""


@pytest.mark.parametrize("name", lesson_names())
def test_a_deck_has_every_kind_of_slide_and_no_answer(name):
    lesson = installed_lesson(name)
    deck = deck_of(lesson)
    assert set(re.findall(r"\{container\} (\w+)", deck.text)) == {"key", "pseudocode", "predict"}
    assert deck.pictures
    assert "<details>" not in deck.text
    lines = [line.strip() for task in lesson.tasks for line in task.model_answer.splitlines()]
    assert [line for line in lines if len(line) > 30 and line in deck.text] == []


@pytest.mark.slow
@needs_chromium
def test_every_slide_is_typeset_and_fits_with_no_network(tmp_path):
    assert mfrl("slides", "--out", tmp_path).exit_code == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        faults = []
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        for name in lesson_names():
            page.goto((tmp_path / f"{name}.html").as_uri())
            page.wait_for_selector("body[data-fitted]")
            assert page.locator("mjx-container").count() >= page.locator(".math").count() > 0
            assert page.locator("mjx-merror").count() == 0
            assert page.evaluate(OVERFLOWING_SLIDES) == []
            page.evaluate("document.fonts.ready")  # Leaving the page would abort their requests.
    assert faults == []
