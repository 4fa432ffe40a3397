"""Finding the faulty lines, by trying small edits of the student's code on the visible cases.

1. Single edits, likeliest first, until one passes.
2. Freed decisions (`branches`), for a condition that no small edit mends.
3. Two edits. Those that get more entries right are leads, and each is searched in turn.
4. Failing that, a lead that mends a whole part, or one of several outputs, and breaks nothing.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from mfrl_utils.checks.explanation import array_rules, branches, formula_rules, statement_rules
from mfrl_utils.checks.explanation.edits import Edit
from mfrl_utils.checks.explanation.listing import Listing
from mfrl_utils.checks.explanation.rules import Rule, edits
from mfrl_utils.checks.explanation.runner import MAX_TICKS, Function, OutOfWork, Runner
from mfrl_utils.checks.explanation.sites import Code
from mfrl_utils.checks.explanation.survey import survey
from mfrl_utils.checks.explanation.testing import Tests, share_right
from mfrl_utils.checks.verdict import Key, Trial

WORK = 3_200_000
"""In the runner's units. `python -m benchmarks tutor` shows what this takes in seconds."""
_SHARE_FOR_SINGLE_EDITS, _SHARE_FOR_BRANCHES, _SHARE_FOR_LEADS = 0.55, 0.1, 0.2
_EDIT_WORK, _SITE_WORK = 25, 8
_RULES = formula_rules.RULES + array_rules.RULES + statement_rules.RULES
_TIERS = [[rule for rule in _RULES if int(rule.cost) == tier] for tier in (1, 2, 3)]
_PROBES_FOR_PROGRESS, _LEADS_CHECKED, _LEADS_SEARCHED_WIDELY = 12, 25, 3
_RIVAL_MARGIN = 0.15


@dataclass
class Repair:
    edits: list[Edit]
    is_unique: bool = True
    """False if an edit of another line, about as likely, does as well."""
    function: Function | None = None
    """The mended function, if it passes. It is for checking with, and is never shown."""


@dataclass
class _Suspect:
    """A wrong function, and what has been learned by editing it."""

    code: Code
    function: Function
    failing: list[Trial]
    """The exact trials on which its values are wrong."""
    changers: list[tuple[Edit, Function]] = field(default_factory=list)
    """The edits that did not pass, but changed a wrong result without raising."""


class Search:
    def __init__(self, runner: Runner, key: Key, fixed: Collection[str]) -> None:
        """The functions named in `fixed` are run but not edited."""
        self.runner, self.key, self.fixed = runner, key, fixed
        self.tests = Tests(runner, key.trials)
        self._end = runner.work + WORK
        self.code: Code | None = None
        """The student's own code, once it has been surveyed."""

    def repair(self, listing: Listing, *, single: bool = False) -> Repair | None:
        """Look for a repair: with `single`, for just one edit."""
        suspect, leads = None, []
        with self._budget(_SHARE_FOR_SINGLE_EDITS):
            if suspect := self._suspect(listing):
                self.code = suspect.code
                if repair := self._single(suspect, _TIERS):
                    return repair
        if single or not suspect:
            return None
        with self._budget(_SHARE_FOR_BRANCHES):
            if repair := self._branch(suspect):
                return repair
        gains: list[tuple[float, Edit, Function]] = []
        with self._budget(_SHARE_FOR_LEADS):
            gains.extend(self._gains(suspect))
        with self._budget(1):
            leads = self._leads(suspect, gains)
        partial = None
        with self._budget(1):
            partial = self._partial(suspect, leads)
            if repair := self._second(suspect, leads):
                return repair
        return partial

    @contextmanager
    def _budget(self, share: float) -> Iterator[None]:
        self.runner.work_limit = min(self._end, self.runner.work + share * WORK)
        with suppress(OutOfWork):
            yield

    def _suspect(self, listing: Listing) -> _Suspect | None:
        function = self.runner.function(listing)
        if not function:
            return None
        self.runner.tick_limit = MAX_TICKS // 10
        trials = self.tests.exact or self.key.trials
        found = survey(self.runner, listing, [trial.call for trial in trials])
        failing = [t for t in self.tests.exact if self.tests.share(function, t) < 1]
        self.runner.tick_limit = 3 * found.most_ticks
        # A line without an expression, such as `break`, leaves no trace of having run.
        ran = set().union(*found.lines_run)
        editable = {
            k
            for k, line in enumerate(listing)
            if line.place().function not in self.fixed
            and (k in ran or line.text in ("break", "continue") or line.text.endswith(":"))
        }
        return _Suspect(Code(listing, found, editable), function, failing)

    def _edits(self, suspect: _Suspect, rules: list[Rule]) -> list[Edit]:
        self.runner.spend(_SITE_WORK * len(suspect.code.sites) * len(rules) / 4)
        made = list(edits(rules, suspect.code))
        self.runner.spend(_EDIT_WORK * len(made))
        return made

    def _single(self, suspect: _Suspect, tiers: list[list[Rule]]) -> Repair | None:
        first = suspect.failing[0] if suspect.failing else None
        before = first and self.runner.run(suspect.function, first.call)
        for rules in tiers:
            passing: list[tuple[Edit, Function]] = []
            try:
                made = self._edits(suspect, rules)
                for edit, function in self.runner.variants(suspect.code.listing, made):
                    if any(_outranks(other, edit) for other, _ in passing):
                        continue
                    seen = first and self.runner.run(function, first.call)
                    if first and seen and share_right(first, seen) < 1:
                        if not seen.error and seen != before:
                            suspect.changers.append((edit, function))
                    elif self.tests.has_right_values(function) and self.tests.passes(function):
                        passing.append((edit, function))
                    elif first:
                        suspect.changers.insert(0, (edit, function))
            except OutOfWork:
                if not passing:
                    raise
            if passing:
                return self._likeliest(passing)
        return None

    def _likeliest(self, passing: list[tuple[Edit, Function]]) -> Repair:
        def cost(edit: Edit) -> float:
            """A helper is less often at fault than the answer, and a later line more often."""
            in_helper = edit.place.function != self.key.function
            return edit.cost + (0.3 if in_helper else 0) - 0.0001 * edit.place.number

        best, function = min(passing, key=lambda pair: cost(pair[0]))
        rivals = [edit for edit, _ in passing if cost(edit) < cost(best) + _RIVAL_MARGIN]
        return Repair([best], all(edit.place == best.place for edit in rivals), function)

    def _branch(self, suspect: _Suspect) -> Repair | None:
        if not suspect.failing:
            return None
        choices, made = branches.Choices(), self._edits(suspect, branches.RULES)
        variants = self.runner.variants(suspect.code.listing, made, **{branches.CHOOSE: choices})
        passing = [
            (edit, function)
            for edit, function in variants
            if branches.can_be_right(function, choices, self.tests, suspect.failing)
        ]
        if not passing:
            return None
        repair = self._likeliest(passing)
        return Repair(repair.edits, repair.is_unique)

    def _gains(self, suspect: _Suspect) -> Iterator[tuple[float, Edit, Function]]:
        """Yield how much each edit mends on a sample of the cases and probes that fail."""
        probes = suspect.failing + self.key.shorter + self.key.simpler
        wrong = [(t, share) for t in probes if (share := self.tests.share(suspect.function, t)) < 1]
        sample = wrong[:: 1 + len(wrong) // _PROBES_FOR_PROGRESS]
        for edit, function in suspect.changers:
            gain = sum(self.tests.share(function, trial) - share for trial, share in sample)
            yield gain / len(sample), edit, function

    def _leads(
        self, suspect: _Suspect, gains: list[tuple[float, Edit, Function]]
    ) -> list[tuple[Edit, Function]]:
        """Rank the most promising edits by all cases and probes, where a loss counts double."""
        probes = self.tests.exact + (self.key.shorter + self.key.simpler)[::2]
        before = [self.tests.share(suspect.function, trial) for trial in probes]
        gains.sort(key=lambda gain: (-round(gain[0], 6), gain[1].cost))
        ranked = {}
        for gain, edit, function in gains[:_LEADS_CHECKED]:
            if gain > 0:
                after = tuple(self.tests.share(function, trial) for trial in probes)
                changes = [new - old for old, new in zip(before, after)]
                score = sum(change if change > 0 else 2 * change for change in changes)
                ranked.setdefault(
                    (after, edit.place), (-round(score, 6), edit.cost, edit, function)
                )
        best = sorted(ranked.values(), key=lambda entry: entry[:2])
        return [(edit, function) for score, _, edit, function in best if score < 0]

    def _second(self, suspect: _Suspect, leads: list[tuple[Edit, Function]]) -> Repair | None:
        others = sorted(suspect.changers, key=lambda pair: pair[0].cost)
        for k, (lead, _) in enumerate(leads + others):
            tiers = _TIERS[:2] if k < min(len(leads), _LEADS_SEARCHED_WIDELY) else _TIERS[:1]
            mended = self._suspect(lead.applied(suspect.code.listing))
            if mended and (repair := self._single(mended, tiers) or self._branch(mended)):
                return Repair([lead, *repair.edits], repair.is_unique, repair.function)
        return None

    def _partial(self, suspect: _Suspect, leads: list[tuple[Edit, Function]]) -> Repair | None:
        before = [self.tests.share(suspect.function, trial) for trial in self.tests.exact]
        for edit, function in leads[:1]:
            after = [self.tests.share(function, trial) for trial in self.tests.exact]
            mended = sum(old < 1 == new for old, new in zip(before, after))
            if mended and all(new >= old for old, new in zip(before, after)):
                return Repair([edit], is_unique=False)
        return None


def _outranks(passing: Edit, edit: Edit) -> bool:
    """Say whether an edit need not be tried, since it could not change what is reported."""
    same_line = passing.place == edit.place
    return edit.cost >= passing.cost + (0 if same_line else 0.3 + _RIVAL_MARGIN)
