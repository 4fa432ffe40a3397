"""What a generator returns, and how that becomes a problem that is fair and easy by hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from importlib import import_module
from itertools import combinations
from random import Random
from typing import Any

from mfrl_utils.problems.writing import listed, tidy
from mfrl_utils.self_test.problem import LETTERS, Form, Problem
from mfrl_utils.self_test.reading import ROUNDING

MAX_DENOMINATOR = 64
MAX_NUMERATOR = 400
MAX_DRAWS = 1000

Number = Fraction | int
Answer = Number | Sequence[Number]


@dataclass(frozen=True)
class Calculation:
    question: str
    answer: Answer
    working: str
    mistakes: dict[str, Answer]
    """Each usual mistake, in a sentence, and the answer that it leads to."""
    given: dict[str, Any]
    """The numbers in the question, from which the tests compute the answer in another way."""

    def is_fit(self) -> bool:
        """Say whether the answer is simple, and no rounding can confuse any two answers."""
        right = _numbers(self.answer)
        if any(x.denominator > MAX_DENOMINATOR or abs(x.numerator) > MAX_NUMERATOR for x in right):
            return False
        answers = [right, *map(_numbers, self.mistakes.values())]
        return all(
            any(abs(x - y) > 2 * ROUNDING for x, y in zip(one, other, strict=True))
            for one, other in combinations(answers, 2)
        )


@dataclass(frozen=True)
class Choice:
    question: str
    claims: list[tuple[str, str]]
    """Each claim, and why it is true or false."""
    true: int


@dataclass(frozen=True)
class Proof:
    question: str
    working: str
    rubric: list[str]
    given: dict[str, Any] = field(default_factory=dict)
    """The numbers that the question and its working state, for the tests."""


Draw = Calculation | Choice | Proof


@dataclass(frozen=True)
class Kind:
    title: str
    form: Form
    points: int
    generate: Callable[[Random], Draw]

    def draw(self, seed: str) -> Draw:
        rng = Random(f"{self.title} {seed}")
        for _ in range(MAX_DRAWS):
            drawn = self.generate(rng)
            if not isinstance(drawn, Calculation) or drawn.is_fit():
                return drawn
        raise RuntimeError(f"{self.title!r} draws no numbers that tell its mistakes apart.")

    def problem(self, seed: str) -> Problem:
        drawn = self.draw(seed)
        expected, mistakes, rubric = "", {}, []
        if isinstance(drawn, Choice):
            lettered = dict(zip(LETTERS, drawn.claims))
            question = f"{drawn.question}\n\n" + "\n\n".join(
                f"**{letter}.** {claim}" for letter, (claim, _) in lettered.items()
            )
            expected = LETTERS[drawn.true]
            working = f"{expected} is true. {lettered.pop(expected)[1]}"
            mistakes = {
                letter: f"{letter} is false. {why}" for letter, (_, why) in lettered.items()
            }
            working = "\n\n".join([working, *mistakes.values()])
        elif isinstance(drawn, Calculation):
            question, working = drawn.question, drawn.working
            expected = listed(_numbers(drawn.answer))
            mistakes = {listed(_numbers(wrong)): cause for cause, wrong in drawn.mistakes.items()}
        else:
            question, working, rubric = drawn.question, drawn.working, drawn.rubric
        return Problem(
            title=self.title,
            form=self.form,
            points=self.points,
            question=tidy(question),
            expected=expected,
            working=tidy(working),
            mistakes={wrong: tidy(cause) for wrong, cause in mistakes.items()},
            rubric=[tidy(item) for item in rubric],
        )


def calculation(title: str, *, points: int) -> Callable[[Callable[[Random], Calculation]], Kind]:
    return lambda generate: Kind(title, "numbers", points, generate)


def proof(title: str, *, points: int) -> Callable[[Callable[[Random], Proof]], Kind]:
    """Declare a proof or a counter-example. Its rubric has one item for each point."""
    return lambda generate: Kind(title, "proof", points, generate)


def true_claim(
    title: str, *, true: dict[str, str], false: dict[str, str], setting: str = ""
) -> Kind:
    """Declare a choice of one true claim among false ones. Each claim comes with its reason."""

    def generate(rng: Random) -> Choice:
        claims = rng.sample(list(false.items()), len(LETTERS) - 1)
        place = rng.randrange(len(LETTERS))
        claims.insert(place, rng.choice(list(true.items())))
        question = "Which one of these claims is true? A general claim with an exception is false."
        return Choice(f"{setting} {question}", claims, place)

    return Kind(title, "choice", 1, generate)


def kinds_of(topic: str, *, proof: bool) -> list[Kind]:
    """Return a lesson's proofs, or its other kinds of problem, in the order of their module."""
    names = vars(import_module(f"mfrl_utils.problems.{topic}"))
    kinds = [kind for kind in names.values() if isinstance(kind, Kind)]
    return [kind for kind in kinds if (kind.form == "proof") == proof]


def _numbers(answer: Answer) -> list[Fraction]:
    return [Fraction(x) for x in answer] if isinstance(answer, Sequence) else [Fraction(answer)]
