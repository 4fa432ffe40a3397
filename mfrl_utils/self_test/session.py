"""Choosing the next problem, from the generators or from a recorded bank."""

import json
import operator
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from mfrl_utils.self_test.problem import Problem

TOPICS = (
    "foundations",
    "monte_carlo",
    "temporal_difference",
    "lambda_returns",
    "eligibility_traces",
    "control",
    "off_policy",
    "deep_q",
    "own_agents",
)
"""In the lessons' order, from lesson 0."""
BANK = Path(__file__).with_name("bank.json")
"""Exists only where the generators are withheld."""
BANK_ROUNDS = 12
"""A bank holds this many draws of each kind of problem."""

# Counting up from a random start takes the kinds of problem in turn.
_next_seeds: dict[tuple[str, bool], "count[int]"] = defaultdict(
    lambda: count(random.SystemRandom().randrange(10**6))
)


def practice(lesson: str | int, seed: int | None = None, *, proof: bool = False) -> Problem:
    """Return a problem to work on paper. Mark it with `.answer(...)`, or see `.solution()`.

    Args:
        lesson: Such as "control", "05_control" or 5.
        seed: The same seed gives the same problem. Without one, each call gives another.
        proof: Ask for a proof or a counter-example, in place of a short answer.
    """
    topic = topic_of(lesson)
    seed = next(_next_seeds[topic, proof]) if seed is None else operator.index(seed)
    if BANK.exists():
        return _recorded(topic, seed, proof)

    from mfrl_utils.problems.kinds import kinds_of

    kinds = kinds_of(topic, proof=proof)
    return kinds[seed % len(kinds)].problem(f"practice {seed}")


def topic_of(lesson: str | int) -> str:
    for number, topic in enumerate(TOPICS):
        if str(lesson).lower() in (topic, str(number), f"{number:02}", f"{number:02}_{topic}"):
            return topic
    raise ValueError(f"There is no lesson {lesson!r}. The lessons are {', '.join(TOPICS)}.")


def first_problems(topic: str, *, proof: bool) -> list[Problem]:
    """Return the problems that a bank holds, in the order of their seeds."""
    from mfrl_utils.problems.kinds import kinds_of

    seeds = range(BANK_ROUNDS * len(kinds_of(topic, proof=proof)))
    return [practice(topic, seed, proof=proof) for seed in seeds]


def recorded_bank(topics: Iterable[str]) -> bytes:
    """Return the contents of `BANK`, for a copy of the package that has no generators."""
    bank = {
        topic: {
            _shelf(proof): [asdict(problem) for problem in first_problems(topic, proof=proof)]
            for proof in (False, True)
        }
        for topic in topics
    }
    return json.dumps(bank, separators=(",", ":")).encode()


def _shelf(proof: bool) -> str:
    return "proofs" if proof else "short"


def _recorded(topic: str, seed: int, proof: bool) -> Problem:
    if topic not in _bank():
        raise ValueError(
            f"This copy of the course has no problems on {topic}. "
            f"It has them on: {', '.join(_bank()) or 'no lesson'}."
        )
    problems = _bank()[topic][_shelf(proof)]
    return Problem(**problems[seed % len(problems)])


@cache
def _bank() -> dict[str, Any]:
    return json.loads(BANK.read_bytes())
