"""The places in a listing at which an edit can be made, each with what is in scope there."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mfrl_utils.checks.explanation.edits import Edit, Slip
from mfrl_utils.checks.explanation.listing import FINITE, TICK, Line, Listing, called, source, span
from mfrl_utils.checks.explanation.survey import Kind, Survey

_UNEDITED = (ast.JoinedStr, ast.arguments, ast.Raise, ast.Import, ast.ImportFrom, ast.pattern)
_ATOMS = (ast.Name, ast.Subscript, ast.Call, ast.Attribute, ast.List)
_RUNNING_TOTALS = ("cumsum", "cumprod")
_SLIPS_OF_A_VALUE = {
    *(Slip.NAME, Slip.OFF_BY_ONE, Slip.SHAPE, Slip.SIGN),
    *(Slip.TYPE, Slip.CONDITION, Slip.FUNCTION),
}
"""Mending these where a value is used shows that it was wrong where it was made."""


def operand_of(call: ast.Call) -> ast.expr:
    """Return the `x` of `np.sum(x)` or of `x.sum()`."""
    return call.args[0] if call.args else getattr(call.func, "value", call.func)


class Code:
    """A parsed listing with its survey. Only the lines in `editable` have sites."""

    def __init__(self, listing: Listing, survey: Survey, editable: set[int]) -> None:
        self.listing, self.survey = listing, survey
        self.tree = ast.parse(source(listing))
        self.sites = [site for site in self._sites(self.tree, None) if site.index in editable]
        self._scopes: dict[int, Scope] = {}

    def text(self, node: ast.AST) -> str:
        start, end = span(node, self.listing)
        return self.listing[node.lineno - 1].text[start:end]  # type: ignore[attr-defined]

    def scope(self, index: int) -> "Scope":
        if index not in self._scopes:
            self._scopes[index] = Scope(self, list(self.survey.names[index]))
        return self._scopes[index]

    def _sites(self, node: ast.AST, parent: "Site | None") -> Iterator["Site"]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, _UNEDITED) or called(child) == TICK:
                continue
            if isinstance(child, ast.expr | ast.stmt) and called(child) != FINITE:
                yield (site := Site(self, child, parent))
                yield from self._sites(child, site)
            else:
                yield from self._sites(child, parent)


@dataclass
class Scope:
    """The values at hand on one line, as source text."""

    code: Code
    locals: list[str]

    def names(self, kind: Kind) -> list[str]:
        return [name for name in self.locals if self.code.survey.kind(name) & kind]

    def phrases(self, kind: Kind) -> list[str]:
        """Return the student's own short expressions, such as `v[state]`, that are valid here."""
        return [text for text, held in self._phrases.items() if held & kind]

    def lengths(self) -> list[str]:
        return [f"len({name})" for name in self.names(Kind.COLLECTION)]

    def entries(self, kind: Kind) -> list[str]:
        """Return every row of this kind, indexed by every whole number."""
        return [f"{row}[{index}]" for row in self.names(kind) for index in self.names(Kind.INT)]

    @cached_property
    def unread(self) -> list[str]:
        """Return the numbers that the code never reads, and such tables under each index in use."""
        sites = self.code.sites
        read = {site.text for site in sites if site.kind}
        indices = [
            site.of(site.node.slice)
            for site in sites
            if isinstance(site.node, ast.Subscript) and site.names_read <= {*self.locals}
        ]
        names = [name for name in self.names(Kind.NUMERIC) if name not in read]
        tables = [name for name in names if self.code.survey.kind(name) & Kind.ARRAY]
        indices = list(dict.fromkeys(indices + self.names(Kind.INT | Kind.INTS)))
        return names + [f"{table}[{index}]" for table in tables for index in indices]

    @cached_property
    def _phrases(self) -> dict[str, Kind]:
        kinds, at_hand, phrases = self.code.survey.kinds, {*self.locals, "len"}, {}
        for site in self.code.sites:
            is_pure = isinstance(site.node, ast.Subscript | ast.Compare) or site.called == "len"
            if is_pure and site.names_read <= at_hand:
                # An entry that is only ever assigned to was not surveyed.
                phrases[site.text] = kinds.get(self.code.text(site.node), Kind.FLOAT)
        return phrases


@dataclass(eq=False)
class Site:
    """An expression or a statement."""

    code: Code
    node: Any
    parent: "Site | None"

    @property
    def index(self) -> int:
        return self.node.lineno - 1

    @property
    def line(self) -> Line:
        return self.code.listing[self.index]

    @property
    def scope(self) -> Scope:
        return self.code.scope(self.index)

    @property
    def above(self) -> Any:
        """The node of which this is a part."""
        return self.parent and self.parent.node

    @cached_property
    def text(self) -> str:
        return self.of(self.node)

    @cached_property
    def kind(self) -> Kind:
        """What it held. A statement, a target, a slice and a called function are of no kind."""
        node = self.node
        is_value = isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Starred)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not is_value or not is_read or getattr(self.above, "func", None) is node:
            return Kind(0)
        return self.kind_of(node)

    @cached_property
    def names_read(self) -> set[str]:
        return {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}

    @property
    def called(self) -> str:
        return called(self.node)

    @property
    def is_indexed(self) -> bool:
        return isinstance(self.above, ast.Subscript | ast.Attribute)

    @property
    def is_condition(self) -> bool:
        above = self.above
        is_logic = isinstance(above, ast.BoolOp) or isinstance(getattr(above, "op", None), ast.Not)
        return is_logic or getattr(above, "test", None) is self.node

    def ancestors(self) -> Iterator["Site"]:
        site = self.parent
        while site:
            yield site
            site = site.parent

    def of(self, node: ast.AST) -> str:
        """Return a node's text, in brackets unless it can stand anywhere without them."""
        text = self.code.text(node)
        has_slice = any(isinstance(part, ast.Slice) for part in getattr(node, "elts", [node]))
        is_bare = has_slice or isinstance(node, (*_ATOMS, ast.Starred, ast.stmt))
        return text if is_bare else f"({text})"

    def kind_of(self, node: ast.AST) -> Kind:
        return self.code.survey.kind(self.code.text(node))

    def with_parts(self, replacements: dict[Any, str]) -> str:
        """Return this site's text, with some of the nodes in it replaced."""
        start, end = span(self.node, self.code.listing)
        text = self.line.text[:end]
        for node in sorted(replacements, key=lambda node: -node.col_offset):
            left, right = span(node, self.code.listing)
            text = text[:left] + replacements[node] + text[right:]
        return text[start:]

    def with_swapped(self, one: ast.AST, other: ast.AST) -> str:
        return self.with_parts({one: self.of(other), other: self.of(one)})

    def edit(self, text: str, slip: Slip, cost: float) -> Edit:
        """Return the edit that puts `text` in this site's place."""
        start, end = span(self.node, self.code.listing)
        if self.kind and not (isinstance(self.node, ast.Tuple) and ":" in text):
            text = f"({text})"
        line = self.line
        new = Line(line.depth, line.text[:start] + text + line.text[end:], line.origins)
        definition = self._only_definition if slip in _SLIPS_OF_A_VALUE else None
        place = definition.line.place() if definition else line.place(start)
        return Edit(slip, cost, place, {self.index: [new]})

    @cached_property
    def _only_definition(self) -> "Site | None":
        """For a variable that is set once and read only here, the statement that sets it."""
        # Where a slice ends, and which way a running total runs, are decided where it is used.
        is_decided_here = isinstance(self.above, ast.Slice) or (
            (called(self.above) or getattr(self.above, "attr", "")) in _RUNNING_TOTALS
        )
        if not isinstance(self.node, ast.Name) or is_decided_here:
            return None
        others = [s for s in self.code.sites if getattr(s.node, "id", "") == self.node.id]
        others.remove(self)
        if len(others) == 1 and others[0].node in getattr(others[0].above, "targets", ()):
            return others[0].parent
        return None
