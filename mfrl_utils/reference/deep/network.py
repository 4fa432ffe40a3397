"""A fully connected ReLU network: forward pass, backward pass and Adam."""

from itertools import pairwise

import numpy as np

from mfrl_utils.engine.jit import jitable_with
from mfrl_utils.engine.layers import ZERO, Network, zero_unless_positive
from mfrl_utils.engine.products import multiply, multiply_transposed

outlined = jitable_with(_nrt=False, fastmath={"contract", "arcp", "nsz"})
"""Like `allocation_free`, for a function too large to be worth inlining."""


def initial_weights(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each layer uniformly from ±1/√inputs, as PyTorch does."""
    layers = [rng.uniform(-1, 1, (a + 1) * b) / np.sqrt(a) for a, b in pairwise(sizes)]
    return np.concatenate(layers).astype(np.float32)


@outlined
def forward(network: Network, weights: np.ndarray) -> None:
    """Fill `network.outputs` from `network.inputs`."""
    for index in range(network.depth()):
        layer = network.layer(weights, index)
        multiply(layer.matrix, layer.inputs, layer.outputs)
        if index < network.depth() - 1:
            zero_unless_positive(layer.outputs, layer.outputs)  # ReLU


@outlined
def backward(network: Network, weights: np.ndarray, gradient: np.ndarray) -> None:
    """Fill `gradient` from `network.output_errors`, by the chain rule. Call `forward` first."""
    for index in range(network.depth() - 1, -1, -1):
        layer, slopes = network.layer(weights, index), network.layer(gradient, index).matrix
        multiply_transposed(layer.output_errors, layer.inputs, slopes)
        if index > 0:
            multiply(layer.matrix.T, layer.output_errors, layer.input_errors)
            zero_unless_positive(layer.input_errors, layer.inputs)  # ReLU's derivative


@outlined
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
