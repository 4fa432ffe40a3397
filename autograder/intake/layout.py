"""Work out which of the assignment's cells each submitted cell is, and where the others lie."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from autograder.intake.model import Cell, Document
from autograder.intake.template import Template, line_key, opening, text_key
from autograder.lesson.markup import cell_id

_REWORDED_CELLS = 3  # A hand-out's cover and title are not a rewording.


@dataclass
class Placed:
    cell: Cell
    number: int  # counted from 1 in the submitted file
    template_index: int | None = None  # the index of the assignment's cell that it is
    intact: bool = False  # it has the text of one of the lesson's fixed cells
    # The assignment's nearest cells on either side, among those that are still in order.
    after: int = -1
    before: int = 0

    def lies_at(self, index: int) -> bool:
        """It is a cell of no known origin, just where the assignment's cell `index` belongs."""
        is_new = self.template_index is None and not self.intact
        return is_new and self.after <= index <= self.before


def lay_out(document: Document, template: Template) -> list[Placed]:
    fixed = {cell.source for i, cell in enumerate(template.cells) if i not in template.slots}
    placed = [
        Placed(cell, number, template.by_text.get(text_key(cell.source)), cell.source in fixed)
        for number, cell in enumerate(document.cells, 1)
    ]
    for item in placed:
        # An id that follows from the text marks an unedited cell of any version of the lesson.
        unedited = not item.cell.grade_id and item.cell.id == cell_id(item.cell.source)
        item.intact |= item.template_index is not None or unedited
    present = {item.template_index for item in placed}
    placed = [piece for item in placed for piece in _unmerge(item, template, present)]
    _follow_labels(placed, template)
    _find_neighbours(placed, template)
    return placed


def is_another_version(placed: list[Placed], template: Template) -> bool:
    """Whether the file began as another version of the lesson, with other wording.

    It then has unedited cells that the assignment lacks, and lacks some that the assignment has.
    """
    sources = {cell.source for cell in template.cells}
    foreign = sum(item.intact and item.cell.source not in sources for item in placed)
    lacking = set(template.by_text.values()) - {item.template_index for item in placed}
    return min(foreign, len(lacking)) >= _REWORDED_CELLS


def _unmerge(item: Placed, template: Template, present: set[int | None]) -> Iterator[Placed]:
    """Cut the lesson's prose out of a cell that it was merged into, or that was typed into."""
    if item.intact or item.cell.kind == "code":
        yield item
        return
    lines = item.cell.source.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    done = 0
    for rank, index in enumerate(filled):
        template_index = template.by_opening.get(line_key(lines[index]))
        if template_index is None or template_index in present or index < done:
            continue
        expected = text_key(template.cells[template_index].source).split("\n")
        span = filled[rank : rank + len(expected)]
        if [line_key(lines[line]) for line in span] == expected:
            yield from _piece(item, lines[done:index])
            yield Placed(template.cells[template_index], item.number, template_index, intact=True)
            present.add(template_index)
            done = span[-1] + 1
    yield from _piece(item, lines[done:]) if done else [item]


def _piece(item: Placed, lines: list[str]) -> Iterator[Placed]:
    if text := "\n".join(lines).strip():
        yield Placed(replace(item.cell, source=text), item.number)


def _follow_labels(placed: list[Placed], template: Template) -> None:
    """Identify edited cells by their ids. Copying a cell copies those, so they come second."""
    by_grade_id = {cell.grade_id: i for i, cell in enumerate(template.cells) if cell.grade_id}
    by_id = {cell.id: i for i, cell in enumerate(template.cells) if cell.id}
    present = {item.template_index for item in placed}
    for item in placed:
        if item.template_index is not None:
            continue
        cell = item.cell
        template_index = by_grade_id.get(cell.grade_id, by_id.get(cell.id))
        if template_index is None and cell.kind != "code":
            template_index = template.by_opening.get(opening(cell.source))
        if template_index not in present:
            item.template_index = template_index
            if template_index not in template.slots:
                present.add(template_index)


def _find_neighbours(placed: list[Placed], template: Template) -> None:
    copies = defaultdict(list)
    for item in placed:
        if item.template_index in template.slots:
            copies[item.template_index].append(item)
    repeated = {template_index: items for template_index, items in copies.items() if len(items) > 1}
    if repeated:
        # A copy of an answer cell that was pasted elsewhere is a new cell.
        _mark_neighbours(placed, set(repeated), len(template.cells))
        for template_index, items in repeated.items():
            elsewhere = [item for item in items if not item.after <= template_index <= item.before]
            for item in elsewhere if len(elsewhere) < len(items) else ():
                item.template_index = None
    _mark_neighbours(placed, set(), len(template.cells))


def _mark_neighbours(placed: list[Placed], ignored: set[int], end: int) -> None:
    indices = {
        i: p.template_index
        for i, p in enumerate(placed)
        if p.template_index is not None and p.template_index not in ignored
    }
    in_order = _longest_ordered_run(indices)
    after, before = -1, end
    for position, item in enumerate(placed):
        item.after = after = in_order.get(position, after)
    for position, item in reversed(list(enumerate(placed))):
        item.before = before = in_order.get(position, before)


def _longest_ordered_run(indices: dict[int, int]) -> dict[int, int]:
    """The most cells that are in the assignment's order; the rest have been moved."""
    tails: list[int] = []
    previous: dict[int, int | None] = {}
    for position, template_index in indices.items():
        length = bisect_right(tails, template_index, key=indices.__getitem__)
        previous[position] = tails[length - 1] if length else None
        tails[length : length + 1] = [position]
    run = {}
    last = tails[-1] if tails else None
    while last is not None:
        run[last] = indices[last]
        last = previous[last]
    return run
