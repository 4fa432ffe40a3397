"""Replaying recorded results, so that a hand-out works without the modules that hold answers.

`mfrl release` writes the recording beside this file, which is how a check knows that it is in a
hand-out, and small modules that replay the experiments.
"""

import json
import math
import reprlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from mfrl_utils.checks.branches import Branches
from mfrl_utils.checks.observation import plain
from mfrl_utils.checks.packing import unpack
from mfrl_utils.checks.verdict import Key

PATH = Path(__file__).with_name("recording.json")


class NotInHandout(Exception):
    """The notebook asked for something that only the full course can compute."""


def recordable(key: Key) -> Key:
    """Return the key without the trials whose judge is code, which a recording cannot hold."""
    kept = [t for t in key.trials if t.judge is None or isinstance(t.judge, Branches)]
    return replace(key, trials=kept)


def answer_key(exercise: str, seed: int | None = None) -> Key:
    """Return the recorded key of an exercise's visible cases."""
    keys = _recording()["keys"]
    if seed is not None:
        raise NotInHandout("The hidden cases are not in a hand-out. They are run at grading.")
    if exercise not in keys:
        raise NotInHandout(f"This hand-out has no exercise {exercise!r}. It has {', '.join(keys)}.")
    return unpack(keys[exercise])


def replayed(module: str) -> Callable[[str], Any]:
    """Return the `__getattr__` of a module that replays the experiments of that name."""

    def attribute(name: str) -> Any:
        recorded = _recording()["experiments"][module].get(name)
        if recorded is None:
            raise AttributeError(f"{name} is not in this hand-out's recording of {module}.")
        if "value" in recorded:
            return unpack(recorded["value"])

        def experiment(*args: Any, **kwargs: Any) -> Any:
            arguments = dict(zip(recorded["parameters"], args)) | kwargs
            return _result(name, recorded["calls"], plain(arguments))

        return experiment

    return attribute


@cache
def _recording() -> dict[str, Any]:
    return json.loads(PATH.read_bytes())


def _result(name: str, calls: list[Any], arguments: Any) -> Any:
    # Arguments that a cell computes can differ in their last digits from one machine to another.
    for tolerance in (0.0, 1e-9):
        for recorded, result in calls:
            if _alike(recorded, arguments, tolerance):
                return unpack(result)
    listed = "".join(f"\n    {name}({_shown(recorded)})" for recorded, _ in calls)
    raise NotInHandout(
        f"{name} was not recorded with these arguments. A hand-out replays the lesson's "
        f"experiments, because their code would give the answers away. It has:{listed}"
    )


def _shown(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={reprlib.repr(value)}" for name, value in arguments.items())


def _alike(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[k], other[k], tolerance) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(_alike(*pair, tolerance) for pair in zip(one, other))
    if isinstance(one, float) and isinstance(other, float):
        close = math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance / 1000)
        return close or (math.isnan(one) and math.isnan(other))
    return bool(one == other)
