"""The commands that publish, and those of a term, at the usual size and at ten times it."""

import shutil
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.marking import mfrl
from benchmarks.measure import figure, table
from benchmarks.similar import STUDENTS, homework, notebook_of
from examples.sample_class import write_class

CLASSES = (150, 1500)
TERM = [
    ["table"],
    ["student", "s7"],
    ["set-mark", "s7", "hw", "q5.1", "1", "--reason", "A test"],
    ["void", "hw", "5.3", "--reason", "A test"],
    ["mark", "hw", "--markers", "A,B,C", "--out", "pages"],
    ["export", "hw"],
]


def publishing(folder):
    assignment = homework(folder / "course").name
    mfrl(folder, "release", "07_deep_q")  # This compiles the learners, if need be.
    shutil.rmtree(user_cache_path("mfrl") / "experiments")
    yield "`mfrl release 07_deep_q`", mfrl(folder, "release", "07_deep_q")
    yield "The same again, its experiments cached", mfrl(folder, "release", "07_deep_q")
    yield "`mfrl release`, a homework of five tasks", mfrl(folder, "release", assignment)
    yield "`mfrl slides`, every lesson", mfrl(folder, "slides")
    for versions in (4, 40):
        options = ["--versions", versions, "--out", f"exam{versions}"]
        yield f"`mfrl exam 1 2 5`, {versions} versions", mfrl(folder, "exam", 1, 2, 5, *options)


def term(folder, size):
    """Return each command's time. Only the question is answered, to keep the grading short."""
    assignment = homework(folder / "course")
    texts = [entry["answers"].get("why_off_policy", "") for entry in STUDENTS.values()]
    for k in range(size):
        answers = {"why_off_policy": f"{texts[k % len(texts)]} ({k})"}
        write_class(folder / "class", **{f"s{k}": notebook_of(assignment, answers)})
    mfrl(folder, "grade", "class", "--assignment", assignment.name)
    return [figure(mfrl(folder, *command)) for command in TERM]


def main():
    with tempfile.TemporaryDirectory() as name:
        rows = ((command, figure(seconds)) for command, seconds in publishing(Path(name)))
        table(["Command", "Seconds"], rows)
        times = [term(Path(name, str(size)), size) for size in CLASSES]
    names = (f"`mfrl {command[0]}`" for command in TERM)
    table(["Command", *(f"{size:,} students, s" for size in CLASSES)], zip(names, *times))
