"""Pick the statements that some names depend on."""

import builtins
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator

from autograder.intake.timeline import Event, Timeline

_BUILTINS = frozenset(vars(builtins))


class Slice:
    """The statements that make names what they are just before the position `cutoff`.

    It is read from the syntax, so it can miss one. `prefix` is the remedy.
    """

    def __init__(self, timeline: Timeline, cutoff: int, leave: Collection[str] = ()) -> None:
        """The names in `leave` are noted when they are reached, but not traced."""
        self.reached: set[str] = set()
        self._timeline = timeline
        self._cutoff = cutoff
        self._leave = leave
        self._function, self._definition = "", -1
        self._experiments: set[str] = set()
        self._self_filling: set[str] = set()
        self._chosen: set[int] = set()
        self._pending: list[tuple[str, int]] = []
        self._asked: set[tuple[str, int]] = set()
        self._followed: set[tuple[str, int]] = set()

    def pin(self, function: str, definition: int, alone: bool) -> None:
        """Take the function from the statement at `definition`, whatever rebinds it later.

        `alone` says that the test reads nothing else. A statement that calls the function is then
        the student trying it out, and is left out even if it also changes something.
        """
        self._function, self._definition = function, definition
        if alone:
            self._experiments = self._timeline.callers(function)
            # A cache or a counter that the answer keeps does not need its earlier calls.
            self._self_filling = self._timeline.callees(function)

    def add(self, names: Iterable[str]) -> None:
        self._ask(sorted(names), self._cutoff)
        while self._pending:
            name, at = self._pending.pop()
            self.reached.add(name)
            if name in self._leave:
                continue
            positions = list(self._sources(name, at))
            if not positions and name != "*":
                self._ask(["*"], at if name in _BUILTINS else len(self._timeline.entries))
            for position in positions:
                self._choose(position, at)

    def positions(self) -> list[int]:
        """The chosen statements, in the order in which to run them."""
        entries = self._timeline.entries
        positions = sorted(self._chosen, key=lambda position: (self._rank(position), position))
        # A statement that is needed for one name may, in passing, overwrite a name of ours.
        overwritten = {name for p in positions for name in self._timeline.reused.get(p, ())}
        again = [p for p in positions if entries[p].chunk.names.defines & overwritten]
        return positions + again

    def prefix(self) -> list[int]:
        """The slice and the student's other statements before the cutoff, as in the notebook.

        Of the lesson's statements, only those that the student's may need are added.
        """
        entries = self._timeline.entries
        own = {
            position
            for position, entry in enumerate(entries[: self._cutoff])
            if not (entry.given or entry.blank)
            if position <= self._definition or self._function not in entry.chunk.names.binds
        }
        needed: set[str] = set()
        for position in own:
            names = entries[position].chunk.names
            # If binding a name again fails, the lesson's value of it is still in force.
            needed |= names.reads | names.later | (names.binds & self.reached)
        positions = own | self._chosen
        for position in reversed(range(self._cutoff)):
            entry = entries[position]
            names = entry.chunk.names
            if entry.given and not entry.blank and needed & (names.binds | names.changes):
                positions.add(position)
                needed |= names.reads | names.later
        return sorted(positions)

    def _rank(self, position: int) -> int:
        entry = self._timeline.entries[position]
        names = entry.chunk.names
        if any(not name.isidentifier() for name in names.binds - {"*"}):
            return 0  # it writes a file, which an import may need
        if "*" in names.imports:
            return 1  # so that it cannot displace a name that is bound explicitly
        if entry.given and entry.chunk.is_import:
            return 2
        given_helper = entry.given and entry.chunk.body is not None
        return 3 if given_helper and names.reads <= self._timeline.imported | _BUILTINS else 4

    def _ask(self, names: Iterable[str], at: int) -> None:
        for name in names:
            self._timeline.spend(1)
            if (name, at) not in self._asked:
                self._asked.add((name, at))
                self._pending.append((name, at))

    def _choose(self, position: int, at: int) -> None:
        """`at` is where the statement's result is used, and so where its functions may run."""
        self._timeline.spend(1)
        chunk = self._timeline.entries[position].chunk
        names = chunk.names
        # After `max = 3` in some scratch cell, a call of `max` still means the built-in.
        shadowed = ((names.calls | names.later_calls) & _BUILTINS) - self._timeline.functions
        later = sorted(names.later - shadowed)
        self._ask(later, at)
        if position not in self._chosen:
            self._chosen.add(position)
            self._ask(sorted(names.reads - shadowed), position)
            self._ask(later, self._cutoff)
            files = [name for name in sorted(names.files) if self._timeline.events(name)]
            self._ask(files, self._cutoff)
            if chunk.body is None:
                self._ask(later, position)
            if shadowed:  # a star import may have brought another `sum` or `max`
                self._ask(["*"], position)

    def _sources(self, name: str, at: int) -> Iterator[int]:
        """The statements that give a name its value at a position."""
        events = self._timeline.events(name)
        end = bisect_left(events, at, key=lambda event: event.position)
        if name == self._function and at > self._definition:
            yield self._definition
            self._timeline.spend(end)
            for event in events[:end]:
                if event.position > self._definition and not event.binds and self._counts(event):
                    yield event.position
            return
        bound = False
        for index in reversed(range(end)):
            event = events[index]
            self._timeline.spend(1)
            if not self._counts(event):
                continue
            yield event.position
            bound |= event.binds
            if self._replaces(name, event) or (name, index) in self._followed:
                return
            self._followed.add((name, index))
        if not bound and name not in _BUILTINS and name != "*":
            yield from self._later_sources(name, events[end:])

    def _later_sources(self, name: str, events: list[Event]) -> Iterator[int]:
        """The first binding that comes too late, with what fills it."""
        self._timeline.spend(len(events))
        bound = False
        for event in events:
            if bound and self._replaces(name, event):
                return
            if (bound or event.binds) and self._counts(event):
                bound = True
                yield event.position

    def _replaces(self, name: str, event: Event) -> bool:
        chunk = self._timeline.entries[event.position].chunk
        # `import scipy.stats` adds to what `import scipy.special` bound.
        adds = chunk.is_import and (name == "*" or f"{name}." in chunk.source)
        binds = chunk.replaces and name in chunk.names.binds
        return binds and not adds

    def _counts(self, event: Event) -> bool:
        chunk = self._timeline.entries[event.position].chunk
        if event.through in self._self_filling:
            return False
        if event.binds and not event.through and chunk.replaces:
            return True
        return bool(chunk.names.defines) or chunk.names.calls.isdisjoint(self._experiments)
