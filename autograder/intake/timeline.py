"""A notebook's top-level statements in order, indexed by the names that they affect."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from autograder.intake.chunks import ALWAYS, Chunk
from autograder.intake.model import Unreadable

MAX_STEPS = 1_000_000


class TimelineEntry(NamedTuple):
    chunk: Chunk
    cell_index: int  # among the code cells
    given: bool = False  # it is the lesson's code, not the student's
    blank: bool = False  # it is a definition that the student has not filled in
    restored: bool = False  # the submission lacks it


@dataclass(frozen=True, order=True)
class Event:
    """A statement binds or changes a name."""

    position: int
    binds: bool
    through: str = ""  # the function that does it, when the statement only calls that


class Timeline:
    def __init__(self, entries: list[TimelineEntry]) -> None:
        self.entries = entries
        self.imported: set[str] = set()
        self.functions = {name for entry in entries for name in entry.chunk.names.defines}
        self.reused: dict[int, set[str]] = {}  # position -> names of ours bound as variables
        self._steps = 0
        self._direct: dict[str, list[Event]] = defaultdict(list)
        self._events: dict[str, list[Event]] = {}
        self._calls: dict[str, list[int]] = defaultdict(list)
        self._writers: dict[str, set[str]] = defaultdict(set)
        self._uses: dict[str, set[str]] = defaultdict(set)
        self._used_by: dict[str, set[str]] = defaultdict(set)
        self._parameters: dict[str, set[int | str]] = {}
        self._makers = {ALWAYS}
        for entry in entries:
            self._note_functions(entry.chunk)
        self._note_events()

    def spend(self, steps: int) -> None:
        """Keep count of the work, which contrived code could make grow faster than its size."""
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Unreadable(
                f"The notebook's code is too entangled: tracing it took over {MAX_STEPS:,} steps."
            )

    def binds_function(self, chunk: Chunk, name: str) -> bool:
        condition = chunk.function_if
        return (
            name in chunk.names.defines or condition in self._makers or condition in self.functions
        )

    def events(self, name: str) -> list[Event]:
        if name not in self._events:
            indirect = [
                Event(position, True, writer)
                for writer in self._writers.get(name, ())
                for caller in self.callers(writer)
                for position in self._calls.get(caller, ())
            ]
            self.spend(len(indirect))
            events = self._direct.get(name, [])
            # A stub never displaces an answer, whichever comes first.
            if any(event.binds and not self.entries[event.position].blank for event in events):
                events = [event for event in events if not self.entries[event.position].blank]
            self._events[name] = sorted(events + indirect)
        return self._events[name]

    def callers(self, function: str) -> set[str]:
        """The function and all that may call it."""
        return self._closure([function], self._used_by)

    def callees(self, function: str) -> set[str]:
        """The function and all that it may use."""
        return self._closure([function], self._uses)

    def _closure(self, start: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
        found = set(start)
        pending = list(found)
        while pending:
            neighbours = edges.get(pending.pop(), set())
            self.spend(len(neighbours))
            pending += neighbours - found
            found |= neighbours
        return found

    def _note_functions(self, chunk: Chunk) -> None:
        names = chunk.names
        if not (names.later or names.writes or names.changed_parameters or chunk.makes_functions):
            return
        for function in names.defines or names.binds:
            self.spend(len(names.later) + len(names.writes))
            self._uses[function] |= names.later
            self._parameters[function] = names.changed_parameters
            for name in names.later:
                self._used_by[name].add(function)
            for name in names.writes:
                self._writers[name].add(function)
            if chunk.makes_functions:
                self._makers.add(f"{function}()")

    def _note_events(self) -> None:
        ours: set[str] = set()
        wholes: dict[str, set[str]] = {}
        libraries = {name for entry in self.entries for name in entry.chunk.names.imports}
        for position, entry in enumerate(self.entries):
            names = entry.chunk.names
            self.imported |= names.imports
            for name in names.binds:
                wholes.pop(name, None)
                if self.binds_function(entry.chunk, name):
                    self.functions.add(name)
                elif entry.given:
                    ours.discard(name)
                elif name in ours:
                    self.reused.setdefault(position, set()).add(name)
                    continue
                else:
                    self.imported.discard(name)
                self._direct[name].append(Event(position, True))
            if entry.given or entry.blank:
                ours |= names.defines
            for part, whole in names.views:
                wholes.setdefault(part, set()).add(whole)
            for name in names.calls:
                self._calls[name].append(position)
            changed = names.changes | {
                name
                for callee, parameter, name in names.passes
                if parameter in self._parameters.get(callee, ())
            }
            if changed:
                # `plt.plot(...)` fills nothing, and nobody's patch to a library is honoured.
                for name in self._closure(changed, wholes) - self.imported - names.binds:
                    if self._direct[name] or name not in libraries:  # else, imported further down
                        self._direct[name].append(Event(position, False))
        for name in self.imported:
            self._writers.pop(name, None)
