"""The calls that a notebook makes: all three steps of a check, in the notebook's own process."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType
from typing import Any

from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.observation import Observation, TimeUp, observe
from mfrl_utils.checks.report import Report
from mfrl_utils.checks.verdict import Key, Verdict, decide, with_stand_ins
from mfrl_utils.checks.watchdog import Watchdog
from mfrl_utils.checks.withheld import WITHHELD, ReferenceUsed

VISIBLE_SECONDS, HIDDEN_SECONDS = 3.0, 10.0


def check(exercise: str) -> None:
    """Check the caller's answer to an exercise, such as "control.q_learning", and show the result.

    The rest of the notebook runs whatever the answer is. Only under nbgrader's Validate, which
    counts errors, does a failure raise.
    """
    verdict = assess(exercise, sys._getframe(1).f_globals)
    if verdict.status != "passed" and os.environ.get("NBGRADER_EXECUTION") == "validate":
        raise AssertionError(Report(verdict))
    _show(verdict)


def solved(exercise: str) -> bool:
    """Say whether the caller's answer works as it stands. If not, print that the cell waits."""
    key = keys.answer_key(exercise)
    passed = _attempt(key, sys._getframe(1).f_globals, VISIBLE_SECONDS).status == "passed"
    if not passed:
        print(
            f"This cell uses your {key.function}. Run it again once that, and all it calls, passes."
        )
    return passed


def score(exercise: str, points: float) -> float:
    """Return the points that the caller's answer earns on visible and hidden cases.

    As a cell's last line, this is nbgrader's partial credit. `MFRL_SEED` varies the hidden cases.
    """
    verdict = assess(exercise, sys._getframe(1).f_globals, int(os.environ.get("MFRL_SEED", 0)))
    if verdict.status == "failed" and not verdict.inputs:  # `check` cannot have shown this.
        _show(verdict)
    return verdict.points(points)


def assess(exercise: str, namespace: dict[str, Any], seed: int | None = None) -> Verdict:
    """Judge the answer in `namespace`: on the visible cases, or with `seed` for marks."""
    key = keys.answer_key(exercise, seed)
    seconds = VISIBLE_SECONDS if seed is None else HIDDEN_SECONDS
    verdict = _attempt(key, namespace, seconds)
    reached = _names_reached(namespace.get(key.function), namespace)
    used = [name for name in key.earlier if name in reached]
    if verdict.status == "passed" or not used:
        return verdict
    if not (stand_ins := keys.stand_ins(exercise)):
        verdict.notes.append(
            f"It calls your {' and '.join(used)}, so check that first. When this is graded, "
            "a fault there costs nothing here."
        )
        return verdict
    with _replaced(namespace, {name: _trusted(stand_ins[name]) for name in used}):
        return with_stand_ins(verdict, _attempt(key, namespace, seconds), used)


def _attempt(key: Key, namespace: dict[str, Any], seconds: float) -> Verdict:
    function = namespace.get(key.function)
    if not callable(function):
        summary = "no function has this name. Run the answer cell above, and mend any error in it"
        return Verdict(key.function, "error", summary=summary)
    if str(getattr(function, "__module__", "")).startswith(WITHHELD):
        return decide(key, [Observation(error="ReferenceUsed")])
    observations: list[Observation] = []
    with suppress(TimeUp), Watchdog() as watchdog, watchdog.limit(seconds):
        for trial in key.trials:
            # Watching slows every call, so it is left out of the long statistical cases.
            with _watch_for_references(not observations or not (trial.judge or trial.call.draws)):
                observations.append(observe(function, trial.call))
            if observations[-1].error == "TimeUp":
                break
    if len(observations) < len(key.trials) and not any(seen.error for seen in observations[-1:]):
        observations.append(Observation(error="TimeUp"))
    return decide(key, observations)


@contextmanager
def _watch_for_references(watching: bool) -> Iterator[None]:
    def watch(frame: FrameType, event: str, result: Any) -> None:
        module = frame.f_globals.get("__name__", "")
        if event == "return" and module == "mfrl_utils":  # A look-up such as `mfrl.sarsa`.
            module = getattr(result, "__module__", "")
        if module.startswith(WITHHELD):
            raise ReferenceUsed

    with _profiler(watch if watching else None):
        yield


@contextmanager
def _profiler(hook: Any) -> Iterator[None]:
    previous = sys.getprofile()
    sys.setprofile(hook)
    try:
        yield
    finally:
        sys.setprofile(previous)


def _trusted(reference: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        with _profiler(None):
            return reference(*args, **kwargs)

    return stand_in


@contextmanager
def _replaced(namespace: dict[str, Any], replacements: dict[str, Any]) -> Iterator[None]:
    originals = {name: namespace[name] for name in replacements if name in namespace}
    namespace.update(replacements)
    try:
        yield
    finally:
        for name in replacements:
            namespace.pop(name, None)
        namespace.update(originals)


def _names_reached(function: Any, namespace: dict[str, Any]) -> set[str]:
    """Return the global names that a function, or the student's helpers that it calls, may read."""
    names: set[str] = set()
    pending = [function]
    while pending:
        item = pending.pop()
        if isinstance(item, FunctionType) and item.__globals__ is namespace:
            pending.append(item.__code__)
        elif isinstance(item, type) and item.__module__ == "__main__":
            pending += vars(item).values()
        elif isinstance(item, CodeType):
            new = set(item.co_names) - names
            names |= new
            pending += [*item.co_consts, *map(namespace.get, new)]
    return names


def _show(verdict: Verdict) -> None:
    from IPython.display import display

    display(Report(verdict))
