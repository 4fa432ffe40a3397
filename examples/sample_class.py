"""Model-written submissions: a lesson's model answers, with named mistakes edited in."""

import json
import random
from copy import deepcopy
from functools import cache

from autograder.lesson import student_path
from autograder.lesson.model import Lesson
from mfrl_utils.checks.authoring.keys import find
from mfrl_utils.checks.authoring.model import model_answers

CONTROL = "05_control"


@cache
def _released(lesson):
    notebook = json.loads(student_path(lesson).read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


@cache
def _exercises(lesson):
    return [task.exercise for task in Lesson.of(_released(lesson)).tasks if task.exercise]


def blank(lesson=CONTROL):
    return deepcopy(_released(lesson))


def edits_of(exercise):
    """Return an exercise's mistakes by name."""
    return {mistake.name: mistake for mistake in find(exercise)[0].mistakes}


def answer(exercise, mistake=None):
    """Return the model answer as a student would have typed it, perhaps with a mistake."""
    topic, name = exercise.split(".")
    return model_answers(topic).source(name, mistake and edits_of(exercise)[mistake]).rstrip()


def cell(notebook, grade_id):
    cells = notebook["cells"]
    return next(c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id)


def solved(lesson=CONTROL, **sources):
    """Return the notebook with every coding answer right, except where `sources` replaces one."""
    notebook = blank(lesson)
    right = {exercise.split(".")[1]: answer(exercise) for exercise in _exercises(lesson)}
    for grade_id, source in (right | sources).items():
        cell(notebook, grade_id)["source"] = source
    return notebook


def varied(number, lesson=CONTROL):
    """Return the work of imaginary student `number`: mostly right, with slips and gaps."""
    rng, notebook = random.Random(number), blank(lesson)
    care = rng.betavariate(5, 1.5)
    for exercise in _exercises(lesson):
        mistakes = list(edits_of(exercise))
        slip = rng.choices(mistakes, [2.0**-k for k in range(len(mistakes))])[0]
        if rng.random() < 0.5 + care / 2:
            source = answer(exercise, None if rng.random() < care else slip)
            cell(notebook, exercise.split(".")[1])["source"] = f"# Version {number}\n{source}"
    return notebook


def as_bytes(notebook):
    return json.dumps(notebook).encode()


def write_class(folder, **notebooks):
    """Write one loose file per student, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for student, work in notebooks.items():
        (folder / f"{student}.ipynb").write_bytes(
            work if isinstance(work, bytes) else as_bytes(work)
        )
    return folder
