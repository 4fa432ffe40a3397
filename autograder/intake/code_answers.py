"""Decide, for each test, which of the student's code answers it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from autograder.intake.code_cells import CodeCell, timeline_of
from autograder.intake.model import CodeAnswer, Notes, Program, Statement
from autograder.intake.slicing import Slice
from autograder.intake.template import Check, Slot, Template, text_key
from autograder.intake.timeline import TimelineEntry

MAX_CANDIDATES = 4
_MAX_VERSIONS_COMPARED = 20
_LAZY_ANNOTATIONS = "from __future__ import annotations\n"


class Version(NamedTuple):
    """One reading of an answer."""

    cutoff: int  # names have the values that they have just before this position
    definition: int | None = None  # the position of the graded function


class AnswerFinder:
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
        self._answer_cells = {
            slot.index: self._find_answer_cells(slot)
            for slot in template.slots.values()
            if slot.is_code
        }
        self._labels = [f"cell {cell.item.number}" for cell in cells]
        for template_index, indices in self._answer_cells.items():
            for index in indices:
                self._labels[index] = f"answer {template.slots[template_index].grade_id}"
        self._shown: dict[int, str] = {}
        for position, names in self._timeline.reused.items():
            number = cells[self._entries[position].cell_index].item.number
            notes.repairs.append(
                f"Cell {number} reuses {', '.join(sorted(names))} as a variable; "
                "the earlier meaning was kept."
            )

    def code_answer(self, check: Check) -> CodeAnswer:
        answer_cells = self._answer_cells[check.slot.index] if check.slot else []
        cutoff = self._cutoff(check, answer_cells)
        if check.function:
            versions = self._definitions(check.function, answer_cells, cutoff)
        else:
            versions = iter([Version(cutoff), *(Version(self._end(p)) for p in answer_cells[::-1])])
        found: dict[tuple[str, ...], tuple[Program, int | None]] = {}
        for version in islice(versions, _MAX_VERSIONS_COMPARED):
            if built := self._build(check, version):
                found.setdefault(tuple(s.source for s in built[0].statements), built)
        programs = [program for program, _ in found.values()]
        indices = [index for _, index in found.values()]
        error = self._syntax_error(check, answer_cells, answered=bool(programs))
        if not programs:
            if check.slot and not error:
                self._explain_blank(check.slot, check.function, answer_cells)
            return CodeAnswer((), certain=True, syntax_error=error)
        in_answer_cell = [index in answer_cells for index in indices]
        certain = len(programs) == 1 or (in_answer_cell[0] and not any(in_answer_cell[1:]))
        if check.slot and indices[0] is not None:
            self._shown.setdefault(check.slot.index, programs[0].shown)
            self._report(check.slot, indices[0], answer_cells, len(programs), certain, error)
        return CodeAnswer(tuple(programs[:MAX_CANDIDATES]), certain and not error)

    def text(self, slot: Slot) -> str:
        """What to show as the answer. Ask for the code answers first."""
        if slot.index in self._shown:
            return self._shown[slot.index]
        texts = self._attempts(slot, self._answer_cells[slot.index])
        if len(texts) > 1:
            self._notes.doubts.append(
                f"The answer {slot.grade_id} is in several cells that differ; all are shown."
            )
        return "\n\n".join(texts) or slot.stub

    def _attempts(self, slot: Slot, answer_cells: list[int]) -> list[str]:
        texts = dict.fromkeys(self._cells[index].source for index in answer_cells)
        return [text for text in texts if text_key(text) != text_key(slot.stub)]

    def _find_answer_cells(self, slot: Slot) -> list[int]:
        """Find them by their ids, or else by where they lie and what they bind."""
        cells = list(enumerate(self._cells))
        indices = [index for index, cell in cells if cell.item.template_index == slot.index]
        if len(indices) > 1:
            self._notes.repairs.append(f"The answer cell {slot.grade_id} is duplicated or split.")
        nearby = [index for index, cell in cells if cell.item.lies_at(slot.index)]
        tested = any(check.slot is slot for check in self._template.checks)
        if indices and (tested or self._attempts(slot, indices)):
            return indices
        named = [index for index in nearby if _mentions(self._cells[index], slot)]
        if others := named or (nearby if not (tested and slot.functions) else []):
            numbers = ", ".join(str(self._cells[index].item.number) for index in others[:9])
            self._notes.repairs.append(
                f"The answer {slot.grade_id} was found by its position, in cell {numbers}."
            )
        return indices + others

    def _end(self, index: int) -> int:
        return bisect_right(self._entries, index, key=lambda entry: entry.cell_index)

    def _cutoff(self, check: Check, answer_cells: list[int]) -> int:
        """Where the test cell stands, or would stand if it were still below its answer."""
        test = bisect_left(self._cells, check.index, key=lambda cell: cell.item.after)
        item = self._cells[test].item if test < len(self._cells) else None
        # An edited test cell counts too, as the answer may have been merged into it.
        is_edited = item and item.template_index == check.index and not item.intact
        return self._end(max([test if is_edited else test - 1, *answer_cells]))

    def _definitions(
        self, function: str, answer_cells: list[int], cutoff: int
    ) -> Iterator[Version]:
        """The one in force at the test comes first, then the answer cell's, then the nearest."""
        entries = self._entries
        binders = [
            position
            for position, entry in enumerate(entries)
            if function in entry.chunk.names.binds and not (entry.blank or entry.restored)
            if not entry.given or entry.cell_index in answer_cells
        ]
        in_answer_cell = {p for p in binders if entries[p].cell_index in answer_cells}
        positions = [
            p for p in binders if self._timeline.binds_function(entries[p].chunk, function)
        ] or [p for p in sorted(in_answer_cell) if entries[p].chunk.replaces]
        in_force = max((position for position in positions if position < cutoff), default=None)
        following = dict(pairwise(positions))
        positions.sort(key=lambda p: (p != in_force, p not in in_answer_cell, abs(cutoff - p)))
        for position in positions:
            # An older version goes with the helpers of its own time.
            until = cutoff
            if position in following:
                until = min(cutoff, self._end(entries[following[position]].cell_index - 1))
            yield Version(max(until, self._end(entries[position].cell_index)), position)

    def _build(self, check: Check, version: Version) -> tuple[Program, int | None] | None:
        """The program and the index of its answer's cell, unless the student wrote none of it."""
        needed, entries = Slice(self._timeline, version.cutoff), self._entries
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
        index = entries[(essential or own)[-1]].cell_index if essential or own else None
        program = Program(
            self._statements(check, sliced, set(essential)),
            self._statements(check, prefix, set(essential)),
            any(entries[p].chunk.has_effects for p in self._own(set(prefix) - set(sliced))),
            shown="" if index is None else self._cells[index].source,
        )
        return program, index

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
        label = "lesson" if entry.restored else self._labels[entry.cell_index]
        return Statement(source, label, line, essential)

    def _syntax_error(self, check: Check, answer_cells: list[int], answered: bool) -> str | None:
        """The fault that broke the answer. One in a scratch part beside it does not count."""
        if check.slot is None:
            return None
        opening = _opening(check.needs & check.slot.names)
        elsewhere = [] if answered else range(len(self._cells))
        for index in [*answer_cells, *elsewhere]:
            cell = self._cells[index]
            faults = [fault for fault in cell.parsed.faults if opening.search(fault.block)]
            is_the_attempt = index in answer_cells or _mentions(cell, check.slot)
            if is_the_attempt and not faults and not answered:
                faults = list(cell.parsed.faults)
            if faults:
                if not answered:
                    self._shown.setdefault(check.slot.index, cell.source)
                return f"line {faults[0].line} of your answer: {faults[0].message}"
        return None

    def _explain_blank(self, slot: Slot, function: str, answer_cells: list[int]) -> None:
        """A zero for no answer needs a person when there is an attempt that cannot be run."""
        opening = _opening({function}) if function else None
        for index, cell in enumerate(self._cells):
            if any(function in chunk.names.binds for chunk in cell.parsed.chunks):
                defined = {name for chunk in cell.parsed.chunks for name in chunk.names.defines}
                if index not in answer_cells or defined - self._given_names() <= {function}:
                    continue
            in_answer_cell = index in answer_cells and text_key(cell.source) != text_key(slot.stub)
            if in_answer_cell or (opening and not cell.item.intact and opening.search(cell.source)):
                self._notes.doubts.append(
                    f"Cell {cell.item.number} holds an attempt at {slot.grade_id}, but it does "
                    f"not define {function or 'what the test needs'}."
                )
                return
        if not answer_cells:
            self._notes.repairs.append(f"The answer cell {slot.grade_id} is missing or empty.")

    def _given_names(self) -> set[str]:
        given = {name for _, chunk in self._template.chunks for name in chunk.names.defines}
        return given | self._timeline.imported

    def _report(
        self,
        slot: Slot,
        index: int,
        answer_cells: list[int],
        count: int,
        certain: bool,
        error: str | None,
    ) -> None:
        about, cell = f"The answer {slot.grade_id}", self._cells[index]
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
        elif index not in answer_cells:
            self._notes.repairs.append(f"{about} was taken from {taken}.")


def _touched(entry: TimelineEntry) -> set[str]:
    return entry.chunk.names.binds | entry.chunk.names.changes


def _opening(names: frozenset[str] | set[str]) -> re.Pattern[str]:
    """Matches the line that defines or assigns one of the names, even in broken code."""
    name = "|".join(map(re.escape, sorted(names)))
    return re.compile(rf"^[ \t]*+(?:def|class) +(?:{name})\b|^(?:{name}) *=", re.M)


def _mentions(cell: CodeCell, slot: Slot) -> bool:
    names = slot.functions or slot.names
    bound = any(chunk.names.binds & names for chunk in cell.parsed.chunks)
    return bound or bool(names and _opening(names).search(cell.source))
