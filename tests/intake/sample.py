"""A small assignment, ways to edit it as a student would, and a runner for the slices."""

import copy
import json
import re

from autograder.intake import Template, extract, read_document

BLANK = "# YOUR CODE HERE\n{0}raise NotImplementedError()"
HEADER = 'def td_target(reward, value, gamma):\n    """The one-step target."""\n'
TARGET = HEADER + "    return reward + gamma * value"
WRONG = HEADER + "    return reward + value"
UPDATE = '''def td_update(values, state, reward, successor, alpha):
    """Move one value towards its target, in place."""
    value = values[successor]
    target = td_target(reward, value, GAMMA)
    values[state] += alpha * clip(target - values[state])'''
WHY = "It bootstraps from its own estimate."
WHEN = "When episodes never end."


def cell(source, kind="code", id=None, **nbgrader):
    made = {"cell_type": kind, "source": source, "metadata": {}}
    if id:
        made["id"] = id
    if nbgrader:
        made["metadata"]["nbgrader"] = {"grade_id": id, "schema_version": 3, **nbgrader}
    if kind == "code":
        made |= {"outputs": [], "execution_count": None}
    return made


def prose(source, id=None, **nbgrader):
    return cell(source, "markdown", id, **nbgrader)


def check(name):
    made = cell(f'mfrl.check("td.{name}")', id=f"check_{name}", grade=True, points=5)
    made["metadata"]["mfrl"] = {"exercise": f"td.{name}"}
    return made


def notebook(cells, **metadata):
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


SOURCE = [
    prose("# Temporal differences\n\nLearning a guess from a guess.", "title"),
    cell("import math\n\nimport numpy as np\n\nimport mfrl_utils as mfrl", id="imports"),
    cell("GAMMA = 0.5\n\n\ndef clip(x):\n    return float(np.clip(x, -9, 9))", id="given"),
    prose("**Exercise 1: the target**\n\nWrite `td_target` below.", "about_target"),
    cell(TARGET, id="td_target", solution=True),
    check("td_target"),
    cell("curve = mfrl.slow_experiment(td_target)", id="demo"),
    prose("**Question 1.1: bias**\n\nWhy is the target biased?\nBe brief about it.", "ask_why"),
    prose(WHY, "why", solution=True, grade=True, points=2),
    prose("**Question 1.2: use**\n\nWhen is it the only choice?", "ask_when"),
    prose(WHEN, "when", solution=True, grade=True, points=2),
    prose("**Exercise 2: the update**\n\nWrite `td_update` below.", "about_update"),
    cell(UPDATE, id="td_update", solution=True),
    check("td_update"),
    cell("rewards = [1.0, 2.0]", id="data"),
    cell("total = sum(rewards)", id="total", solution=True),
    cell("doubled = 2 * total\nexpected = 6.0", id="derived"),
    cell("assert math.isclose(doubled, expected)", id="test_total", grade=True, points=1),
    cell("print('a plot')", id="plot", solution=True, grade=True, points=1),
    prose("## Summary of the lesson\n\nTargets move as values do.", "summary"),
]
STUBS = {
    "td_target": HEADER + "    " + BLANK.format("    "),
    "td_update": UPDATE.partition("    target =")[0] + "    " + BLANK.format("    "),
    "total": BLANK.format(""),
    "plot": BLANK.format(""),
    "why": "YOUR ANSWER HERE",
    "when": "YOUR ANSWER HERE",
}
RELEASED = [{**c, "source": STUBS.get(c["id"], c["source"])} for c in SOURCE]
TEMPLATE = Template.of("td", notebook(SOURCE), notebook(RELEASED))
TESTS = {
    "check_td_target": "assert td_target(1.0, 4.0, 0.5) == 3.0",
    "check_td_update": "v = [0.0, 4.0]; td_update(v, 0, 1.0, 1, 0.5); assert v == [1.5, 4.0]",
    "test_total": "assert math.isclose(doubled, expected)",
}


class Submission:
    """A correctly completed notebook, to be edited by cell id."""

    def __init__(self, cells=SOURCE):
        self.cells = copy.deepcopy(cells)

    def index(self, id):
        return next(index for index, c in enumerate(self.cells) if c.get("id") == id)

    def __getitem__(self, id):
        return self.cells[self.index(id)]

    def write(self, id, source):
        self[id]["source"] = source
        return self

    def blank(self, id):
        return self.write(id, STUBS[id])

    def retype(self, id, kind):
        self[id]["cell_type"] = kind
        return self

    def insert(self, index, cells):
        self.cells[index:index] = [cell(c) if isinstance(c, str) else c for c in cells]
        return self

    def above(self, id, *cells):
        return self.insert(self.index(id), cells)

    def below(self, id, *cells):
        return self.insert(self.index(id) + 1, cells)

    def copy(self, id, source=None):
        return {**self[id], "source": source or self[id]["source"]}

    def delete(self, *ids):
        self.cells = [c for c in self.cells if c.get("id") not in ids]
        return self

    def move(self, id, above):
        moved = self[id]
        return self.delete(id).above(above, moved)

    def strip(self):
        self.cells = [cell(c["source"], c["cell_type"]) for c in self.cells]
        return self

    def bytes(self):
        return json.dumps(notebook(self.cells)).encode()

    def work(self):
        return work_of(self.bytes())


def work_of(data, filename="hw.ipynb"):
    return extract(read_document(data, filename), TEMPLATE)


def run(program):
    """Execute a slice. Only the order of definitions may make a statement fail at first."""
    namespace = {"__name__": "__main__"}
    failed = []
    for statement in program.statements:
        try:
            exec(statement.source, namespace)
        except NameError:
            failed.append(statement)
    for statement in failed:
        exec(statement.source, namespace)
    return namespace


def passes(program, test):
    try:
        exec(TESTS[test], run(program))
    except (AssertionError, NotImplementedError):
        return False
    return True


def passed(work):
    """The tests that the likeliest answers pass."""
    tasks = work.code_answers.items()
    return {test for test, task in tasks if task.candidates and passes(task.candidates[0], test)}


def code_of(program):
    return "\n".join(statement.source for statement in program.statements)


def mentions(sentences, pattern):
    return any(re.search(pattern, sentence) for sentence in sentences)
