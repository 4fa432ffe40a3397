"""Sharing out, marking, importing and exporting one homework of a generated class."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from autograder.lesson.model import installed_lesson
from benchmarks.measure import figure, table, timed
from examples.sample_class import CONTROL, cell, varied, write_class

CLASS = 150
SETTINGS = """
[assignments.hw]
lesson = "control"
exercises = ["q_learning_target", "sarsa", "why_off_policy", "which_learner"]
"""
# Reading a height makes the browser lay the page out, so that is timed too.
MARK_AND_MOVE = """() => cards.map(() => {
    const start = performance.now();
    for (const key of "1n") {
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    }
    document.body.offsetHeight;
    return performance.now() - start;
})"""


def submission(number):
    """Return a notebook whose written answers are the model's sentences, shuffled and numbered."""
    notebook, rng = varied(number), random.Random(number)
    for task in filter(lambda task: task.written, installed_lesson(CONTROL).tasks):
        sentences = task.model_answer.split(". ")
        rng.shuffle(sentences)
        cell(notebook, task.name)["source"] = f"{'. '.join(sentences)} $x_{{{number}}}$"
    return notebook


def mfrl(folder, *arguments):
    """Return the wall time of a command."""
    command = [sys.executable, "-m", "autograder", *map(str, arguments)]
    options = {"cwd": folder, "check": True, "capture_output": True}
    return timed(subprocess.run, command, clock=time.perf_counter, **options)[0]


def mark_all(pages):
    """Tick an item for each answer, and save. Return the milliseconds that each answer took."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        milliseconds = []
        for path in pages:
            page.goto(path.as_uri())
            page.wait_for_selector("#strip button")
            milliseconds += page.evaluate(MARK_AND_MOVE)
            with page.expect_download() as download:
                page.keyboard.press("d")
            download.value.save_as(path.with_suffix(".json"))
    return milliseconds


def steps(folder, students):
    yield "Write two markers' pages", mfrl(folder, "mark", "hw", "--markers", "A,B", "--out", "to")
    milliseconds = mark_all(sorted(folder.glob("to/*.html")))
    yield "Tick an item and move on, in Chromium: median", median(milliseconds) / 1000
    yield "The same: slowest", max(milliseconds) / 1000
    yield (
        f"Import {2 * students} marks",
        mfrl(folder, "mark", "--import", *folder.glob("to/*.json")),
    )
    yield "Export, explaining each wrong answer", mfrl(folder, "export", "hw")
    yield "Export again", mfrl(folder, "export", "hw")


def main(students=CLASS):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mfrl(folder, "init", "course")
        (folder / "course" / "course.toml").write_text(SETTINGS)
        write_class(folder / "class", **{f"s{k}": submission(k) for k in range(students)})
        mfrl(folder, "grade", "class", "--lesson", "hw")
        rows = ((step, figure(seconds)) for step, seconds in steps(folder, students))
        table([f"{students} students, two exercises, two questions", "Seconds"], rows)
