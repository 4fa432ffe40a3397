"""Random numbers that compiled code and Python draw alike."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from mfrl_utils.arguments import count
from mfrl_utils.engine.jit import allocation_free, jitable_methods

FARTHEST_NORMAL = 9.0
"""No sample of `standard_normal` is larger in size."""


class Random(Protocol):
    """Any source of uniform numbers in [0, 1): NumPy's, Python's or a compiled `Stream`."""

    def random(self) -> float: ...


@jitable_methods
class Stream(NamedTuple):
    """Wang Yi's wyrand generator, whose whole state is `words[place]`.

    A NumPy Generator takes longer to pass into compiled code than a short run takes to finish.
    """

    words: np.ndarray
    place: int

    def bits(self) -> np.uint64:
        word = self.words[self.place] = self.words[self.place] + np.uint64(0x2D358DCCAA6C78A5)
        return folded_product(word, word ^ np.uint64(0x8BB84B93962EACC9))

    def random(self) -> float:
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53


def folded_product(one: np.uint64, other: np.uint64) -> np.uint64:
    """Return the exclusive or of the two halves of a 128-bit product."""
    high, low = divmod(int(one) * int(other), 2**64)
    return np.uint64(high ^ low)


def run_seeds(seed: int | None, runs: int) -> np.ndarray:
    """Return two 64-bit seeds for each run: one for the environment and one for the agent."""
    entropy = None if seed is None else count("seed", seed, least=0)
    return np.random.default_rng(entropy).integers(2**64, size=(runs, 2), dtype=np.uint64)


def random_word(rng: Random) -> int:
    """Sample 32 random bits. Whole numbers are quicker to choose with than fractions are."""
    return int(rng.random() * 2**32)


@allocation_free
def scale_word(bound: int, word: int) -> int:
    """Turn a random word into a number from 0 to `bound` - 1, uniform to within 2^-32."""
    return word * bound >> 32


@allocation_free
def standard_normal(rng: Random) -> float:
    """Sample N(0, 1) by the Box-Muller transform."""
    return math.sqrt(-2 * math.log(1 - rng.random())) * math.cos(2 * math.pi * rng.random())
