"""The sparse traces, against a plain array."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_utils.engine.traces import NEGLIGIBLE, empty_traces
from mfrl_utils.reference.td_lambda import mark_visit

SIZE = 6
entries, numbers = st.integers(0, SIZE - 1), st.floats(-3, 3)
operations = st.one_of(
    st.tuples(st.just("mark"), entries, st.booleans()),
    st.tuples(st.just("assign"), entries, numbers),
    st.tuples(st.just("credit"), numbers, st.sampled_from([0.0, 1e-11, 0.5, 1.0])),
    st.tuples(st.just("erase"), st.none(), st.none()),
)


@given(st.lists(operations, max_size=40))
def test_sparse_traces_act_like_a_dense_array(steps):
    table, dense_table, dense = np.zeros(SIZE), np.zeros(SIZE), np.zeros(SIZE)
    traces = empty_traces(table)
    for operation, first, second in steps:
        if operation == "mark":
            mark_visit(traces, first, 1.0, second)
            dense[first] = 1 if second else dense[first] + 1
        elif operation == "assign":
            traces.assign(first, second)
            dense[first] = second
        elif operation == "credit":
            traces.credit(table, first, second)
            dense_table += first * dense
            dense *= second
        else:
            traces.erase()
            dense[:] = 0
        assert [traces.weight(k) for k in range(SIZE)] == pytest.approx(dense, abs=1e-14)
    assert table == pytest.approx(dense_table, abs=1e-12)


@pytest.mark.parametrize("decay", [0.0, 0.5, 0.8])
def test_the_number_of_live_traces_depends_on_the_decay_and_not_on_the_route(decay):
    table = np.zeros(1000)
    traces, most = empty_traces(table), 0
    for entry in range(len(table)):
        traces.assign(entry, 1.0)
        traces.credit(table, 1.0, decay)
        most = max(most, traces.live[0])
    assert most <= (decay ** np.arange(1, 1000) >= NEGLIGIBLE / 1000).sum()
    assert table[0] == pytest.approx(1 / (1 - decay), rel=1e-14)


def test_erasing_leaves_no_trace_even_one_that_overflowed():
    traces = empty_traces(np.zeros((2, 3)))
    for entry, weight in [(5, np.inf), (0, np.nan), (2, 1.0)]:
        traces.assign(entry, weight)
    traces.erase()
    assert [traces.weight(entry) for entry in range(6)] == [0] * 6
