"""Observation: call a function on a case and describe what it did, as JSON data.

This is the only part of a check that runs beside a student's code, and it knows no answer.
"""

import contextlib
import io
import json
import linecache
import sys
import threading
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Call, Script
from mfrl_utils.checks.packing import pack, packable, unpack

MAX_ITEMS = 100_000
"""No exercise returns more numbers than this."""
STUB_LEFT_IN = "the stub's `raise` is still there"
"""The message of a NotImplementedError that has an answer written around it."""


class TimeUp(BaseException):
    """The check's time ran out."""


@packable
@dataclass
class Observation:
    """What one call did."""

    value: Any = None
    """The result, by `plain`. For repeated draws, a list of [result, times seen]."""
    actions: list[int] = field(default_factory=list)
    """What was done in the case's `Script`."""
    changed: list[str] = field(default_factory=list)
    """The arguments that were modified."""
    error: str = ""
    """The type of the exception, if there was one."""
    message: str = ""
    where: str = ""
    """The student's line that raised it: its number, and the function that it is in."""
    line: str = ""


def observe(function: Callable[..., Any], call: Call) -> Observation:
    """Call `function` on a copy of the case, silencing whatever it prints or warns."""
    return observe_packed(function, pack(call))


def observe_packed(function: Callable[..., Any], packed: Any) -> Observation:
    call: Call = unpack(packed)
    positional, keywords = call.positional, call.keywords
    originals = {
        name: pack(argument)
        for name, argument in call.arguments.items()
        if not isinstance(argument, Script | np.random.Generator)
    }
    seen, sink = Observation(), _Discard()
    try:
        with (
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
            warnings.catch_warnings(action="ignore"),
            _without_sleeping(getattr(function, "__globals__", {})),
        ):
            results = [
                plain(function(*positional.values(), **keywords)) for _ in range(call.draws or 1)
            ]
        seen.value = _tally(results) if call.draws else results[0]
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        seen = failure(error)
    for name, argument in (positional | keywords).items():
        if isinstance(argument, Script):
            seen.actions = argument.taken
        elif name in originals and _differs(argument, originals[name]):
            seen.changed.append(name)
    return seen


def failure(error: BaseException) -> Observation:
    """Describe an exception by the deepest line of the student's own code."""
    seen = Observation(error=type(error).__name__, message=str(error)[:300])
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            seen.where = f"line {number} of its cell, in {frame.f_code.co_name}"
            seen.line = linecache.getline(frame.f_code.co_filename, number).strip()[:200]
            is_stub = isinstance(error, NotImplementedError) and seen.line.startswith("raise ")
            if is_stub and _has_code_beside(linecache.getlines(frame.f_code.co_filename), number):
                seen.message = STUB_LEFT_IN
    return seen


def _has_code_beside(lines: list[str], number: int) -> bool:
    """An untouched stub has a comment above its `raise`, and ends there."""
    above = [line.strip() for line in lines[: number - 1] if line.strip()]
    below = [line for line in lines[number:] if line.strip() and not line.strip().startswith("#")]
    is_opening = not above or above[-1].startswith("#") or above[-1].endswith((":", '"""'))
    return not is_opening or any(line[0].isspace() for line in below[:1])


@contextlib.contextmanager
def _without_sleeping(namespace: dict[str, Any]) -> Iterator[None]:
    """Skip this thread's pauses: they change no result, and would hide an endless loop."""
    real_sleep, thread = time.sleep, threading.get_ident()

    def sleep(seconds: float) -> None:
        if threading.get_ident() != thread:
            real_sleep(seconds)

    def swap(old: Any, new: Any) -> None:
        for names in (vars(time), namespace):
            if names.get("sleep") is old:
                names["sleep"] = new

    try:
        swap(real_sleep, sleep)
        yield
    finally:
        swap(sleep, real_sleep)


@contextlib.contextmanager
def profile_hook(hook: Any) -> Iterator[None]:
    """Have Python call `hook` on each call and return in the block, if it is not None."""
    previous: Any = sys.getprofile()
    sys.setprofile(hook)
    try:
        yield
    finally:
        if hasattr(previous, "enable"):  # It is cProfile's, as under `%prun`.
            previous.enable()
        else:
            sys.setprofile(previous)


def plain(value: Any, depth: int = 0) -> Any:
    """Reduce a result to numbers, text, lists and dicts, whatever containers it came in."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if depth > 8:
        return "<nested too deeply>"
    if isinstance(value, np.generic):
        return plain(value.item(), depth + 1)
    if isinstance(value, int | float):
        return float(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)  # Drops any subclass, and with it any false `==`.
        if array.size > MAX_ITEMS:
            return f"<an array of shape {array.shape}>"
        return array.tolist() if array.dtype.kind in "biuf" else plain(array.tolist(), depth + 1)
    if isinstance(value, Mapping):
        return {str(plain(key, depth + 1)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(item, depth + 1) for item in islice(value, MAX_ITEMS)]
    return f"<a {type(value).__name__}>"


def _tally(results: list[Any]) -> list[list[Any]]:
    if all(type(result) is int for result in results):
        return [list(pair) for pair in Counter(results).items()]
    return [[json.loads(text), n] for text, n in Counter(map(json.dumps, results)).items()]


def _differs(argument: Any, packed: Any) -> bool:
    try:
        return bool(pack(argument) != packed)
    except (TypeError, RecursionError):
        return True


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)
