"""Checks on the arguments of public functions. Each error names its argument."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def count(name: str, value: Any, *, least: int = 1) -> int:
    """Return a whole number that is at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)


def run_index(run: Any, runs: int) -> int:
    """Return the number of one of so many runs."""
    if count("run", run, least=0) >= runs:
        raise ValueError(f"run must be below {runs}, not {run}.")
    return int(run)


def fraction(name: str, value: Any) -> float:
    """Return a number in [0, 1]."""
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number from 0 to 1, not {value!r}.")
    if not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}.")
    return float(value)


def one_of(name: str, value: Any, *choices: str) -> str:
    """Return one of the named choices."""
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    return str(value)


def known_options(options: Mapping[str, Any], kind: type) -> None:
    """Refuse a keyword argument that is not in the TypedDict `kind`."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"Unexpected argument {min(unknown)!r}.")


def finite_array(name: str, value: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return a new float array. If `shape` is given, a single number fills it."""
    try:
        array = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number or an array of numbers.") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but it holds NaN or infinity.")
    if shape is None or array.shape == shape:
        return array
    if array.ndim:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    return np.full(shape, array)


def policy_table(name: str, policy: ArrayLike | None, states: int, actions: int) -> np.ndarray:
    """Return π(a|s), shape (states, actions), from that table or from one action per state.

    None is the uniform policy.
    """
    if policy is None:
        return np.full((states, actions), 1 / actions)
    table = finite_array(name, policy)
    if table.shape == (states,):
        if not np.isin(table, np.arange(actions)).all():
            raise ValueError(f"{name} must list actions from 0 to {actions - 1}.")
        return np.eye(actions)[table.astype(int)]
    if table.shape != (states, actions):
        raise ValueError(
            f"{name} must have shape ({states}, {actions}) or ({states},), not {table.shape}."
        )
    totals = table.sum(axis=1, keepdims=True)
    if (table < 0).any() or not np.allclose(totals, 1):
        raise ValueError(f"Each row of {name} must hold probabilities that add up to 1.")
    return table / totals
