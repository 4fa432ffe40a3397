"""Numbers that are easy by hand, and exact sums that several lessons need."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from random import Random

HALF, QUARTER, THREE_QUARTERS = Fraction(1, 2), Fraction(1, 4), Fraction(3, 4)


def integers(rng: Random, count: int, low: int = -3, high: int = 6, *, times: int = 1) -> list[int]:
    """Draw different integers from `low` to `high`, other than 0, and multiply them by `times`."""
    return [times * x for x in rng.sample([x for x in range(low, high + 1) if x], count)]


def discount(rng: Random) -> Fraction:
    return rng.choice([HALF, THREE_QUARTERS])


def step_size(rng: Random) -> Fraction:
    return rng.choice([HALF, QUARTER])


def uneven_chance(rng: Random) -> Fraction:
    """Draw a probability that differs from its complement."""
    return rng.choice([QUARTER, THREE_QUARTERS, Fraction(1, 3), Fraction(2, 3)])


def dot(one: Iterable[Fraction | int], other: Iterable[Fraction | int]) -> Fraction:
    return Fraction(sum(x * y for x, y in zip(one, other, strict=True)))


def mean(numbers: Sequence[Fraction | int]) -> Fraction:
    return Fraction(sum(numbers), len(numbers))


def powers(base: Fraction, count: int) -> list[Fraction]:
    return [base**k for k in range(count)]


def discounted(numbers: Sequence[Fraction | int], gamma: Fraction) -> Fraction:
    return dot(powers(gamma, len(numbers)), numbers)


def moved(estimate: Fraction | int, target: Fraction | int, alpha: Fraction) -> Fraction:
    return estimate + alpha * (target - estimate)
