"""A learner's first wrong update, found by watching its table as it steps a scripted episode."""

from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Call, Script, Step
from mfrl_utils.checks.comparison import TOLERANCE, show
from mfrl_utils.checks.observation import Observation, observe, observe_packed, profile_hook
from mfrl_utils.checks.verdict import Trial

Arrays = dict[tuple[str, str], np.ndarray]
"""Copies of local variables, by the name of their function and their own."""


def tables_after_each_step(function: Callable[..., Any], call: Call) -> list[Any]:
    """Return a learner's table before its first step, and then after each. Empty if unknown.

    The table is the local variable that ends as the result. It is read each time the learner
    asks for a step, which is when it has finished with the one before.
    """
    if not Script.among(call.arguments):
        return []
    moments: list[Arrays] = []
    returned: Arrays = {}

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code is Script.step.__code__:
            moments.append(_arrays_of_callers(frame))
        elif event == "return" and frame.f_code.co_name in callers():
            returned.update(_arrays(frame))

    def callers() -> set[str]:
        return {function for function, _ in moments[-1]} if moments else set()

    def watched(*args: Any, **kwargs: Any) -> Any:
        with profile_hook(watch):
            return function(*args, **kwargs)

    result = observe(watched, call).value
    for name, final in returned.items():
        if final.tolist() == result:
            tables = [moment.get(name) for moment in moments] + [final]
            if all(table is not None and table.shape == final.shape for table in tables):
                return np.array(tables).tolist()
    return []


def _arrays(frame: FrameType) -> Arrays:
    return {
        (frame.f_code.co_name, name): value.copy()
        for name, value in frame.f_locals.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
    }


def _arrays_of_callers(frame: FrameType | None) -> Arrays:
    arrays: Arrays = {}
    while frame and frame.f_code is not observe_packed.__code__:
        arrays |= _arrays(frame)
        frame = frame.f_back
    return arrays


@dataclass
class _Update:
    """One step, with the right table before and after it, and the student's after it."""

    step: Step
    before: np.ndarray
    expected: np.ndarray
    got: np.ndarray


def first_wrong_update(trial: Trial, seen: Observation, tables: list[Any]) -> list[str]:
    """Return the hand calculation of the first update at which `tables` leaves the right ones."""
    script, right, own = (
        Script.among(trial.call.arguments),
        np.array(trial.tables),
        np.array(tables),
    )
    if not (script and trial.expected and tables) or right.shape != own.shape:
        return []
    if _differ(own[0], right[0]).any():
        return ["Your table is already wrong before the first step."]
    steps = script.steps(trial.expected.actions)
    # Learners that wait for later rewards may rightly update at different times in an episode.
    in_step = _differ(right[:-1], right[1:]).reshape(len(steps), -1).any(axis=1).mean() > 0.9
    episode, start = 1, 0
    for t, step in enumerate(steps):
        if t >= len(seen.actions) or seen.actions[t] != step.action:
            return []  # The verdict already tells of the wrong action.
        ends = step.terminated or step.truncated
        if (in_step or ends) and _differ(own[t + 1], right[t + 1]).any():
            if not in_step:
                update = _Update(step, right[start], right[t + 1], own[t + 1])
                return [f"First wrong update: in episode {episode}.", *_entries(update, trial)]
            update = _Update(step, right[t], right[t + 1], own[t + 1])
            where = f"First wrong update: step {t - start + 1} of episode {episode}."
            return [where, _transition(step), *_entries(update, trial)]
        if ends:
            episode, start = episode + 1, t + 1
    return []


def _differ(table: np.ndarray, right: np.ndarray) -> np.ndarray:
    return ~np.isclose(table, right, rtol=TOLERANCE, atol=TOLERANCE)


def _transition(step: Step) -> str:
    ending = f" ({ending})" if (ending := step.ending) else ""
    return (
        f"State {step.state}, action {step.action}, reward {step.reward:g}, "
        f"next state {step.next_state}{ending}."
    )


def _entries(update: _Update, trial: Trial) -> list[str]:
    entry = tuple(np.argwhere(_differ(update.got, update.expected))[0].tolist())
    before, expected, got = (t[entry] for t in (update.before, update.expected, update.got))
    lines = [f"Entry {list(entry)} was {show(before)}."]
    visited = (update.step.state, update.step.action)[: len(entry)]
    moved = np.argwhere(_differ(update.expected, update.before)).tolist()
    arguments = trial.call.arguments
    # Only a one-step update of a table is a step of size α towards a target.
    is_one_step = not {"n", "lam", "features"} & set(arguments)
    if not (is_one_step and "alpha" in arguments and moved == [list(entry)] == [list(visited)]):
        return [*lines, f"Expected: {show(expected)}", f"Yours: {show(got)}"]
    alpha = arguments["alpha"]
    target, own_target = (round(before + (after - before) / alpha, 9) for after in (expected, got))
    step = f"{show(before)} + {alpha:g} × ({show(target)} − {_operand(before)})"
    implied = "unchanged" if got == before else f"as if the target were {show(own_target)}"
    return [
        f"{lines[0]} The target is {show(target)}.",
        f"Expected: {step} = {show(expected)}",
        f"Yours: {show(got)}, {implied}",
    ]


def _operand(number: float) -> str:
    return f"({show(number)})" if number < 0 else show(number)
