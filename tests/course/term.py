"""A small course to test on, whose commands run in this process."""

import json
import re
from datetime import datetime
from pathlib import Path

from autograder.batch import run
from autograder.batch.pools import InProcess
from autograder.batch.summary import closing_summary
from autograder.course import Course
from autograder.feedback.export import export
from autograder.files import write_atomically
from autograder.gradebook.ledger import open_ledger
from autograder.gradebook.results import results, results_of
from autograder.gradebook.table import as_csv
from examples.sample_class import answer, as_bytes, cell, write_class
from tests.commands import invoke
from tests.platforms.archives import HandIn, download

QUESTION, TARGET = "why_off_policy", "q_learning_target"
RIGHT, SLIP = (answer(f"control.{TARGET}", slip) for slip in (None, "Leaves out the discount"))
SETTINGS = f"""
late.percent_per_day = 10
[assignments.hw1]
lesson = "control"
due = 2031-03-01
points = {{ {TARGET} = 4, {QUESTION} = 3 }}
[assignments.hw2]
lesson = "control"
exercises = ["epsilon_greedy"]
"""


def write_private_exercise(root):
    """Write the documented private exercise, and return its entry for course.toml."""
    text = (Path(__file__).parents[2] / "docs" / "private-exercises.md").read_text("utf-8")
    found = re.findall(r"(?ms)^`([\w/.]+)`:\n\n(`{3,4})\w+\n(.*?)^\2$", text)
    files = {name: content for name, _, content in found}
    for name in ("exercises/mine.py", "exercises/extra.md"):
        write_atomically(root / name, files[name].encode())
    return files["course.toml"]


class Term:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "course"
        self.course = Course.open(self.root)

    def configure(self, text):
        (self.root / "course.toml").write_text(text)
        self.course = Course.open(self.root)

    def work(self, lesson="hw1", **sources):
        notebook = json.loads(self.course.assignment(lesson).released_text)
        usual = {"hw1": {TARGET: RIGHT}, "hw2": {"epsilon_greedy": "epsilon_greedy = 0"}}
        for grade_id, source in (usual.get(lesson, {}) | sources).items():
            cell(notebook, grade_id)["source"] = source
        return as_bytes(notebook | {"metadata": {}})

    def files(self, **work):
        return write_class(self.folder / "class", **work)

    def download(self, day, platform="blackboard", **files):
        when = datetime(2031, 3, day, 12)
        hand_ins = [HandIn(s.lstrip("_"), "Sample A", own, when) for s, own in files.items()]
        return download(self.folder / f"{day}.zip", platform, hand_ins)

    def grade(self, *paths, lesson=None, roster=None):
        with open_ledger(self.course) as ledger:
            summary = run.grade(ledger, InProcess(), run.Request(paths, lesson, roster))
            self.table = as_csv(results_of(ledger, summary.rows)).decode("utf-8-sig")
            self.printed = "\n".join(closing_summary(results_of(ledger, summary.rows), summary))
        return summary

    def mfrl(self, *arguments, expect=0):
        return invoke(self.folder, *arguments, "--course", self.root, expect=expect)

    def totals(self, lesson="hw1"):
        return {student: result.total for student, result in self.results(lesson).items()}

    def results(self, lesson="hw1"):
        with open_ledger(self.course) as ledger:
            return {result.student: result for result in results(ledger, lesson)}

    def export(self, lesson="hw1"):
        with open_ledger(self.course) as ledger:
            self.printed = "\n".join(
                export(ledger, self.course.assignment(lesson), self.folder / "out", None, None)
            )
        return sorted(path.stem for path in (self.folder / "out" / "feedback").iterdir())
