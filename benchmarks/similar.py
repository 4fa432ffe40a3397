"""How well, and how quickly, `mfrl similar` finds copies.

similar_class.json has 150 model-written homeworks, each written by itself, and five disguised
copies, whose entries name their originals.
"""

import csv
import json
import random
import shutil
import tempfile
from pathlib import Path

from autograder.course import Course
from autograder.similarity.report import matches
from autograder.similarity.works import Work
from benchmarks.marking import mfrl
from benchmarks.measure import figure, table, timed
from examples.sample_class import cell, write_class

STUDENTS = json.loads(Path(__file__).with_name("similar_class.json").read_bytes())
COPIES = {frozenset([who, it["copies"]]) for who, it in STUDENTS.items() if "copies" in it}
TASKS = ["returns_to_go", "epsilon_greedy", "q_learning_target", "q_learning", "why_off_policy"]


def homework(folder):
    """Return the class's assignment, in a new course."""
    Course.create(folder)
    (folder / "course.toml").write_text(f"[assignments.hw]\nexercises = {json.dumps(TASKS)}\n")
    return Course.open(folder).assignment("hw")


def notebook_of(assignment, answers):
    notebook = json.loads(json.dumps(assignment.released))
    for name, text in answers.items():
        cell(notebook, name)["source"] = text
    return notebook


def listed(folder, *options):
    """Return the rows of the command's table, and its time."""
    seconds = mfrl(folder, "similar", "hw", "--csv", "pairs.csv", *options)
    with (folder / "pairs.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file)), seconds


def large_class(size):
    """Return a class that mixes the answers of the small one, each with a line of its own."""
    rng, pool = random.Random(0), [it["answers"] for it in STUDENTS.values()]
    works = []
    for k in range(size):
        answers = {name: rng.choice(pool).get(name, "") + f"\nnote_{k}({k})" for name in TASKS}
        works.append(Work(str(k), "", answers))
    return works


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        assignment = homework(folder / "course")
        for is_copy in (False, True):
            chosen = {who: it for who, it in STUDENTS.items() if ("copies" in it) == is_copy}
            work = {who: notebook_of(assignment, it["answers"]) for who, it in chosen.items()}
            shutil.rmtree(folder / "class", ignore_errors=True)
            mfrl(folder, "grade", write_class(folder / "class", **work), "--lesson", "hw")
            if not is_copy:
                alarms = len(listed(folder)[0])
        pairs, seconds = listed(folder, "--top", 10)
        are_copies = [frozenset([row["student"], row["other"]]) in COPIES for row in pairs]
        flagged = [is_copy for row, is_copy in zip(pairs, are_copies) if row["flagged"] == "yes"]
        rows = [
            ("Pairs flagged among 150 students with no copies", alarms),
            ("With five copies: copies among the first five pairs", sum(are_copies[:5])),
            ("Copies flagged; other pairs flagged", f"{sum(flagged)}; {flagged.count(False)}"),
            ("Scores of the first seven pairs", ", ".join(row["score"] for row in pairs[:7])),
            ("Seconds for the command, 155 students", figure(seconds)),
        ]
        for size in (200, 2000):
            ranking = timed(matches, assignment, large_class(size))[0]
            rows.append((f"Seconds for the ranking alone, {size:,} students", figure(ranking)))
        table(["Measure", "Result"], rows)
