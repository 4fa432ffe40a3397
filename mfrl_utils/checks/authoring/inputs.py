"""Random inputs that are short to print and that expose slips."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Case, Script

Cases = Callable[[np.random.Generator], Iterator[Case]]
Variation = Callable[[Case], Case]
Ending = tuple[bool, bool]
"""The flags (terminated, truncated) of an episode's last step."""
Episodes = Sequence[tuple[int, Ending]]
"""The length and the ending of each episode."""

TERMINATED, TRUNCATED, BOTH = (True, False), (False, True), (True, True)


def values(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Return non-zero numbers of both signs, of size 0.5 to 5, with one decimal."""
    return rng.integers(5, 51, shape) * rng.choice([-1, 1], shape) / 10


def number(rng: np.random.Generator) -> float:
    """Return one number like those of `values`."""
    return float(values(rng))


def rates(rng: np.random.Generator, *names: str) -> dict[str, float]:
    """Return a different rate for each name, none of them near 0, 1/2 or 1."""
    choices = [0.2, 0.25, 0.35, 0.4, 0.55, 0.7, 0.85, 0.9]
    return dict(zip(names, rng.choice(choices, len(names), replace=False).tolist()))


def generator(rng: np.random.Generator) -> np.random.Generator:
    """Return a generator for a case's `rng` argument."""
    return np.random.default_rng(rng.integers(2**63))


def scripted(route: Any, rewards: Any, ending: Ending) -> tuple[int, list[Any]]:
    """Return S_0..S_T and R_1..R_T as one episode of a `Script`."""
    flags = [(False, False)] * (len(rewards) - 1) + [ending]
    return route[0], [(s, r, *flag) for s, r, flag in zip(route[1:], rewards, flags)]


def along(rng: np.random.Generator, route: np.ndarray, ending: Ending) -> tuple[int, list[Any]]:
    """Return an episode of a `Script` that follows S_0..S_T, with random rewards."""
    return scripted(route.tolist(), values(rng, len(route) - 1).tolist(), ending)


def script(
    rng: np.random.Generator, episodes: Episodes, *, states: int = 3, actions: int = 2
) -> Script:
    """Return random episodes, each given as (length, TERMINATED or TRUNCATED or BOTH).

    Last observations are ordinary states, so only the flags show where an episode ends.
    """
    served = [along(rng, rng.integers(states, size=n + 1), ending) for n, ending in episodes]
    return Script(states, actions, served)


def first(draw: Callable[[], Case], accept: Callable[[Case], bool]) -> Case:
    """Draw cases until one is accepted."""
    for _ in range(100_000):
        if accept(case := draw()):
            return case
    raise RuntimeError("No case is accepted. Do two mistakes always give the same result?")


def at(**arguments: Any) -> Variation:
    """Return the variation that sets these arguments, as in `at(gamma=1.0)`."""
    return lambda case: Case(case, **arguments)


def scaled(name: str, factor: float) -> Variation:
    """Return the variation that multiplies an argument by `factor`."""
    return lambda case: Case(case, **{name: case[name] * factor})


def negative(*names: str) -> Variation:
    """Return the variation that lowers these arrays below 0, as where every step has a cost."""
    return lambda case: Case(case, **{n: (case[n] - case[n].max() - 1.5).round(2) for n in names})


def whole(name: str) -> Variation:
    """Return the variation in which an array holds whole numbers, some of them 0."""
    return lambda case: Case(case, **{name: _rounded(case[name])})


def whole_rewards(case: Case) -> Case:
    """The variation whose rewards are whole numbers, some of them 0.

    An environment pays them as integers, as Gymnasium's cliff does. Arrays of rewards hold floats,
    since a right answer may give its result their type.
    """
    kind = int if "env" in case else float
    return with_rewards(case, lambda rewards: _rounded(rewards).astype(kind))


def _rounded(numbers: np.ndarray) -> np.ndarray:
    rounded = np.rint(numbers)
    if len(rounded) > 1:
        rounded[::3] = 0
    return rounded


def with_rewards(case: Case, change: Callable[[np.ndarray], np.ndarray]) -> Case:
    """Change a case's rewards: those of its `env`, its `rewards`, or its recorded `episodes`."""
    if "rewards" in case:
        return Case(case, rewards=change(case["rewards"]))
    if "env" not in case:
        return Case(case, episodes=[(*rest, change(paid)) for *rest, paid in case["episodes"]])
    served = []
    for start, outcomes in case["env"].episodes:
        states, rewards, *_ = zip(*outcomes)
        paid = change(np.array(rewards)).tolist()
        served.append(scripted([start, *states], paid, outcomes[-1][2:]))
    return Case(case, env=Script(case["env"].states, case["env"].actions, served))
