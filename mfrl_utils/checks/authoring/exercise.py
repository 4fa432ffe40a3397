"""The description of an exercise: its reference, its parts with their cases, and its mistakes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Case
from mfrl_utils.checks.verdict import Diagnosis, Judge

WrongAnswers = Sequence[tuple[Diagnosis, Callable[..., Any]]]


@dataclass(frozen=True)
class RecordedJudge:
    """Makes each case's judge ahead of time, as plain data that a hand-out can carry."""

    record: Callable[[Case, WrongAnswers], Judge]
    """It is also given the mistakes that no other case of the exercise shows."""


@dataclass(frozen=True)
class Part:
    """An equal share of an exercise's points, earned by passing all of its cases."""

    name: str
    """Shown in the statement, as in "steps that terminate"."""
    cases: Callable[[np.random.Generator], Iterable[Case]]
    """Called with a public seed for visible cases, and with the course's own for hidden ones."""
    examples: Sequence[Case] = ()
    """More visible cases, small enough to do on paper."""
    judge: Judge | RecordedJudge | None = None
    """Decides cases in which the answer makes random choices; see `learners.Loop.replay`."""


@dataclass(frozen=True)
class Mistake:
    """A known wrong answer, recognised by its results."""

    name: str
    why: str
    """What goes wrong because of it, without the code that mends it."""
    act: Callable[..., Any] | None = None
    """In place of an edit: does what the mistake does, given a case's arguments by keyword."""
    section: str = ""
    """The heading to reread, if not the exercise's."""
    edit: tuple[str, str] | list[tuple[str, str]] = field(default_factory=list)
    """The (old, new) text that turns the model answer into this one, or a list of such pairs."""

    @property
    def replacements(self) -> list[tuple[str, str]]:
        if not self.edit:
            raise LookupError(f"The mistake {self.name!r} needs an edit or a function.")
        return [self.edit] if isinstance(self.edit, tuple) else self.edit

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.name, self.why, self.section)


@dataclass(frozen=True)
class Exercise:
    """A function for the student to write."""

    reference: Callable[..., Any]
    """A right answer, with the name and signature that the student is given."""
    section: str
    """The heading of the section that teaches it."""
    parts: Sequence[Part]
    mistakes: Sequence[Mistake] = ()
    expect: Callable[..., Any] | None = None
    """Gives the right result in the reference's place: the library's, or a description of the
    many that are right with `OneOf` or a `Distribution`."""
    draws: int = 0
    """For a sampler, how often to call it on each case. Mistakes then return a `Distribution`."""
    variations: Sequence[Callable[[Case], Case]] = ()
    """Each makes one more case from a part's largest, at an edge of what the statement allows."""

    @property
    def name(self) -> str:
        return self.reference.__name__


def altered(reference: Callable[..., Any], **changes: Any) -> Callable[..., Any]:
    """Return the reference with some arguments replaced: by values, or by functions of the case.

    >>> def target(reward, gamma): return reward + gamma
    >>> altered(target, gamma=1, reward=lambda case: -case["reward"])(reward=3, gamma=0.5)
    -2
    """

    def act(**case: Any) -> Any:
        new = {name: how(case) if callable(how) else how for name, how in changes.items()}
        return reference(**case | new)

    return act
