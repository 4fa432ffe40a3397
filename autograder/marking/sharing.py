"""`mfrl mark --markers`: the written answers, shared out in one page for each marker."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Literal

from autograder.course import Assignment
from autograder.errors import UserError
from autograder.feedback.display import prose
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Result
from autograder.inert import safe_name
from autograder.lesson.model import Task
from autograder.marking import marks
from autograder.marking.formats import Mark, MarkCard, Page, Section
from autograder.marking.likeness import alike_together
from autograder.marking.page import write_page

Split = Literal["question", "evenly"]
MAX_NAME = 60
_NO_ANSWER_CELL = "*This task has no answer cell. Mark it in the Formgrader.*"


def write_pages(
    ledger: Ledger,
    assignment: Assignment,
    markers: list[str],
    folder: Path,
    *,
    split: Split = "question",
    include_marked: bool = False,
) -> Iterator[str]:
    """Write the pages, and yield lines that say who has what."""
    _check_names(markers)
    state, work = ledger.state(assignment.name), marks.submissions(ledger, assignment.name)
    by_hand = [t for t in assignment.tasks.values() if t.written and t.grade_id not in state.voided]
    piles = [pile for task in by_hand if (pile := _cards(work, task, include_marked))]
    if not piles:
        yield f"No written answer of {assignment.name} waits for a mark. `--all` shows marked ones."
        return

    by_question = split == "question" and len(piles) >= len(markers)
    shares = (_by_question if by_question else _evenly)(piles, len(markers))
    course = marks.course_key(ledger.course)
    for marker, cards in zip(markers, shares):
        page = Page(course, assignment.name, marker, "marks", {}, [])
        for name, answers in groupby(cards, key=lambda card: card.question):
            page.questions[name] = marks.question_of(state, assignment.tasks[name])
            page.sections.append(Section(page.questions[name].heading, list(answers)))
        path = folder / f"{safe_name(marker)}.html"
        write_page(page, path)
        tasks = [assignment.tasks[name] for name in page.questions]
        questions = ", ".join(task.label or task.name for task in tasks)
        count = sum(len(card.answers) for card in cards)
        yield f"{path}: {count} answers ({len(cards)} different) to {questions or 'mark'}"
    yield "A page opens in any browser. Give the files saved from it to `mfrl mark --import`."
    if waiting := sum(result.status == "review" for result in work.values()):
        yield f"{waiting} in review: `mfrl mark {assignment.name} --review` writes your own page."


def _check_names(markers: list[str]) -> None:
    if not all(0 < len(marker) <= MAX_NAME and marker.isprintable() for marker in markers):
        raise UserError(f"Give markers' names of 1 to {MAX_NAME} characters, as in A,B,C.")
    if len({marker.casefold() for marker in markers}) < len(markers):
        raise UserError("Two markers have the same name, so they would get the same page.")


def _cards(work: dict[str, Result], task: Task, include_marked: bool) -> list[MarkCard]:
    """Return a card for each different answer, in an order that says nothing of who wrote it."""
    cards: dict[str, MarkCard] = {}
    texts = []
    for key, result in sorted(work.items()):
        grade, stale = result.grades[task.grade_id], marks.is_stale(result, task)
        is_settled = grade.manual is not None or grade.automatic is not None  # A blank has its 0.
        if is_settled and not stale and not (include_marked and grade.manual is not None):
            continue
        text = _unsigned(marks.answer_text(result, task), result).strip() or _NO_ANSWER_CELL
        answer, mark = marks.answer_of(key, result, task), marks.current_mark(result, task)
        # With no text to go by, each student is a case apart.
        name = marks.fingerprint(
            task.grade_id, key if text == _NO_ANSWER_CELL else text, answer.mark
        )
        if name not in cards:
            html = str(prose(text))
            cards[name] = MarkCard(name, task.grade_id, html, [], Mark() if stale else mark)
            texts.append(text)
        cards[name].answers.append(answer)
    unordered = list(cards.values())
    return [unordered[index] for index in alike_together(texts)]


def _unsigned(text: str, result: Result) -> str:
    """Take out the full names with which students sign an answer."""
    for name in (result.name, *(partner.name for partner in result.partners)):
        last, _, first = name.partition(", ")
        words = f"{first} {last}".split()
        if len(words) > 1:
            forms = (" ".join(words), f"{words[-1]}, {' '.join(words[:-1])}", name)
            pattern = "|".join(map(re.escape, forms))
            text = re.sub(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", "(name)", text)
    return text


def _by_question(piles: list[list[MarkCard]], markers: int) -> list[list[MarkCard]]:
    """Give each question, the largest first, to whoever has least so far."""
    shares: list[list[MarkCard]] = [[] for _ in range(markers)]
    for pile in sorted(piles, key=len, reverse=True):
        min(shares, key=len).extend(pile)
    order = [pile[0].question for pile in piles]
    return [sorted(share, key=lambda card: order.index(card.question)) for share in shares]


def _evenly(piles: list[list[MarkCard]], markers: int) -> list[list[MarkCard]]:
    """Cut the run of all answers into equal parts, so that few questions have two markers."""
    cards = [card for pile in piles for card in pile]
    cuts = [len(cards) * part // markers for part in range(markers + 1)]
    return [cards[start:end] for start, end in pairwise(cuts)]
