"""No input raises anything but Unreadable, and noise never costs a right answer its marks."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.intake import Unreadable, extract, read_document, recognise
from tests.intake.sample import SOURCE, STUBS, TEMPLATE, TESTS, Submission, cell, passed
from tests.intake.test_slices import EXPERIMENTS, PREPARATIONS

GOOD = Submission().bytes()
KEYS = ["cells", "worksheets", "source", "input", "cell_type", "metadata", "nbgrader", "grade_id"]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["code", "td_target"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*KEYS, "id"]), inner),
    max_leaves=12,
)
TEXTS = [c["source"] for c in SOURCE] + [*STUBS.values(), *PREPARATIONS, *EXPERIMENTS]
TOKENS = [*"()[]{}'\"\\\n\t\f\r\0\xa0\ud800@:;=%!?#", '"""', "    ", "await ", "%%writefile "]
TOKENS += ["\n# %%\n", "\n# In[ ]:\n", "td_target", "total", "lambda ", "global ", "yield "]
FRAGMENTS = st.sampled_from(TOKENS) | st.sampled_from("\n".join(TEXTS).splitlines(keepends=True))
CODE = st.sampled_from(TEXTS) | st.lists(FRAGMENTS, max_size=8).map("".join)
KINDS = st.sampled_from(["code", "markdown", "raw"])
PLACES = st.integers(0, 200)
ACTIONS = st.sampled_from(["insert", "type", "delete", "copy", "move", "split", "merge", "retype"])


def survives(data, filename="hw.ipynb"):
    try:
        document = read_document(data, filename)
        work = extract(document, TEMPLATE)
        recognise(document, [TEMPLATE])
    except Unreadable as error:
        assert str(error).endswith(".")
        return
    assert set(work.answers) == set(STUBS)
    assert set(work.code_answers) == set(TESTS)
    "".join([*work.answers.values(), *work.extras, *work.repairs, *work.doubts]).encode()
    for task in work.code_answers.values():
        assert len(task.candidates) <= 4
        assert not (task.candidates and task.syntax_error)
        for program in task.candidates:
            for statement in program.statements:
                compile(statement.source, statement.cell, "exec")


@given(st.binary(), st.integers(0, len(GOOD)), st.integers(0, 9), st.sampled_from(["a.py", "a"]))
def test_any_bytes(noise, at, lost, filename):
    for data in (noise, GOOD[:at], GOOD[:at] + noise[:3] + GOOD[at + lost :]):
        survives(data, filename)


@given(JSON, st.sampled_from([*KEYS, "id"]), st.integers(0, len(SOURCE) - 1))
def test_any_json(value, key, index):
    cells = Submission().cells
    cells[index][key] = value
    for shape in (value, {"cells": value}, {"worksheets": [value]}, {"cells": cells}):
        survives(json.dumps(shape).encode())


@given(st.lists(CODE, max_size=8))
def test_any_script(parts):
    survives("\n".join(parts).encode(errors="surrogatepass"), "hw.py")


@settings(max_examples=200)
@given(st.lists(st.tuples(ACTIONS, PLACES, PLACES, CODE, KINDS), max_size=12), st.booleans())
def test_any_edits(edits, stripped):
    submission = Submission()
    cells = submission.cells
    for action, index, at, text, kind in edits:
        index %= len(cells)
        source = cells[index]["source"]
        if action == "insert":
            cells.insert(index, cell(text, kind))
        elif action == "type":
            cells[index]["source"] = source[:at] + text + source[at:]
        elif action == "delete":
            del cells[index]
        elif action == "copy":
            cells.insert(at % len(cells), dict(cells[index]))
        elif action == "move":
            cells.insert(at % len(cells), cells.pop(index))
        elif action == "split":
            cells[index : index + 1] = [
                {**cells[index], "source": half} for half in (source[:at], source[at:])
            ]
        elif action == "merge":
            cells[index - 1]["source"] += "\n\n" + cells.pop(index)["source"]
        else:
            cells[index]["cell_type"] = kind
    survives((submission.strip() if stripped else submission).bytes())


@given(st.permutations(SOURCE), st.lists(st.tuples(PLACES, st.sampled_from(EXPERIMENTS))))
def test_right_answers_pass_in_any_order_among_any_experiments(cells, experiments):
    submission = Submission(cells)
    for index, experiment in experiments:
        submission.insert(index % len(cells), [experiment])
    assert passed(submission.work()) == set(TESTS)
    assert passed(submission.strip().work()) == set(TESTS)
