"""`mfrl mark --review`: the instructor's page, with each doubt and the versions side by side."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from autograder.course import Assignment
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Result
from autograder.lesson.model import Task
from autograder.marking import marks
from autograder.marking.formats import Case, Choice, DecisionCard, Mark, MarkCard, Page, Section
from autograder.marking.page import fragment, write_page
from autograder.marking.versions import Version, counted, versions_of

MAX_COMPARED_LINES = 500


class Column(NamedTuple):
    """One version of one answer."""

    title: str
    text: str
    counts: bool
    lines: list[tuple[str, bool]]
    """Each with whether it differs from the version that it is compared with."""


def write_review_page(ledger: Ledger, assignment: Assignment, folder: Path) -> Iterator[str]:
    """Write the page, and yield lines that say where it is."""
    page = Page(
        marks.course_key(ledger.course), assignment.name, marks.INSTRUCTOR, "review", {}, []
    )
    work = marks.submissions(ledger, assignment.name)
    waiting = {key: result for key, result in work.items() if result.status == "review"}
    for key, result in waiting.items():
        if "grade" in result.remedies:
            continue
        section = _section(key, result, versions_of(ledger, result.record))
        page.sections.append(section)
        for card in section.cards:
            if isinstance(card, MarkCard):
                task = assignment.tasks[card.question]
                page.questions[card.question] = marks.question_of(result.state, task)
    if outdated := len(waiting) - len(page.sections):
        yield f"{outdated} must be graded again before they can be settled. Run `mfrl grade`."
    if page.sections:
        path = folder / f"{assignment.name}-review.html"
        write_page(page, path)
        yield f"{path}: {len(page.sections)} to settle. It holds names and code: keep it yourself."
        yield "Give the file that you save from it to `mfrl mark --import`."
    elif not waiting:
        yield f"Nothing of {assignment.name} is in review."


def case_of(key: str, result: Result, versions: list[Version]) -> Case:
    work = marks.fingerprint(result.record.hand_in.content, *(each.id for each in versions))
    return Case(key, work, [marks.fingerprint(reason) for reason in result.reasons])


def _section(key: str, result: Result, versions: list[Version]) -> Section:
    assert result.assignment
    tasks, present = result.assignment.tasks.values(), counted(versions, result.record)
    others = [each for each in versions if each.id != present.id and each.answers is not None]
    columns = {task.grade_id: _columns(result, task, present, others) for task in tasks}
    reasons = " ".join(result.reasons)
    named = [task for task in tasks if re.search(rf"\b(check_)?{re.escape(task.name)}\b", reasons)]
    shown = [task for task in tasks if task in named or len(columns[task.grade_id]) > 1]

    html = fragment(
        "case.html", result=result, tasks=shown, columns=columns, reasons=result.reasons
    )
    choices = [Choice("", f"Accept as graded: {present.label}")]
    choices += [Choice(each.id, f"Count instead: {each.label}") for each in others]
    case = case_of(key, result, versions)
    name = marks.fingerprint(key, case.work)
    section = Section(f"{result.name} ({result.student})" if result.name else result.student, [])
    section.cards.append(DecisionCard(name, html, case, choices, "late" in result.remedies))
    for task in named:
        answer = marks.answer_of(key, result, task)
        mark = Mark() if marks.is_stale(result, task) else marks.current_mark(result, task)
        html = fragment("case.html", result=result, tasks=[task], columns=columns, reasons=[])
        name = marks.fingerprint(key, task.grade_id, answer.text, answer.mark)
        section.cards.append(MarkCard(name, task.grade_id, html, [answer], mark))
    return section


def _columns(result: Result, task: Task, present: Version, others: list[Version]) -> list[Column]:
    """Return the answer that counts, then the others in its file and in the other versions."""
    text = marks.answer_text(result, task)
    found = present.work and present.work.code_answers.get(task.grade_id)
    rest = [("Also in that file", program.shown) for program in found.candidates] if found else []
    rest += [(each.label, (each.answers or {}).get(task.name, "")) for each in others]
    rest = [(title, other) for title, other in rest if other != text]
    first = Column(present.label, text, True, _compared(text, rest[0][1] if rest else text))
    return [first, *(Column(title, other, False, _compared(other, text)) for title, other in rest)]


def _compared(text: str, other: str) -> list[tuple[str, bool]]:
    lines, other_lines = text.splitlines(), other.splitlines()
    matcher = SequenceMatcher(None, lines[:MAX_COMPARED_LINES], other_lines[:MAX_COMPARED_LINES])
    blocks = matcher.get_matching_blocks()
    shared = {index for block in blocks for index in range(block.a, block.a + block.size)}
    return [(line, index not in shared) for index, line in enumerate(lines)]
