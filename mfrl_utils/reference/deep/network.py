"""A fully connected ReLU network in float32: forward pass, backward pass and Adam.

All weights lie in one vector: for each layer a matrix (outputs, inputs + 1), with the biases as
its last column. `units` has a row per unit and a column per example, and a row of ones below each
layer but the last. So a layer is one matrix product, and every other loop runs along the batch.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mfrl_utils.engine.arguments import count
from mfrl_utils.engine.products import kernel, multiply, multiply_transposed

MAX_WEIGHTS = 50_000_000
ZERO = np.float32(0)


class Network(NamedTuple):
    """Weights, and room to evaluate them on a batch of a fixed size."""

    sizes: np.ndarray
    weights: np.ndarray
    units: np.ndarray


def layer_sizes(inputs: int, hidden: Sequence[int], outputs: int) -> np.ndarray:
    """Return the number of units in every layer."""
    if not isinstance(hidden, Sequence | np.ndarray):
        raise TypeError(f"hidden must list the layers' widths, as in (64, 64), not {hidden!r}.")
    sizes = [inputs, *(count("hidden", width) for width in hidden), outputs]
    if sum((before + 1) * after for before, after in pairwise(sizes)) > MAX_WEIGHTS:
        raise ValueError(f"hidden={hidden} would need more than {MAX_WEIGHTS:,} weights.")
    return np.array(sizes, np.int64)


def initial_weights(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each layer uniformly from ±1/√inputs, as PyTorch does."""
    layers = [rng.uniform(-1, 1, (a + 1) * b) / np.sqrt(a) for a, b in pairwise(sizes)]
    return np.concatenate(layers).astype(np.float32)


def with_batch(sizes: np.ndarray, weights: np.ndarray, batch: int) -> Network:
    """Return a network that shares `weights`."""
    rows = int(sizes.sum()) + len(sizes) - 1
    # Rows that start on a cache line make the matrix products faster.
    room = np.ones(rows * batch + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return Network(sizes, weights, room[start : start + rows * batch].reshape(rows, batch))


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


@kernel
def forward(network: Network) -> int:
    """Fill every layer from the inputs in the first rows. Return the first row of the outputs."""
    sizes, weights, units = network
    first = row = 0
    for layer in range(len(sizes) - 1):
        before, after = sizes[layer] + 1, sizes[layer + 1]
        matrix = weights[first : first + after * before].reshape((after, before))
        outputs = units[row + before : row + before + after]
        multiply(matrix, units[row : row + before], outputs)
        if layer < len(sizes) - 2:
            flat = outputs.reshape(outputs.size)
            for k in range(len(flat)):
                flat[k] = ZERO if flat[k] < 0 else flat[k]
        first += after * before
        row += before
    return row


@kernel
def backward(network: Network, errors: np.ndarray, gradient: np.ndarray) -> None:
    """Fill `gradient`, after `forward`.

    `errors` is shaped like `units`. Its last rows hold the loss's derivatives by the outputs.
    """
    sizes, weights, units = network
    end, row = len(weights), len(units) - sizes[-1]
    for layer in range(len(sizes) - 2, -1, -1):
        before, after = sizes[layer] + 1, sizes[layer + 1]
        first = end - after * before
        above, below, inputs = (
            errors[row : row + after],
            errors[row - before : row],
            units[row - before : row],
        )
        multiply_transposed(above, inputs, gradient[first:end].reshape((after, before)))
        if layer > 0:
            multiply(weights[first:end].reshape((after, before)).T, above, below)
            flat, active = below.reshape(below.size), inputs.reshape(inputs.size)
            for k in range(len(flat)):
                flat[k] *= np.float32(active[k] > 0)
        end, row = first, row - before


@kernel
def adam_step(
    weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, alpha: float, updates: int
) -> None:
    """Take Adam's step number `updates`, counted from 1. `moments` has shape (2, weights)."""
    step = np.float32(alpha / (1 - 0.9 ** float(updates)))
    unbias = np.float32(1 / (1 - 0.999 ** float(updates)))
    means, squares = moments[0], moments[1]
    for k in range(len(weights)):
        slope = gradient[k]
        mean = np.float32(0.9) * means[k] + np.float32(0.1) * slope
        square = np.float32(0.999) * squares[k] + np.float32(0.001) * slope * slope
        # A dead unit's moments would decay into denormal numbers, which many processors crawl on.
        means[k] = mean = ZERO if abs(mean) < np.float32(1e-25) else mean
        squares[k] = square = ZERO if square < np.float32(1e-30) else square
        weights[k] -= step * mean / (np.sqrt(unbias * square) + np.float32(1e-8))
