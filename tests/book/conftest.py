import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import CHROMIUM
from tests.commands import mfrl


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The book's folder, which already held a file of the user's, and what the command printed."""
    folder = tmp_path_factory.mktemp("book")
    (folder / "notes.txt").write_text("mine")
    return folder, mfrl(folder, "book", ".")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed.")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
