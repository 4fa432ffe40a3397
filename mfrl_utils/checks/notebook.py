"""The calls that a notebook makes: all three steps of a check, in the notebook's own process."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from types import FrameType
from typing import Any

from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.cases import Case, copied
from mfrl_utils.checks.explanation.explain import SECONDS, Failure, explain
from mfrl_utils.checks.explanation.listing import Answer
from mfrl_utils.checks.history import cell_problem
from mfrl_utils.checks.judge import Judgement, Run, judge
from mfrl_utils.checks.observation import Observation, TimeUp, observe, profile_hook
from mfrl_utils.checks.report import Report
from mfrl_utils.checks.stand_ins import earlier_used, standing_in
from mfrl_utils.checks.verdict import Key, Trial, Verdict
from mfrl_utils.checks.watchdog import Watchdog
from mfrl_utils.checks.withheld import WITHHELD, ReferenceUsed

VISIBLE_SECONDS, HIDDEN_SECONDS = 3.0, 10.0
"""Of computing. An answer that waits, or one on a busy machine, has `_PATIENCE` times as long."""
_PATIENCE = 10


def check(exercise: str) -> None:
    """Check the caller's answer to an exercise, such as "control.q_learning", and show the result.

    The rest of the notebook runs whatever the answer is. Only under nbgrader's Validate, which
    counts errors, does a failure raise.
    """
    from IPython import get_ipython
    from IPython.display import display

    stages = reports(exercise, sys._getframe(1).f_globals)
    first = next(stages)
    if first.verdict.status != "passed" and os.environ.get("NBGRADER_EXECUTION") == "validate":
        raise AssertionError(first)
    if first.verdict.inputs and hasattr(get_ipython(), "kernel"):
        shown = display(first, display_id=True)  # At once, to be added to when the search ends.
        shown.update(next(stages))
    else:
        display(next(stages, first))


def examine(exercise: str, namespace: dict[str, Any], seconds: float = SECONDS) -> Report:
    """Return what `check` shows of the answer in `namespace`, searching for up to `seconds`."""
    return _explained(exercise, namespace, _check_visible(exercise, namespace), seconds)


def reports(exercise: str, namespace: dict[str, Any]) -> Iterator[Report]:
    """Yield the verdict at once and then, if there is a failing input, again with its cause."""
    judgement = _check_visible(exercise, namespace)
    yield Report(judgement.verdict)
    if judgement.verdict.inputs:
        yield _explained(exercise, namespace, judgement)


def failing_case(exercise: str) -> Case:
    """Return the failing input that `check` shows, as arguments by name, to debug with.

    For example, `q_learning(**mfrl.failing_case("control.q_learning"))`. Each call gives a
    fresh copy, so an environment in it starts from the beginning.
    """
    namespace, key = sys._getframe(1).f_globals, keys.answer_key(exercise)
    judgement = _check_visible(exercise, namespace)
    if not judgement.verdict.inputs:
        raise LookupError(f"There is no failing case to give: {Report(judgement.verdict)}")
    answer = _answer(exercise, namespace, judgement)
    trial = Failure(key, answer, judgement.observations).smallest_case()
    return Case({name: copied(value) for name, value in trial.call.arguments.items()})


def solved(exercise: str) -> bool:
    """Say whether the caller's answer works as it stands. If not, print what the cell waits for."""
    key, namespace = keys.answer_key(exercise), sys._getframe(1).f_globals
    if _judge(exercise, key, namespace, VISIBLE_SECONDS, alone=True).verdict.status == "passed":
        return True
    topic = exercise.partition(".")[0]
    used = earlier_used(namespace, key.function, key.earlier)
    failing = [name for name in used if assess(f"{topic}.{name}", namespace).status != "passed"]
    awaited = keys.answer_key(f"{topic}.{failing[0]}") if failing else key
    name = f"{awaited.label} ({awaited.function})" if awaited.label else awaited.function
    print(f"This cell waits for {name}. Run it again once that check passes.")
    return False


def reveal(number: str | float) -> None:
    """Show a model answer: "5.3" for Exercise 5.3, or "q5.1" for Question 5.1."""
    # The lessons belong to the other package, which a hand-out does not have.
    if not find_spec("autograder"):
        raise LookupError("A hand-out has no model answers.")
    import_module("autograder.study.reveal").show_in_notebook(number)


def score(exercise: str, points: float) -> float:
    """Return the points that the caller's answer earns on visible and hidden cases.

    As a cell's last line, this is nbgrader's partial credit. `MFRL_SEED` varies the hidden cases.
    """
    verdict = assess(exercise, sys._getframe(1).f_globals, int(os.environ.get("MFRL_SEED", 0)))
    if verdict.status == "failed" and not verdict.inputs:  # `check` cannot have shown this.
        from IPython.display import display

        display(Report(verdict))
    return verdict.points(points)


def assess(exercise: str, namespace: dict[str, Any], seed: int | None = None) -> Verdict:
    """Judge the answer in `namespace`: on the visible cases, or with `seed` for marks."""
    seconds = VISIBLE_SECONDS if seed is None else HIDDEN_SECONDS
    return _judge(exercise, keys.answer_key(exercise, seed), namespace, seconds).verdict


def _check_visible(exercise: str, namespace: dict[str, Any]) -> Judgement:
    return _judge(exercise, keys.answer_key(exercise), namespace, VISIBLE_SECONDS)


def _explained(
    exercise: str, namespace: dict[str, Any], judgement: Judgement, seconds: float = SECONDS
) -> Report:
    verdict = judgement.verdict
    if not verdict.inputs:
        return Report(verdict)
    answer = _answer(exercise, namespace, judgement)
    told = explain(keys.answer_key(exercise), answer, judgement.observations, seconds)
    call = f'{verdict.function}(**mfrl.failing_case("{exercise}"))'
    notes = [*verdict.notes, f"To run this input yourself: `{call}`"]
    return Report(replace(verdict, notes=notes), told)


def _judge(
    exercise: str, key: Key, namespace: dict[str, Any], seconds: float, *, alone: bool = False
) -> Judgement:
    """Judge the answer: `alone`, or with right answers to earlier exercises if those help."""
    function: Any = namespace.get(key.function)
    if problem := cell_problem(key.function, namespace):
        return Judgement(Verdict(key.function, "error", summary=problem), [])
    uses = earlier_used(namespace, key.function, key.earlier)
    right = {} if alone else keys.stand_ins(exercise)

    def run(trials: Sequence[Trial], stand_ins: Sequence[str]) -> Run:
        with standing_in(namespace, {name: _trusted(right[name]) for name in stand_ins}):
            return Run(_observe_all(function, trials, seconds), uses)

    return judge(key, run, has_stand_ins=bool(right))


def _answer(exercise: str, namespace: dict[str, Any], judgement: Judgement) -> Answer:
    right = keys.stand_ins(exercise)
    stand_ins = {name: right[name] for name in judgement.stand_ins}
    return Answer(judgement.verdict.function, namespace, stand_ins)


def _observe_all(
    function: Callable[..., Any], trials: Sequence[Trial], seconds: float
) -> list[Observation]:
    if str(getattr(function, "__module__", "")).startswith(WITHHELD):
        return [Observation(error="ReferenceUsed")]
    observations: list[Observation] = []
    with suppress(TimeUp), Watchdog() as watchdog, watchdog.limit(seconds, _PATIENCE * seconds):
        for trial in trials:
            # Watching slows every call, so it is left out of the long statistical cases.
            with _watch_for_references(not observations or not (trial.judge or trial.call.draws)):
                observations.append(observe(function, trial.call))
            if observations[-1].error == "TimeUp":
                break
    if len(observations) < len(trials) and not any(seen.error for seen in observations[-1:]):
        observations.append(Observation(error="TimeUp"))
    return observations


@contextmanager
def _watch_for_references(watching: bool) -> Iterator[None]:
    def watch(frame: FrameType, event: str, result: Any) -> None:
        module = frame.f_globals.get("__name__", "")
        if event == "return" and module == "mfrl_utils":  # A look-up such as `mfrl.sarsa`.
            module = getattr(result, "__module__", "")
        if module.startswith(WITHHELD):
            raise ReferenceUsed

    with profile_hook(watch if watching else None):
        yield


def _trusted(reference: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        with profile_hook(None):
            return reference(*args, **kwargs)

    return stand_in
