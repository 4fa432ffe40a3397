"""Finding the faulty lines, by trying small edits of the student's code on the visible cases.

The stages run in this order, each with a share of the work, until one finds a repair:

1. Single edits of the first two tiers.
2. Freed decisions (`branches`), for a condition that no small edit mends.
3. Leads: edits that get more entries right. Each is searched for a second edit.
4. Single edits of the third tier.
5. Any other pair of likely edits.

Failing those, a lead counts if it mends many cases, or one of several outputs, and spoils none.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from mfrl_utils.checks.explanation import array_rules, branches, formula_rules, statement_rules
from mfrl_utils.checks.explanation.edits import Edit, Slip
from mfrl_utils.checks.explanation.listing import Listing
from mfrl_utils.checks.explanation.probes import size, spread
from mfrl_utils.checks.explanation.rules import Rule, edits
from mfrl_utils.checks.explanation.runner import MAX_TICKS, Function, OutOfWork, Runner
from mfrl_utils.checks.explanation.sites import Code
from mfrl_utils.checks.explanation.survey import survey
from mfrl_utils.checks.explanation.testing import Tests, share_right
from mfrl_utils.checks.verdict import Key, Trial

WORK = 3_200_000
"""In the runner's units. `python -m benchmarks tutor` shows what this takes in seconds."""
_EDIT_WORK, _SITE_AND_RULE_WORK = 20, 1

_RULES = formula_rules.RULES + array_rules.RULES + statement_rules.RULES
_FIRST, _SECOND, _THIRD = ([r for r in _RULES if int(r.cost) == tier] for tier in (1, 2, 3))
_FIRST_IN_HALVES = [r for r in _FIRST if r.cost < 1.4], [r for r in _FIRST if r.cost >= 1.4]
"""A second edit has less work left to it, so the very likeliest are tried on their own."""
_HELPER_COST, _RIVAL_MARGIN = 0.3, 0.25
"""A helper is less often at fault than the answer. Edits this near in cost are equally likely."""
_PROBES_TO_SIFT, _PROBES_TO_RANK, _TRIALS_TO_SURVEY_AGAIN = 8, 30, 4
_LEADS_RANKED, _LEADS_FOLLOWED = 20, 3
_FEWEST_MENDED, _SHARE_MENDED = 2, 0.2
_GUARDS = (Slip.CONDITION, Slip.JUMP)
_MOST_FREED_LINES = 2
"""A condition and the statement under it may both do. With more, skipping anything would."""


class Variant(NamedTuple):
    edit: Edit
    function: Function


@dataclass
class Repair:
    edits: list[Edit]
    is_unique: bool = True
    """False if an edit of another line, about as likely, does as well."""


@dataclass
class _Subject:
    """A wrong function, and what has been learned by editing it."""

    code: Code
    function: Function
    failing: list[Trial]
    """The exact trials on which its values are wrong."""
    near_misses: list[Variant] = field(default_factory=list)
    """The edits that did not pass, but changed a wrong result without raising."""


class Search:
    def __init__(self, runner: Runner, key: Key, listing: Listing, fixed: Collection[str]) -> None:
        """The functions named in `fixed` are run but not edited."""
        self._runner, self._key, self._fixed = runner, key, fixed
        self._tests = Tests(runner, key.trials)
        self._end = runner.work + WORK
        self._subject = self._examine(listing, self._tests.exact or key.trials)
        self._leads: list[Variant] = []
        self._partial: Repair | None = None
        self.code = self._subject.code

    def single_edit(self) -> Repair | None:
        return self._stage(0.7, lambda: self._single(self._subject, _FIRST, _SECOND))

    def repair(self) -> Repair | None:
        subject = self._subject
        return (
            self.single_edit()
            or self._stage(0.1, lambda: self._freed_decision(subject))
            or self._stage(0.3, self._find_leads)
            or self._stage(0.6, lambda: self._second_edit(self._leads, _SECOND, _THIRD))
            or self._stage(1, lambda: self._single(subject, _THIRD))
            or self._stage(1, lambda: self._second_edit(_by_cost(subject.near_misses)))
            or self._partial
        )

    def _stage(self, share: float, search: Callable[[], Repair | None]) -> Repair | None:
        self._runner.work_limit = min(self._end, self._runner.work + share * WORK)
        with suppress(OutOfWork):
            return search()
        return None

    def _examine(self, listing: Listing, surveyed: list[Trial]) -> _Subject:
        function = self._runner.function(listing)
        assert function, "Only listings that have been compiled before are examined."
        self._runner.tick_limit = MAX_TICKS // 10
        found = survey(self._runner, listing, [trial.call for trial in surveyed])
        self._runner.tick_limit = 3 * found.most_ticks
        failing = [t for t in self._tests.exact if self._tests.share(function, t) < 1]
        # A line without an expression, such as `break`, leaves no trace of having run.
        ran = set().union(*found.lines_run)
        editable = {
            k
            for k, line in enumerate(listing)
            if line.place().function not in self._fixed
            and (k in ran or line.text in ("break", "continue") or line.text.endswith(":"))
        }
        return _Subject(Code(listing, found, editable), function, failing)

    def _variants(self, subject: _Subject, rules: list[Rule], **hooks: object) -> Iterable[Variant]:
        self._runner.spend(_SITE_AND_RULE_WORK * len(subject.code.sites) * len(rules))
        made = list(edits(rules, subject.code))
        self._runner.spend(_EDIT_WORK * len(made))
        return map(Variant._make, self._runner.variants(subject.code.listing, made, **hooks))

    def _single(self, subject: _Subject, *tiers: list[Rule]) -> Repair | None:
        first = self._quickest_failure(subject)
        before = first and self._runner.run(subject.function, first.call)

        def passes(variant: Variant) -> bool:
            seen = first and self._runner.run(variant.function, first.call)
            if first and seen and share_right(first, seen) < 1:
                if not seen.error and seen != before:
                    subject.near_misses.append(variant)
                return False
            # Mending the exact trials is evidence enough, and the random ones are slow.
            if self._tests.passes(variant.function, thorough=not first):
                return True
            if first:
                subject.near_misses.insert(0, variant)
            return False

        for rules in tiers:
            passing: list[Edit] = []
            with suppress(OutOfWork):
                for variant in self._variants(subject, rules):
                    if not any(_outranks(e, variant.edit) for e in passing) and passes(variant):
                        passing.append(variant.edit)
            if passing:
                return self._likeliest(passing)
        return None

    def _quickest_failure(self, subject: _Subject) -> Trial | None:
        """Nearly every edit is rejected by the first trial tried, so that should be short."""
        if not subject.failing:
            return None
        limit = size(subject.failing[0].call)
        shorter = takewhile(lambda trial: size(trial.call) < limit, self._key.shorter)
        failing = (trial for trial in shorter if self._tests.share(subject.function, trial) < 1)
        return next(failing, subject.failing[0])

    def _likeliest(self, passing: list[Edit]) -> Repair:
        def cost(edit: Edit) -> float:
            return edit.cost + (0 if edit.place.function == self._key.function else _HELPER_COST)

        best = min(passing, key=lambda edit: (cost(edit), -edit.place.number))
        rivals = [edit for edit in passing if cost(edit) < cost(best) + _RIVAL_MARGIN]
        return Repair([best], all(edit.place == best.place for edit in rivals))

    def _freed_decision(self, subject: _Subject) -> Repair | None:
        if not subject.failing:
            return None
        choices = branches.Choices()
        passing = [
            edit
            for edit, function in self._variants(subject, branches.RULES, **choices.hook)
            if branches.can_be_right(function, choices, self._tests, subject.failing)
        ]
        lines = {edit.place for edit in passing}
        return self._likeliest(passing) if 0 < len(lines) <= _MOST_FREED_LINES else None

    def _find_leads(self) -> None:
        """Sift all near misses on a few failing probes, then rank the best on many."""
        subject, tests = self._subject, self._tests
        probes = spread(self._key.shorter + self._key.simpler, 2 * _PROBES_TO_RANK)
        wrong = [t for t in subject.failing + probes if tests.share(subject.function, t) < 1]
        limit = self._runner.work_limit
        self._runner.work_limit -= 0.07 * WORK  # Keep enough to rank those that were sifted.
        sifted = self._by_gain(subject.near_misses, spread(wrong, _PROBES_TO_SIFT))
        self._runner.work_limit = limit
        many = spread(tests.exact + probes, _PROBES_TO_RANK)
        self._leads = self._by_gain(sifted[:_LEADS_RANKED], many)[:_LEADS_FOLLOWED]
        for edit, function in self._leads[:1]:
            # The probes alone would favour an edit that suits just their special values.
            if self._mends_much(function, tests.exact) and self._mends_much(function, probes):
                self._partial = Repair([edit], is_unique=False)

    def _by_gain(self, variants: list[Variant], trials: list[Trial]) -> list[Variant]:
        """Return those that get more right, best first. What an edit spoils counts double."""

        def merits(function: Function) -> list[float]:
            # Even an edit that does nothing gets some entries right, so whole cases count most.
            shares = (self._tests.share(function, trial) for trial in trials)
            return [share if share == 1 else share / 5 for share in shares]

        before, gains = merits(self._subject.function), []
        with suppress(OutOfWork):
            for variant in variants:
                changes = [new - old for old, new in zip(before, merits(variant.function))]
                gains.append((round(sum(c if c > 0 else 2 * c for c in changes), 6), variant))
        gains.sort(key=lambda pair: (-pair[0], pair[1].edit.cost))
        return [variant for gain, variant in gains if gain > 0]

    def _mends_much(self, function: Function, trials: list[Trial]) -> bool:
        """Say whether it mends a good share of the wrong outputs, and spoils none."""
        before, after = (
            [right for trial in trials for right in self._tests.outputs_right(f, trial)]
            for f in (self._subject.function, function)
        )
        changes = list(zip(before, after))
        needed = max(_FEWEST_MENDED, _SHARE_MENDED * before.count(False))
        return (True, False) not in changes and changes.count((False, True)) >= needed

    def _second_edit(self, leads: list[Variant], *later_tiers: list[Rule]) -> Repair | None:
        surveyed = spread(self._tests.exact, _TRIALS_TO_SURVEY_AGAIN)
        tiers = *_FIRST_IN_HALVES, *later_tiers
        for lead, _ in leads:
            mended = self._examine(lead.applied(self.code.listing), surveyed)
            if repair := self._single(mended, *tiers):
                return Repair([lead, *repair.edits], repair.is_unique)
            if repair := self._freed_decision(mended):
                # A skip may only put back the guard that the lead took away.
                is_same_guard = lead.slip in _GUARDS and repair.edits[0].slip == Slip.SPECIAL_CASE
                return Repair([lead] if is_same_guard else [lead, *repair.edits], repair.is_unique)
        return None


def _by_cost(variants: list[Variant]) -> list[Variant]:
    return sorted(variants, key=lambda variant: variant.edit.cost)


def _outranks(passing: Edit, edit: Edit) -> bool:
    """Say whether an edit need not be tried, since it could not change what is reported."""
    margin = 0 if passing.place == edit.place else _HELPER_COST + _RIVAL_MARGIN
    return edit.cost >= passing.cost + margin
