"""The docs' tables and examples, held to the lessons and the library."""

import doctest
import inspect
import re

import gymnasium as gym
import pytest
from gymnasium.envs.registration import load_env_creator

import mfrl_utils
from autograder.lesson import ROOT
from mfrl_utils.engine.driver import MAX_BYTES
from mfrl_utils.engine.elimination import MAX_LINKS
from mfrl_utils.engine.layers import MAX_WEIGHTS
from mfrl_utils.engine.runs import ENDLESS, Options
from mfrl_utils.engine.stepping import MAX_FEATURES
from mfrl_utils.envs.tabulation import proven_table
from mfrl_utils.reference.tile_coding import MAX_TILES

ENVIRONMENTS = [name for name in gym.registry if name.startswith("mfrl/")]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def row(name, first):
    """Return the cells of the one row whose first cell contains `first`."""
    rows = [line[1:-1].split("|") for line in page(name).splitlines() if line.startswith("|")]
    (cells,) = (cells for cells in rows if first in cells[0])
    return [cell.strip() for cell in cells]


def test_the_comparison_has_one_row_for_each_learner_and_names_only_real_functions():
    for name in mfrl_utils.__all__:
        if {"options", "episodes"} & inspect.signature(getattr(mfrl_utils, name)).parameters.keys():
            assert len(row("algorithms", f"`{name}`")) >= 3
    assert set(re.findall(r"`(\w+)`", page("algorithms"))) <= set(mfrl_utils.__all__)


def test_the_librarys_examples_print_what_they_show():
    outcome = doctest.testfile(str(ROOT / "docs/library.md"), False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_each_environment_is_listed_with_its_defaults(name):
    arguments = inspect.signature(load_env_creator(gym.spec(name).entry_point)).parameters.values()
    assert row("library", name)[1] == ", ".join(f"`{a.name}={a.default}`" for a in arguments)


def test_all_the_courses_environments_but_the_corridor_run_compiled():
    plain = [name for name in ENVIRONMENTS if proven_table(gym.make(name)) is None]
    assert plain == ["mfrl/Corridor-v0"]


def test_the_options_and_limits_are_the_librarys():
    assert all(row("library", f"`{option}`") for option in Options.__annotations__)
    limits = page("library").partition("## Limits")[2]
    stated = [int(figure.replace(",", "")) for figure in re.findall(r"\| (\d[\d,]*) ", limits)]
    assert stated == [MAX_BYTES >> 30, ENDLESS, MAX_LINKS, MAX_TILES, MAX_FEATURES, MAX_WEIGHTS]
