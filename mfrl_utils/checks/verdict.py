"""Verdict: compare observations with an answer key, give credit and name the mistake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mfrl_utils.checks.cases import Call, Script
from mfrl_utils.checks.comparison import Difference, difference, show
from mfrl_utils.checks.observation import STUB_LEFT_IN, Observation
from mfrl_utils.checks.packing import packable


@packable
@dataclass(frozen=True)
class Diagnosis:
    """A named mistake, as the student is told it."""

    name: str
    why: str
    section: str = ""


@dataclass
class Finding:
    """Why one case failed."""

    difference: Difference
    diagnosis: Diagnosis | None = None


Judge = Callable[[dict[str, Any], Observation], Finding | None]
"""Decides a case that has no single right result, from its arguments and what was observed."""


@packable
@dataclass
class Trial:
    """A case with what is expected of it, or with its judge."""

    part: str
    call: Call
    visible: bool
    expected: Observation | None = None
    judge: Judge | None = None
    mistaken: list[Observation] = field(default_factory=list)
    """What each of the key's `mistakes` does here. A judged trial has none."""
    tables: list[Any] = field(default_factory=list)
    """For a learner on a visible case, the right table at the start and after each step."""

    @property
    def is_exact(self) -> bool:
        """Whether its result owes nothing to chance."""
        return not (self.judge or self.call.draws)


@packable
@dataclass
class Key:
    """All that a verdict on one exercise needs. Visible trials come first, smallest first."""

    function: str
    section: str
    parts: list[str]
    trials: list[Trial]
    mistakes: list[Diagnosis]
    earlier: list[str]
    """The functions of the lesson's earlier exercises, which an answer may call."""
    label: str = ""
    """As in its heading: "Exercise 5.3"."""
    shorter: list[Trial] = field(default_factory=list)
    simpler: list[Trial] = field(default_factory=list)
    """Unscored variants of the visible trials, from `explanation.probes`."""


Status = Literal["passed", "failed", "blank", "error", "reference", "limit"]


@packable
@dataclass
class Verdict:
    """The result of a check. It never shows a hidden case."""

    function: str
    status: Status
    parts: dict[str, bool] = field(default_factory=dict)
    """Whether each part passed. A part that was not tried is absent."""
    summary: str = ""
    code: str = ""
    """The student's own line, when one is at fault."""
    inputs: dict[str, str] = field(default_factory=dict)
    difference: Difference | None = None
    diagnosis: Diagnosis | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def credit(self) -> float:
        """The share of the exercise's points, from 0 to 1. Parts count equally."""
        return sum(self.parts.values()) / len(self.parts) if self.parts else 0.0

    def points(self, maximum: float) -> float:
        return min(float(maximum), round(self.credit * maximum, 2))


packable(Difference)

REFERENCE = Diagnosis(
    "Calls the reference",
    "This answer hands the work to the course's own implementation, so it shows nothing of "
    "yours. Write the rule out yourself.",
)
CHANGED_INPUT = Diagnosis(
    "Changes its input",
    "The caller still needs the original. Assignment does not copy an array, and nor does "
    "asking NumPy to treat it as one.",
)


def blank(function: str) -> Verdict:
    """Return the verdict on an untouched exercise."""
    return Verdict(function, "blank", summary="not attempted yet")


def decide(key: Key, observations: Sequence[Observation]) -> Verdict:
    """Judge one observation per trial. A trial that has none, as after a time-out, fails."""
    if any(seen.error == "ReferenceUsed" for seen in observations):
        return Verdict(key.function, "reference", summary="earns no points", diagnosis=REFERENCE)
    if observations and all(map(_is_untouched, observations)):
        return blank(key.function)

    pairs = list(zip(key.trials, observations))
    failures = [(trial, seen, found) for trial, seen in pairs if (found := fault(trial, seen))]
    failed = {trial.part for trial in key.trials[len(pairs) :]} | {t.part for t, _, _ in failures}
    tried = {trial.part for trial in key.trials}
    verdict = Verdict(key.function, "passed", {p: p not in failed for p in key.parts if p in tried})
    verdict.notes = [f"Checked only when graded: {p}." for p in key.parts if p not in tried]
    if not failed:
        return replace(verdict, summary="passed so far" if verdict.notes else "passed")
    verdict.status, verdict.summary = "failed", "not right yet"
    if not failures:
        return verdict

    named, part = _matching_mistake(key, pairs, [trial.part for trial, _, _ in failures])
    trial, seen, found = next(each for each in failures if each[0].part == part)
    if seen.error:
        verdict.status = "limit" if seen.error in ("TimeUp", "MemoryError") else "error"
        verdict.summary, verdict.code = _describe_error(seen, trial.visible), seen.line
    if trial.visible:
        verdict.inputs = shown_inputs(trial)
        verdict.difference = None if seen.error else found.difference
    elif not seen.error:
        verdict.summary = "fails a hidden case"
    named = named or found.diagnosis
    verdict.diagnosis = named and replace(named, section=named.section or key.section)
    return verdict


def _is_untouched(seen: Observation) -> bool:
    return seen.error == "NotImplementedError" and seen.message != STUB_LEFT_IN


def shown_inputs(trial: Trial) -> dict[str, str]:
    return {name: show(value) for name, value in trial.call.arguments.items()}


def fault(trial: Trial, seen: Observation) -> Finding | None:
    """Return why one trial failed, or None if it passed."""
    if seen.error:
        return Finding(Difference(seen.message))
    if seen.changed:
        return Finding(Difference(f"It modified {' and '.join(seen.changed)}."), CHANGED_INPUT)
    if trial.judge:
        return trial.judge(trial.call.arguments, seen)
    assert trial.expected is not None
    if trial.call.draws and not _is_tally(seen.value, trial.call.draws):
        return Finding(Difference("Its draws were not all counted."))
    found = departure(trial.call.arguments, trial.expected, seen)
    return Finding(found) if found else None


def _is_tally(value: Any, draws: int) -> bool:
    counts = [times for _, times in value]
    return all(type(times) is int and times > 0 for times in counts) and sum(counts) == draws


def departure(case: dict[str, Any], expected: Observation, seen: Observation) -> Difference | None:
    """Return the first way in which `seen` departs from `expected`: in an action, or the result."""
    script = Script.among(case)
    steps = script.steps(expected.actions) if script else []
    for t, (step, action) in enumerate(zip(steps, seen.actions)):
        if action != step.action:
            return Difference(
                f"At step {t + 1}, in state {step.state}, expected action {step.action} "
                f"but it took {action}."
            )
    if len(seen.actions) != len(steps):
        return Difference(f"Expected {len(steps)} steps in env, but it took {len(seen.actions)}.")
    return difference(expected.value, seen.value)


Pairs = list[tuple[Trial, Observation]]


def _matching_mistake(key: Key, pairs: Pairs, failed: list[str]) -> tuple[Diagnosis | None, str]:
    """Return the one mistake that explains the results, if any, and the failed part to show.

    Of two faults, one may act alone in some part. A single case is too little to go by, and so
    is the type of an exception, unless every part agrees.
    """
    if matches := _mistakes_like(key, pairs):
        return matches[0] if len(matches) == 1 else None, failed[0]
    for part in dict.fromkeys(failed):
        own = [(trial, seen) for trial, seen in pairs if trial.part == part]
        is_telling = all(seen.error in ("", "MisusedEnvError") for _, seen in own)
        if is_telling and len(own) > 1 and len(matches := _mistakes_like(key, own)) == 1:
            return matches[0], part
    return None, failed[0]


def _mistakes_like(key: Key, pairs: Pairs) -> list[Diagnosis]:
    """Return the mistakes that give all these results, of which at least one is wrong."""
    compared = [(trial, seen) for trial, seen in pairs if trial.mistaken]
    if all(not trial.expected or _alike(trial, trial.expected, seen) for trial, seen in compared):
        return []
    return [
        mistake
        for k, mistake in enumerate(key.mistakes)
        if all(_alike(trial, trial.mistaken[k], seen) for trial, seen in compared)
    ]


def _alike(trial: Trial, model: Observation, seen: Observation) -> bool:
    if model.error or seen.error:
        misuse = model.error == "MisusedEnvError"
        return model.error == seen.error and (not misuse or model.message == seen.message)
    return departure(trial.call.arguments, model, seen) is None


def _describe_error(seen: Observation, visible: bool) -> str:
    where = f" at {seen.where}" if seen.where else ""
    if seen.message == STUB_LEFT_IN:
        return f"stops{where}. That line is only a placeholder for your answer: delete it"
    if seen.error == "TimeUp":
        return f"timed out{where}. Is there a loop that never ends, or a call that waits?"
    if not visible:  # The message could quote the case.
        return f"raised {seen.error} on a hidden case{where}"
    return f"raised {seen.error}{where}: {seen.message}"
