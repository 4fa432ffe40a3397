"""The plain data that goes into and comes out of the intake."""

from dataclasses import dataclass, field

from autograder.errors import UserError


class Unreadable(UserError):
    """The file cannot be graded; the message names the cause."""


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw"
    source: str  # with each pasted picture in it, as a data URI
    id: str = ""
    grade_id: str = ""


@dataclass(frozen=True)
class Document:
    cells: tuple[Cell, ...]
    repairs: tuple[str, ...] = ()
    assignment: str = ""  # what the file says that it is; only a hint
    saved_passes: frozenset[str] = frozenset()  # the functions whose saved check says "passed"
    helpers: dict[str, bytes] = field(default_factory=dict)  # other files that its code names
    pictures: dict[str, bytes] = field(default_factory=dict)  # other files that its text shows

    @property
    def other_files(self) -> dict[str, bytes]:
        return self.helpers | self.pictures


@dataclass(frozen=True)
class Statement:
    source: str  # plain Python, which compiles by itself
    cell: str  # a label, such as "answer sarsa_target" or "cell 14"
    line: int  # the number of its first line in that cell
    essential: bool  # it is the answer's own definition


@dataclass(frozen=True)
class Program:
    """One version of an answer, and the two ways to run it."""

    statements: tuple[Statement, ...]  # the slice: those that its syntax shows it to need
    prefix: tuple[Statement, ...]  # those and all the student's others above the test, in order
    prefix_has_effects: bool  # one of the others does more than define or import
    shown: str  # the text of the cell that holds this answer

    @property
    def has_more_than_its_slice(self) -> bool:
        return set(self.prefix) != set(self.statements)


@dataclass(frozen=True)
class CodeAnswer:
    candidates: tuple[Program, ...]  # likeliest first; none if blank or unparsable
    certain: bool  # the first is plainly the one meant
    syntax_error: str | None = None


@dataclass(frozen=True)
class Work:
    answers: dict[str, str]  # by the solution cell's grade_id
    extras: tuple[str, ...]  # the student's other code cells, and Python helper files
    code_answers: dict[str, CodeAnswer]  # by the test cell's grade_id
    repairs: tuple[str, ...]
    doubts: tuple[str, ...]  # any of these calls for a person


@dataclass
class Notes:
    """Sentences for the instructor, gathered while one submission is read."""

    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
