"""The table of rules. A rule takes a site, and yields the texts or edits to try in its place."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mfrl_utils.checks.explanation.edits import Edit, Slip
from mfrl_utils.checks.explanation.sites import Code, Site
from mfrl_utils.checks.explanation.survey import Kind

Texts = Iterator[str]
Proposer = Callable[[Site], Iterable[str | Edit]]


class Rule(NamedTuple):
    propose: Proposer
    slip: Slip
    cost: float
    on: Any
    """The type of node, or the `Kind` of value, that it applies to."""

    def applies(self, site: Site) -> bool:
        if isinstance(self.on, Kind):
            return bool(site.kind & self.on)
        return isinstance(site.node, self.on)


class Rules(list[Rule]):
    def add(self, slip: Slip, cost: float, on: Any) -> Callable[[Proposer], Proposer]:
        def register(propose: Proposer) -> Proposer:
            self.append(Rule(propose, slip, cost, on))
            return propose

        return register


def edits(rules: Iterable[Rule], code: Code) -> Iterator[Edit]:
    """Yield the rules' edits, likeliest first, each once."""
    made = set()
    for rule in sorted(rules, key=lambda rule: rule.cost):
        for site in filter(rule.applies, code.sites):
            for proposal in rule.propose(site):
                if isinstance(proposal, Edit):
                    edit = proposal._replace(slip=rule.slip, cost=rule.cost + proposal.cost)
                elif proposal != site.text:
                    edit = site.edit(proposal, rule.slip, rule.cost)
                else:
                    continue
                identity = tuple(
                    (k, line.depth, line.text) for k, new in edit.changes.items() for line in new
                )
                if identity not in made:
                    made.add(identity)
                    yield edit
