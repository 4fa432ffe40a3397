"""Running `mfrl` as its users do, and looking into the gradebook afterwards."""

import csv
import subprocess
import sys
from contextlib import chdir, contextmanager
from unittest.mock import patch

from click.testing import CliRunner
from nbgrader.api import Gradebook

from autograder.batch import pools
from autograder.cli import main
from examples.sample_class import CONTROL

MFRL = [sys.executable, "-m", "autograder"]
NBGRADER = [sys.executable, "-m", "nbgrader"]


def run(command, folder, expect=0):
    ended = subprocess.run(
        [*map(str, command)], cwd=folder, capture_output=True, text=True, timeout=900
    )
    assert ended.returncode == expect, ended.stdout + ended.stderr
    return ended.stdout + ended.stderr


def mfrl(folder, *arguments, expect=0):
    return run([*MFRL, *arguments], folder, expect)


def invoke(folder, *arguments, expect=0):
    """Run a command in this process and with no workers, which saves seconds of imports."""
    with chdir(folder), patch.object(pools, "Pool", lambda workers=None: pools.InProcess()):
        ended = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert ended.exit_code == expect, ended.output
    return ended.output


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def graded(folder, *arguments):
    """Run `mfrl grade`, and return what it printed and its rows by student."""
    return invoke(folder, "grade", *arguments, "--csv", "grades.csv"), rows(folder / "grades.csv")


@contextmanager
def gradebook(course):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        yield book
        book.db.commit()


def mark(course, student, cell, points, comment=None, lesson=CONTROL):
    """Do what the Formgrader does when a marker enters a score."""
    with gradebook(course) as book:
        grade = book.find_grade(cell, lesson, lesson, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        if comment:
            book.find_comment(cell, lesson, lesson, student).manual_comment = comment
