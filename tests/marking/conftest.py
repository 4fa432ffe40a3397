import pytest

from tests.course.conftest import place, pristine, term  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    from tests.browser import CHROMIUM

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    """Return a function that opens a file, with no network, in one marker's browser."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1366, "height": 768}), []

    def opened(path):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto(path.as_uri())
        page.wait_for_selector("#strip button")
        return page

    yield opened
    context.close()
    assert not faults
