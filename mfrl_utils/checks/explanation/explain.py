"""From a failed verdict to its explanation. All code that runs here is a private copy."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from mfrl_utils.checks.explanation import exceptions, listing, probes
from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.isolation import undisturbed
from mfrl_utils.checks.explanation.listing import Answer
from mfrl_utils.checks.explanation.patterns import pattern
from mfrl_utils.checks.explanation.result import Clue, Explanation
from mfrl_utils.checks.explanation.runner import Function, OutOfWork, Runner
from mfrl_utils.checks.explanation.search import Repair, Search
from mfrl_utils.checks.explanation.suspects import only_suspect
from mfrl_utils.checks.explanation.updates import first_wrong_update, tables_after_each_step
from mfrl_utils.checks.observation import STUB_LEFT_IN, Observation
from mfrl_utils.checks.verdict import Key, Trial, decide, fault, shown_inputs

SECONDS = 1.7
"""On a slow machine the search ends here, before it has done all its work."""
MAX_PRINTED = 2000
_UNEXPLAINED = ("passed", "blank", "reference")


class Failure:
    """A failed answer, with the visible key and the observations that its verdict rests on."""

    def __init__(
        self,
        key: Key,
        answer: Answer,
        observations: Sequence[Observation],
        seconds: float = SECONDS,
    ) -> None:
        self.key, self.verdict = key, decide(key, observations)
        self.outcomes = [
            (trial, seen, fault(trial, seen) is not None)
            for trial, seen in zip(key.trials, observations)
        ]
        self.failures = [(trial, seen) for trial, seen, failed in self.outcomes if failed]
        # The verdict shows the part in which it recognised a mistake, which may not be the first.
        self.failures.sort(key=lambda pair: shown_inputs(pair[0]) != self.verdict.inputs)
        self.as_written = listing.read(answer)
        self.listing = listing.without_prints(self.as_written)
        self.runner = Runner(answer, seconds)

    def explain(self) -> Explanation:
        if self.verdict.status in _UNEXPLAINED or not self.failures:
            return Explanation()
        _, seen = self.failures[0]
        if seen.message == STUB_LEFT_IN:
            return Explanation()
        advice, cause = exceptions.meaning(seen, self.listing) or (None, None)
        told = Explanation(hints=list(filter(None, [advice, pattern(self.failures)])))
        with undisturbed(), suppress(OutOfWork):
            if function := self._private_copy():
                self._add_case(told, function)
                told.clues = [] if cause else self._clues()
        # The line that raised is at fault unless the search has shown that another one is.
        raised = cause or exceptions.raised_at(seen, self.listing)
        if raised and not told.clues and seen.error != "MisusedEnvError":
            told.clues = [Clue(raised, Slip.UNKNOWN.value)]
        if not (told.clues or self.verdict.diagnosis) and (unread := self._unread_arguments()):
            told.hints.append(f"Your function never uses {' or '.join(unread)}.")
        return told

    def smallest_case(self) -> Trial:
        """Return the failing trial that `explain` shows."""
        with undisturbed(), suppress(OutOfWork):
            if function := self._private_copy():
                return self._shrunk(function)
        return self.failures[0][0]

    def _private_copy(self) -> Function | None:
        """Return a copy of the function, if there is one that fails as the original does."""
        trial, _ = self.failures[0]
        function = self.runner.function(self.listing) if self.listing else None
        return function if function and self._fails_alike(function, trial) else None

    def _fails_alike(self, function: Function, trial: Trial) -> bool:
        seen = self.runner.observe(function, trial.call)
        return seen.error == self.failures[0][1].error and fault(trial, seen) is not None

    def _shrunk(self, function: Function) -> Trial:
        first = self.failures[0][0]
        shorter = (trial for trial in self._shorter(first) if self._fails_alike(function, trial))
        return next(shorter, first)

    def _shorter(self, first: Trial) -> Iterator[Trial]:
        size = probes.size(first.call)
        if first.judge:
            yield from probes.openings(first, 1, 2, 3, 4, 6, 10)
        else:
            same_part = (trial for trial in self.key.shorter if trial.part == first.part)
            yield from (trial for trial in same_part if probes.size(trial.call) < size)

    def _add_case(self, told: Explanation, function: Function) -> None:
        trial, output = self._shrunk(function), io.StringIO()

        def record(*values: Any, sep: str = " ", end: str = "\n", **_: Any) -> None:
            if output.tell() <= MAX_PRINTED:
                print(*values, sep=sep, end=end, file=output)

        printing = self.runner.function(self.as_written, print=record, display=record)
        seen = self.runner.observe(printing or function, trial.call)
        printed = output.getvalue().rstrip()
        told.printed = printed if len(printed) <= MAX_PRINTED else printed[:MAX_PRINTED] + "…"
        if found := fault(trial, seen):
            told.inputs = shown_inputs(trial)
            told.difference = None if seen.error else found.difference
        if trial.tables and not seen.error:
            tables = tables_after_each_step(function, trial.call)
            told.wrong_update = first_wrong_update(trial, seen, tables)

    def _clues(self) -> list[Clue]:
        search = Search(self.runner, self.key, self.listing, fixed=self.key.earlier)
        if self.verdict.diagnosis:  # That says enough already, so only a sure line is added.
            repair = search.single_edit()
            is_sure = repair and repair.is_unique and repair.edits[0].slip != Slip.MISSING
            return _clues_from(repair) if repair and is_sure else []
        if repair := search.repair():
            return _clues_from(repair)
        outcomes = [outcome for outcome in self.outcomes if outcome[0].is_exact]
        place = None if self.failures[0][1].error else only_suspect(search.code, outcomes)
        return [Clue(place, Slip.UNKNOWN.value)] if place else []

    def _unread_arguments(self) -> list[str]:
        words = re.findall(r"\w+", listing.source(self.listing))
        return [
            f"`{name}`" for name in self.failures[0][0].call.arguments if words.count(name) == 1
        ]


def _clues_from(repair: Repair) -> list[Clue]:
    by_place = {edit.place: Clue(edit.place, edit.slip.value) for edit in reversed(repair.edits)}
    return sorted(by_place.values(), key=lambda clue: clue.place.number)


def explain(
    key: Key,
    answer: Answer,
    observations: Sequence[Observation],
    seconds: float = SECONDS,
) -> Explanation:
    """Explain why an answer gave these observations on a key's visible trials."""
    try:
        return Failure(key, answer, observations, seconds).explain()
    except Exception:  # Code can be stranger than the search allows for. The verdict stands.
        return Explanation()
