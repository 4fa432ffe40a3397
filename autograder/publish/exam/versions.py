"""Drawing an exam's versions, which have the same kinds of problem with different numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from autograder.errors import UserError
from autograder.files import digest
from mfrl_utils.problems.kinds import Kind, kinds_of
from mfrl_utils.self_test.problem import Problem
from mfrl_utils.self_test.session import first_problems, topic_of

MAX_TRIES = 100
"""To find numbers that are new. After that many, a version takes the least used."""


@dataclass(frozen=True)
class Version:
    number: int
    problems: Sequence[Problem]

    @property
    def points(self) -> int:
        return sum(problem.points for problem in self.problems)

    @property
    def code(self) -> str:
        """Printed on the paper and on its key, to show that they belong together."""
        return digest(*(problem.question for problem in self.problems))[:6].upper()


def draw_versions(
    lessons: Sequence[str], *, count: int, short: int, proofs: int, seed: int, sitting: int
) -> list[Version]:
    """Return `count` versions, with `short` problems and `proofs` proofs from each lesson.

    Asking for more versions leaves the earlier ones as they were.
    """
    if not short and not proofs:
        raise UserError("A paper needs at least one problem or proof.")
    secret = digest("exam", str(seed), str(sitting))
    columns = []
    for topic in map(topic_of, lessons):
        for proof, wanted in ((False, short), (True, proofs)):
            practised = {problem.question for problem in first_problems(topic, proof=proof)}
            kinds = _chosen_kinds(topic, proof, wanted, secret)
            columns += [_draws(kind, count, secret, practised) for kind in kinds]
    return [Version(number, row) for number, row in enumerate(zip(*columns), start=1)]


def _chosen_kinds(topic: str, proof: bool, wanted: int, secret: str) -> list[Kind]:
    kinds = kinds_of(topic, proof=proof)
    if wanted > len(kinds):
        option = "--proofs" if proof else "--problems"
        raise UserError(f"{option} can be at most {len(kinds)} for the lesson {topic}.")
    chosen = Random(f"{secret} {topic} {proof}").sample(kinds, wanted)
    return [kind for kind in kinds if kind in chosen]


def _draws(kind: Kind, count: int, secret: str, practised: set[str]) -> list[Problem]:
    """Return a problem for each version, avoiding the others' and those of the recorded bank."""
    questions: Counter[str] = Counter()
    answers: Counter[str] = Counter()

    def repeats(problem: Problem) -> tuple[int, ...]:
        # Avoiding the other versions' letters would make a choice's answer predictable.
        same_answer = answers[problem.expected] if kind.form == "numbers" else 0
        return questions[problem.question], problem.question in practised, same_answer

    drawn = []
    for version in range(count):
        tried = []
        for attempt in range(MAX_TRIES):
            tried.append(kind.problem(f"{secret} {version} {attempt}"))
            if not any(repeats(tried[-1])):
                break
        problem = min(tried, key=repeats)
        questions[problem.question] += 1
        answers[problem.expected] += 1
        drawn.append(problem)
    return drawn
