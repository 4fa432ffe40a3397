"""Checking one version of one answer in the sandbox: the grader's way to run code for the judge."""

import builtins
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.errors import UserError
from autograder.grading.attempt import Attempt, Submission
from autograder.intake import Program
from autograder.sandbox import SandboxError
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.judge import Judgement, Run, judge
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.verdict import Trial, Verdict, fault

SECONDS_AFTER_A_TIME_OUT = 2.5
"""For the next run, with stand-ins. If the loop was in an earlier answer, it needs far less."""

CUT_SHORT = {
    "output": "returned more data than the limit",
    "disk": "wrote more to disk than the limit",
    "killed": "could not be checked: its process was killed",
    "crashed": "crashed: Python itself ended before the check did",
    "finished": "crashed: Python itself ended before the check did",
}
"""What to say of the endings that no exception stands for."""

_OUR_ERRORS = {"MisusedEnvError", "ReferenceUsed", "TimeUp"}
_WHERE = re.compile(r"line \d{1,5} of its cell, in (\w+|<\w+>)")
_UNNAMED_CODE = {"<module>", "<lambda>", "<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


@dataclass
class Checked:
    """A verdict on one version of an answer, with what is needed to doubt or explain it."""

    points: float
    verdict: Verdict
    attempt: Attempt = field(default_factory=Attempt)
    """The run that the verdict chiefly rests on."""
    stand_ins: list[str] = field(default_factory=list)
    whole_prefix: bool = False
    refused: set[str] = field(default_factory=set)
    """Earlier answers that lost points, and that a stand-in could not replace."""
    contradicts_a_pass: bool = True
    """Whether the notebook's own check, had it run this code, would have failed too."""
    doubt: str = ""


class ExerciseCheck:
    """One exercise's key, made once for all students."""

    def __init__(self, exercise: str, seed: int | None, maximum: float) -> None:
        try:
            self.key = keys.answer_key(exercise, seed)
            self.stand_ins: Mapping[str, Callable[..., Any]] = keys.stand_ins(exercise)
        except Exception as error:  # An instructor's module can fail in any way.
            raise UserError(f"The check {exercise} cannot be built: {error!r}") from None
        self.name, self.maximum = self.key.function, maximum
        self._packed_calls = {id(trial): pack(trial.call) for trial in self.key.trials}

    def check(
        self, submission: Submission, program: Program, earlier: Mapping[str, Verdict]
    ) -> Checked:
        """Judge the slice and, if that loses points, all the code above the test too."""
        sliced = self._judge(submission, program, earlier, whole_prefix=False)
        if not prefix_may_help(program, sliced):
            return sliced
        whole = self._judge(submission, program, earlier, whole_prefix=True)
        tells_more = sliced.verdict.status == "error" and _finished(whole.attempt)
        if whole.points > sliced.points or (whole.points == sliced.points and tells_more):
            return whole
        return sliced

    def _judge(
        self,
        submission: Submission,
        program: Program,
        earlier: Mapping[str, Verdict],
        whole_prefix: bool,
    ) -> Checked:
        passed = [name for name, verdict in earlier.items() if verdict.status == "passed"]
        endless = [name for name, verdict in earlier.items() if verdict.status == "limit"]
        attempts: list[Attempt] = []

        def run(trials: Sequence[Trial], stand_ins: Sequence[str]) -> Run:
            calls = [self._packed_calls[id(trial)] for trial in trials]
            visible = sum(trial.visible for trial in trials)
            seconds = submission.limits.cpu_seconds
            if any(map(_timed_out, attempts)):
                seconds = min(seconds, max(seconds / 4, SECONDS_AFTER_A_TIME_OUT))
            made = submission.attempt(
                program,
                {"function": self.name, "earlier": self.key.earlier, "calls": calls[:visible]},
                whole_prefix=whole_prefix,
                hidden=calls[visible:],
                stand_ins={name: self.stand_ins[name] for name in stand_ins},
                statistical={k for k, trial in enumerate(trials) if not trial.is_exact},
                seconds=seconds,
            )
            attempts.append(made)
            seen = made.observations
            return Run(seen[:visible] + [redact(s, program) for s in seen[visible:]], made.uses)

        try:
            judgement = judge(self.key, run, passed=passed, endless=endless)
            contradicts = self._fails_what_is_visible(judgement)
        except (SandboxError, OSError):
            raise
        except Exception as error:  # Forged results, or a fault in a check.
            # The student may see this, and the error's message could quote a hidden case.
            doubt = f"The check of {self.name} failed with {type(error).__name__}."
            verdict = Verdict(self.name, "error", summary="could not be checked")
            return Checked(0.0, verdict, doubt=doubt)

        killed = [made for made in attempts if made.cut_short == "killed"]
        was_retried = len(attempts) > 1 and not set(judgement.stand_ins) <= set(endless)
        counted = (killed or attempts)[-1 if was_retried else 0]
        verdict = _explained(judgement.verdict, counted)
        return Checked(
            verdict.points(self.maximum),
            verdict,
            counted,
            judgement.stand_ins,
            whole_prefix,
            _refused(attempts) & (set(self.key.earlier) - set(passed)),
            contradicts,
        )

    def _fails_what_is_visible(self, judgement: Judgement) -> bool:
        seen = judgement.observations
        if judgement.verdict.status == "passed":
            return False
        # Statistical cases have only hidden twins here, but no draw explains these.
        if judgement.verdict.status == "limit" or not seen or seen[0].error:
            return True
        visible = [trial for trial in self.key.trials if trial.visible]
        return len(seen) < len(visible) or any(map(fault, visible, seen))


def prefix_may_help(program: Program, sliced: Checked) -> bool:
    """Whether a statement that the slice missed could be why an answer lost points."""
    status = sliced.verdict.status
    if status == "passed" or not _finished(sliced.attempt) or not program.has_more_than_its_slice:
        return False
    went_wrong = status == "error" or sliced.attempt.failures or sliced.attempt.left_out
    return bool(went_wrong or program.prefix_has_effects)


def redact(seen: Observation, program: Program) -> Observation:
    """Drop any name in an error that the code made up as it ran: it could spell a hidden case."""
    if not seen.error:
        return seen
    written = "\n".join(statement.source for statement in program.prefix)
    known = seen.error in _OUR_ERRORS or seen.error in vars(builtins) or seen.error in written
    where = _WHERE.fullmatch(seen.where)
    return replace(
        seen,
        error=seen.error if known else "Exception",
        where=seen.where if where and (where[1] in _UNNAMED_CODE or where[1] in written) else "",
        line=seen.line if seen.line in written else "",
    )


def _explained(verdict: Verdict, made: Attempt) -> Verdict:
    """Add what the judge cannot see: how the child ended, and the statements that failed."""
    if verdict.status != "passed" and made.cut_short in CUT_SHORT:
        return replace(verdict, status="error", summary=CUT_SHORT[made.cut_short])
    if verdict.status == "error":
        verdict.notes += [
            f"Before that, line {s.line} of {s.cell} raised {seen.error}: {seen.message}"
            for s, seen in list(made.failures.items())[:3]
        ]
    return verdict


def _refused(attempts: list[Attempt]) -> set[str]:
    first, *retries = attempts
    refused = {name for made in attempts for name in made.refused}
    if _finished(first) and not all(map(_finished, retries)):
        refused |= set(first.uses)  # Calls that cross the sandbox are slower, and count as output.
    return refused


def _finished(made: Attempt) -> bool:
    return not (made.cut_short or _timed_out(made))


def _timed_out(made: Attempt) -> bool:
    return any(seen.error == "TimeUp" for seen in made.observations)
