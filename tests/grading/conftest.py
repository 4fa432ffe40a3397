from dataclasses import replace

import pytest

from autograder.batch.plans import plan_for
from autograder.course import Course
from autograder.grading.grader import Grader
from autograder.intake import read_document
from autograder.sandbox import Limits
from examples.sample_class import CONTROL, as_bytes


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course.create(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def grade(course):
    """Return a function from a notebook to its outcome, in a confined grader with a short limit."""
    grader = Grader(replace(plan_for(course, CONTROL), limits=Limits(cpu_seconds=1.5)))
    yield lambda notebook: grader.grade(read_document(as_bytes(notebook), "work.ipynb"))
    grader.close()
