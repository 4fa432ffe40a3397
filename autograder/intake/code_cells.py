"""Gather a submission's code into one timeline, with the lesson's code that it has lost."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from autograder.intake.chunks import Chunk
from autograder.intake.dialect import margin, script_run_by, written_file
from autograder.intake.layout import Placed
from autograder.intake.model import Notes
from autograder.intake.parsing import Parsed, compiles, parse
from autograder.intake.reading import MAX_CODE
from autograder.intake.template import Template
from autograder.intake.timeline import Timeline, TimelineEntry

MAX_PIECES = 5  # of one split cell
_MAX_RETYPED = 100_000  # characters of markdown and raw cells that are tried as code
_LOOKS_LIKE_CODE = re.compile(r"^(?:def \w+\(|class \w+[(:]|import \w|from [\w.]+ import )", re.M)
_FENCE = re.compile(r"^```.*", re.M)


@dataclass
class CodeCell:
    item: Placed
    source: str
    parsed: Parsed


def code_cells(
    placed: list[Placed], scripts: dict[str, str], template: Template, notes: Notes
) -> list[CodeCell]:
    """`scripts` holds the code of the Python helper files, by path."""
    cells = []
    allowance = _MAX_RETYPED
    for item in placed:
        source = item.cell.source
        if item.cell.kind != "code":
            if len(source) > allowance or not _may_be_code(item, template):
                continue
            allowance -= len(source)
            source = _FENCE.sub("", source)
        if source.strip():
            cells.append(CodeCell(item, source, parse(source)))
    cells = _without_notes(_rejoin(cells, notes), template, notes)
    _expand_scripts(cells, dict(scripts), template)
    return cells


def timeline_of(cells: list[CodeCell], template: Template) -> Timeline:
    given = {chunk.source for _, chunk in template.chunks}
    stubs = _stubs(template)
    entries = [
        TimelineEntry(
            chunk, cell_index, cell.item.intact or chunk.source in given, _is_blank(chunk, stubs)
        )
        for cell_index, cell in enumerate(cells)
        for chunk in cell.parsed.chunks
    ]
    present = {entry.chunk.source for entry in entries}
    bound = {name for entry in entries for name in entry.chunk.names.binds}
    lost = [
        TimelineEntry(
            chunk, _first_cell_from(index, cells), True, _is_blank(chunk, stubs), restored=True
        )
        for index, chunk in template.chunks
        if chunk.source not in present
        and (chunk.names.defines or (chunk.names.binds | chunk.names.changes) - bound)
    ]
    return Timeline(sorted(lost + entries, key=lambda entry: entry.cell_index))


def _first_cell_from(index: int, cells: list[CodeCell]) -> int:
    """The first of the cells that may be the assignment's cell `index`, or come after it."""
    return bisect_left(cells, index, key=lambda cell: cell.item.before)


def _stubs(template: Template) -> dict[str, set[str | None]]:
    """The bodies that leave each exercise's function blank."""
    stubs: dict[str, set[str | None]] = {name: {""} for name in template.functions}
    for index, chunk in template.chunks:
        if index in template.slots and chunk.body is not None:
            for name in chunk.names.defines & template.slots[index].functions:
                stubs[name].add(chunk.body)
    return stubs


def _is_blank(chunk: Chunk, stubs: dict[str, set[str | None]]) -> bool:
    return any(chunk.body in stubs.get(name, ()) for name in chunk.names.defines)


def _expand_scripts(cells: list[CodeCell], scripts: dict[str, str], template: Template) -> None:
    """Show the slice what `%run helpers.py` and `from helpers import *` define."""
    allowance = MAX_CODE  # A script may be run any number of times.
    for cell in cells:
        if file := written_file(cell.source):
            name, content, append = file
            scripts[name] = scripts.get(name, "") + content if append else content
        chunks: list[Chunk] = []
        for chunk in cell.parsed.chunks:
            named = [script_run_by(chunk.source), *chunk.names.files]
            allowance -= sum(len(scripts[path]) for path in named if path in scripts)
            chunks += _expanded(chunk, scripts, template) if scripts and allowance > 0 else [chunk]
        cell.parsed = Parsed(tuple(chunks), cell.parsed.faults)


def _expanded(chunk: Chunk, scripts: dict[str, str], template: Template) -> list[Chunk]:
    if (path := script_run_by(chunk.source)) and path in scripts:
        return list(parse(scripts[path]).chunks)
    if chunk.is_import and "*" in chunk.names.imports:
        (path,) = chunk.names.files
        defined = {
            name for part in parse(scripts.get(path, "")).chunks for name in part.names.binds
        }
        if answers := sorted(defined & template.functions):
            return [chunk, *parse(chunk.source.replace("*", ", ".join(answers))).chunks]
    return [chunk]


def _may_be_code(item: Placed, template: Template) -> bool:
    if item.template_index is not None:
        return template.cells[item.template_index].kind == "code"
    if item.intact:
        return False
    return item.cell.kind == "raw" or bool(_LOOKS_LIKE_CODE.search(item.cell.source))


def _without_notes(cells: list[CodeCell], template: Template, notes: Notes) -> list[CodeCell]:
    """Code in a new text cell counts only for names that the code cells leave undefined."""
    if all(cell.item.cell.kind == "code" for cell in cells):
        return cells
    stubs = _stubs(template)
    live = {
        name
        for cell in cells
        if cell.item.cell.kind == "code" or cell.item.template_index is not None
        for chunk in cell.parsed.chunks
        if not _is_blank(chunk, stubs)
        for name in chunk.names.binds
    }
    kept = []
    for cell in cells:
        if cell.item.cell.kind != "code":
            if cell.item.template_index is None:
                chunks = tuple(c for c in cell.parsed.chunks if c.names.binds - live)
                if not chunks:
                    continue
                cell.parsed = Parsed(chunks, cell.parsed.faults)
            kind, number = cell.item.cell.kind, cell.item.number
            notes.repairs.append(f"Cell {number} is a {kind} cell; it was read as code.")
        kept.append(cell)
    return kept


def _rejoin(cells: list[CodeCell], notes: Notes) -> list[CodeCell]:
    """Put together a statement that was split over several cells."""
    joined = []
    start = 0
    while start < len(cells):
        head = cells[start]
        pieces = [head]
        for cell in cells[start + 1 : start + MAX_PIECES]:
            if head.item.intact or not (cell.parsed.faults or margin(cell.source)):
                break
            pieces.append(cell)
        while len(pieces) > 1:
            source = "\n".join(piece.source for piece in pieces)
            if _belongs_with(head, pieces[-1]) and compiles(source):
                first, last = head.item.number, pieces[-1].item.number
                notes.repairs.append(f"Cells {first} to {last} were one cell; they were joined.")
                owner = next((p for p in pieces if p.item.template_index is not None), head)
                head = CodeCell(owner.item, source, parse(source))
                break
            pieces.pop()
        joined.append(head)
        start += len(pieces)
    return joined


def _belongs_with(head: CodeCell, tail: CodeCell) -> bool:
    """An indented cell that makes sense by itself is left by itself."""
    if head.parsed.faults or tail.parsed.faults:
        return True
    variables = head.parsed.chunks[-1].names.locals if head.parsed.chunks else set()
    return any(chunk.names.reads & variables for chunk in tail.parsed.chunks)
