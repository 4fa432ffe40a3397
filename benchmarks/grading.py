"""Whole commands on a generated class of the control lesson, beside stock nbgrader.

    python -m benchmarks.grading [STOCK_SAMPLE]

Stock nbgrader takes over half an hour. Given a number, it is timed on that many and scaled up.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import psutil

from autograder.course import Course
from autograder.gradebook.ledger import open_ledger
from autograder.gradebook.records import HandIn, Record
from autograder.lesson import ROOT
from tests.commands import MFRL, NBGRADER, gradebook, rows, run
from tests.sample_class import CONTROL, varied, write_class

CLASS, LARGE = 200, 2000
SOLUTION = ROOT / "solutions" / f"{CONTROL}.ipynb"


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
    outputs = [cell.get("outputs") for cell in json.loads(SOLUTION.read_bytes())["cells"]]
    for number in range(count):
        notebook = varied(number)
        for cell, shown in zip(notebook["cells"], outputs, strict=True):
            if shown:
                cell["outputs"] = shown
        yield f"s{number}", notebook


def ours(root, count):
    folder = root / f"ours-{count}"
    for student, notebook in submissions(count):
        write_class(folder / "class", **{student: notebook})
    measured = timed([*MFRL, "grade", "class", "--csv", "grades.csv"], folder)
    table = rows(folder / "grades.csv")
    assert [row["status"] for row in table.values()] == ["graded"] * count
    shutil.rmtree(folder / "class")
    return *measured, {student: float(row["auto_score"]) for student, row in table.items()}


def stock(root, sample, skip_demonstrations, scores):
    """Return stock nbgrader's time for the whole class, having checked that its scores are ours."""
    course = root / f"stock-{skip_demonstrations}"
    (course / "source" / CONTROL).mkdir(parents=True)
    shutil.copy(SOLUTION, course / "source" / CONTROL)
    run([*NBGRADER, "generate_assignment", CONTROL], course)
    for student, notebook in submissions(sample):
        _, *code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
        for cell in code if skip_demonstrations else ():
            if "nbgrader" not in cell["metadata"] and "given" not in cell["metadata"].get(
                "tags", ()
            ):
                cell["metadata"]["tags"] = ["skip-execution"]
        write_class(course / "submitted" / student / CONTROL, **{CONTROL: notebook})
    autograde = [*NBGRADER, "autograde", CONTROL]
    timed([*autograde, "--student", "s0"], course)  # Its compiled code is then cached.
    start_up = timed([*autograde, "--student", "s0"], course)[0]  # This skips the student.
    seconds = timed([*autograde, "--force"], course)[0]
    with gradebook(course) as book:
        for submission in book.assignment_submissions(CONTROL):
            assert abs(submission.code_score - scores[submission.student.id]) < 1e-6
    return start_up + (seconds - start_up) * CLASS / sample


def export(root, count):
    """Time `mfrl export` on a gradebook filled with copies of the graded class."""
    with open_ledger(Course.open(root / f"ours-{CLASS}" / "course")) as ledger:
        outcomes = [record.outcome for record in ledger.records()]
    with open_ledger(Course.create(root / f"export-{count}" / "course")) as ledger:
        for number in range(count):
            outcome = deepcopy(outcomes[number % CLASS])
            ledger.save(Record(CONTROL, HandIn(str(number), f"Sample {number}"), outcome), None)
    lines = [f"Student,ID,SIS User ID,SIS Login ID,Section,{CONTROL} (1)"]
    lines += [f"Sample {number},{number},,s{number},A," for number in range(count)]
    (root / f"export-{count}" / "canvas.csv").write_text("\n".join(lines))
    return timed([*MFRL, "export", CONTROL, "--gradebook", "canvas.csv"], root / f"export-{count}")


def main(sample=CLASS):
    def row(work, seconds, count, megabytes=None, ratio=""):
        memory = f"{megabytes:.0f} MB" if megabytes else ""
        print(f"| {work} | {seconds:.1f} s | {seconds / count:.3f} s | {memory} | {ratio} |")

    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        print("| Command | Wall time | Each | Peak memory | Our lead |\n|---|---|---|---|---|")
        one, memory, _ = ours(root, 1)
        row("`mfrl grade`, 1 notebook into a new course", one, 1, memory)
        seconds, memory, scores = ours(root, CLASS)
        row(f"`mfrl grade`, {CLASS} notebooks", seconds, CLASS, memory)
        os.environ["MFRL_SEED"] = (root / f"ours-{CLASS}/course/.mfrl/seed").read_text()
        for skip, label in ((False, ""), (True, ", demonstration cells skipped")):
            theirs = stock(root, sample, skip, scores)
            scaled = f" (timed on {sample})" if sample < CLASS else ""
            work = f"Stock `nbgrader autograde`, {CLASS}{label}{scaled}"
            row(work, theirs, CLASS, ratio=f"{theirs / seconds:.1f}×")
        seconds, memory, _ = ours(root, LARGE)
        row(f"`mfrl grade`, {LARGE:,} notebooks", seconds, LARGE, memory)
        for count in (300, 3000):
            seconds, memory = export(root, count)
            row(f"`mfrl export`, {count:,} students", seconds, count, memory)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
