"""The sum of a row, its greatest number, and where that is.

These are the Python versions. `intrinsics.py` gives compiled code the same results from vector
instructions, since NumPy's own functions compile to several times the cost.
"""

from typing import Any

import numpy as np

from mfrl_utils.engine.generator import scale_word


def scalars(row: Any) -> Any:
    """Return a row in the form that is quickest to loop over: a list, or itself once compiled."""
    return row.tolist() if isinstance(row, np.ndarray) else row


def greatest(row: np.ndarray) -> float:
    """Return the maximum of a row."""
    return max(scalars(row))


def total(row: np.ndarray) -> float:
    """Return the sum of a row."""
    return sum(scalars(row))


def place_of_greatest(row: np.ndarray, word: int) -> int:
    """Return the index of the maximum. A random word decides among those that tie."""
    numbers = scalars(row)
    best = max(numbers)
    places = [place for place, number in enumerate(numbers) if number == best] or [0]
    return places[scale_word(len(places), word)]
