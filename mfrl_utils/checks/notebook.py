"""The calls that a notebook makes: all three steps of a check, in the notebook's own process."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.judge import Run, judge
from mfrl_utils.checks.observation import Observation, TimeUp, observe
from mfrl_utils.checks.report import Report
from mfrl_utils.checks.stand_ins import earlier_used, standing_in
from mfrl_utils.checks.verdict import Key, Trial, Verdict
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
    passed = _judge(key, sys._getframe(1).f_globals, VISIBLE_SECONDS, {}).status == "passed"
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
    seconds = VISIBLE_SECONDS if seed is None else HIDDEN_SECONDS
    return _judge(keys.answer_key(exercise, seed), namespace, seconds, keys.stand_ins(exercise))


def _judge(
    key: Key, namespace: dict[str, Any], seconds: float, right: dict[str, Callable[..., Any]]
) -> Verdict:
    function = namespace.get(key.function)
    if not callable(function):
        summary = "no function has this name. Run the answer cell above, and mend any error in it"
        return Verdict(key.function, "error", summary=summary)
    uses = earlier_used(namespace, key.function, key.earlier)

    def run(trials: Sequence[Trial], stand_ins: Sequence[str]) -> Run:
        with standing_in(namespace, {name: _trusted(right[name]) for name in stand_ins}):
            return Run(_observe_all(function, trials, seconds), uses)

    return judge(key, run, has_stand_ins=bool(right)).verdict


def _observe_all(
    function: Callable[..., Any], trials: Sequence[Trial], seconds: float
) -> list[Observation]:
    if str(getattr(function, "__module__", "")).startswith(WITHHELD):
        return [Observation(error="ReferenceUsed")]
    observations: list[Observation] = []
    with suppress(TimeUp), Watchdog() as watchdog, watchdog.limit(seconds):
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


def _show(verdict: Verdict) -> None:
    from IPython.display import display

    display(Report(verdict))
