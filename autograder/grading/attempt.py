"""One run of one answer in the sandbox. Nothing that the child sends is trusted.

`child.py` describes the messages.
"""

import base64
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.grading.stand_in_server import StandInServer
from autograder.intake import Program, Statement
from autograder.sandbox import Ending, Limits, Sandbox
from mfrl_utils.checks.observation import Observation

MAX_LEFT_OUT = 3
"""How many fatal or endless statements one attempt leaves out before it gives up."""
MAX_KILLS = 3
"""How often a child may be killed from outside, as when the machine runs out of memory."""

_MAX_TEXT = 300
_LIMIT_ERRORS = {
    "time": Observation(error="TimeUp"),
    "memory": Observation(error="MemoryError", message="it needed more memory than the limit"),
}


@dataclass
class Attempt:
    """What a child reported, and how it ended."""

    observations: list[Observation] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    """The earlier exercises that the answer may call."""
    failures: dict[Statement, Observation] = field(default_factory=dict)
    """The statements of the slice that raised."""
    left_out: list[Statement] = field(default_factory=list)
    """Those of the slice that were not run, because they had ended a child."""
    refused: set[str] = field(default_factory=set)
    """The stand-ins that could not take a call."""
    cut_short: Ending | None = None
    """How the child ended, if that was before its last case."""


class Submission:
    """Runs one student's code. A statement that does not finish is paid for only once."""

    def __init__(self, sandbox: Sandbox, limits: Limits, helpers: Mapping[str, bytes]) -> None:
        self.sandbox, self.limits = sandbox, limits
        self.repairs: list[str] = []
        self._files = {name: base64.b64encode(data).decode() for name, data in helpers.items()}
        self._fatal: set[Statement] = set()
        self._slow: set[Statement] = set()  # Only too slow to run outside a slice.

    def attempt(
        self,
        program: Program,
        request: dict[str, Any],
        *,
        whole_prefix: bool = False,
        hidden: Sequence[Any] = (),
        stand_ins: Mapping[str, Callable[..., Any]] | None = None,
        statistical: Container[int] = (),
        seconds: float | None = None,
    ) -> Attempt:
        """Observe the request's test or calls, then the `hidden` calls.

        `statistical` holds the indices of the calls that are judged by their distribution.
        """
        limits = replace(self.limits, cpu_seconds=seconds or self.limits.cpu_seconds)
        stand_ins, sliced = stand_ins or {}, set(program.statements)
        visible = len(request["calls"]) if "calls" in request else 1
        request = request | {
            "files": self._files,
            "stand_ins": list(stand_ins),
            "seconds": limits.cpu_seconds,
        }
        kills = left_out = 0
        while True:
            statements = [
                statement
                for statement in (program.prefix if whole_prefix else program.statements)
                if statement.essential or statement not in self._fatal
                if statement in sliced or statement not in self._slow
            ]
            request["statements"] = [[s.source, s.line, s in sliced] for s in statements]
            with StandInServer(stand_ins, limits.cpu_seconds) as server:
                listener = _Listener(statements, visible, hidden, server, statistical)
                ending = self.sandbox.run(request, limits, listener)
            running = listener.running
            if ending == "killed":
                kills += 1
                if kills < MAX_KILLS:
                    continue
                break
            if running is None or running.essential or left_out == MAX_LEFT_OUT:
                break
            left_out += 1
            self._fatal.add(running)
            self.repairs.append(
                f"Left out line {running.line} of {running.cell}, which did not finish."
            )

        made = listener.attempt
        self._slow |= {s for s, seen in made.failures.items() if seen.error == "TimeUp"}
        made.failures = {s: seen for s, seen in made.failures.items() if s in sliced}
        made.left_out = [s for s in program.statements if s not in statements]
        made.refused = (made.refused | server.refused) & stand_ins.keys()
        _explain_ending(made, ending, expected=visible + len(hidden))
        return made


def _explain_ending(made: Attempt, ending: Ending, expected: int) -> None:
    seen = made.observations
    stopped_itself = ending == "finished" and seen and seen[-1].error
    if len(seen) < expected and not stopped_itself:
        made.cut_short = ending
        if ending in _LIMIT_ERRORS:
            seen.append(replace(_LIMIT_ERRORS[ending]))


class _Listener:
    def __init__(
        self,
        statements: Sequence[Statement],
        visible: int,
        hidden: Sequence[Any],
        server: StandInServer,
        statistical: Container[int] = (),
    ) -> None:
        self.attempt = Attempt()
        self.running: Statement | None = None
        self._statements = dict(enumerate(statements))
        self._visible, self._hidden, self._server = visible, list(hidden), server
        self._statistical = statistical
        self._is_ready = False

    def __call__(self, message: Any) -> Any:
        seen = self.attempt.observations
        match message:
            case {"call": str()}:
                return self._server.call(message, is_statistical=len(seen) in self._statistical)
            case {"returned": _} | {"raised": _}:
                return self._server.resume(message)
            case {"refused": str(name)}:
                self.attempt.refused.add(name)
            # These two shape the next run, so a child that has seen hidden cases may send neither.
            case {"running": int(index)} if not self._is_ready:
                self.running = self._statements.get(index)
            case {"failed": list(failures), "uses": list(uses)} if not self._is_ready:
                self.running, self._is_ready = None, True
                self.attempt.uses = [name for name in uses if isinstance(name, str)]
                for failure in failures:
                    self._note_failure(failure)
            case {"seen": fields} if self._is_ready:
                if len(seen) < self._visible + len(self._hidden):
                    seen.append(_observation(fields))
            # A visible case's message reaches the student, so hidden cases wait for all of those.
            case "hidden" if self._is_ready and len(seen) == self._visible:
                return self._hidden
        return None

    def _note_failure(self, failure: Any) -> None:
        match failure:
            case [int(index), fields] if index in self._statements:
                self.attempt.failures[self._statements[index]] = _observation(fields)


def _observation(fields: Any) -> Observation:
    match fields:
        case {"value": value, "actions": list(actions), "changed": list(changed)} if all(
            type(action) is int for action in actions
        ):
            names = ("error", "message", "where", "line")
            texts = {name: str(fields.get(name, ""))[:_MAX_TEXT] for name in names}
            return Observation(value, actions, [str(n)[:_MAX_TEXT] for n in changed[:20]], **texts)
    return Observation(error="ValueError", message="it interfered with the check")
