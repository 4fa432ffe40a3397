"""The machinery of checks: what passes, what never does, and what the student is told."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from examples.sample_class import answer
from mfrl_utils.checks import notebook
from mfrl_utils.checks.comparison import FALSE_ALARM, Distribution, difference
from mfrl_utils.checks.observation import plain
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.report import as_html
from tests.answers import namespace_with, run, verdict_on

TARGET = "control.q_learning_target"
HEAD = "def q_learning_target(reward, next_values, *, gamma, terminated):\n    "
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
any_json = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=2), inner)
)


@pytest.mark.parametrize("same", [[1, 2.5], (1.0, 2.5), np.float32([1, 2.5]), iter([True, 2.5])])
def test_the_container_does_not_matter(same):
    assert difference([1.0, 2.5], plain(same)) is None


@pytest.mark.parametrize(
    "wrong", [1.0, [1.0], [[1.0], [1.0]], [], [1, np.nan], ["1", "1"], None, [1, 1.001]]
)
def test_nan_emptiness_and_shapes_that_broadcast_never_pass(wrong):
    assert difference([1.0, 1.0], plain(wrong))


@given(any_json)
def test_any_result_at_all_can_be_compared(value):
    assert difference([[0.123, 4.0], {"0": 0.456}], value)


@given(any_json)
def test_packing_keeps_plain_data(value):
    assert repr(unpack(json.loads(json.dumps(pack(value))))) == repr(value)


@pytest.mark.parametrize("p", [0.01, 0.15, 0.5, 0.85])
def test_the_exact_false_alarm_rate_of_a_sampler_test_is_within_its_bound(p):
    coin = Distribution([0, 1], [p, 1 - p])
    rejected = [k for k in range(1001) if difference(coin, [[0, k], [1, 1000 - k]])]
    assert 0 < binom.pmf(rejected, 1000, p).sum() <= FALSE_ALARM


@pytest.mark.parametrize(
    "loop", ["while True: pass", "while True:\n        try: sum(range(9))\n        except: pass"]
)
def test_an_endless_loop_is_stopped_with_a_message(loop, monkeypatch):
    monkeypatch.setattr(notebook, "VISIBLE_SECONDS", 0.2)
    assert "timed out" in verdict_on(TARGET, HEAD + loop, None).summary


def test_an_exception_points_at_the_students_own_line():
    verdict = verdict_on(TARGET, HEAD + "x = 1\n    return np.max(next_values, axis=3)", None)
    assert "line 3" in verdict.summary
    assert verdict.code == "return np.max(next_values, axis=3)"


def test_an_unknown_mistake_is_shown_but_not_named():
    verdict = verdict_on(TARGET, HEAD + "return reward + 17", None)
    assert verdict.diagnosis is None
    assert "expected" in verdict.difference.text
    assert "reward" in verdict.inputs


def test_a_wrong_table_is_pictured():
    source = answer("control.q_learning", "Treats a time limit as terminal")
    verdict = verdict_on("control.q_learning", source, None)
    assert np.any(verdict.difference.wrong)
    assert not np.all(verdict.difference.wrong)
    assert "<table" in as_html(verdict)


@pytest.mark.parametrize(
    "source",
    [
        "q_learning = mfrl.q_learning",
        "def q_learning(*a, **k): return mfrl.q_learning(*a, **k).q[0]",
    ],
)
def test_calling_the_reference_is_told_so(source):
    verdict = verdict_on("control.q_learning", source, None)
    assert (verdict.credit, verdict.diagnosis.name) == (0, "Calls the reference")


def test_a_changed_input_never_passes():
    source = HEAD + "next_values *= gamma * (not terminated)\n    return reward + next_values.max()"
    verdict = verdict_on(TARGET, source)
    assert (verdict.credit, verdict.diagnosis.name) == (0, "Changes its input")


def test_a_students_text_is_escaped():
    assert "<script>" not in as_html(
        verdict_on(TARGET, HEAD + "raise ValueError('<script>')", None)
    )


def test_nbgraders_validate_is_told_of_a_failure(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    namespace = namespace_with("05_control", f"mfrl.check({TARGET!r})")
    with pytest.raises(AssertionError, match="not right yet"):
        run(f"{HEAD}return 0\nmfrl.check({TARGET!r})", namespace)
