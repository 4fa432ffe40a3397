import shutil

import pytest

from autograder.course import Course
from autograder.gradebook.ledger import open_ledger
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
def term(pristine, place):
    shutil.rmtree(place)
    shutil.copytree(pristine, place / "course")
    return Term(place)
