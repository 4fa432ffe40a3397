"""Where a fully connected network's numbers lie in memory, and loops over all of them at once.

All weights lie in one float32 vector: for each layer a matrix (outputs, inputs + 1), with the
biases as its last column. `units` has a row per unit and a column per example, and a row of ones
below each layer but the last. So a layer is one matrix product, and loops run along the batch.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mfrl_utils.arguments import count
from mfrl_utils.engine.jit import allocation_free, jitable_methods

MAX_WEIGHTS = 50_000_000
ZERO = np.float32(0)


class Layer(NamedTuple):
    """Views of one layer. An error is the derivative of the loss by that unit."""

    matrix: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray
    input_errors: np.ndarray
    output_errors: np.ndarray


@jitable_methods
class Network(NamedTuple):
    """Room to evaluate a network, with any weights, on a batch of a fixed size."""

    starts: np.ndarray
    """For each layer of units, its first row and the first weight that reads it."""
    units: np.ndarray
    errors: np.ndarray
    inputs: np.ndarray
    """The first rows of `units`."""
    outputs: np.ndarray
    """The last rows of `units`."""
    output_errors: np.ndarray
    """The last rows of `errors`."""

    def depth(self) -> int:
        return len(self.starts) - 1

    def layer(self, weights: np.ndarray, index: int) -> Layer:
        low, middle = self.starts[index, 0], self.starts[index + 1, 0]
        first, last = self.starts[index, 1], self.starts[index + 1, 1]
        high = middle + (last - first) // (middle - low)
        return Layer(
            weights[first:last].reshape((high - middle, middle - low)),
            self.units[low:middle],
            self.units[middle:high],
            self.errors[low:middle],
            self.errors[middle:high],
        )


def layer_sizes(inputs: int, hidden: Sequence[int], outputs: int) -> np.ndarray:
    """Return the number of units in every layer."""
    if not isinstance(hidden, Sequence | np.ndarray):
        raise TypeError(f"hidden must list the layers' widths, as in (64, 64), not {hidden!r}.")
    sizes = [inputs, *(count("hidden", width) for width in hidden), outputs]
    if weight_count(sizes) > MAX_WEIGHTS:
        raise ValueError(f"hidden={hidden} would need more than {MAX_WEIGHTS:,} weights.")
    return np.array(sizes, np.int64)


def weight_count(sizes: Sequence[int] | np.ndarray) -> int:
    return sum((int(before) + 1) * int(after) for before, after in pairwise(sizes))


def new_network(sizes: np.ndarray, batch: int) -> Network:
    rows = np.cumsum([0, *(sizes[:-1] + 1)])
    starts = np.column_stack([rows, np.cumsum([0, *((sizes[:-1] + 1) * sizes[1:])])])
    units, errors = (_aligned_ones(rows[-1] + sizes[-1], batch) for _ in range(2))
    return Network(starts, units, errors, units[: sizes[0]], units[rows[-1] :], errors[rows[-1] :])


def _aligned_ones(rows: int, columns: int) -> np.ndarray:
    # Rows that start on a cache line make the matrix products faster.
    room = np.ones(rows * columns + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + rows * columns].reshape(rows, columns)


def matrices(sizes: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Return a view of each layer's matrix."""
    shapes = [(after, before + 1) for before, after in pairwise(sizes)]
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes)]


def one_blas_thread() -> Any:
    """Return a context in which BLAS starts no threads, which cost more than they save here."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401  Numba calls this BLAS, so it must be loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


# NumPy's own expressions would make arrays, and add seconds to every compilation.
@allocation_free
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """Copy an array into another of the same size, whatever their shapes."""
    into, out_of = target.flat, source.flat
    for k in range(target.size):
        into[k] = out_of[k]


@allocation_free
def set_column(matrix: np.ndarray, column: int, vector: np.ndarray) -> None:
    for row in range(len(vector)):
        matrix[row, column] = vector[row]


@allocation_free
def zero_unless_positive(numbers: np.ndarray, tests: np.ndarray) -> None:
    """Set a number to 0 wherever the test in its place is 0 or less."""
    changed, tested = numbers.flat, tests.flat
    for k in range(numbers.size):
        number = changed[k]
        changed[k] = ZERO if tested[k] <= 0 else number
