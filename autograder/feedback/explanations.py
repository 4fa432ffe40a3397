"""The explanations of a class's wrong answers: each different one found once, and then kept."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from autograder.batch.plans import plan_for
from autograder.batch.pools import InProcess, Pool
from autograder.course import Course
from autograder.errors import UserError
from autograder.files import digest, write_atomically
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.records import Record
from autograder.grading.explaining import explain_submissions
from autograder.grading.grader import Plan
from autograder.intake import extract, read_file
from autograder.sandbox import SandboxChoice
from mfrl_utils.checks.explanation.result import Explanation
from mfrl_utils.checks.verdict import Verdict

FEW = 12
"""Up to this many submissions are done sooner than workers would start."""

ByTest = dict[str, Explanation]
AnswerIds = dict[str, str]
"""By test: a fingerprint that is the same for answers that run the same code and fail alike."""


class _Job(NamedTuple):
    path: Path
    verdicts: dict[str, Verdict]
    answers: AnswerIds


class Explanations:
    """Those that have been found so far for one assignment. Deleting the file loses only time."""

    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self._path = course.root / ".mfrl" / "explanations" / f"{name}.json"
        self._by_work: dict[str, ByTest] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._by_work = msgspec.json.decode(self._path.read_bytes(), type=dict[str, ByTest])

    def of(self, record: Record) -> ByTest:
        return self._by_work.get(_work_id(record), {})

    def complete(
        self, ledger: Ledger, sandbox: SandboxChoice, *, in_process: bool = False
    ) -> Iterator[str]:
        """Explain what is new. Yield a line if some could not be: that holds up no export."""
        if self.name not in self.course.assignments:
            return
        jobs, wanted = self._outstanding(ledger)
        if not jobs:
            return
        plan = plan_for(self.course, self.name, sandbox=sandbox)
        found: dict[str, Explanation | None] = {}
        failure = None
        with InProcess() if in_process or len(jobs) <= FEW else Pool() as pool:
            size = math.ceil(len(jobs) / pool.workers)
            batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
            for _, outcome in pool.run(_explain, ((None, (plan, batch)) for batch in batches)):
                if isinstance(outcome, BaseException):
                    failure = outcome
                else:
                    found |= outcome
        for work_id, answers in wanted.items():
            if found.keys() >= set(answers.values()):
                explained = {test: found[answer] for test, answer in answers.items()}
                self._by_work[work_id] = {test: each for test, each in explained.items() if each}
        write_atomically(self._path, msgspec.json.encode(self._by_work))
        if failure:
            yield f"Some pages show a failed check without the line at fault: {failure}"

    def _outstanding(self, ledger: Ledger) -> tuple[list[_Job], dict[str, AnswerIds]]:
        """Return the jobs, and the wrong answers of each submission that waits for them."""
        jobs, wanted, seen = [], {}, set[str]()
        checks = self.course.checks_fingerprint(self.name)
        for record in ledger.records(assignment=self.name):
            if (
                record.outcome is None
                or record.checks != checks
                or _work_id(record) in self._by_work
            ):
                continue
            verdicts = {test: score.verdict for test, score in record.outcome.scores.items()}
            wrong = [t for t, v in verdicts.items() if v.status in ("failed", "error", "limit")]
            if wrong and (graded := self._graded_file(record, wrong)):
                path, answers = graded
                wanted[_work_id(record)] = answers
                new = {test: answer for test, answer in answers.items() if answer not in seen}
                seen.update(new.values())
                # The verdicts that passed say which earlier answers need no stand-in.
                asked = {t: v for t, v in verdicts.items() if t in new or t not in wrong}
                if new:
                    jobs.append(_Job(path, asked, new))
        return jobs, wanted

    def _graded_file(self, record: Record, wrong: list[str]) -> tuple[Path, AnswerIds] | None:
        """Return the file whose score counts, with an id for all that each wrong answer runs."""
        assert record.outcome
        folder = self.course.folder("submitted", record.student, record.assignment)
        for path in sorted([*folder.glob("*.ipynb"), *folder.glob("*.py")]):
            try:
                document = read_file(path)
            except (UserError, OSError):
                continue
            work = extract(document, self.course.assignments[self.name].template)
            if work.answers == record.outcome.answers:
                ids = {}
                for test in wrong:
                    for program in work.code_answers[test].candidates[:1]:
                        run = program.prefix if program.prefix_has_effects else program.statements
                        code = [(statement.source, statement.line) for statement in run]
                        report = record.outcome.scores[test].report
                        ids[test] = digest(repr((test, code, document.helpers, report)))
                return (path, ids) if ids else None
        return None


def _work_id(record: Record) -> str:
    return digest(record.plan, record.hand_in.content, record.hand_in.helpers)


def _explain(plan: Plan, jobs: list[_Job]) -> dict[str, Explanation | None]:
    """The job that a worker runs. It returns what there is to say, by each answer's id."""
    results = explain_submissions(plan, ((read_file(job.path), job.verdicts) for job in jobs))
    return {
        answer: explained.get(test)
        for job, explained in zip(jobs, results)
        for test, answer in job.answers.items()
    }
