"""Comparing an observed result with an expected one. The observed side may be any JSON at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mfrl_utils.checks.packing import packable

TOLERANCE = 1e-4
"""Relative, or absolute below 1: a thousand times float32's rounding, and far below any slip."""
FALSE_ALARM = 1e-8
"""The most that one statistical test can fail a right answer. An exercise has at most 100."""
_ITEMS_SHOWN, _ROWS_SHOWN = 24, 8


@packable
@dataclass
class OneOf:
    """Stands, in an expected result, where any of several values is right."""

    options: list[Any]


@packable
@dataclass
class Indices:
    """Stands, in an expected result, for whole numbers that will be used to index a table."""

    values: list[int]


@packable
@dataclass
class Distribution:
    """The expected result of a sampler: outcomes, and their probabilities."""

    outcomes: list[Any]
    probabilities: list[float]
    are_indices: bool = False

    @classmethod
    def over_indices(cls, probabilities: Sequence[float] | np.ndarray) -> "Distribution":
        return cls(list(range(len(probabilities))), [float(p) for p in probabilities], True)


@dataclass
class Difference:
    """Where two results first part."""

    text: str
    expected: list[list[float]] = field(default_factory=list)
    got: list[list[float]] = field(default_factory=list)
    wrong: list[list[bool]] = field(default_factory=list)
    """With `expected` and `got`, a picture of a row or a table."""


def difference(expected: Any, got: Any, place: str = "the result") -> Difference | None:
    """Return the first difference, or None if `got` is as good as `expected`."""
    if isinstance(expected, Distribution):
        return _sampled_difference(expected, got)
    if isinstance(expected, Indices):
        return difference(expected.values, got, place) or _not_indices(got, place)
    if isinstance(expected, OneOf):
        if any(difference(option, got) is None for option in expected.options):
            return None
        return _mismatch(place, " or ".join(map(show, expected.options)), got)
    # The items of a tuple are separate results, not the rows of a table.
    if not isinstance(expected, tuple) and (wanted := as_numbers(expected)) is not None:
        return _numeric_difference(wanted, got, place)
    if isinstance(expected, list | tuple):
        if not isinstance(got, list | tuple) or len(got) != len(expected):
            return _mismatch(place, f"{len(expected)} items", got)
        pairs = [(f"item {k} of {place}", *pair) for k, pair in enumerate(zip(expected, got))]
    elif isinstance(expected, dict):
        if not isinstance(got, dict) or got.keys() != expected.keys():
            return _mismatch(place, f"a dict with the keys {', '.join(expected)}", got)
        pairs = [(f"key {key} of {place}", expected[key], got[key]) for key in expected]
    else:
        return None if expected == got else _mismatch(place, show(expected), got)
    return next(filter(None, (difference(one, other, at) for at, one, other in pairs)), None)


def show(value: Any) -> str:
    """Return a short, readable form of a value."""
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple):
        most = _ROWS_SHOWN if value and isinstance(value[0], list) else _ITEMS_SHOWN
        items = [show(item) for item in value[:most]]
        if len(value) > most:
            items.append(f"and {len(value) - most} more")
        text = ("[{}]" if isinstance(value, list) else "({})").format(", ".join(items))
    elif isinstance(value, dict):
        text = "{" + ", ".join(f"{key}: {show(item)}" for key, item in value.items()) + "}"
    else:
        text = "a random generator" if isinstance(value, np.random.Generator) else repr(value)
    return text if len(text) <= 1500 else text[:1500] + "…"


def _mismatch(place: str, expected: str, got: Any) -> Difference:
    return Difference(f"For {place}, expected {expected} but got {show(got)}.")


def _not_indices(numbers: list[Any], place: str) -> Difference | None:
    if not (wrong := [number for number in numbers if type(number) is not int]):
        return None
    return Difference(
        f"For {place}, expected integers but got the {type(wrong[0]).__name__} {wrong[0]!r}. "
        "Only an integer can index a table."
    )


def as_numbers(value: Any) -> np.ndarray | None:
    """Return a number, or nested lists of them, as an array. Anything else gives None."""
    try:
        array = np.array(value)
    except ValueError:  # It is ragged.
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _numeric_difference(wanted: np.ndarray, got: Any, place: str) -> Difference | None:
    actual = as_numbers(got)
    kind = f"an array of shape {wanted.shape}" if wanted.ndim else "a single number"
    if actual is None:
        return _mismatch(place, kind, got)
    if actual.shape != wanted.shape:
        return Difference(f"For {place}, expected {kind} but got shape {actual.shape}.")
    with np.errstate(invalid="ignore", over="ignore"):
        close = np.abs(actual - wanted) <= TOLERANCE * np.maximum(1, np.abs(wanted))
    # Only a named mistake is ever expected to give NaN or infinity.
    wrong = np.where(np.isfinite(wanted), ~close, np.isfinite(actual))
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    at = f"entry {list(first)} of {place}" if first else place
    found = _mismatch(at, show(wanted[first]), actual[first])
    if wanted.ndim in (1, 2):
        found.expected, found.got, found.wrong = (
            np.atleast_2d(table).tolist() for table in (wanted, actual, wrong)
        )
    return found


def _sampled_difference(expected: Distribution, tally: Any) -> Difference | None:
    """Test each outcome's frequency f against its probability p.

    By Chernoff's bound, P(n · KL(f, p) ≥ c) ≤ 2 exp(-c). Over m outcomes, the threshold
    c = ln(2m / FALSE_ALARM) therefore fails a right sampler with probability ≤ FALSE_ALARM.
    """
    counts = [0] * len(expected.outcomes)
    for outcome, times in tally:
        if outcome not in expected.outcomes:
            return Difference(f"It returned {show(outcome)}, which is not a possible result.")
        counts[expected.outcomes.index(outcome)] += times
    if expected.are_indices and (found := _not_indices([o for o, _ in tally], "the result")):
        return found
    draws, threshold = sum(counts), math.log(2 * len(counts) / FALSE_ALARM)
    shares = [times / draws for times in counts]
    wrong = [draws * _kl(f, p) >= threshold for f, p in zip(shares, expected.probabilities)]
    if not any(wrong):
        return None
    k = wrong.index(True)
    text = (
        f"In {draws:,} calls it returned {show(expected.outcomes[k])} with frequency "
        f"{shares[k]:.3f}, but its probability should be {expected.probabilities[k]:.3f}."
    )
    return Difference(text, [expected.probabilities], [shares], [wrong])


def _kl(f: float, p: float) -> float:
    terms = [(f, p), (1 - f, 1 - p)]
    return sum(a * math.log(a / b) if b > 0 else math.inf for a, b in terms if a > 0)
