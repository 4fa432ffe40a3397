"""The self-test, as a learner uses it."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import mfrl_utils as mfrl
from autograder.files import write_atomically
from autograder.lesson import lesson_names, source_path
from autograder.publish.handout.release import recorded_package


def expecting(expected):
    return replace(mfrl.practice("control", 0), expected=expected, mistakes={})


@pytest.mark.parametrize(
    ("expected", "typed"),
    [
        *(("3/4", x) for x in [3 / 4, "3/4", " 6 / 8 ", ".75", Fraction(3, 4), [0.75], "7.5e-1"]),
        *(("-2/3", x) for x in [-2 / 3, -0.67, "−0.667", "-2/3", np.float32(-2 / 3)]),
        *(("1/8", x) for x in [0.12, 0.13]),
        *(("1, 1/2", x) for x in [(1, 0.5), "1, 1/2", "[1 0.5]", ["1", "1/2"], np.array([1, 0.5])]),
        ("0", 0.1 + 0.2 - 0.3),
        ("1/64", 0.02),
        ("1/16", 0.06),
    ],
)
def test_a_right_answer_passes_however_it_is_written(expected, typed):
    assert expecting(expected).answer(typed).right is True


@pytest.mark.parametrize(
    ("expected", "typed"),
    [("3/4", 0.8), ("3/4", 1), ("2/3", 0.669), ("2/3", "67/100"), ("1/64", 0), ("1, 2", [2, 1])],
)
def test_a_wrong_answer_fails(expected, typed):
    assert expecting(expected).answer(typed).right is False


@pytest.mark.parametrize(
    "typed", [..., "", None, True, "B", "1/0", "0,75", "1 1/2", np.nan, "1e999999", "9" * 10**4, {}]
)
def test_what_is_no_answer_is_not_marked(typed):
    assert expecting("3/4").answer(typed).right is None


def test_several_numbers_need_no_brackets_and_the_wrong_one_is_pointed_out():
    assert expecting("1, 2").answer(1, 2).right
    assert "number 2" in expecting("1, 2").answer(1, 5).text


def test_a_seed_repeats_a_problem_and_no_seed_goes_through_the_kinds():
    assert mfrl.practice("control", 7) == mfrl.practice(5, 7) == mfrl.practice("05_control", 7)
    assert len({mfrl.practice("control").title for _ in range(5)}) == 5
    assert mfrl.practice("control", proof=True).rubric
    with pytest.raises(ValueError, match="The lessons are foundations, "):
        mfrl.practice("contorl")


@pytest.mark.slow
def test_a_handout_has_a_bank_in_place_of_the_generators(tmp_path):
    cell = 'import mfrl_utils as mfrl\nmfrl.practice("control", seed=0)'
    for name, data in recorded_package("hw", [cell], {}).items():
        write_atomically(tmp_path / name, data)
    assert not (tmp_path / "mfrl_utils" / "problems").exists()
    problem = mfrl.practice("control", 3)
    code = f"""
import mfrl_utils as mfrl
problem = mfrl.practice("control", 3)
assert problem.question == {problem.question!a} and problem.answer({problem.expected!r}).right
assert mfrl.practice("control").question and mfrl.practice("control", proof=True).rubric
mfrl.practice("deep_q")
"""
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stderr.endswith("no problems on deep_q. It has them on: control.\n")


@pytest.mark.parametrize("name", lesson_names())
def test_each_lesson_offers_its_own_problems_before_its_summary(name):
    text = source_path(name).read_text("utf-8")
    section = text[text.index("\n## Test yourself") : text.index("\n## Summary")]
    assert f'mfrl.practice("{name[3:]}", seed=0)' in section
