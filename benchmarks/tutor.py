"""How well checks explain wrong answers.

    python -m benchmarks tutor                  the answers in tutor_answers.json
    python -m benchmarks.tutor FILE [--each]    any others, perhaps with a line for each

FILE is a JSON list. Each answer has `lesson`, `exercise`, `kind` ("right" or "wrong"), `label`
and `code`, its whole cell. A wrong one has `changed_lines`, the lines at fault, from 1.

A name is right if the known mistake gives the answer's results on hidden cases too, which played
no part in naming it. `--each` prints it beside the answer's label, to be judged by eye as well.
"""

import argparse
import json
import linecache
import math
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from autograder.lesson.model import installed_lesson
from mfrl_utils.checks.explanation.explain import SECONDS
from mfrl_utils.checks.notebook import assess, examine

ANSWERS = Path(__file__).with_name("tutor_answers.json")


@dataclass
class Result:
    answer: dict
    credit: float
    name: str | None = None
    name_holds: bool = False
    lines: tuple[int, ...] = ()
    verdict_seconds: float = 0.0
    explanation_seconds: float = 0.0

    @property
    def right_lines(self):
        return [line for line in self.lines if line in self.answer.get("changed_lines", ())]

    @property
    def is_explained(self):
        return self.name_holds or bool(self.right_lines)


def run_cell(source, namespace):
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec(compile(source, filename, "exec"), namespace)


def solved_lesson(name):
    """Return a kernel's namespace after the lesson's first cell, given cells and model answers."""
    lesson, namespace = installed_lesson(name), {"__name__": "__main__"}
    code = [passage for passage in lesson.passages if passage.is_code]
    sources = [code[0].source, *(passage.source for passage in code if "given" in passage.tags)]
    for source in sources + [task.model_answer for task in lesson.tasks if not task.written]:
        run_cell(source, namespace)
    return namespace


def measure(answer, seconds):
    exercise = f"{answer['lesson'][3:]}.{answer['exercise']}"
    namespace = solved_lesson(answer["lesson"])
    try:
        run_cell(answer["code"], namespace)
    except Exception:  # Python's own message names the line, but no check has a part in that.
        return Result(answer, 0.0)
    start = time.process_time()
    assess(exercise, namespace)
    middle = time.process_time()
    report = examine(exercise, namespace, seconds)
    end, graded = time.process_time(), assess(exercise, namespace, seed=0)
    name = report.verdict.diagnosis and report.verdict.diagnosis.name
    holds = bool(name) and name == (graded.diagnosis and graded.diagnosis.name)
    lines = report.explanation.lines_of(answer["code"]) if report.explanation else []
    took = middle - start
    return Result(answer, graded.credit, name, holds, tuple(lines), took, end - middle - took)


def describe(k, result):
    answer, is_wrong = result.answer, result.answer["kind"] == "wrong"
    mark = "ok  " if (result.is_explained if is_wrong else result.credit == 1) else "MISS"
    stray = " STRAY" if len(result.right_lines) < len(result.lines) else ""
    return (
        f"{k:3} {mark}{stray} {answer['exercise']}: {answer['label']} | credit {result.credit:.2f} "
        f"| {result.name} | lines {list(result.lines)} of {answer.get('changed_lines')} "
        f"| {result.explanation_seconds:.2f} s"
    )


def share(count, total):
    return f"{count} of {total} ({count / total:.0%})" if total else "none"


def summary(results):
    wrong = [result for result in results if result.answer["kind"] == "wrong"]
    right = [result for result in results if result.answer["kind"] == "right"]
    pointed = sum(len(result.lines) for result in wrong)
    rows = {
        "Wrong answers that lose points": share(sum(r.credit < 1 for r in wrong), len(wrong)),
        "Rightly named or located": share(sum(r.is_explained for r in wrong), len(wrong)),
        "Rightly named": share(sum(r.name_holds for r in wrong), len(wrong)),
        "Located": share(sum(bool(r.right_lines) for r in wrong), len(wrong)),
        "Pointed lines that are right": share(sum(len(r.right_lines) for r in wrong), pointed),
        "Right answers that lose points": share(sum(r.credit < 1 for r in right), len(right)),
    }
    for title, field in (("verdict", "verdict_seconds"), ("explanation", "explanation_seconds")):
        times = [getattr(result, field) for result in wrong] or [0]
        rows[f"CPU time for the {title}"] = (
            f"median {statistics.median(times):.2f} s, at most {max(times):.2f} s"
        )
    return "| Measure | Result |\n|---|---|\n" + "\n".join(
        f"| {k} | {v} |" for k, v in rows.items()
    )


def main(path=ANSWERS, each=False, seconds=math.inf):
    results = []
    for k, answer in enumerate(json.loads(Path(path).read_bytes())):
        results.append(measure(answer, seconds))
        if each:
            print(describe(k, results[-1]), flush=True)
    print(summary(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", nargs="?", default=ANSWERS, metavar="FILE")
    parser.add_argument("--each", action="store_true", help="print a line for each answer")
    parser.add_argument(
        "--clock",
        dest="seconds",
        action="store_const",
        const=SECONDS,
        default=math.inf,
        help="stop each search by the clock too, as a notebook does, and not only by work done",
    )
    main(**vars(parser.parse_args()))
