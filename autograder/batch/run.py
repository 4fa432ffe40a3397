"""`mfrl grade`: a class's files into the gradebook, skipping what is already there."""

import errno
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs
from sqlalchemy.exc import DatabaseError
from tqdm import tqdm

from autograder.batch import filing
from autograder.batch.plans import plan_for, verify
from autograder.batch.pools import Arguments, InProcess
from autograder.batch.reading import Problem, Reader
from autograder.batch.resubmission import Source, decide, is_older
from autograder.batch.selection import Choice, choose, common_assignments
from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import HandIn, Record
from autograder.gradebook.results import store_penalties, unknown_students
from autograder.gradebook.roll import apply_roster, call_roll
from autograder.gradebook.students import folded
from autograder.grading.grader import Plan, best_of, grade_documents
from autograder.inert import safe_name
from autograder.intake import Unreadable
from autograder.platforms import Roster, Upload, collect, collect_student
from autograder.sandbox import SandboxChoice

_BAD_NAME = (errno.EINVAL, errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)
"""How a disk refuses the name of a student's helper file."""


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path] = ()
    """With none, the work in `submitted/` is graded."""
    assignment: str | None = None
    roster: Roster | None = None
    sandbox: SandboxChoice = "auto"
    force: bool = False
    """Grade also what has not changed."""
    includes: Callable[[str], bool] = lambda student: True
    """Whose work in `submitted/` to grade."""


@dataclass
class Summary:
    """What a run did."""

    rows: set[tuple[str, str]] = field(default_factory=set)
    """The (assignment, student) of everything that it looked at."""
    graded: set[tuple[str, str]] = field(default_factory=set)
    """Those that it had to grade."""
    notices: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """Why the work on some assignment was left untouched."""


def grade(ledger: Ledger, pool: InProcess, request: Request) -> Summary:
    batch = _Batch(ledger, pool, request)
    with closing(Reader()) as reader:
        choices = batch.downloaded(reader) if batch.paths else batch.submitted(reader)
        by_assignment = defaultdict(list)
        for choice in choices:
            by_assignment[choice.assignment or batch.likely_assignment(choice)].append(choice)
        with tqdm(total=len(choices), unit=" submissions", leave=False, disable=None) as bar:
            for name in sorted(by_assignment):  # A worker keeps one assignment warm.
                batch.grade(name, by_assignment[name], bar)
    batch.conclude(common_assignments(choices))
    return batch.summary


def regrade(
    ledger: Ledger,
    pool: InProcess,
    assignment: str,
    records: Sequence[Record],
    sandbox: SandboxChoice,
    reason: str,
) -> Summary:
    """Grade these records again, or with none, all of the assignment's."""
    name, chosen = ledger.course.assignment(assignment).name, {r.student for r in records}
    folders = {safe_name(student) for student in chosen}

    def includes(student: str) -> bool:
        return student in folders or not folders

    summary = grade(ledger, pool, Request((), name, None, sandbox, True, includes))
    if not summary.refusals:
        for student in sorted(chosen) or [""]:
            ledger.log(name, student, "regraded", reason)
    return summary


class _Batch:
    def __init__(self, ledger: Ledger, pool: InProcess, request: Request) -> None:
        self.ledger, self.course, self.pool, self.request = ledger, ledger.course, pool, request
        self.summary = Summary(notices=list(self.course.catalogue.notices))
        self.paths = self._outside_the_course(request.paths)
        self.under_way = ledger.graded_assignments()
        self.may_be_meant_for: dict[str, frozenset[str]] = {}
        if request.assignment:
            self.assignments = [self.course.assignment(request.assignment)]
        else:
            self.assignments = list(self.course.assignments.values())
            self.summary.notices += self.course.set_aside.values()

    def _outside_the_course(self, paths: Sequence[Path]) -> Sequence[Path]:
        resolved = {path.resolve() for path in paths}
        submitted = self.course.root / self.course.nbgrader.directory.submitted_directory
        if resolved == {submitted}:
            return ()
        if any(path == self.course.root or path.is_relative_to(submitted) for path in resolved):
            raise UserError(f"To grade what the course in {self.course.root} has, give no PATH.")
        return paths

    def downloaded(self, reader: Reader) -> list[Choice]:
        uploads = collect(self.paths, timezone=self.course.settings.timezone, skip=self.course.root)
        broken = [] if self.request.assignment else self.course.catalogue.handed_out
        downloads = len({path.resolve() for path in self.paths})
        assignments = [*filter(self._is_usable, [*self.assignments, *broken])]
        return choose(reader, self._respelled(uploads), assignments, downloads)

    def _is_usable(self, assignment: Assignment) -> bool:
        try:
            return bool(assignment.template)
        except UserError as error:
            self.summary.refusals.append(str(error))
            return False

    def _respelled(self, uploads: list[Upload]) -> Iterator[Upload]:
        """Make one student of jdoe and JDoe, as many disks would."""
        known = {filed_id for student in self.ledger.students for filed_id in student.ids}
        spellings = {folded(filed_id): filed_id for filed_id in sorted(known)}
        for upload in uploads:
            student = spellings.setdefault(folded(upload.student), upload.student)
            yield upload if upload.student in known else replace(upload, student=student)

    def submitted(self, reader: Reader) -> list[Choice]:
        """There the folders say whose work it is, and on what."""
        choices = []
        for assignment in self.assignments:
            folders = self.course.nbgrader.students_in("submitted", assignment.name)
            if folders and not self._is_usable(assignment):
                continue
            for student in filter(self.request.includes, folders):
                uploads = self._submitted_by(student, assignment.name)
                for choice in choose(reader, uploads, [assignment]):
                    choices.append(replace(choice, assignment=assignment.name))
        in_scope = [a.name for a in self.assignments] if self.request.assignment else self.under_way
        for name in in_scope:
            students = filter(self.request.includes, self.ledger.filed_ids(name))
            self.summary.rows |= {(name, student) for student in students}
        if not (choices or self.summary.rows):
            raise UserError("The course has no submissions yet. Give the PATH of some.")
        return choices

    def _submitted_by(self, student: str, assignment: str) -> list[Upload]:
        folder = self.course.nbgrader.folder("submitted", student, assignment)
        record = self.ledger.record(assignment, student)  # Its id may not suit a folder's name.
        given_id = record.student if record else student
        return collect_student(folder, given_id, self.course.settings.timezone)

    def likely_assignment(self, choice: Choice) -> str:
        """Place an unreadable file with the file that it replaces."""
        if len(self.assignments) == 1:
            return self.assignments[0].name
        earlier = self.ledger.records(student=safe_name(choice.upload.student))
        same = [r.assignment for r in earlier if r.hand_in.filename == choice.upload.filename]
        return same[0] if len(same) == 1 and same[0] in self.course.assignments else ""

    def grade(self, name: str, choices: list[Choice], bar: Any) -> None:
        try:
            plan = self._sound_plan(name, choices) if name else None
        except UserError as error:
            self.summary.refusals.append(f"Nothing of {name} was graded or changed. {error}")
            bar.update(len(choices))
            return
        self.may_be_meant_for[name] = self._answered_by_all(name, choices)
        for record, result in self.pool.run(grade_documents, self._jobs(name, plan, choices, bar)):
            assert plan
            if isinstance(result, UserError) and not isinstance(result, Unreadable):
                raise result
            if isinstance(result, BaseException):
                self._file_problem(name, record.hand_in, Problem.of(result))
            else:
                with self._sparing_others(name, record.hand_in):
                    outcome = best_of(result, record.hand_in.versions)
                    filing.file_outcome(self.ledger, plan, record, outcome)
                    self.summary.graded.add((name, safe_name(record.student)))
            bar.update()

    def _sound_plan(self, name: str, choices: list[Choice]) -> Plan:
        plan = plan_for(self.course, name, *self.paths, sandbox=self.request.sandbox)
        if any(not choice.problem for choice in choices):
            verify(self.ledger, plan, self.pool)
        self.ledger.register(plan.assignment)
        return plan

    def _jobs(
        self, name: str, plan: Plan | None, choices: list[Choice], bar: Any
    ) -> Iterator[tuple[Record, Arguments]]:
        for choice in choices:
            hand_in, record = filing.hand_in_of(choice.files), None
            self.summary.rows.add((name, safe_name(hand_in.student)))
            if choice.problem:
                self._file_problem(name, hand_in, choice.problem)
            elif plan:
                with self._sparing_others(name, hand_in):
                    record = self._take_in(plan, choice, hand_in)
            if record:
                yield record, (plan, [file.document for file in choice.files])
            else:
                bar.update()

    def _take_in(self, plan: Plan, choice: Choice, hand_in: HandIn) -> Record | None:
        """Keep the files. Return the record to give an outcome to, unless its own is current."""
        course, name, student = self.course, choice.assignment, hand_in.student
        before = self.ledger.record(name, student)
        hand_in.notes = choice.notes
        hand_in.doubts = choice.doubts + self._doubts_about_assignment(choice, before)
        source: Source = "stray" if choice.stray else "download" if self.paths else "course"
        decision = decide(before or Record(name, hand_in), hand_in, source, plan.fingerprint)
        record = structs.replace(decision.record, attempts=self._attempts(decision.record, choice))

        for file in choice.earlier + (choice.files if decision.action == "ignore" else []):
            filing.keep_attempt(course, record, file)
        if decision.action == "ignore":
            notice = f"{student}'s grade for {name} is kept: {decision.why_ignored}"
            self.summary.notices.append(notice)
        else:
            if decision.action == "replace" and hand_in.platform != "folder":
                self._note_arrival(record, before)
            files_changed = self._keep_files(record, choice)
            has_copy = any(course.folder("autograded", student, name).glob("*.ipynb"))
            if decision.action != "keep" or files_changed or self.request.force or not has_copy:
                return record
            record.folder = course.submitted_fingerprint(student, name)
        if record != before:
            self.ledger.save(record, before)
        return None

    def _attempts(self, record: Record, choice: Choice) -> list[HandIn]:
        found = [filing.hand_in_of([file]) for file in (*choice.earlier, *choice.files)]
        if not self.paths:  # Only the record knows how these came, and under what names.
            usual = structs.replace(record.hand_in, notes=[], doubts=[])
            found = [
                structs.replace(usual, content=file.content, filename=name, versions=[name])
                for file, name in zip(choice.files, usual.versions)
            ]
        known = {attempt.content for attempt in record.attempts}
        return record.attempts + [attempt for attempt in found if attempt.content not in known]

    def _note_arrival(self, record: Record, before: Record | None) -> None:
        """If this run is cut short, `submitted/` alone would not say that the work was late."""
        if before and before.outcome:
            self.ledger.put(structs.replace(before, attempts=record.attempts))
        else:
            problem = "Grading was cut short. Run `mfrl grade` again."
            self.ledger.put(structs.replace(record, problem=problem, at_fault="grader"))
        self.ledger.db.commit()

    def _keep_files(self, record: Record, choice: Choice) -> bool:
        """Say whether `submitted/` held other work, as a run that was cut short may leave it."""
        if self.paths:
            versions = [(file.upload.filename, file.data()) for file in choice.files]
            return filing.keep_files(self.course, record, versions, filing.helpers_of(choice.files))
        if record.hand_in.submitted not in (None, choice.upload.submitted):  # It was restored.
            folder = self.course.folder("submitted", record.student, record.assignment)
            write_atomically(folder / "timestamp.txt", filing.timestamp(record.hand_in))
        return False

    def _answered_by_all(self, name: str, choices: list[Choice]) -> frozenset[str]:
        """Return the other assignments that a lone or later batch could just as well be about."""
        answered = [choice.files[0].also_answers for choice in choices if not choice.problem]
        if len(answered) == 1 or (answered and name in self.under_way):
            return frozenset.intersection(*answered)
        return frozenset()

    def _doubts_about_assignment(self, choice: Choice, before: Record | None) -> list[str]:
        name, student = choice.assignment, choice.upload.student
        graded = before.hand_in.content if before and before.outcome else ""
        if choice.stray and name in self.under_way and not graded:
            return ["It came in the download of another assignment."]
        if self.request.assignment or not self.paths:
            return []
        if graded == filing.hand_in_of(choice.files).content:
            return []
        if graded:
            others, what = choice.files[0].also_answers, "It replaces graded work"
            remedy = "choose the earlier attempt here, and grade"
        else:
            others, what, remedy = self.may_be_meant_for[name], f"It is {name}'s notebook", "grade"
        return [
            f"{what}, and also answers {other}. If it is meant for that, {remedy} this file with "
            f"--lesson {other}."
            for other in sorted(others & self.course.settings.assignments.keys() - {name})
            if not ((record := self.ledger.record(other, student)) and record.outcome)
        ]

    @contextmanager
    def _sparing_others(self, name: str, hand_in: HandIn) -> Iterator[None]:
        """Make a fault one student's problem, unless it lies with the course's storage."""
        try:
            yield
        except Exception as error:
            is_a_name = getattr(error, "errno", None) in _BAD_NAME
            if isinstance(error, OSError | DatabaseError) and not is_a_name:
                raise
            self.ledger.rollback()
            self._file_problem(name, hand_in, Problem.of(error))

    def _file_problem(self, name: str, hand_in: HandIn, problem: Problem) -> None:
        before = self.ledger.record(name, hand_in.student)
        is_known = before and (before.outcome or before.hand_in == hand_in)
        kept = before if before and is_known else Record(name, hand_in)
        if not is_older(hand_in, kept.hand_in):
            at_fault = "grader" if problem.is_graders_fault else "file"
            self.ledger.save(structs.replace(kept, problem=problem.text, at_fault=at_fault), before)

    def conclude(self, common: list[str]) -> None:
        """Take in the roster, and bring nbgrader's late penalties up to date."""
        ledger, summary, roster = self.ledger, self.summary, self.request.roster
        for name, student in sorted(summary.graded if self.paths else ()):
            if ledger.students[student].dropped:
                summary.notices.append(f"{student} handed in {name}, but has been dropped.")
        for name in sorted({name for name, _ in summary.rows} & self.course.assignments.keys()):
            if roster:
                summary.notices += apply_roster(ledger, name, roster)
                if name in common or any(r.is_missing for r in ledger.records(assignment=name)):
                    absent = call_roll(ledger, name, roster)
                    if name in common or not self.paths:
                        summary.rows |= {(name, safe_name(student)) for student in absent}
            summary.notices += unknown_students(ledger, name)
            store_penalties(ledger, name)
