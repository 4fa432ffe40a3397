"""What is known of an assignment before any submission is read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from autograder.errors import UserError
from autograder.intake.chunks import Chunk
from autograder.intake.model import Cell
from autograder.intake.parsing import parse
from autograder.intake.reading import cell_of
from autograder.intake.slicing import Slice
from autograder.intake.timeline import Timeline, TimelineEntry
from autograder.lesson.markup import without_heading
from autograder.lesson.model import checked_exercise, nbgrader_metadata, passage_of

_SHORTEST_TELLING_LINE = 12


@dataclass(frozen=True)
class Slot:
    """A solution cell."""

    index: int
    grade_id: str
    stub: str
    is_code: bool
    names: frozenset[str]  # what the model answer binds or changes
    functions: frozenset[str]  # the functions and classes that the student is asked for


@dataclass(frozen=True)
class Check:
    """An autograded test cell."""

    index: int
    grade_id: str
    slot: Slot | None  # the answer that it is chiefly about
    function: str  # the function of that answer that it calls, if any
    needs: frozenset[str]  # all that it takes from the student
    setup: tuple[Chunk, ...] = ()  # all that it takes from the lesson


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    cells: tuple[Cell, ...]  # as released
    slots: dict[int, Slot]  # by index
    checks: tuple[Check, ...]
    chunks: tuple[tuple[int, Chunk], ...]  # the released code, with the index of its cell
    by_text: dict[str, int]  # the cells, other than solution cells, that their text identifies
    by_opening: dict[str, int]  # the prose cells that their first line identifies
    lines: frozenset[str]

    @classmethod
    def of(cls, name: str, source: dict[str, Any], released: dict[str, Any]) -> "Template":
        """Build it from an nbgrader source notebook and its released form."""
        models = [cell_of(cell) for cell in source["cells"]]
        cells = tuple(cell_of(cell) for cell in released["cells"])
        if [cell.grade_id for cell in models] != [cell.grade_id for cell in cells]:
            raise UserError(f"The released {name} does not match its source. Release it again.")
        tags = [nbgrader_metadata(cell) for cell in source["cells"]]
        slots = {
            index: _slot(index, models[index], cell)
            for index, cell in enumerate(cells)
            if tags[index].get("solution")
        }
        fixed = [(index, cell) for index, cell in enumerate(cells) if index not in slots]
        checks = tuple(
            _check(index, checked_exercise(source["cells"][index]), models, slots)
            for index, cell in fixed
            if cell.kind == "code" and tags[index].get("grade") and not tags[index].get("task")
        )
        in_handouts = [
            (i, cell)
            for i, cell in enumerate(cells)
            if not passage_of(source["cells"][i]).needs_the_course
        ]
        return cls(
            name,
            cells,
            slots,
            checks,
            tuple((index, chunk) for index, cell in in_handouts for chunk in _chunks(cell)),
            _unique((text_key(cell.source), index) for index, cell in fixed),
            _unique((opening(cell.source), i) for i, cell in fixed if cell.kind != "code"),
            telling_lines(cells),
        )

    @property
    def functions(self) -> frozenset[str]:
        return frozenset(name for slot in self.slots.values() for name in slot.functions)


def text_key(text: str) -> str:
    """A cell's text, less what may differ between copies of one cell."""
    return "\n".join(filter(None, map(line_key, text.split("\n"))))


def line_key(line: str) -> str:
    """Editors change the space around a line, and instructors the points in a task's heading."""
    line = line.strip()
    is_heading = line.startswith("**") and not without_heading(line)
    return line.rpartition(" (")[0] if is_heading else line


def opening(text: str) -> str:
    return line_key(text.lstrip().partition("\n")[0])


def telling_lines(cells: Iterable[Cell]) -> frozenset[str]:
    lines = (line.strip() for cell in cells for line in cell.source.split("\n"))
    return frozenset(line for line in lines if len(line) >= _SHORTEST_TELLING_LINE)


def _unique(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    listed = list(pairs)
    counts = Counter(key for key, _ in listed)
    return {key: index for key, index in listed if key and counts[key] == 1}


def _chunks(cell: Cell) -> tuple[Chunk, ...]:
    return parse(cell.source).chunks if cell.kind == "code" else ()


def _slot(index: int, model: Cell, stub: Cell) -> Slot:
    released = {chunk.source for chunk in _chunks(stub)}
    chunks = _chunks(model)
    imported = {name for chunk in chunks for name in chunk.names.imports}
    names = {name for chunk in chunks for name in chunk.names.binds | chunk.names.changes}
    asked = [chunk for chunk in chunks if chunk.source not in released]
    functions = {name for chunk in asked for name in chunk.names.defines} - imported
    if stub.grade_id in functions:  # the others are the model answer's own helpers
        functions = {stub.grade_id}
    is_code = stub.kind == "code"
    return Slot(index, stub.grade_id, stub.source, is_code, frozenset(names), frozenset(functions))


def _check(index: int, exercise: str | None, models: list[Cell], slots: dict[int, Slot]) -> Check:
    grade_id = models[index].grade_id
    earlier = [slot for slot in reversed(slots.values()) if slot.index < index]
    if exercise:
        function = exercise.rpartition(".")[2]
        if slot := next((slot for slot in earlier if function in slot.names), None):
            return Check(index, grade_id, slot, function, frozenset({function}))
        raise UserError(f"No answer cell above the test cell {grade_id} defines {function}.")
    lesson = Timeline(
        [
            TimelineEntry(chunk, position, given=True)
            for position, cell in enumerate(models[:index])
            if position not in slots
            for chunk in _chunks(cell)
        ]
    )
    answered = {name for slot in earlier for name in slot.names} - lesson.imported
    setup = Slice(lesson, len(lesson.entries), leave=answered)
    setup.add(_inputs(_chunks(models[index])))
    needs = frozenset(setup.reached & answered)
    slot = next((slot for slot in earlier if slot.names & needs), None)
    called = sorted(slot.functions & needs) if slot else []
    chunks = tuple(lesson.entries[position].chunk for position in setup.positions())
    return Check(index, grade_id, slot, called[0] if called else "", needs, chunks)


def _inputs(chunks: Iterable[Chunk]) -> set[str]:
    """The names that a cell reads and has not bound itself."""
    inputs: set[str] = set()
    bound: set[str] = set()
    for chunk in chunks:
        inputs |= (chunk.names.reads | chunk.names.later) - bound
        bound |= chunk.names.binds
    return inputs
