import shutil
from dataclasses import replace

import pytest

from autograder.batch import plans
from autograder.course import Course
from autograder.gradebook.ledger import open_ledger
from autograder.grading.grader import Plan
from tests.course.term import SETTINGS, Term


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    root = tmp_path_factory.mktemp("pristine")
    (root / "course.toml").write_text(SETTINGS)
    with open_ledger(Course.create(root)):
        return root


@pytest.fixture(scope="session")
def place(tmp_path_factory):
    """One path for every test, so that the sandbox stays warm."""
    return tmp_path_factory.mktemp("term")


@pytest.fixture
def term(pristine, place, monkeypatch):
    # Each download's own path would start a new sandbox, so hide the folder that has them all.
    monkeypatch.setattr(plans, "Plan", lambda *a: replace(Plan(*a), hidden=(str(place),)))
    shutil.rmtree(place)
    shutil.copytree(pristine, place / "course")
    return Term(place)
