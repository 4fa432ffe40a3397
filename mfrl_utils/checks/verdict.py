"""Verdict: compare observations with an answer key, give credit and name the mistake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mfrl_utils.checks.cases import Call, Script, Step
from mfrl_utils.checks.comparison import Difference, difference, show
from mfrl_utils.checks.observation import Observation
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
    if observations and all(seen.error == "NotImplementedError" for seen in observations):
        return blank(key.function)

    pairs = list(zip(key.trials, observations))
    failures = [(trial, seen, found) for trial, seen in pairs if (found := _fault(trial, seen))]
    failed = {trial.part for trial in key.trials[len(pairs) :]} | {t.part for t, _, _ in failures}
    tried = {trial.part for trial in key.trials}
    verdict = Verdict(key.function, "passed", {p: p not in failed for p in key.parts if p in tried})
    verdict.notes = [f"Checked only when graded: {p}." for p in key.parts if p not in tried]
    if not failed:
        return replace(verdict, summary="passed so far" if verdict.notes else "passed")
    verdict.status, verdict.summary = "failed", "not right yet"
    if not failures:
        return verdict

    trial, seen, found = failures[0]
    if seen.error:
        verdict.status = "limit" if seen.error in ("TimeUp", "MemoryError") else "error"
        verdict.summary, verdict.code = _describe_error(seen, trial.visible), seen.line
    if trial.visible:
        verdict.inputs = {name: show(value) for name, value in trial.call.arguments.items()}
        verdict.difference = None if seen.error else found.difference
    elif not seen.error:
        verdict.summary = "fails a hidden case"
    named = _matching_mistake(key, pairs) or found.diagnosis
    verdict.diagnosis = named and replace(named, section=named.section or key.section)
    return verdict


def with_stand_ins(own: Verdict, helped: Verdict, names: Sequence[str]) -> Verdict:
    """Choose between a verdict and one reached with right versions of earlier answers in place."""
    broke = helped.status in ("error", "limit") and own.status == "failed"
    if helped.credit < own.credit or (broke and helped.credit == own.credit):
        return own
    if helped.credit > own.credit or helped.status != own.status:
        helped.notes.append(f"Judged with a right {' and '.join(names)} in place of yours.")
    return helped


def _fault(trial: Trial, seen: Observation) -> Finding | None:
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
    script = next((value for value in case.values() if isinstance(value, Script)), None)
    steps = script.steps(expected.actions) if script else []
    for t, (step, action) in enumerate(zip(steps, seen.actions)):
        if action != step.action:
            return Difference(
                f"At step {t + 1}, in state {step.state}, expected action {step.action} "
                f"but it took {action}."
            )
    if len(seen.actions) != len(steps):
        return Difference(f"Expected {len(steps)} steps in env, but it took {len(seen.actions)}.")
    found = difference(expected.value, seen.value)
    if found and found.wrong and script:
        found.text += _first_wrong_step(script, steps, found.wrong)
    return found


def _first_wrong_step(script: Script, steps: list[Step], wrong: list[list[bool]]) -> str:
    shape = len(wrong), len(wrong[0])
    if shape not in ((script.states, script.actions), (1, script.states)):
        return ""
    for t, step in enumerate(steps):
        if wrong[step.state][step.action] if shape[0] == script.states else wrong[0][step.state]:
            return (
                f" The first step whose entry ends up wrong is step {t + 1}: state {step.state}, "
                f"action {step.action}, reward {step.reward:g}, next state {step.next_state}."
            )
    return ""


def _matching_mistake(key: Key, pairs: list[tuple[Trial, Observation]]) -> Diagnosis | None:
    """Return the one mistake that explains every result, or None rather than a guess."""
    matches = []
    for k, mistake in enumerate(key.mistakes):
        compared = [(trial, seen, trial.mistaken[k]) for trial, seen in pairs if trial.mistaken]
        alike = all(_alike(trial, wrong, seen) for trial, seen, wrong in compared)
        if alike and any(t.expected and not _alike(t, t.expected, seen) for t, seen, _ in compared):
            matches.append(mistake)
    return matches[0] if len(matches) == 1 else None


def _alike(trial: Trial, model: Observation, seen: Observation) -> bool:
    if model.error or seen.error:
        misuse = model.error == "MisusedEnvError"
        return model.error == seen.error and (not misuse or model.message == seen.message)
    return departure(trial.call.arguments, model, seen) is None


def _describe_error(seen: Observation, visible: bool) -> str:
    where = f" at {seen.where}" if seen.where else ""
    if seen.error == "TimeUp":
        return f"timed out{where}. Is there a loop that never ends?"
    if not visible:  # The message could quote the case.
        return f"raised {seen.error} on a hidden case{where}"
    return f"raised {seen.error}{where}: {seen.message}"
