"""Patterns in wrong results: None, whole numbers, reversed, shifted, transposed and the like.

A pattern is told only if every failing case follows it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mfrl_utils.checks.comparison import as_numbers, difference
from mfrl_utils.checks.observation import Observation, plain
from mfrl_utils.checks.verdict import Trial


class Result(NamedTuple):
    expected: np.ndarray
    got: np.ndarray
    arguments: dict[str, Any]


def _same(one: Any, other: Any) -> bool:
    return difference(plain(one), plain(other)) is None


def _inputs(result: Result) -> list[np.ndarray]:
    arrays = (as_numbers(plain(value)) for value in result.arguments.values())
    return [a for a in arrays if a is not None and a.shape == result.expected.shape]


def _is_row(result: Result) -> bool:
    return result.expected.ndim == result.got.ndim == 1


def _broadcast(result: Result) -> bool:
    return result.expected.ndim == 1 and result.got.shape == 2 * result.expected.shape


def _shifted(result: Result) -> bool:
    if not _is_row(result) or len(result.got) != len(result.expected):
        return False
    return _same(result.expected[1:], result.got[:-1]) or _same(
        result.expected[:-1], result.got[1:]
    )


_PATTERNS: dict[str, Callable[[Result], object]] = {
    "Your result is one of the inputs, unchanged. Is the update made, kept and returned?": (
        lambda r: any(_same(given, r.got) for given in _inputs(r))
    ),
    "Your result is the right one with its fractions cut off. An array made from whole numbers, "
    "or `like` one, holds only whole numbers; so do `//` and `int`.": (
        lambda r: _same(np.trunc(r.expected), r.got) or _same(np.floor(r.expected), r.got)
    ),
    "Your result is the right one in reverse order.": (
        lambda r: r.expected.ndim > 0 and _same(r.expected[::-1], r.got)
    ),
    "Your result is the right one transposed: its rows are what the columns should be.": (
        lambda r: _same(r.expected.T, r.got)
    ),
    "Your result has shape (B, B) where (B,) is needed. A column of shape (B, 1) combined with "
    "a row of shape (B,) broadcasts to a square, and so does indexing as in `a[:, indices]`.": (
        _broadcast
    ),
    "Your result has the right numbers in the wrong shape.": (
        lambda r: _same(r.expected.ravel(), r.got.ravel())
    ),
    "Your result has the wrong sign.": lambda r: _same(-r.expected, r.got),
    "Your result is only the change. It should be the input with that change made.": (
        lambda r: any(_same(r.expected - given, r.got) for given in _inputs(r))
    ),
    "Your result is right but for one entry too few. Check where your loop or slice starts and "
    "stops.": lambda r: (
        _is_row(r) and any(_same(p, r.got) for p in (r.expected[1:], r.expected[:-1]))
    ),
    "Your result is right but for one entry too many. Check where your loop or slice starts and "
    "stops.": lambda r: _is_row(r) and any(_same(r.expected, p) for p in (r.got[1:], r.got[:-1])),
    "Your result holds NaN or infinity. Does it divide by a count that can be zero, or take the "
    "mean of nothing?": lambda r: not np.isfinite(r.got).all(),
    "Your result holds only whole numbers. Is it stored in an array of integers?": (
        lambda r: (
            r.got.any()
            and _same(r.got.round(), r.got)
            and not _same(r.expected.round(), r.expected)
        )
    ),
}
_SHIFTED = "Your result is the right one shifted by one place. Check an index for being off by one."
_NONE = (
    "Your function returns None. Does every path through it end in `return`? Methods such as "
    "`append`, `reverse` and `sort`, and `print` too, return None."
)


def pattern(failures: Sequence[tuple[Trial, Observation]]) -> str | None:
    """Return what the wrong results of exact trials have in common, if anything."""
    pairs = [(trial, seen) for trial, seen in failures if not seen.error and not seen.changed]
    if pairs and all(seen.value is None for _, seen in pairs):
        return _NONE
    results = [result for pair in pairs for result in _wrong_outputs(*pair)]
    if not results:
        return None
    for text, follows in _PATTERNS.items():
        if all(map(follows, results)):
            return text
    # Any row of one entry is a shift of any other.
    if all(map(_shifted, results)) and any(len(result.got) > 2 for result in results):
        return _SHIFTED
    return None


def _wrong_outputs(trial: Trial, seen: Observation) -> list[Result]:
    """Return the result as arrays or, if it is a tuple, those that are wrong."""
    if not trial.expected or not trial.is_exact:
        return []
    outputs = [(trial.expected.value, seen.value)]
    if isinstance(trial.expected.value, tuple) and isinstance(seen.value, list):
        outputs = list(zip(trial.expected.value, seen.value))
    arrays = [(as_numbers(expected), as_numbers(got)) for expected, got in outputs]
    return [
        Result(expected, got, trial.call.arguments)
        for expected, got in arrays
        if expected is not None and got is not None and not _same(expected, got)
    ]
