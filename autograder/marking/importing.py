"""`mfrl mark --import`: merging markers' files into the gradebook, without overwriting anything.

A page remembers each answer and mark as it was when the page was written. A new mark goes in only
if both are still the same, or if the mark there is an earlier one by the same marker.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook.changes import set_mark
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Marking, RubricItem
from autograder.gradebook.results import Result, store_penalties
from autograder.lesson.model import Task
from autograder.marking import marks
from autograder.marking.formats import FORMAT, Answer, ItemEdit, MarkEdit, MarksFile
from autograder.marking.settling import settle
from autograder.sandbox import SandboxChoice

MAX_BYTES = 50 * 2**20


def import_files(ledger: Ledger, paths: list[Path], sandbox: SandboxChoice) -> Iterator[str]:
    """Import each file, and yield the report. If any is not for this course, nothing changes.

    Whatever can be merged is, and then anything that was left out is an error.
    """
    files = [(path, _read(ledger, path)) for path in paths]
    any_left_out = False
    for path, file in files:
        merge = _Merge(ledger, file)
        merge.decide(sandbox)  # First, since another version may have other answers.
        merge.mark()
        counts = ", ".join(f"{count} {what}" for what, count in merge.counts.items())
        yield f"{path.name} ({file.marker}, {file.assignment}): {counts or 'no marks'}."
        yield from (f"  {note}" for note in merge.notes)
        any_left_out |= merge.items_conflict or any("left out" in each for each in merge.counts)
    for name in dict.fromkeys(file.assignment for _, file in files):
        store_penalties(ledger, name)
        work = marks.submissions(ledger, name).values()
        unmarked = sum(len(result.unmarked) for result in work)
        in_review = sum(result.status == "review" for result in work)
        yield f"{name}: {unmarked} answers still wait for a mark, and {in_review} are in review."
    ledger.db.commit()
    if any_left_out:
        raise UserError(
            "What is listed above was left out, and the rest is in. `mfrl mark ASSIGNMENT` shares "
            "out what is unmarked or has changed, and `mfrl set-mark` replaces a mark that stands."
        )


def _read(ledger: Ledger, path: Path) -> MarksFile:
    advice = "Give the file that “Save marks” writes in a marking page."
    if path.suffix.lower() in (".html", ".htm") or path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is not a file of marks. {advice}")
    try:
        file = msgspec.json.decode(path.read_text("utf-8-sig"), type=MarksFile)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or not a file of marks: {error}. {advice}") from None
    if file.format != FORMAT:
        raise UserError(f"{path} comes from a page that another version of mfrl wrote.")
    if file.course != marks.course_key(ledger.course):
        raise UserError(f"{path} belongs to another course. Choose that one with --course.")
    file.assignment = ledger.course.assignment(file.assignment).name
    return file


class _Merge:
    """One file on its way into the gradebook."""

    def __init__(self, ledger: Ledger, file: MarksFile) -> None:
        self.ledger, self.file, self.name = ledger, file, file.assignment
        self.tasks, state = ledger.course.assignments[self.name].tasks, ledger.state(self.name)
        self.rubrics = {name: marks.rubric_of(state, task) for name, task in self.tasks.items()}
        self.disputed: set[tuple[str, str]] = set()
        """The rubric items, with their questions, whose points two markers have set differently."""
        self.items_conflict = False
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def decide(self, sandbox: SandboxChoice) -> None:
        work = marks.submissions(self.ledger, self.name) if self.file.decisions else {}
        for decision in self.file.decisions:
            outcome, note = settle(self.ledger, decision, work.get(decision.case.key), sandbox)
            self.counts[outcome] += 1
            self.notes += [note] if note else []

    def mark(self) -> None:
        repriced = [edit for edit in self.file.items if self._merge_item(edit)]
        self._store_items()
        work = marks.submissions(self.ledger, self.name)
        written = set()
        for edit in self.file.marks:
            for answer in edit.answers:
                outcome = self._merge_mark(edit, answer, work.get(answer.key))
                self.counts[outcome] += 1
                if outcome == "imported":
                    written.add((answer.key, edit.question))
        for item in repriced:
            others = [work[key] for key in work if (key, item.question) not in written]
            self._reprice(item, others)
        self.ledger.db.commit()

    def _merge_item(self, edit: ItemEdit) -> bool:
        """Take in a new or changed rubric item, and say whether its points have changed."""
        if edit.question not in self.rubrics:
            return False
        rubric, marker = self.rubrics[edit.question], self.file.marker
        new = RubricItem(edit.id, edit.text, edit.points, marker, edit.edited)
        old = rubric.setdefault(edit.id, new)
        is_own, name = old.marker == marker, self.tasks[edit.question].name
        if is_own and old.edited >= edit.edited:
            return False
        if not is_own and (old.text, old.points) == (new.text, new.points):
            return False
        if not is_own and old.edited != edit.was_edited:
            self.notes.append(
                f"Conflict: in {name}, {old.marker} made an item “{old.text}” ({old.points:g}), "
                f"and {marker} made it “{new.text}” ({new.points:g}). The first stands. To agree, "
                f"{marker} changes it to match, and saves again."
            )
            self.items_conflict = True
            if old.points != new.points:
                self.disputed.add((edit.question, edit.id))
            return False
        rubric[edit.id] = new
        what = f"{name}: the item “{new.text}” is worth {new.points:g}, by {marker}"
        self.ledger.log(self.name, "", what)
        return old.points != new.points

    def _store_items(self) -> None:
        """Keep the items that marks refer to, even if the lesson's rubric is later rewritten."""
        used = {item for edit in self.file.marks for item in edit.mark.items}
        with self.ledger.editing_state(self.name) as state:
            for name, rubric in self.rubrics.items():
                wanted = used | {item.id for item in state.rubrics.get(name, [])}
                if kept := [item for item in rubric.values() if item.marker or item.id in wanted]:
                    state.rubrics[name] = kept

    def _merge_mark(self, edit: MarkEdit, answer: Answer, result: Result | None) -> str:
        """Write one student's mark if that is safe. Return the outcome, in words to count by."""
        task, marker = self.tasks.get(edit.question), self.file.marker
        if task is None or result is None:
            return "for work that no longer counts"
        mark = replace(edit.mark, items=sorted(set(edit.mark.items)))
        where, rubric = f"{task.name} of {result.student}", self.rubrics[task.grade_id]
        now, last = marks.answer_of(answer.key, result, task), _intact_marking(result, task)
        own = last if last and last.marker == marker else None
        if edit.is_undone and not own:
            return "left as they were"
        if now.text != answer.text or not rubric.keys() >= set(mark.items):
            what = "answer" if now.text != answer.text else "rubric"
            self.notes.append(f"Changed: the {what} for {where} is not the one that {marker} saw.")
            return "changed since, left out"
        if own and own.edited >= edit.edited:
            return "already in" if own.edited == edit.edited else "older than the marks in"
        if any((task.grade_id, item) in self.disputed for item in mark.items):
            return "with a disputed rubric item, left out"

        points, comment = marks.points_of(mark, rubric, task), mark.comment.strip()
        if not own and now.mark != answer.mark:
            if _points_and_comment(result, task) == (points, comment):
                return "already in"
            who = last.marker if last and last.marker else "the Formgrader or `mfrl set-mark`"
            self.notes.append(
                f"Conflict: {where} has {_spelled(*_points_and_comment(result, task))} from {who}, "
                f"which stands. {marker} gave {_spelled(points, comment)}."
            )
            return "in conflict, left out"
        marking = Marking(points, marker, "", mark.items, mark.adjustment, comment, edit.edited)
        set_mark(self.ledger, result.record, task.grade_id, marking, comment=comment)
        return "imported"

    def _reprice(self, item: ItemEdit, work: list[Result]) -> None:
        """Add up again each earlier mark that has this item, whoever gave it."""
        task, count = self.tasks[item.question], 0
        for result in work:
            mark = marks.current_mark(result, task)
            if item.id in mark.items and not marks.is_stale(result, task):
                points = marks.points_of(mark, self.rubrics[task.grade_id], task)
                earlier = result.record.markings[task.grade_id]
                marking = replace(earlier, points=points, reason="rubric changed")
                set_mark(self.ledger, result.record, task.grade_id, marking)
                count += 1
        if count:
            self.notes.append(f"“{item.text}” is now worth {item.points:g} in {count} more marks.")


def _intact_marking(result: Result, task: Task) -> Marking | None:
    """Return how the mark came about, unless it has been changed in the Formgrader since."""
    marking = result.record.markings.get(task.grade_id)
    now = _points_and_comment(result, task)
    return marking if marking and (marking.points, marking.comment) == now else None


def _points_and_comment(result: Result, task: Task) -> tuple[float | None, str]:
    return result.grades[task.grade_id].manual, result.comments.get(task.name, "")


def _spelled(points: float | None, comment: str) -> str:
    score = "no points yet" if points is None else f"{points:g}"
    return f"{score} (“{comment[:60]}”)" if comment else score
