"""Grading one submission: answers in, verdicts out. It touches neither files nor the gradebook."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import autograder
import mfrl_utils
from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import digest
from autograder.grading import child, doubts
from autograder.grading.attempt import Submission
from autograder.grading.checking import Checked, ExerciseCheck
from autograder.grading.plain_tests import PlainTest
from autograder.intake import CodeAnswer, Document, Work, extract
from autograder.lesson.model import checked_exercise
from autograder.sandbox import Limits, Sandbox, SandboxChoice
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.authoring.model import lesson_sources
from mfrl_utils.checks.verdict import Verdict, blank


@cache
def code_version() -> str:
    """Return a fingerprint of this package's code, so that a changed check regrades."""
    roots = (Path(package.__path__[0]) for package in (mfrl_utils, autograder))
    code = [path for root in roots for path in sorted(root.rglob("*.py"))]
    return digest(*(path.read_text("utf-8") for path in [*code, *lesson_sources()]))


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to grade an assignment, on this machine or another."""

    assignment: Assignment
    seed: int | None
    """Of the hidden cases. None grades on the visible cases alone."""
    limits: Limits = field(default_factory=Limits)
    private_modules: dict[str, str] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    """Paths as text, since a worker on Linux cannot unpickle a `Path` from Windows."""
    sandbox: SandboxChoice = "auto"
    given_files: dict[str, bytes] = field(default_factory=dict)
    """The instructor's own, by path. They replace a student's copies."""
    code: str = field(default_factory=code_version)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the same submission could get another result."""
        settings = repr((self.seed, self.limits, self.private_modules, self.sandbox == "wasm"))
        return digest(self.assignment.source_text, settings, self.code, *self.given_files.values())

    def files_for(self, document: Document) -> dict[str, bytes]:
        """Return what an answer finds in its working folder."""
        return document.helpers | self.given_files


@dataclass
class Score:
    points: float
    verdict: Verdict


@dataclass
class Outcome:
    """The result of grading one file."""

    scores: dict[str, Score]
    """By the test cell's grade id."""
    answers: dict[str, str]
    """By the solution cell's grade id."""
    extras: list[str]
    """The student's own other code cells."""
    repairs: list[str]
    doubts: list[str]
    """Reasons for a person to look."""
    provisional: bool = False
    """Points may have been lost to this machine, so grading it again may give more."""

    @property
    def total(self) -> float:
        return round(sum(score.points for score in self.scores.values()), 6)


class Grader:
    """Grades submissions of one assignment, one at a time, each exercise in a fresh child."""

    def __init__(self, plan: Plan) -> None:
        if plan.code != code_version():
            raise UserError("A worker has another version of mfrl than the command does.")
        self.plan, self.assignment = plan, plan.assignment
        keys.use_private_modules(plan.private_modules)
        self.tests = {test: self._test(test) for test in self.assignment.tests}
        self.sandbox = Sandbox(
            f"{child.__name__}:main",
            readable=child.files(),
            hidden=plan.hidden,
            choice=plan.sandbox,
        )

    def _test(self, grade_id: str) -> ExerciseCheck | PlainTest:
        cell, maximum = self.assignment.cells[grade_id], self.assignment.points[grade_id]
        if exercise := checked_exercise(cell):
            return ExerciseCheck(exercise, self.plan.seed, maximum)
        return PlainTest(grade_id, cell["source"], maximum)

    def grade(
        self, document: Document, on_score: Callable[[Outcome], object] = lambda outcome: None
    ) -> Outcome:
        """Grade a file. `on_score` gets the outcome so far, after each test."""
        work = extract(document, self.assignment.template)
        outcome = Outcome({}, work.answers, [*work.extras], [*work.repairs], [*work.doubts])
        submission = Submission(self.sandbox, self.plan.limits, self.plan.files_for(document))
        with self.sandbox.one_student():
            for grade_id, test in self.tests.items():
                answer = work.code_answers[grade_id]
                checked = _check(test, answer, submission, outcome)
                outcome.scores[grade_id] = Score(checked.points, checked.verdict)
                if checked.doubt:
                    outcome.doubts.append(checked.doubt)
                if checked.verdict.status != "passed":
                    self._doubt(checked, answer, document, work, outcome)
                on_score(outcome)
        outcome.repairs += submission.repairs
        return outcome

    def _doubt(
        self, checked: Checked, answer: CodeAnswer, document: Document, work: Work, outcome: Outcome
    ) -> None:
        """Send an answer to a person if the points that it lost may not be its own fault."""
        name, code = checked.verdict.function, "\n".join([*work.answers.values(), *work.extras])
        cause = doubts.environment_doubt(checked.attempt, code, self.sandbox.runtime)
        if not cause and answer.candidates:
            files = self.plan.files_for(document)
            cause = doubts.fallback_doubt(answer.candidates[0], files, self.sandbox.runtime)
        if not cause and not answer.candidates and answer.syntax_error:
            cause = doubts.syntax_doubt(answer.syntax_error)
        if not cause and name in document.saved_passes and checked.contradicts_a_pass:
            cause = doubts.saved_pass_doubt()
        outcome.provisional |= bool(cause)
        if not cause and checked.refused:
            cause = doubts.stand_in_doubt(checked.refused)
        if cause:
            outcome.doubts.append(f"{name} lost points, but {cause}")

    def close(self) -> None:
        self.sandbox.close()


def _check(
    test: ExerciseCheck | PlainTest, answer: CodeAnswer, submission: Submission, outcome: Outcome
) -> Checked:
    """Check the version of an answer that counts, and note if another would have scored more."""
    if answer.syntax_error and not answer.candidates:
        return Checked(0.0, Verdict(test.name, "error", summary=answer.syntax_error))
    if not answer.candidates:
        return Checked(0.0, blank(test.name))
    earlier = {score.verdict.function: score.verdict for score in outcome.scores.values()}
    first, *others = answer.candidates
    counted = test.check(submission, first, earlier)
    if answer.certain and counted.points == test.maximum:
        return counted
    points = [counted.points, *(test.check(submission, other, earlier).points for other in others)]
    if max(points) > points[0] or (not answer.certain and min(points) < points[0]):
        outcome.doubts.append(
            f"{test.name} has {len(points)} different answers, worth "
            f"{', '.join(f'{p:g}' for p in points)}. The first, which its check saw, counts."
        )
    return counted


def best_of(outcomes: list[Outcome], filenames: list[str]) -> Outcome:
    """Return the outcome that counts, among files of which none is plainly the last."""
    best = max(outcomes, key=lambda outcome: outcome.total)
    if any((other.answers, other.total) != (best.answers, best.total) for other in outcomes):
        scores = ", ".join(f"{name} ({o.total:g})" for name, o in zip(filenames, outcomes))
        best.doubts.append(f"It is unclear which file is meant: {scores}. The best counts.")
    return best


_graders: dict[str, Grader] = {}
_one_at_a_time = threading.Lock()


def grade_documents(plan: Plan, documents: list[Document]) -> list[Outcome]:
    """The job that a worker runs. It keeps its last plan's grader warm."""
    identity = json.dumps([plan.fingerprint, plan.sandbox, plan.hidden])
    with _one_at_a_time:
        if identity not in _graders:
            while _graders:
                _graders.popitem()[1].close()
            _graders[identity] = Grader(plan)
        return [_graders[identity].grade(document) for document in documents]
