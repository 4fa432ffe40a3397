"""Time each lesson with an empty compile cache, then with a full one, and each visible check."""

import json
import tempfile

from autograder.lesson import lesson_names, solution_path
from benchmarks.measure import figure, in_new_process, table

COLUMNS = ["Lesson", "First run, s", "Later runs, s", "Peak memory, MB", "Slowest check, ms"]


def run(lesson, cache):
    arguments = ["-m", "benchmarks.lesson_run", str(solution_path(lesson))]
    return json.loads(in_new_process(*arguments, NUMBA_CACHE_DIR=cache)[1])


def row(lesson):
    with tempfile.TemporaryDirectory() as cache:
        first, later = run(lesson, cache), run(lesson, cache)
    slowest = 1000 * max(later["checks"].values())
    figures = first["total"], later["total"], first["megabytes"], slowest
    return f"`{lesson}`", *map(figure, figures)


def main():
    table(COLUMNS, map(row, lesson_names()))
