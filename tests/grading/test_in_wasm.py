"""Grading in WebAssembly gives the native scores, or sends the work to a person."""

from contextlib import closing
from itertools import islice

import pytest

from benchmarks.parity import answer_sets, compare, document, grader_of

pytestmark = pytest.mark.slow

LESSON = "01_monte_carlo"
LOOP = """
    returns, tail = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        tail = returns[t] = rewards[t] + gamma * tail
    return returns * one
"""
RIGHT_NATIVELY = {
    "SciPy": "import scipy.special; one = scipy.special.gamma(2)",
    "a thread": "import threading; threading.Thread().start(); one = 1",
    "a power that wraps": "one = (2 ** np.arange(41))[-1] / 2**40",
    "a product that wraps": "one = np.prod([2**20, 2**20]) / 2**40",
    "64-bit indices": "one = np.add.reduceat([1], np.zeros(1, np.int64))[0]",
}


def answer(first_line):
    return {"returns_to_go": f"def returns_to_go(rewards, *, gamma):\n    {first_line}{LOOP}"}


@pytest.fixture(scope="module")
def graders():
    with closing(grader_of(LESSON, "native")) as native, closing(grader_of(LESSON, "wasm")) as wasm:
        yield native, wasm


def test_a_sample_of_answers_gets_the_same_verdicts():
    model, independent, *_, mistaken = islice(answer_sets(LESSON[3:]), 4)
    results = list(compare(LESSON, [model, independent, mistaken]))
    assert {native.status for _, native, _ in results} >= {"passed", "failed"}
    for label, native, wasm in results:
        assert (native.parts, native.diagnosis) == (wasm.parts, wasm.diagnosis), label


@pytest.mark.parametrize("need", RIGHT_NATIVELY)
def test_an_answer_that_fails_only_there_goes_to_a_person(graders, need):
    native, wasm = (g.grade(document(LESSON, answer(RIGHT_NATIVELY[need]))) for g in graders)
    assert native.total > 0 and not native.doubts
    assert wasm.total == 0
    assert "--sandbox native" in wasm.doubts[0]


def test_a_plainly_wrong_answer_does_not(graders):
    outcome = graders[1].grade(document(LESSON, answer("one = 2 ** np.arange(2)[-1]")))
    assert (outcome.total, outcome.doubts) == (0, [])
