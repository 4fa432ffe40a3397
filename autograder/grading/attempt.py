"""One run of one answer in the sandbox. Nothing that the child sends is trusted."""

import builtins
import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from autograder.intake import Program, Statement
from autograder.sandbox import Limits, Sandbox
from mfrl_utils.checks.cases import Script
from mfrl_utils.checks.observation import Observation, TimeUp
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.watchdog import Watchdog

MAX_DROPPED = 3
"""How many fatal or endless statements of a student's are left out before we give up."""
MAX_RUNS = 7
"""A statement that fails leaves an earlier binding in force, which another run must bring in."""
MAX_STAND_IN_BYTES, MAX_STAND_IN_COUNT = 200_000, 2_000
"""A stand-in runs outside the sandbox, so it takes only arguments of about an exercise's size."""

_ENDINGS = {
    "time": ("TimeUp", ""),
    "memory": ("MemoryError", "it needed more memory than the limit"),
    "output": ("LimitError", "it returned more data than the limit"),
    "disk": ("LimitError", "it wrote more to disk than the limit"),
    "crashed": ("a crash", "Python itself ended before the check did"),
    "killed": ("a crash", "Python itself ended before the check did"),
    "finished": ("a crash", "Python itself ended before the check did"),
}
_OUR_ERRORS = {"MisusedEnvError", "ReferenceUsed", *(error for error, _ in _ENDINGS.values())}
_PLACE = re.compile(r"line \d{1,5} of its cell, in <?(\w+)>?")


@dataclass
class Attempt:
    observations: list[Observation] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)


def attempt(
    sandbox: Sandbox,
    limits: Limits,
    program: Program,
    request: dict[str, Any],
    hidden: list[Any],
    stand_ins: Mapping[str, Callable[..., Any]],
) -> Attempt:
    """Observe the request's test or calls, then the `hidden` calls.

    If the child ends early, the last observation says why.
    """
    visible = len(request["calls"]) if "calls" in request else 1
    expected = visible + len(hidden)
    statements, failing = list(program.statements), set[int]()
    dropped: list[Statement] = []
    for _ in range(MAX_RUNS):
        whole = request | {
            "statements": [[s.source, s.line, s.essential] for s in statements],
            "stand_ins": list(stand_ins),
            "seconds": limits.cpu_seconds,
        }
        with Watchdog() as watchdog:
            listener = _Listener(visible, hidden, stand_ins, watchdog, limits.cpu_seconds)
            ending = sandbox.run(whole, limits, listener)
        seen = listener.observations
        failed = [s for index, s in enumerate(statements) if index in listener.failed]
        if listener.running in range(len(statements)):
            if statements[listener.running].essential or len(dropped) == MAX_DROPPED:
                break
            dropped.append(statements[listener.running])
        elif not failed:
            break
        failing.update(statement.position for statement in failed + dropped)
        wider = [s for s in program.despite(frozenset(failing)) if s not in dropped]
        if wider == statements:
            break
        statements = wider
    stopped_itself = ending == "finished" and seen and seen[-1].error
    if len(seen) < expected and not stopped_itself:
        error, message = _ENDINGS[ending]
        seen.append(Observation(error=error, message=message))
    repairs = [f"Left out line {s.line} of {s.cell}, which did not finish." for s in dropped]
    return Attempt(seen, repairs)


def discreet(seen: Observation, program: Program) -> Observation:
    """Drop any name in an error that the code made up as it ran: it could spell a hidden case."""
    if not seen.error:
        return seen
    written = "\n".join(statement.source for statement in program.statements)
    known = seen.error in _OUR_ERRORS or seen.error in vars(builtins) or seen.error in written
    place = _PLACE.fullmatch(seen.where)
    return replace(
        seen,
        error=seen.error if known else "an error",
        where=seen.where if place and place[1] in f"{written} listcomp dictcomp genexpr" else "",
        line=seen.line if seen.line in written else "",
    )


@dataclass
class _Listener:
    visible: int
    hidden: list[Any]
    stand_ins: Mapping[str, Callable[..., Any]]
    watchdog: Watchdog
    seconds_left: float
    running: int = -1
    failed: set[int] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)

    def __call__(self, message: Any) -> Any:
        match message:
            # These two shape the next run, so a child that has seen hidden cases may send neither.
            case {"running": index} if not self.observations:
                self.running = index if type(index) is int else -1
            case {"failed": list(indices)} if not self.observations:
                self.running, self.failed = -1, {k for k in indices if type(k) is int}
            case {"seen": fields} if len(self.observations) < self.visible + len(self.hidden):
                self.observations.append(_observation(fields))
            # A visible case's message reaches the student, so hidden cases wait for all of those.
            case "hidden" if len(self.observations) == self.visible:
                return self.hidden
            case {"call": str(name), "arguments": arguments}:
                return self._answer(name, arguments)
        return None

    def _answer(self, name: str, packed: Any) -> dict[str, Any]:
        started = time.process_time()
        try:
            if self.seconds_left <= 0 or len(json.dumps(packed)) > MAX_STAND_IN_BYTES:
                return {"error": True}
            args, kwargs = unpack(packed)
            given = [*args, *kwargs.values()]
            if any(map(_too_large, given)):
                return {"error": True}
            with self.watchdog.limit(self.seconds_left), np.errstate(all="ignore"):
                result = self.stand_ins[name](*args, **kwargs)
            after = list(map(_state, given))
            return {"result": pack(result), "after": after}
        except (Exception, TimeUp):
            return {"error": True}
        finally:
            self.seconds_left -= time.process_time() - started


def _state(argument: Any) -> Any:
    """Return what a call may have advanced in an argument."""
    if isinstance(argument, Script):
        return {"taken": argument.taken, "episode": argument.episode, "t": argument.t}
    return argument.bit_generator.state if isinstance(argument, np.random.Generator) else None


def _too_large(argument: Any) -> bool:
    if isinstance(argument, Script):
        return max(argument.states, argument.actions) > MAX_STAND_IN_COUNT
    if isinstance(argument, np.ndarray):
        counts = (argument.dtype.kind in "iu" and np.abs(argument).max(initial=0)) or 0
        return max(counts, *argument.shape, 0) > MAX_STAND_IN_COUNT
    if isinstance(argument, list | tuple):
        return any(map(_too_large, argument))
    return isinstance(argument, int) and abs(argument) > MAX_STAND_IN_COUNT


def _observation(fields: Any) -> Observation:
    match fields:
        case {"value": value, "actions": list(actions), "changed": list(changed)} if all(
            type(action) is int for action in actions
        ):
            texts = (_text(fields.get(name, "")) for name in ("error", "message", "where", "line"))
            return Observation(value, actions, [_text(name) for name in changed[:20]], *texts)
    return Observation(error="a crash", message="it interfered with the check")


def _text(value: Any) -> str:
    return str(value)[:300].encode(errors="replace").decode()
