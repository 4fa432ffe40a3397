"""What an explanation says, as plain data."""

from dataclasses import dataclass, field

from mfrl_utils.checks.comparison import Difference
from mfrl_utils.checks.packing import packable


@packable
@dataclass(frozen=True)
class Place:
    """A line as the student wrote it."""

    function: str
    number: int
    """In its cell, from 1."""
    code: str


@packable
@dataclass(frozen=True)
class Clue:
    """A line that is at fault, and the kind of slip. It never says what to write."""

    place: Place
    slip: str


@packable
@dataclass
class Explanation:
    """What can be added to a failed verdict. Each part is empty where it is unsure."""

    clues: list[Clue] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    """What the exception means, or the pattern that the wrong results follow."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The smallest failing input found, which is shown in place of the verdict's."""
    difference: Difference | None = None
    """How the result on `inputs` is wrong."""
    wrong_update: list[str] = field(default_factory=list)
    """A learner's first wrong update, as the lines of a hand calculation."""
    printed: str = ""
    """What the function printed on the failing input."""

    def lines_of(self, cell: str) -> list[int]:
        """Return the numbers of the faulty lines that are in this cell, not in a helper's."""
        texts = dict(enumerate((line.strip() for line in cell.split("\n")), 1))
        places = [clue.place for clue in self.clues]
        return sorted({place.number for place in places if texts.get(place.number) == place.code})
