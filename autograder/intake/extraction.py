"""Take the student's answers, and nothing else, from a submission."""

from autograder.intake.code_answers import AnswerFinder
from autograder.intake.code_cells import CodeCell, code_cells
from autograder.intake.helpers import helper_source
from autograder.intake.layout import Placed, is_another_version, lay_out
from autograder.intake.model import Document, Notes, Work
from autograder.intake.pictures import with_picture_files
from autograder.intake.template import Template, opening
from autograder.intake.written import written_answers

MAX_NOTES = 50


def extract(document: Document, template: Template) -> Work:
    notes = Notes(list(document.repairs))
    placed = lay_out(document, template)
    scripts = {path: helper_source(path, data) for path, data in document.helpers.items()}
    scripts = {path: source for path, source in scripts.items() if source}
    cells = code_cells(placed, scripts, template, notes)
    code = AnswerFinder(cells, template, notes)
    code_answers = {check.grade_id: code.code_answer(check) for check in template.checks}
    written = {
        grade_id: with_picture_files(text, document.pictures)
        for grade_id, text in written_answers(placed, template, notes).items()
    }
    answers = {
        slot.grade_id: code.text(slot) if slot.is_code else written[slot.grade_id]
        for slot in template.slots.values()
    }
    _report_lesson_cells(placed, template, notes)
    extras = _extras(cells, answers, template)
    extras += tuple(f"# The file {path}\n{source}" for path, source in scripts.items())
    return Work(answers, extras, code_answers, _brief(notes.repairs), _brief(notes.doubts))


def _extras(cells: list[CodeCell], answers: dict[str, str], template: Template) -> tuple[str, ...]:
    known = {*answers.values(), *(slot.stub for slot in template.slots.values())}
    own = (cell.source for cell in cells if not cell.item.intact and cell.source not in known)
    return tuple(dict.fromkeys(own))


def _report_lesson_cells(placed: list[Placed], template: Template, notes: Notes) -> None:
    """Demonstrations are there to be played with; tests, imports and helpers are worth a word."""
    intact = [item for item in placed if item.intact]
    texts = {item.cell.source for item in intact}
    for check in template.checks:
        copies = [item for item in intact if item.template_index == check.index]
        if len(copies) > 1:
            what = "duplicated"
        elif not copies and template.cells[check.index].source not in texts:
            what = "missing or changed"
        elif copies and check.slot and _comes_first(copies[0], check.slot.index, placed):
            what = "above its answer"
        else:
            continue
        notes.repairs.append(f"The test cell {check.grade_id} is {what}; the lesson's was used.")
    kept = {item.template_index for item in intact}
    code = [item.cell.source for item in placed if item.cell.kind == "code"]
    lost = [
        name
        for index, chunk in template.chunks
        if index not in kept and index not in template.slots and chunk.names.defines
        if not any(opening(chunk.source) in text for text in code)
        for name in sorted(chunk.names.defines)
    ]
    if lost and not is_another_version(placed, template):
        notes.repairs.append(f"The lesson's {', '.join(lost)} had been deleted and was put back.")


def _comes_first(test: Placed, answer: int, placed: list[Placed]) -> bool:
    return any(item.template_index == answer and item.number > test.number for item in placed)


def _brief(sentences: list[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) > MAX_NOTES:
        distinct[MAX_NOTES:] = [f"There are {len(distinct) - MAX_NOTES} more such notes."]
    return tuple(distinct)
