"""Decide, for each test, which of the student's code answers it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from autograder.intake.code_cells import CodeCell, timeline_of
from autograder.intake.model import Notes, Program, Statement, Task
from autograder.intake.slicing import Slice
from autograder.intake.template import Check, Slot, Template, text_key
from autograder.intake.timeline import Entry

MAX_CANDIDATES = 4
_MAX_VERSIONS_COMPARED = 20
_LAZY_ANNOTATIONS = "from __future__ import annotations\n"


class Version(NamedTuple):
    """One reading of an answer."""

    horizon: int  # names have the values that they have just before this position
    definition: int | None = None  # the position of the graded function


class Answers:
    """The code answers of one submission."""

    def __init__(self, cells: list[CodeCell], template: Template, notes: Notes) -> None:
        self._cells = cells
        self._template = template
        self._notes = notes
        self._timeline = timeline_of(cells, template)
        self._entries = self._timeline.entries
        self._lazy = any(
            "annotations" in entry.chunk.names.imports
            and "__future__.py" in entry.chunk.names.files
            for entry in self._entries
        )
        self._homes = {
            slot.index: self._find_home(slot) for slot in template.slots.values() if slot.is_code
        }
        self._labels = {
            place: f"answer {template.slots[index].grade_id}"
            for index, places in self._homes.items()
            for place in places
        }
        self._shown: dict[int, str] = {}
        for position, names in self._timeline.reused.items():
            number = cells[self._entries[position].place].item.number
            notes.repairs.append(
                f"Cell {number} reuses {', '.join(sorted(names))} as a variable; "
                "the earlier meaning was kept."
            )

    def task(self, check: Check) -> Task:
        homes = self._homes[check.slot.index] if check.slot else []
        horizon = self._horizon(check, homes)
        if check.function:
            versions = self._definitions(check.function, homes, horizon)
        else:
            versions = iter([Version(horizon), *(Version(self._end(p)) for p in homes[::-1])])
        found: dict[tuple[str, ...], tuple[Program, int | None]] = {}
        for version in islice(versions, _MAX_VERSIONS_COMPARED):
            if built := self._build(check, version):
                found.setdefault(tuple(s.source for s in built[0].statements), built)
        programs = [program for program, _ in found.values()]
        places = [place for _, place in found.values()]
        error = self._syntax_error(check, homes, answered=bool(programs))
        if not programs:
            if check.slot and not error:
                self._explain_blank(check.slot, check.function, homes)
            return Task((), certain=True, syntax_error=error)
        at_home = [place in homes for place in places]
        certain = len(programs) == 1 or (at_home[0] and not any(at_home[1:]))
        if check.slot and places[0] is not None:
            self._shown.setdefault(check.slot.index, programs[0].shown)
            self._report(check.slot, places[0], homes, len(programs), certain, error)
        return Task(tuple(programs[:MAX_CANDIDATES]), certain and not error)

    def text(self, slot: Slot) -> str:
        """What to show as the answer. Ask for the tasks first."""
        if slot.index in self._shown:
            return self._shown[slot.index]
        texts = self._attempts(slot, self._homes[slot.index])
        if len(texts) > 1:
            self._notes.doubts.append(
                f"The answer {slot.grade_id} is in several cells that differ; all are shown."
            )
        return "\n\n".join(texts) or slot.stub

    def _attempts(self, slot: Slot, homes: list[int]) -> list[str]:
        texts = dict.fromkeys(self._cells[place].source for place in homes)
        return [text for text in texts if text_key(text) != text_key(slot.stub)]

    def _find_home(self, slot: Slot) -> list[int]:
        """The places of the answer cell: by its ids, or else by where it lies and what it binds."""
        cells = list(enumerate(self._cells))
        places = [place for place, cell in cells if cell.item.home == slot.index]
        if len(places) > 1:
            self._notes.repairs.append(f"The answer cell {slot.grade_id} is duplicated or split.")
        nearby = [place for place, cell in cells if cell.item.lies_at(slot.index)]
        tested = any(check.slot is slot for check in self._template.checks)
        if places and (tested or self._attempts(slot, places)):
            return places
        named = [place for place in nearby if _mentions(self._cells[place], slot)]
        if others := named or (nearby if not (tested and slot.functions) else []):
            numbers = ", ".join(str(self._cells[place].item.number) for place in others[:9])
            self._notes.repairs.append(
                f"The answer {slot.grade_id} was found by its position, in cell {numbers}."
            )
        return places + others

    def _end(self, place: int) -> int:
        return bisect_right(self._entries, place, key=lambda entry: entry.place)

    def _horizon(self, check: Check, homes: list[int]) -> int:
        """Where the test cell stands, or would stand if it were still below its answer."""
        place = bisect_left(self._cells, check.index, key=lambda cell: cell.item.after)
        if place < len(self._cells) and self._cells[place].item.home == check.index:
            place += not self._cells[place].item.intact  # the answer may be merged into it
        return self._end(max([place - 1, *homes]))

    def _definitions(self, function: str, homes: list[int], horizon: int) -> Iterator[Version]:
        """The one in force at the test comes first, then the answer cell's, then the nearest."""
        entries = self._entries
        binders = [
            position
            for position, entry in enumerate(entries)
            if function in entry.chunk.names.binds and not (entry.blank or entry.restored)
            if not entry.given or entry.place in homes
        ]
        positions = [
            p for p in binders if self._timeline.binds_function(entries[p].chunk, function)
        ] or [p for p in binders if entries[p].place in homes and entries[p].chunk.replaces]
        in_force = max((position for position in positions if position < horizon), default=None)
        following = dict(pairwise(positions))
        positions.sort(
            key=lambda p: (p != in_force, entries[p].place not in homes, abs(horizon - p))
        )
        for position in positions:
            # An older version goes with the helpers of its own time.
            until = horizon
            if position in following:
                until = min(horizon, self._end(entries[following[position]].place - 1))
            yield Version(max(until, self._end(entries[position].place)), position)

    def _build(self, check: Check, version: Version) -> tuple[Program, int | None] | None:
        """The program and the place of its answer, unless the student wrote none of it."""
        needed, entries = Slice(self._timeline, version.horizon), self._entries
        if version.definition is not None:
            needed.pin(check.function, version.definition, alone=len(check.needs) == 1)
        needed.add(check.needs)
        sliced, prefix = needed.positions(), needed.prefix()
        own = self._own(sliced)
        if version.definition is not None:
            essential = [version.definition]
        elif check.slot:
            wanted = check.needs & check.slot.names
            essential = [position for position in own if wanted & _touched(entries[position])]
            if not own:
                return None
        else:
            essential = []
        place = entries[(essential or own)[-1]].place if essential or own else None
        program = Program(
            self._statements(check, sliced, set(essential)),
            self._statements(check, prefix, set(essential)),
            any(entries[p].chunk.has_effects for p in self._own(set(prefix) - set(sliced))),
            shown="" if place is None else self._cells[place].source,
        )
        return program, place

    def _own(self, positions: Iterable[int]) -> list[int]:
        return [p for p in positions if not (self._entries[p].given or self._entries[p].blank)]

    def _statements(
        self, check: Check, positions: list[int], essential: set[int]
    ) -> tuple[Statement, ...]:
        statements = [self._statement(position, position in essential) for position in positions]
        # What a test takes from the lesson comes last, so that no edit to it counts.
        present = {self._entries[position].chunk.source for position in positions}
        edited = {name for p in self._own(positions) for name in _touched(self._entries[p])}
        statements += [
            Statement(chunk.source, "lesson", chunk.line, False)
            for chunk in check.setup
            if chunk.source not in present or edited & (chunk.names.binds | chunk.names.changes)
        ]
        return tuple(statements)

    def _statement(self, position: int, essential: bool) -> Statement:
        entry = self._entries[position]
        source, line = entry.chunk.source, entry.chunk.line
        if self._lazy and entry.chunk.body is not None:
            # Statements are compiled one by one, so each must bring the import along.
            source, line = _LAZY_ANNOTATIONS + source, line - 1
        if entry.restored:
            return Statement(source, "lesson", line, essential)
        label = self._labels.get(entry.place, f"cell {self._cells[entry.place].item.number}")
        return Statement(source, label, line, essential)

    def _syntax_error(self, check: Check, homes: list[int], answered: bool) -> str | None:
        """The fault that broke the answer. One in a scratch part beside it does not count."""
        if check.slot is None:
            return None
        opening = _opening(check.needs & check.slot.names)
        elsewhere = [] if answered else range(len(self._cells))
        for place in [*homes, *elsewhere]:
            cell = self._cells[place]
            faults = [fault for fault in cell.parsed.faults if opening.search(fault.block)]
            if not faults and not answered and (place in homes or _mentions(cell, check.slot)):
                faults = list(cell.parsed.faults)
            if faults:
                if not answered:
                    self._shown.setdefault(check.slot.index, cell.source)
                return f"line {faults[0].line} of your answer: {faults[0].message}"
        return None

    def _explain_blank(self, slot: Slot, function: str, homes: list[int]) -> None:
        """A zero for no answer needs a person when there is an attempt that cannot be run."""
        opening = _opening({function}) if function else None
        for place, cell in enumerate(self._cells):
            if any(function in chunk.names.binds for chunk in cell.parsed.chunks):
                defined = {name for chunk in cell.parsed.chunks for name in chunk.names.defines}
                if place not in homes or defined - self._given_names() <= {function}:
                    continue
            at_home = place in homes and text_key(cell.source) != text_key(slot.stub)
            if at_home or (opening and not cell.item.intact and opening.search(cell.source)):
                self._notes.doubts.append(
                    f"Cell {cell.item.number} holds an attempt at {slot.grade_id}, but it does "
                    f"not define {function or 'what the test needs'}."
                )
                return
        if not homes:
            self._notes.repairs.append(f"The answer cell {slot.grade_id} is missing or empty.")

    def _given_names(self) -> set[str]:
        given = {name for _, chunk in self._template.chunks for name in chunk.names.defines}
        return given | self._timeline.imported

    def _report(
        self, slot: Slot, place: int, homes: list[int], count: int, certain: bool, error: str | None
    ) -> None:
        about, cell = f"The answer {slot.grade_id}", self._cells[place]
        taken = f"cell {cell.item.number}"
        if error:
            self._notes.doubts.append(
                f"{about} has a version with a syntax error ({error}); {taken} was graded."
            )
        elif cell.parsed.faults:
            line = cell.parsed.faults[0].line
            self._notes.repairs.append(f"{about} was read past a syntax error in line {line}.")
        if count > MAX_CANDIDATES and not certain:
            self._notes.doubts.append(f"{about} has over {MAX_CANDIDATES} different versions.")
        elif count > 1:
            self._notes.repairs.append(
                f"{about} has {count} versions; the likeliest is in {taken}."
            )
        elif place not in homes:
            self._notes.repairs.append(f"{about} was taken from {taken}.")


def _touched(entry: Entry) -> set[str]:
    return entry.chunk.names.binds | entry.chunk.names.changes


def _opening(names: frozenset[str] | set[str]) -> re.Pattern[str]:
    """Matches the line that defines or assigns one of the names, even in broken code."""
    name = "|".join(map(re.escape, sorted(names)))
    return re.compile(rf"^[ \t]*+(?:def|class) +(?:{name})\b|^(?:{name}) *=", re.M)


def _mentions(cell: CodeCell, slot: Slot) -> bool:
    names = slot.functions or slot.names
    bound = any(chunk.names.binds & names for chunk in cell.parsed.chunks)
    return bound or bool(names and _opening(names).search(cell.source))
