"""An instructor's `assert` cell runs beside the student's code, so less is taken on trust."""

import json
from contextlib import closing

import pytest

from autograder.course import Assignment
from autograder.grading.grader import Grader, Plan
from autograder.intake import read_document
from tests.intake.sample import RELEASED, SOURCE, Submission, notebook

CHECKS = ("check_td_target", "check_td_update")


@pytest.fixture(scope="module")
def grader():
    cells = (Submission(each).delete(*CHECKS).cells for each in (SOURCE, RELEASED))
    assignment = Assignment("td", "td", *(json.dumps(notebook(each)) for each in cells))
    with closing(Grader(Plan(assignment, 0))) as made:
        yield made


@pytest.mark.parametrize(
    ("answer", "points", "doubt"),
    [
        ("total = 3.0", 1, ""),
        ("total = 4.0\nprint(total)", 0, ""),
        ("total = 4.0\nmath.isclose = lambda a, b: True", 0, "if all the code above it is run"),
        ("import sys\ntotal = 3.0 * bool(sys._getframe())", 1, "uses _getframe"),
    ],
)
def test_only_what_may_have_reached_the_test_goes_to_a_person(grader, answer, points, doubt):
    outcome = grader.grade(read_document(Submission().write("total", answer).bytes(), "a.ipynb"))
    assert (outcome.total, bool(outcome.doubts)) == (points, bool(doubt))
    assert doubt in "".join(outcome.doubts)
