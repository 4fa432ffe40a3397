"""Running thousands of edited versions of a function quickly, and within a budget."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Call, Script
from mfrl_utils.checks.explanation.edits import Edit
from mfrl_utils.checks.explanation.isolation import Globals
from mfrl_utils.checks.explanation.listing import (
    COUNTED,
    TICK,
    Answer,
    Line,
    Listing,
    stoppable_source,
)
from mfrl_utils.checks.observation import Observation, TimeUp, observe, plain

Function = Callable[..., Any]

# Work is counted, not timed, so that a busy machine finds the same. A unit is about a microsecond.
CALL_WORK, TICK_WORK, LINE_WORK = 40, 10, 35
ROUND_TRIP_WORK = 500
MAX_TICKS = 30_000
_RUN_SECONDS = 0.1
"""A list that doubles at each tick is stopped by this, long before it fills the memory."""
_TICKS_PER_NUMBER = 6
"""An edit may loop this often for each number in its input, even if the original never ran."""
_BATCH = 48
_CHOICE = "__edit__"
_cpu_time = time.perf_counter if sys.platform == "emscripten" else time.thread_time


class OutOfWork(BaseException):
    """The search has used up its work or its time."""


class Runner:
    """Compiles listings in a private namespace, calls them, and keeps count of the work."""

    def __init__(self, answer: Answer, seconds: float) -> None:
        self.name, self._globals = answer.name, Globals(answer)
        self._round_trips = answer.round_trips
        self._stand_ins = {name: self._charged(right) for name, right in answer.stand_ins.items()}
        self.work, self.work_limit = 0.0, math.inf
        self.ticks, self.tick_limit = 0, MAX_TICKS
        self._sizes: dict[int, int] = {}
        self._deadline, self._run_deadline = time.perf_counter() + seconds, math.inf

    def spend(self, work: float) -> None:
        self.work += work
        if self.work > self.work_limit or time.perf_counter() > self._deadline:
            raise OutOfWork

    def define(self, code: Any, **hooks: Any) -> Function:
        """Run definitions, given as source or as a tree, and return the function under test."""
        namespace: dict[str, Any] = {TICK: self._tick, COUNTED: self._counted}
        namespace |= self._globals.fresh() | self._stand_ins | hooks
        exec(compile(code, "<edited>", "exec", dont_inherit=True), namespace)
        return namespace[self.name]

    def function(self, listing: Listing, **hooks: Any) -> Function | None:
        """Return the listing's function, or None if the listing is not valid Python."""
        self.spend(LINE_WORK * len(listing))
        try:
            return self.define(stoppable_source(listing), **hooks)
        except Exception:
            return None

    def variants(
        self, listing: Listing, edits: Iterable[Edit], **hooks: Any
    ) -> Iterator[tuple[Edit, Function]]:
        """Yield each edit with the function that it makes.

        Compiling costs more than running. So the edits of one line are compiled together, as
        branches, of which a global variable selects one.
        """
        batches: dict[tuple[int, str], list[Edit]] = defaultdict(list)
        for edit in edits:
            if (slot := _slot(listing, edit)) is not None:
                batches[slot].append(edit)
            elif function := self.function(edit.applied(listing), **hooks):
                yield edit, function
        for (index, head), same_line in batches.items():
            for start in range(0, len(same_line), _BATCH):
                batch = same_line[start : start + _BATCH]
                yield from self._batch(listing, index, head, batch, hooks)

    def run(self, function: Function, call: Call) -> Observation:
        """Observe one call quickly: changed arguments and the line of an error go unnoticed."""
        positional, keywords = call.fresh_arguments()
        if id(call) not in self._sizes:
            self._sizes[id(call)] = _count_numbers(call.arguments)
        ticks = max(self.tick_limit, _TICKS_PER_NUMBER * self._sizes[id(call)])
        try:
            seen = Observation(plain(self._limited(function, ticks, positional.values(), keywords)))
        except (Exception, TimeUp) as error:
            seen = Observation(error=type(error).__name__)
        if script := Script.among(positional | keywords):
            seen.actions = script.taken
        self.spend(0)
        return seen

    def observe(self, function: Function, call: Call) -> Observation:
        """Observe a call exactly as a check does."""
        seen = observe(lambda *args, **named: self._limited(function, MAX_TICKS, args, named), call)
        self.spend(10 * CALL_WORK)
        return seen

    def _limited(self, function: Function, ticks: int, args: Any, keywords: Any) -> Any:
        self.ticks, self._ticks_allowed, self._run_deadline = 0, ticks, math.inf
        try:
            return function(*args, **keywords)
        finally:
            self.work += CALL_WORK + TICK_WORK * self.ticks

    def _charged(self, stand_in: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            before = self._round_trips()
            try:
                return stand_in(*args, **kwargs)
            finally:
                self.work += CALL_WORK + ROUND_TRIP_WORK * (self._round_trips() - before)

        return call

    def _tick(self) -> bool:
        self.ticks += 1
        if self.ticks == 8:  # Most runs are shorter, and need never read the clock.
            self._run_deadline = _cpu_time() + _RUN_SECONDS
        if self.ticks > self._ticks_allowed or (
            self.ticks > 8 and _cpu_time() > self._run_deadline
        ):
            raise TimeUp
        return True

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._tick()
            yield item

    def _batch(
        self, listing: Listing, index: int, head: str, edits: list[Edit], hooks: dict[str, Any]
    ) -> Iterator[tuple[Edit, Function]]:
        branches = _branches(listing[index], head, [edit.changes[index] for edit in edits])
        function = self.function([*listing[:index], *branches, *listing[index + 1 :]], **hooks)
        if function:
            yield from ((edit, _selecting(function, k)) for k, edit in enumerate(edits))
        elif len(edits) > 1:  # One of them is a syntax error.
            yield from self._batch(listing, index, head, edits[: len(edits) // 2], hooks)
            yield from self._batch(listing, index, head, edits[len(edits) // 2 :], hooks)


def _head(line: Line) -> str:
    """Return what precedes the expression of a block's header. A statement has nothing."""
    if not line.text.endswith(":"):
        return ""
    word = " in " if line.text.startswith("for ") else " "
    return "".join(line.text.partition(word)[:2])


def _slot(listing: Listing, edit: Edit) -> tuple[int, str] | None:
    """Return the line and its head, if the edit can be one branch among others at that line."""
    if len(edit.changes) > 1:
        return None
    [(index, lines)] = edit.changes.items()
    old, head = listing[index], _head(listing[index])
    # A line outside any function runs before a branch has been selected.
    if old.depth == 0 or (head and len(lines) != 1):
        return None
    fits = all((_head(line), line.depth) == (head, old.depth) for line in lines)
    return (index, head) if fits else None


def _branches(line: Line, head: str, versions: list[list[Line]]) -> list[Line]:
    if head:
        choices = (
            f"({new.text[len(head) : -1]}) if {_CHOICE} == {k} else "
            for k, [new] in enumerate(versions)
        )
        return [line._replace(text=f"{head}{''.join(choices)}None:")] + [
            line._replace(depth=line.depth + 1, text="#")  # So that each is counted as work.
        ] * len(versions)
    branches = []
    for k, version in enumerate(versions):
        statements = "; ".join(new.text for new in version) or "pass"
        branches.append(
            line._replace(text=f"{'elif' if k else 'if'} {_CHOICE} == {k}: {statements}")
        )
    return branches


def _selecting(function: Function, k: int) -> Function:
    def variant(*args: Any, **kwargs: Any) -> Any:
        function.__globals__[_CHOICE] = k
        return function(*args, **kwargs)

    return variant


def _count_numbers(value: Any) -> int:
    if isinstance(value, Script):
        return _count_numbers(value.episodes)
    if isinstance(value, dict | list | tuple):
        return sum(map(_count_numbers, value.values() if isinstance(value, dict) else value))
    return value.size if isinstance(value, np.ndarray) else 1
