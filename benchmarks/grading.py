"""Whole commands on a generated class of the control lesson, beside stock nbgrader.

    python -m benchmarks.grading [--full]

Stock nbgrader takes notebooks one after another, so it is timed on a few and scaled up. `--full`
gives it more, and adds a class ten times the size and the exports. That takes about half an hour.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from autograder.course import Course
from autograder.lesson import solution_path
from autograder.lesson.model import nbgrader_metadata, passage_of
from benchmarks.measure import table
from examples.sample_class import CONTROL, solved, varied, write_class

CLASS, LARGE = 200, 2000
QUICK_SAMPLE, FULL_SAMPLE = 4, 40
QUICK_WASM_SAMPLE = 40
MFRL = [sys.executable, "-m", "autograder"]
NBGRADER = [sys.executable, "-m", "nbgrader"]
ENDLESS = "def epsilon_greedy(values, *, epsilon, rng):\n    while True:\n        pass"


def timed(command, folder):
    """Return the wall time, and the peak memory of all its processes together in MB."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*map(str, command)], cwd=folder, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            assert process.wait(0.5) == 0, command
    return time.perf_counter() - start, peak / 2**20


def submissions(count):
    """Yield different notebooks that carry the lesson's figures, as real ones do."""
    solution = json.loads(solution_path(CONTROL).read_bytes())["cells"]
    for number in range(count):
        notebook = varied(number)
        for cell, model in zip(notebook["cells"], solution, strict=True):
            # The model's "passed" beside a wrong answer would send the work to a person.
            if model.get("outputs") and not nbgrader_metadata(model):
                cell["outputs"] = model["outputs"]
        yield f"s{number}", notebook


def ours(folder, count, *options):
    """Return the time and memory of `mfrl grade`, and the scores by student."""
    for student, notebook in submissions(count):
        write_class(folder / "class", **{student: notebook})
    measured = timed([*MFRL, "grade", "class", "--csv", "grades.csv", *options], folder)
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["status"] for row in rows] == ["graded"] * count
    shutil.rmtree(folder / "class")
    return *measured, {row["student"]: float(row["auto_score"]) for row in rows}


def stock(course, sample, scores, skip_demonstrations):
    """Return stock nbgrader's time for the whole class, having checked that its scores are ours."""
    (course / "source" / CONTROL).mkdir(parents=True)
    shutil.copy(solution_path(CONTROL), course / "source" / CONTROL)
    timed([*NBGRADER, "generate_assignment", CONTROL], course)
    for student, notebook in submissions(sample):
        _, *code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
        for cell in code if skip_demonstrations else ():
            if not nbgrader_metadata(cell) and "given" not in passage_of(cell).tags:
                cell["metadata"]["tags"] = ["skip-execution"]
        write_class(course / "submitted" / student / CONTROL, **{CONTROL: notebook})
    autograde = [*NBGRADER, "autograde", CONTROL]
    timed([*autograde, "--student", "s0"], course)  # Its compiled code is then cached.
    start_up = timed([*autograde, "--student", "s0"], course)[0]  # This skips the student.
    seconds = timed([*autograde, "--force"], course)[0]
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        for submission in book.assignment_submissions(CONTROL):
            assert abs(submission.code_score - scores[submission.student.id]) < 1e-6
    return start_up + (seconds - start_up) * CLASS / sample


def row(work, seconds, count, megabytes=None, ratio=""):
    memory = f"{megabytes:.0f} MB" if megabytes else ""
    return work, f"{seconds:.1f} s", f"{seconds / count:.3f} s", memory, ratio


def rows(root, full):
    one, memory, _ = ours(root / "one", 1)
    yield row("`mfrl grade`, 1 notebook into a new course", one, 1, memory)
    endless = write_class(root / "endless" / "class", s0=solved(epsilon_greedy=ENDLESS))
    # With one worker nothing runs side by side, so the wall time is also the CPU time.
    looping, memory = timed([*MFRL, "grade", "class", "--workers", "1"], endless.parent)
    yield row("The same, with an endless loop in `epsilon_greedy`", looping, 1, memory)
    seconds, memory, scores = ours(root / "class", CLASS)
    yield row(f"`mfrl grade`, {CLASS} notebooks", seconds, CLASS, memory)

    # With the same seed, the scores must be the same too.
    portable = root / "wasm"
    Course.create(portable / "course")
    shutil.copy(root / "class/course/.mfrl/seed", portable / "course/.mfrl")
    count = CLASS if full else QUICK_WASM_SAMPLE
    in_wasm, memory, wasm_scores = ours(portable, count, "--sandbox", "wasm")
    assert wasm_scores.items() <= scores.items()
    in_wasm *= CLASS / count
    yield row(f"`mfrl grade --sandbox wasm`, {CLASS} (timed on {count})", in_wasm, CLASS, memory)

    os.environ["MFRL_SEED"] = str(Course.open(root / "class" / "course").seed)
    sample = FULL_SAMPLE if full else QUICK_SAMPLE
    for skip in (False, True) if full else (False,):
        theirs = stock(root / f"stock-{skip}", sample, scores, skip)
        skipped = ", demonstration cells skipped" if skip else ""
        work = f"Stock `nbgrader autograde`, {CLASS}{skipped} (timed on {sample})"
        yield row(
            work, theirs, CLASS, ratio=f"{theirs / seconds:.1f}×; wasm {theirs / in_wasm:.1f}×"
        )
    if full:
        seconds, memory, _ = ours(root / "large", LARGE)
        yield row(f"`mfrl grade`, {LARGE:,} notebooks", seconds, LARGE, memory)
        for name, count in (("class", CLASS), ("large", LARGE)):
            seconds, memory = timed([*MFRL, "export", CONTROL], root / name)
            yield row(f"`mfrl export`, {count:,} students", seconds, count, memory)


def main(full=False):
    with tempfile.TemporaryDirectory() as name:
        table(["Command", "Wall time", "Each", "Peak memory", "Our lead"], rows(Path(name), full))


if __name__ == "__main__":
    main(full="--full" in sys.argv)
