"""The whole term: every student by every homework, and one student's record."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.gradebook.deadlines import SlipDays
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Change, Student
from autograder.gradebook.result import Result
from autograder.gradebook.results import in_order_due, results
from autograder.gradebook.students import label
from autograder.platforms import plain_csv


@dataclass
class Standing:
    """What the table shows of a result."""

    total: float | None = None
    status: str = "missing"

    def __str__(self) -> str:
        return self.status if self.total is None else f"{self.total:g}"


@dataclass
class TermTable:
    maxima: dict[str, float | None] = field(default_factory=dict)
    """By assignment, in the order in which they were due."""
    rows: list[tuple[Student, dict[str, Standing]]] = field(default_factory=list)
    slip_days: SlipDays | None = None
    """None if the course has none."""

    def lines(self) -> Iterator[str]:
        headings = [f"{name} /{most:g}" if most else name for name, most in self.maxima.items()]
        table = [["student", "name", *headings, *self._slip_heading()]]
        for student, standings in self.rows:
            cells = [str(standings.get(name, Standing())) for name in self.maxima]
            slips = ["?" if days is None else str(days) for days in self._slip_cell(student)]
            table.append([student.id, student.name, *cells, *slips])
        widths = [max(map(len, column)) for column in zip(*table)]
        for row in table:
            yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()

    def csv(self) -> bytes:
        """A total that is not known is empty, and the last column says why."""
        rows = []
        for student, standings in self.rows:
            own = {name: standings.get(name, Standing()) for name in self.maxima}
            notes = [f"{name}: {each.status}" for name, each in own.items() if each.total is None]
            totals = [each.total for each in own.values()]
            rows.append(
                [student.id, student.name, *totals, *self._slip_cell(student), "; ".join(notes)]
            )
        return plain_csv(["student", "name", *self.maxima, *self._slip_heading(), "notes"], rows)

    def _slip_heading(self) -> list[str]:
        return [] if self.slip_days is None else ["slip_days"]

    def _slip_cell(self, student: Student) -> list[int | None]:
        return [] if self.slip_days is None else [self.slip_days.get(student.id, 0)]


def term_table(ledger: Ledger) -> TermTable:
    used: SlipDays = {}
    table = TermTable(slip_days=used if ledger.course.settings.late.slip_days else None)
    standings: dict[str, dict[str, Standing]] = defaultdict(dict)
    for name, student, result in _all_results(ledger, used):
        table.maxima[name] = result.maximum
        standings[student.id][name] = Standing(result.total, _status(result))
    students = (student for student in ledger.students if student.id in standings)
    table.rows = [(s, standings[s.id]) for s in sorted(students, key=_by_name)]
    return table


def student_record(ledger: Ledger, student: Student) -> Iterator[str]:
    """Yield all that the gradebook has on one student."""
    ids = [each for each in (*student.ids, *student.aliases) if each != student.id]
    yield label(student) + (f", also {', '.join(ids)}" if ids else "")
    if student.dropped:
        yield "Dropped. Their work is kept, and `mfrl drop --undo` brings it back."
    used: SlipDays = {}
    filed = set()
    for name, whose, result in _all_results(ledger, used):
        if whose is student:
            filed.add((name, result.record.student))
            yield from _details(result)
    if budget := ledger.course.settings.late.slip_days:
        days = used.get(student.id, 0)
        yield from [
            "",
            f"Slip days used: {'not yet settled' if days is None else days} of {budget}.",
        ]
    changes = [
        describe(change)
        for change in ledger.changes()
        if change.student in student.ids or (change.assignment, change.student) in filed
    ]
    yield from ["", "Changes:", *changes] if changes else []


def describe(change: Change) -> str:
    about = " ".join(filter(None, (change.assignment, change.student)))
    reason = f" ({change.reason})" if change.reason else ""
    return f"{change.time:%Y-%m-%d %H:%M} UTC  {change.user}  {about}: {change.what}{reason}"


def _all_results(ledger: Ledger, used: SlipDays) -> Iterator[tuple[str, Student, Result]]:
    for name in in_order_due(ledger):
        for result in results(ledger, name, used):
            yield name, ledger.students[result.student], result


def _details(result: Result) -> Iterator[str]:
    record, marks, points = result.record, result.marks, result.points
    total = _status(result) if result.total is None else f"{result.total:g}/{result.maximum:g}"
    yield from ["", f"{record.assignment}: {total}"]
    notes = [result.lateness.note, *result.reasons]
    if result.partners:
        notes.insert(0, f"With {', '.join(map(label, result.partners))}.")
    yield from (f"  {note}" for note in dict.fromkeys(notes) if note)
    tasks = result.assignment.tasks if result.assignment and marks else {}
    for name, task in tasks.items():
        mark = "unmarked" if marks[name] is None else f"{marks[name]:g}/{points[name]:g}"
        yield f"  {task.name:<32} {mark:>9}  {_explanation(result, name, task.name)}".rstrip()


def _explanation(result: Result, grade_id: str, answer_id: str) -> str:
    record, notes = result.record, []
    if grade_id in result.state.voided:
        notes.append("Voided.")
    if record.outcome and (score := record.outcome.scores.get(grade_id)):
        report = score.report
        if report.status != "passed":
            notes.append(f"{report.diagnosis.name if report.diagnosis else report.summary}.")
    if grade_id in result.overrides:
        notes.append(f"Changed from {result.grades[grade_id].automatic:g}.")
    return " ".join([*notes, result.comments.get(answer_id, "")])


def _status(result: Result) -> str:
    return "unmarked" if result.status == "graded" and result.unmarked else result.status


def _by_name(student: Student) -> tuple[str, str, str]:
    return student.last_name.casefold(), student.first_name.casefold(), student.id
