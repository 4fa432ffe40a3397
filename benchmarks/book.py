"""Measure what the book downloads, and how soon it gives a verdict in Chromium on loopback."""

import shutil
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from autograder.lesson.model import installed_lesson
from autograder.publish.book.build import build_book
from autograder.publish.book.chapters import anchor
from benchmarks.measure import table

LESSON = "05_control"
"""The longest, with the largest keys."""


class _Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        self.server.sent[self.path] = Path(source.name).stat().st_size
        super().copyfile(source, output)

    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    """Serve a folder as a plain static host does. Give its URL, and the bytes sent by path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.sent = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.sent
        server.shutdown()


def write(box, code):
    """Replace the code in a task's editor, as by pasting."""
    box.locator(".cm-content").focus()
    box.page.keyboard.press("ControlOrMeta+a")
    box.page.keyboard.insert_text(code)


def seconds_to_verdict(page, task, code):
    box = page.locator(f"#{anchor(task)}")
    write(box, code)
    start = time.perf_counter()
    page.keyboard.press("Shift+Enter")
    box.locator(".verdict[data-status=passed]").wait_for(state="attached")
    return time.perf_counter() - start


def main():
    tasks = [task for task in installed_lesson(LESSON).tasks if task.exercise]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build_book(Path(folder))
        with served(folder) as (url, sent):
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{url}/solutions/{LESSON}.html")
            page.wait_for_selector("html.settled")
            reading = sum(sent.values())
            first, *later = (seconds_to_verdict(page, task, task.model_answer) for task in tasks)
    print(f"`{LESSON}` with an empty cache, from a local server that compresses nothing:\n")
    rows = [
        ("Downloaded to read, with the editors", f"{reading / 1e6:.1f} MB"),
        ("Downloaded for Python, on first use", f"{(sum(sent.values()) - reading) / 1e6:.1f} MB"),
        ("First verdict, with Python's start", f"{first:.2f} s"),
        ("Later verdicts, median", f"{median(later):.2f} s"),
        ("Later verdicts, slowest", f"{max(later):.2f} s"),
    ]
    table(["What", "Measured"], rows)
