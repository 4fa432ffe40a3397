"""Find the written answers."""

from collections import defaultdict

from autograder.intake.layout import Placed, is_another_version
from autograder.intake.model import Notes
from autograder.intake.parsing import parse
from autograder.intake.template import Slot, Template, line_key, text_key


def written_answers(placed: list[Placed], template: Template, notes: Notes) -> dict[str, str]:
    slots = [slot for slot in template.slots.values() if not slot.is_code]
    nearby = _new_cells(placed, slots, notes)
    return {
        slot.grade_id: _answer(slot, placed, nearby[slot.index], template, notes) for slot in slots
    }


def _new_cells(placed: list[Placed], slots: list[Slot], notes: Notes) -> dict[int, list[Placed]]:
    """The text cells of no known origin that lie where each answer belongs."""
    gaps = defaultdict(list)
    for item in placed:
        if item.template_index is None and not item.intact and _is_prose(item):
            gaps[item.after, item.before].append(item)
    nearby = defaultdict(list)
    for (after, before), items in gaps.items():
        owners = [slot for slot in slots if after <= slot.index <= before]
        if len(owners) > 1 and owners[-1].index == before:
            owners.pop()
        if len(owners) == len(items):
            for slot, item in zip(owners, items):
                nearby[slot.index].append(item)
            continue
        for slot in owners:
            nearby[slot.index] += items
        if len(owners) > 1:
            names = ", ".join(slot.grade_id for slot in owners)
            notes.doubts.append(
                f"It is unclear which text answers which of {names}; each shows all of it."
            )
    return nearby


def _is_prose(item: Placed) -> bool:
    if item.cell.kind != "code":
        return bool(item.cell.source.strip())
    chunks = parse(item.cell.source).chunks
    has_code = any(chunk.names.binds or chunk.names.calls for chunk in chunks)
    return not has_code and len(item.cell.source.split()) > 1 and item.cell.source[0] not in "%!"


def _answer(
    slot: Slot, placed: list[Placed], nearby: list[Placed], template: Template, notes: Notes
) -> str:
    own = [item for item in placed if item.template_index == slot.index]
    if any(_has_text(item, slot) for item in own):
        nearby = [item for item in nearby if item.cell.kind != "code"]
    items = sorted((i for i in own + nearby if _has_text(i, slot)), key=lambda item: item.number)
    texts = list(dict.fromkeys(item.cell.source for item in items))
    about = f"The written answer {slot.grade_id}"
    if typed := _typed_into_question(slot, placed, template, answered=bool(texts)):
        texts.insert(0, typed)
        notes.repairs.append(f"{about} was typed, wholly or in part, into the question's cell.")
    if len({item.cell.source for item in own if _has_text(item, slot)}) > 1:
        notes.doubts.append(f"{about} is in several cells that differ; all their text is shown.")
    elif len(own) > 1 or any(
        item.template_index is None or item.cell.kind != "markdown" for item in items
    ):
        numbers = ", ".join(dict.fromkeys(str(item.number) for item in items))
        if numbers:
            notes.repairs.append(f"{about} was taken from cell {numbers}.")
    elif not texts and not own and not nearby:
        notes.doubts.append(f"{about} was not found, and its cell is missing.")
    return "\n\n".join(texts) or slot.stub


def _has_text(item: Placed, slot: Slot) -> bool:
    return text_key(item.cell.source) not in ("", text_key(slot.stub))


def _typed_into_question(
    slot: Slot, placed: list[Placed], template: Template, answered: bool
) -> str:
    question = slot.index - 1
    if question < 0 or question in template.slots or template.cells[question].kind == "code":
        return ""
    edited = next(
        (i.cell.source for i in placed if i.template_index == question and not i.intact), None
    )
    if edited is None:
        return ""
    asked = set(text_key(template.cells[question].source).split("\n"))
    is_reworded = not asked <= set(text_key(edited).split("\n"))
    if is_reworded and (answered or is_another_version(placed, template)):
        return ""
    lines = edited.split("\n")
    return "\n".join(line for line in lines if line_key(line) not in asked).strip()
