"""Time each lesson with a full compile cache, and each of its visible checks."""

import json
from statistics import median

from autograder.lesson import lesson_names, source_path
from benchmarks.measure import REPEATS, in_new_process, spread, table

WHOLE = {"total": "Seconds", "slowest cell": "Slowest cell, s", "megabytes": "Peak memory, MB"}


def run(lesson, **variables):
    notebook = str(source_path(lesson).with_suffix(".ipynb"))
    return json.loads(in_new_process("-m", "benchmarks.lesson_run", notebook, **variables)[1])


def whole(lesson, runs):
    return f"`{lesson}`", *(spread([costs[key] for costs in runs]) for key in WHOLE)


def parts(lesson, runs):
    checks = [costs["checks"] for costs in runs]
    slowest = max(checks[0], key=lambda name: median(times[name] for times in checks))
    return (
        f"`{lesson}`",
        spread([median(times.values()) for times in checks], 1000),
        f"{spread([times[slowest] for times in checks], 1000)} `{slowest}`",
    )


def measure(lesson):
    run(lesson)  # Fills the cache.
    return lesson, [run(lesson) for _ in range(REPEATS)]


def main():
    measured = list(map(measure, lesson_names()))
    print("Each lesson top to bottom, once its code is compiled:\n")
    table(["Lesson", *WHOLE.values()], (whole(*pair) for pair in measured))
    print("Milliseconds for a visible check of a right answer:\n")
    columns = ["Lesson", "Median check", "Slowest check"]
    table(columns, (parts(*pair) for pair in measured))
