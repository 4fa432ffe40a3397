"""Time each lesson with an empty compile cache."""

import tempfile

from autograder.lesson import lesson_names
from benchmarks.lessons import WHOLE, run, whole
from benchmarks.measure import table


def from_nothing(lesson):
    with tempfile.TemporaryDirectory() as cache:
        return run(lesson, NUMBA_CACHE_DIR=cache)


def row(lesson):
    return whole(lesson, [from_nothing(lesson)])


def main():
    print("Each lesson top to bottom, compiling all that it uses:\n")
    table(["Lesson", *WHOLE.values()], map(row, lesson_names()))
