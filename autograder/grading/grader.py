"""Grading one submission: answers in, verdicts out. It touches neither files nor the gradebook."""

import json
import threading
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import autograder
import mfrl_utils
from autograder.course import Assignment
from autograder.errors import UserError
from autograder.files import digest
from autograder.grading import child
from autograder.grading.attempt import attempt, discreet
from autograder.intake import Document, Program, Task, extract
from autograder.sandbox import Limits, Sandbox, SandboxChoice
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.authoring.model import lesson_sources
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.verdict import REFERENCE, Key, Verdict, blank, decide, with_stand_ins
from mfrl_utils.checks.withheld import student_files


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
    seed: int
    limits: Limits = field(default_factory=Limits)
    private_modules: dict[str, str] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()
    sandbox: SandboxChoice = "auto"
    code: str = field(default_factory=code_version)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the same submission could get another result."""
        settings = repr((self.seed, self.limits, self.private_modules, self.sandbox == "wasm"))
        return digest(self.assignment.source_text, settings, self.code)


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
        self._exercises = {
            test: exercise
            for test in self.assignment.tests
            if (exercise := self.assignment.cells[test]["metadata"].get("mfrl", {}).get("exercise"))
        }
        self._keys = {name: _key(name, plan.seed) for name in self._exercises.values()}
        self._calls = {name: [pack(t.call) for t in key.trials] for name, key in self._keys.items()}
        self.sandbox = Sandbox(
            f"{child.__name__}:main",
            readable=[*student_files(), Path(child.__file__)],
            hidden=plan.hidden,
            choice=plan.sandbox,
        )

    def grade(self, document: Document) -> Outcome:
        work = extract(self.assignment.with_current_points(document), self.assignment.template)
        outcome = Outcome({}, work.answers, [*work.extras], [*work.repairs], [*work.doubts])
        with self.sandbox.one_student():
            for test in self.assignment.tests:
                outcome.scores[test] = self._score(test, work.tasks[test], outcome)
        outcome.repairs = list(dict.fromkeys(outcome.repairs))
        return outcome

    def _score(self, test: str, task: Task, outcome: Outcome) -> Score:
        exercise = self._exercises.get(test)
        name = exercise.partition(".")[2] if exercise else test
        if task.syntax_error and not task.candidates:
            return Score(0.0, Verdict(name, "error", summary=task.syntax_error))
        if not task.candidates:
            return Score(0.0, blank(name))

        maximum, scores = self.assignment.points[test], []
        for program in task.candidates:
            if exercise:
                verdict = self._check(exercise, program, outcome)
                scores.append(Score(verdict.points(maximum), verdict))
            else:
                scores.append(self._plain_test(test, program, outcome))
            if task.certain and scores[0].points == maximum:
                break
        points = [score.points for score in scores]
        if max(points) > points[0] or (not task.certain and min(points) < points[0]):
            outcome.doubts.append(
                f"{name} has {len(points)} different answers, worth "
                f"{', '.join(f'{p:g}' for p in points)}. The first, which its check saw, counts."
            )
        return scores[0]

    def _check(self, exercise: str, program: Program, outcome: Outcome) -> Verdict:
        key = self._keys[exercise]
        calls, visible = self._calls[exercise], sum(trial.visible for trial in key.trials)
        request, hidden = {"function": key.function, "calls": calls[:visible]}, calls[visible:]

        def judged(stand_ins: dict[str, Any]) -> Verdict:
            made = attempt(self.sandbox, self.plan.limits, program, request, hidden, stand_ins)
            outcome.repairs += made.repairs
            observations = [
                seen if trial.visible else discreet(seen, program)
                for trial, seen in zip(key.trials, made.observations)
            ]
            try:
                return decide(key, observations)
            except Exception as error:  # Forged results, or a fault in a check: a person must look.
                # Gradescope shows this to the student, and the message could quote a hidden case.
                outcome.doubts.append(
                    f"The check of {key.function} failed with {type(error).__name__}."
                )
                return Verdict(key.function, "error", summary="could not be checked")

        passed = {s.verdict.function for s in outcome.scores.values() if s.verdict.credit == 1}
        # An answer that passed only with a stand-in of its own brings that one into `uses`.
        used = [name for name in key.earlier if name in program.uses and name not in passed]
        verdict = judged({})
        if verdict.status == "passed" or not used:
            return verdict
        right = keys.stand_ins(exercise)
        return with_stand_ins(verdict, judged({name: right[name] for name in used}), used)

    def _plain_test(self, test: str, program: Program, outcome: Outcome) -> Score:
        request = {"test": self.assignment.cells[test]["source"]}
        made = attempt(self.sandbox, self.plan.limits, program, request, [], {})
        outcome.repairs += made.repairs
        seen = discreet(made.observations[0], program)
        return _plain_score(test, seen, self.assignment.points[test])

    def close(self) -> None:
        self.sandbox.close()


def _key(exercise: str, seed: int) -> Key:
    try:
        return keys.answer_key(exercise, seed)
    except (
        Exception
    ) as error:  # An instructor's module can fail in any way. No student is at fault.
        raise UserError(f"The check {exercise} cannot be built: {error!r}") from None


def _plain_score(test: str, seen: Observation, maximum: float) -> Score:
    failed = Verdict(test, "failed", {test: False}, "a test failed")
    if seen.error == "NotImplementedError":
        return Score(0.0, blank(test))
    if seen.error == "ReferenceUsed":
        return Score(0.0, replace(failed, status="reference", diagnosis=REFERENCE))
    if seen.error == "TimeUp":
        return Score(0.0, replace(failed, status="limit", summary="timed out"))
    if seen.error not in ("", "AssertionError"):  # Its message could quote a hidden test.
        return Score(0.0, replace(failed, status="error", summary=f"raised {seen.error}"))
    points = maximum if seen.value is None or seen.value is True else seen.value
    if seen.error or not isinstance(points, int | float) or not points > 0:
        return Score(0.0, failed)
    if points < maximum:
        return Score(float(points), replace(failed, summary="partly right"))
    return Score(maximum, Verdict(test, "passed", {test: True}, "passed"))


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
    identity = json.dumps([plan.fingerprint, plan.sandbox, [*map(str, plan.hidden)]])
    with _one_at_a_time:
        if identity not in _graders:
            while _graders:
                _graders.popitem()[1].close()
            _graders[identity] = Grader(plan)
        return [_graders[identity].grade(document) for document in documents]
