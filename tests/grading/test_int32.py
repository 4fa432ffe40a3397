"""Arithmetic on 32-bit integers, as WebAssembly's NumPy has them, raises where it would wrap."""

import numpy as np
import pytest

from autograder.grading.int32 import watched

SOURCES = [
    "result = 2 ** (k * 20)",
    "result = 1 << k * 20",
    "result = k * 70000 * 70000",
    "result = (k * 70000) @ (k * 70000)",
    "result = k * 70000; result *= result",
    "result = k * 70000; result[1:] *= 70000",
    "result = k * 10**9; result = result + result",
    "result = np.power(2, k * 20)",
    "result = np.dot(k * 70000, k * 70000)",
    "result = (k * 70000).dot(k * 70000)",
    "result = np.multiply.outer(k * 70000, k * 70000)",
]


def result_of(code, k):
    names = {"np": np, "k": k}
    exec(compile(code, "<cell>", "exec"), names)
    return names["result"]


@pytest.mark.parametrize("source", SOURCES)
def test_it_raises_exactly_where_32_bits_give_another_result(source):
    narrow, wide = np.arange(3, dtype=np.int32), np.arange(3, dtype=np.int64)
    assert not np.array_equal(result_of(source, narrow), result_of(source, wide))
    with pytest.raises(OverflowError):
        result_of(watched(source), narrow)
    for k in wide, narrow * 0:
        np.testing.assert_array_equal(result_of(watched(source), k), result_of(source, k))


def test_code_that_does_not_overflow_behaves_as_it_was_written():
    source = """
calls, table = [], [2, 3]
def index(): calls.append(1); return 0
def dot(a, *, function): calls.append(2); return a
table[index()] *= 2
alias = table
alias *= 2
match 2**2:
    case 1 + 2j | 4: text = "ab" * 2
result = [calls, table, text, sum(x * x for x in table), dot(k, function=1).tolist()]"""
    k = np.arange(2, dtype=np.int32)
    assert result_of(watched(source), k) == result_of(source, k)
