"""One drawn problem, as plain data, and the marking of an answer to it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from mfrl_utils.self_test.reading import Typed, as_text, read_numbers

Form = Literal["numbers", "choice", "proof"]
LETTERS = ("A", "B", "C", "D")
_NEARLY = Fraction(1, 50)


@dataclass(frozen=True, repr=False)
class Reply:
    """Markdown with TeX, which a notebook typesets."""

    text: str
    right: bool | None = None
    """None if nothing was marked."""

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Problem:
    """A problem to work on paper. All its texts are Markdown with TeX."""

    title: str
    form: Form
    points: int
    question: str
    expected: str
    """Exact numbers, as in "3/4, -2", or a letter. A proof has none."""
    working: str
    mistakes: dict[str, str]
    """What leads to each usual wrong answer, by that answer, which is written as `expected` is."""
    rubric: list[str]
    """What earns each point of a proof."""

    def answer(self, *answer: object) -> Reply:
        """Mark an answer, such as `3/4`, `"3/4"`, `0.75`, `[1, 0.5]` or `"B"`.

        Decimals may be rounded to two places or more.
        """
        if self.form == "proof":
            return Reply("A proof cannot be marked here. Compare yours with the worked solution.")
        text = "" if answer and answer[0] is ... else as_text(answer).strip()
        if not text:
            return Reply("Work it out on paper, then put in your answer.")
        return self._mark_choice(text) if self.form == "choice" else self._mark_numbers(text)

    def solution(self) -> Reply:
        """Show the worked solution."""
        parts = [self.working]
        if self.expected:
            parts.append(f"**Answer:** {self.expected}")
        if self.rubric:
            parts += ["**One point for each:**", "\n".join(f"- {item}" for item in self.rubric)]
        return Reply("\n\n".join(parts))

    def __repr__(self) -> str:
        return f"**{self.title}.** {self.question}"

    def _repr_markdown_(self) -> str:
        return repr(self)

    def _mark_choice(self, text: str) -> Reply:
        letter = text.strip("()[].'\" ").upper()
        if letter not in LETTERS:
            return Reply('Give one letter, as in "B".')
        if letter == self.expected:
            return Reply("**Right.**", right=True)
        return Reply(f"**Not yet.** {self.mistakes[letter]}", right=False)

    def _mark_numbers(self, text: str) -> Reply:
        typed, expected = read_numbers(text), _exact(self.expected)
        if typed is None:
            return Reply("Give numbers alone, such as 3/4 or -0.75, with commas between them.")
        if len(typed) != len(expected):
            wanted = "one number" if len(expected) == 1 else f"{len(expected)} numbers"
            return Reply(
                f"This problem asks for {wanted}, and you gave {len(typed)}. "
                "Write decimals with a point, and 1½ as 3/2."
            )
        if not _wrong_places(typed, expected):
            return Reply("**Right.**", right=True)
        return Reply(f"**Not yet.** {self._diagnosis(typed, expected)}", right=False)

    def _diagnosis(self, typed: list[Typed], expected: list[Fraction]) -> str:
        for wrong, cause in self.mistakes.items():
            if not _wrong_places(typed, _exact(wrong)):
                return f"That is the result of a usual mistake. {cause}"
        if all(abs(one.value - exact) < _NEARLY for one, exact in zip(typed, expected)):
            return "That is close. Keep exact fractions to the end, and round only then."
        places = _wrong_places(typed, expected)
        if len(places) < len(expected):
            return f"Part of it is right. Look again at number {places[0]} in your list."
        return "That is none of the usual mistakes, so check your arithmetic."


def _exact(numbers: str) -> list[Fraction]:
    return [Fraction(number) for number in numbers.split(",")]


def _wrong_places(typed: list[Typed], exact: list[Fraction]) -> list[int]:
    pairs = enumerate(zip(typed, exact), start=1)
    return [place for place, (one, number) in pairs if not one.matches(number)]
