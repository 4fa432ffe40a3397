"""Locating a wrong or missing condition without knowing what it should be.

An edit hands one decision to `Choices`, which makes it one way or the other each time it comes
up. If some sequence of decisions gives the right result on every failing case, then that
decision is what the student got wrong, however much code it would take to mend.
"""

import ast
from collections.abc import Iterator
from itertools import combinations

from mfrl_utils.checks.explanation.edits import Edit, Slip
from mfrl_utils.checks.explanation.formula_rules import is_term
from mfrl_utils.checks.explanation.rules import Rules
from mfrl_utils.checks.explanation.runner import Function
from mfrl_utils.checks.explanation.sites import Site
from mfrl_utils.checks.explanation.statement_rules import SIMPLE
from mfrl_utils.checks.explanation.survey import Kind
from mfrl_utils.checks.explanation.testing import Tests
from mfrl_utils.checks.verdict import Trial

RULES = Rules()
CHOOSE = "__choose__"
_EXHAUSTIVE_UP_TO, _MOST_DECISIONS = 4, 40
_LONGEST_CASES_SKIPPED = 0.25


class Choices:
    """Passes a decision on as the student made it, unless its turn is among `reversed`."""

    def __init__(self) -> None:
        self.reversed: frozenset[int] = frozenset()
        self.turns = 0
        self.hook = {CHOOSE: self}

    def __call__(self, decision: object) -> bool:
        self.turns += 1
        return bool(decision) != (self.turns - 1 in self.reversed)


@RULES.add(Slip.CONDITION, 1.0, Kind.ANY)
def free_condition(site: Site) -> Iterator[str]:
    is_test = getattr(site.above, "test", None) is site.node
    is_flag_argument = isinstance(site.above, ast.Call) and site.kind == Kind.BOOL
    if is_test or is_flag_argument:
        yield f"{CHOOSE}({site.text})"


@RULES.add(Slip.SPECIAL_CASE, 1.3, Kind.FLOAT | Kind.FLOATS)
def free_zero_case(site: Site) -> Iterator[str]:
    is_summand = isinstance(getattr(site.above, "op", None), ast.Add | ast.Sub)
    if is_term(site) and is_summand and isinstance(site.above, ast.BinOp):
        yield f"{site.text} if {CHOOSE}(True) else 0.0"


@RULES.add(Slip.SPECIAL_CASE, 1.6, SIMPLE)
def free_skip(site: Site) -> Iterator[Edit]:
    """Skip a statement in a loop, or it and the rest of that round."""
    if any(isinstance(above.node, ast.For | ast.While) for above in site.ancestors()):
        line = site.line
        alone = [line._replace(text=f"if {CHOOSE}(True):"), line._replace(depth=line.depth + 1)]
        rest = [line._replace(text=f"if {CHOOSE}(False):")]
        rest += [line._replace(depth=line.depth + 1, text="continue"), line]
        yield Edit(Slip.UNKNOWN, 0.0, line.place(), {site.index: alone})
        if site.above.body[0] is not site.node or len(site.above.body) > 1:
            yield Edit(Slip.UNKNOWN, 0.1 - 0.001 * site.index, line.place(), {site.index: rest})


def can_be_right(function: Function, choices: Choices, tests: Tests, failing: list[Trial]) -> bool:
    """Say whether the right decisions would pass the failing trials.

    The search for them is not exhaustive on long trials, so the longest may stay unsolved.
    """
    required = failing[: len(failing) - int(_LONGEST_CASES_SKIPPED * len(failing))]
    return all(_solve(function, choices, tests, trial) for trial in required)


def _solve(function: Function, choices: Choices, tests: Tests, trial: Trial) -> bool:
    def share(turns: frozenset[int]) -> float:
        choices.reversed, choices.turns = turns, 0
        return tests.share(function, trial)

    reached, best = frozenset[int](), share(frozenset())
    count = choices.turns
    if count > _MOST_DECISIONS:
        return False
    if count <= _EXHAUSTIVE_UP_TO:
        subsets = (c for size in range(1, count + 1) for c in combinations(range(count), size))
        return any(share(frozenset(subset)) == 1 for subset in subsets)
    # Such decisions usually go wrong once, or in a run at the start or at the end.
    moves = [range(k, k + 1) for k in range(count)] + [range(count - 1), range(1, count)]
    moves += [range(k, count) for k in range(count - 1)]
    while best < 1:
        shares = {reached ^ set(move): share(reached ^ set(move)) for move in moves}
        reached = max(shares, key=shares.__getitem__)
        if shares[reached] <= best:
            return False
        best = shares[reached]
    return True
