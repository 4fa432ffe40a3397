"""`mfrl grade`: a class's files into the gradebook, skipping what is already there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from autograder.batch.filing import file_outcome, keep_files, plan_for
from autograder.batch.pools import Pool
from autograder.batch.selection import Choice, choose, choose_filed, common_lessons, fault
from autograder.course import Course
from autograder.errors import UserError
from autograder.files import digest
from autograder.gradebook.records import FAULT, HandIn, Record
from autograder.grading.grader import Plan, best_of, grade_documents
from autograder.inert import encodable, safe_name
from autograder.intake import Unreadable, read_document
from autograder.platforms import Roster, collect
from autograder.sandbox import SandboxChoice

if TYPE_CHECKING:  # Importing nbgrader takes seconds, which the workers can put to use.
    from autograder.gradebook.ledger import Ledger


@dataclass
class Summary:
    """What a run did."""

    rows: set[tuple[str, str]] = field(default_factory=set)
    """The (lesson, student) of everything that it looked at."""
    graded: set[tuple[str, str]] = field(default_factory=set)
    """Those that it had to grade."""
    notices: list[str] = field(default_factory=list)


class Batch:
    """The files of one run, each matched to a student and an assignment."""

    ledger: "Ledger"
    _under_way: set[str]
    """The assignments that had results before this run."""

    def __init__(
        self,
        course: Course,
        paths: Sequence[Path],
        *,
        lesson: str | None,
        sandbox: SandboxChoice = "auto",
    ) -> None:
        self.course, self.paths = course, paths
        self.assignments = (
            [self.course.assignment(lesson)] if lesson else list(self.course.assignments.values())
        )
        self.plans = {
            a.name: plan_for(self.course, a.name, *paths, sandbox=sandbox) for a in self.assignments
        }
        self.summary = Summary()
        submitted, resolved = course.root / "submitted", {path.resolve() for path in paths}
        self.filed = resolved == {submitted}
        if not self.filed and any(path.is_relative_to(submitted) for path in resolved):
            raise UserError(f"To grade what is in {submitted}, give no PATH.")
        uploads = collect(paths, timezone=course.settings.timezone, skip=course.root)
        if self.filed:
            self.choices = choose_filed(uploads, self.assignments)
            self.summary.notices += [] if lesson else course.set_aside.values()
        else:
            self.choices = choose(uploads, self.assignments, len(resolved))
        self.choices.sort(key=lambda choice: choice.lesson)  # A worker keeps one assignment warm.

    def warm_up(self, pool: Pool) -> None:
        """Have workers get ready for the first assignment."""
        readable = [choice.lesson for choice in self.choices if not choice.problem]
        for _ in readable[: pool.workers]:
            pool.start(grade_documents, self.plans[readable[0]], [])

    def run(self, ledger: "Ledger", pool: Pool) -> Summary:
        self.ledger, choices = ledger, self.choices
        self._under_way = {name for name in self.plans if ledger.has_records(name)}
        with tqdm(total=len(choices), unit=" submissions", leave=False, disable=None) as bar:
            for (plan, hand_in), result in pool.run(grade_documents, self._jobs(choices, bar)):
                lesson = plan.assignment.name
                if isinstance(result, UserError) and not isinstance(result, Unreadable):
                    raise result
                if isinstance(result, BaseException):
                    self._file_problem(lesson, hand_in, fault(result))
                else:
                    with self._sparing_others(lesson, hand_in):
                        file_outcome(ledger, plan, hand_in, best_of(result, hand_in.versions))
                        self.summary.graded.add((lesson, safe_name(hand_in.student)))
                bar.update()
        self._note_lookalikes()
        return self.summary

    def call_roll(self, roster: Roster) -> None:
        """Give a `missing` row to each student with no work, and note who is not on the roster."""
        common = common_lessons(self.choices)
        for lesson in sorted({lesson for lesson, _ in self.summary.rows} - {""}):
            present, had_roll = set(), False
            for record in list(self.ledger.records(lesson=lesson)):
                hand_in = record.hand_in
                if not (record.outcome or record.problem):
                    self.ledger.forget(lesson, hand_in.student)
                    had_roll = True
                elif person := roster.find(hand_in.student, hand_in.name):
                    present.add(person.id)
                    if person.name not in ("", record.name):
                        self.ledger.rename(record, person.name)
                else:
                    who = f"{hand_in.student} {hand_in.name}".strip()
                    self.summary.notices.append(
                        f"{who} handed in {lesson} but is not on the roster."
                    )
            for person in roster.people if had_roll or lesson in common else ():
                if person.id not in present and not self.ledger.record(lesson, person.id):
                    self.ledger.save(Record(lesson, HandIn(person.id, person.name)), None)
                    if lesson in common or self.filed:
                        self.summary.rows.add((lesson, safe_name(person.id)))
            self.ledger.db.commit()

    @contextmanager
    def _sparing_others(self, lesson: str, hand_in: HandIn) -> Iterator[None]:
        """Make a fault one student's problem, unless it lies with the course or its storage."""
        from sqlalchemy.exc import DatabaseError

        self.ledger.register(self.course.assignments[lesson])
        try:
            yield
        except (OSError, DatabaseError):
            raise
        except Exception as error:
            self.ledger.db.rollback()
            self._file_problem(lesson, hand_in, fault(error))

    def _jobs(self, choices: list[Choice], bar: Any) -> Iterator[tuple[Any, tuple[Any, ...]]]:
        for choice in choices:
            hand_in, job = HandIn.of(choice.uploads[0]), None
            if choice.problem:
                self._file_problem(self._likely_lesson(choice), hand_in, choice.problem)
            else:
                with self._sparing_others(choice.lesson, hand_in):
                    job = self._job(choice, self.plans[choice.lesson])
            if job:
                yield job
            else:
                bar.update()

    def _job(self, choice: Choice, plan: Plan) -> tuple[Any, tuple[Any, ...]] | None:
        lesson, student = choice.lesson, choice.student
        self.summary.rows.add((lesson, safe_name(student)))
        # In this order, a tie between two versions falls the same way at every regrade.
        files = sorted(((u.filename, u.read()) for u in choice.uploads), key=lambda file: file[1])
        hand_in = HandIn.of(
            choice.uploads[0],
            content=digest(*(data for _, data in files)),
            notes=choice.notes,
            doubts=choice.doubts,
            versions=[name for name, _ in files],
        )
        before, settled = self.ledger.record(lesson, student), False
        if before and before.outcome:
            old = before.hand_in
            if old.content != hand_in.content and (why := _superseded(hand_in, old, choice.stray)):
                self.summary.notices.append(f"{student}'s grade for {lesson} is kept: {why}")
                return None
            hand_in = self._with_history(hand_in, old, choice.stray)
            if (
                before.problem
                and old.content == hand_in.content
                and not (self.filed or choice.stray)
            ):
                self.ledger.save(replace(before, problem=""), before)
            copy = self.course.folder("autograded", student, lesson)
            same = (old, before.plan) == (hand_in, plan.fingerprint)
            settled = same and not before.problem.startswith(FAULT) and any(copy.glob("*.ipynb"))
        elif choice.stray and lesson in self._under_way:
            hand_in.doubts.append("It came in the download of another assignment.")
        # A run that was cut short may have left other work there than the gradebook knows of.
        replaced = not self.filed and keep_files(self.course, lesson, hand_in, files)
        if settled and not replaced:
            return None
        return (plan, hand_in), (plan, [read_document(data, name) for name, data in files])

    def _with_history(self, new: HandIn, old: HandIn, stray: bool) -> HandIn:
        """Keep what the platform or a person said about this work, where the new copy lacks it."""
        if old.content == new.content:
            if self.filed or stray or new.platform == "folder" != old.platform:
                return old
            return replace(new, late_percent=old.late_percent)
        if self.filed and new.time == old.time:  # The file was mended by hand.
            return replace(
                old, content=new.content, notes=new.notes, doubts=new.doubts, versions=new.versions
            )
        return new

    def _likely_lesson(self, choice: Choice) -> str:
        """Place an unreadable file with the rest of its batch, or with the file it replaces."""
        earlier = self.ledger.records(student=safe_name(choice.student))
        name = choice.uploads[0].filename
        same = [r.lesson for r in earlier if r.hand_in.filename == name and r.lesson in self.plans]
        only = self.assignments[0].name if len(self.assignments) == 1 else ""
        return only or choice.lesson or (same[0] if len(same) == 1 else "")

    def _file_problem(self, lesson: str, hand_in: HandIn, problem: str) -> None:
        self.summary.rows.add((lesson, safe_name(hand_in.student)))
        before = self.ledger.record(lesson, hand_in.student)
        kept = before if before and before.outcome else Record(lesson, hand_in)
        if not _superseded(hand_in, kept.hand_in, stray=False):
            self.ledger.save(replace(kept, problem=encodable(problem)), before)

    def _note_lookalikes(self) -> None:
        spellings = defaultdict(set)
        for choice in self.choices:
            spellings[choice.student.casefold()].add(choice.student)
        self.summary.notices += [
            f"{' and '.join(sorted(ids))} differ only in case, and were graded as different people."
            for ids in spellings.values()
            if len(ids) > 1
        ]


def _superseded(new: HandIn, graded: HandIn, stray: bool) -> str | None:
    if stray:
        return (
            f"{new.filename} came in the download of another assignment. "
            "To take it, grade with --lesson."
        )
    if new.platform == graded.platform and 0 < new.attempt < graded.attempt:
        return f"{new.filename} is older than the file already graded."
    return None
