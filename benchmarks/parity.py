"""Grade every model, independent and mistaken answer natively and in WebAssembly, and compare.

python -m benchmarks.parity [LESSON ...]
"""

import json
import sys
from contextlib import closing
from itertools import zip_longest

from autograder.course import Assignment
from autograder.grading.grader import Grader, Plan
from autograder.intake import read_document
from autograder.lesson import lesson_name, lesson_names, solution_path, student_path
from autograder.lesson.model import nbgrader_metadata
from autograder.sandbox import Limits
from benchmarks.answers import INDEPENDENT
from mfrl_utils.checks.authoring.keys import exercises_of
from mfrl_utils.checks.authoring.model import model_answers

SEED = 1
# Some mistakes are endless loops, and each takes the whole limit.
LIMITS = Limits(cpu_seconds=2)


def answer_sets(topic):
    """Yield a label and the answers by function. Set k holds each exercise's kth mistake."""
    model, exercises = model_answers(topic), exercises_of(topic)
    names = [exercise.name for exercise in exercises]
    right = {name: model.source(name) for name in names}
    yield "model", right
    for path in sorted(INDEPENDENT.glob(f"{topic}_*.py")):
        yield path.stem, dict.fromkeys(names, "") | {names[0]: path.read_text("utf-8")}
    wrong = [[model.source(e.name, m) for m in e.mistakes if not m.act] for e in exercises]
    for number, sources in enumerate(zip_longest(*wrong), 1):
        yield f"mistake {number}", {n: source for n, source in zip(names, sources) if source}


def document(lesson, answers):
    notebook = json.loads(student_path(lesson).read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = answers.get(nbgrader_metadata(cell).get("grade_id"), cell["source"])
    return read_document(json.dumps(notebook).encode(), f"{lesson}.ipynb")


def grader_of(lesson, sandbox):
    texts = (path.read_text("utf-8") for path in (solution_path(lesson), student_path(lesson)))
    return Grader(Plan(Assignment(lesson, lesson, *texts), SEED, LIMITS, sandbox=sandbox))


def compare(lesson, sets):
    """Yield a label, and the native and WebAssembly verdicts, for each answer in `sets`."""
    with closing(grader_of(lesson, "native")) as native, closing(grader_of(lesson, "wasm")) as wasm:
        for label, answers in sets:
            outcomes = [grader.grade(document(lesson, answers)) for grader in (native, wasm)]
            for pair in zip(*(outcome.scores.values() for outcome in outcomes)):
                first, second = (score.verdict for score in pair)
                if first.function in answers:
                    yield f"{label} of {first.function}", first, second


def main(lessons=()):
    print("| Lesson | Answers | Right natively | Another score in WebAssembly |\n|---|---|---|---|")
    for lesson in map(lesson_name, lessons or lesson_names()):
        results = list(compare(lesson, answer_sets(lesson[3:])))
        right = sum(native.credit == 1 for _, native, _ in results)
        differ = [
            f"{label}: {native.summary}, but {wasm.summary}"
            for label, native, wasm in results
            if native.parts != wasm.parts
        ]
        print(f"| {lesson} | {len(results)} | {right} | {'; '.join(differ) or 'none'} |")


if __name__ == "__main__":
    main(sys.argv[1:])
