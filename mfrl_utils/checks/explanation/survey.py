"""What a listing's expressions held when it ran, so that only edits that make sense are tried."""

import ast
import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any

import numpy as np

from mfrl_utils.checks.cases import Call
from mfrl_utils.checks.explanation.listing import Listing, stoppable_source
from mfrl_utils.checks.explanation.runner import LINE_WORK, MAX_TICKS, Runner

_NOTE = "__note__"
_LOOKS_PER_LINE = 4
_OWN_SCOPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)


class Kind(Flag):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    BOOLS = auto()
    INTS = auto()
    FLOATS = auto()
    TABLE = auto()
    ITEMS = auto()
    """Any other collection."""
    OTHER = auto()

    NUMBER = INT | FLOAT
    ROW = BOOLS | INTS | FLOATS
    ARRAY = ROW | TABLE
    COLLECTION = ARRAY | ITEMS
    NUMERIC = NUMBER | INTS | FLOATS | TABLE
    ANY = BOOL | NUMBER | COLLECTION | OTHER


_ROW_OF = {Kind.BOOL: Kind.BOOLS, Kind.INT: Kind.INTS, Kind.FLOAT: Kind.FLOATS}


def kind_of(value: Any) -> Kind:
    if isinstance(value, _ENDLESS) or (isinstance(value, range) and value[MAX_TICKS:]):
        return Kind.OTHER  # An edit that read it whole would fill the memory, and never tick.
    if isinstance(value, bool | np.bool_):
        return Kind.BOOL
    if isinstance(value, int | np.integer):
        return Kind.INT
    if isinstance(value, float | np.floating):
        return Kind.FLOAT
    if isinstance(value, np.ndarray) and value.ndim != 1:
        return Kind.TABLE if value.ndim else kind_of(value.item())
    if isinstance(value, np.ndarray | list | range) and len(value):
        return _ROW_OF.get(kind_of(value[-1]), Kind.ITEMS)
    return Kind.ITEMS if isinstance(value, Iterable) and not isinstance(value, str) else Kind.OTHER


@dataclass
class Survey:
    kinds: dict[str, Kind] = field(default_factory=dict)
    """By the text of an expression. One that never gave a value is absent."""
    names: dict[int, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """By index into the listing, the local names that had a value there, in order."""
    lines_run: list[set[int]] = field(default_factory=list)
    """For each call, the indices of the lines on which an expression was evaluated."""
    most_ticks: int = 0

    def kind(self, text: str) -> Kind:
        return self.kinds.get(text, Kind.ANY)


def survey(runner: Runner, listing: Listing, calls: Iterable[Call]) -> Survey:
    """Run the listing with every expression watched."""
    found, ran, looks = Survey(), set[int](), Counter[tuple[int, Any]]()

    def record(text: str, value: Any) -> None:
        kind = kind_of(value)
        found.kinds[text] = found.kinds.get(text, kind) | kind

    def note(index: int, text: str, first: bool, value: Any = None) -> Any:
        frame = sys._getframe(1)
        if first:
            ran.add(index)
            looks[index, frame.f_code] += 1
        if looks[index, frame.f_code] <= _LOOKS_PER_LINE:
            if not first:
                record(text, value)
                return value
            for name, local in frame.f_locals.items():
                if name.isidentifier() and name != "_":
                    found.names[index][name] = None
                    record(name, local)
        return value

    text = stoppable_source(listing)
    runner.spend(15 * LINE_WORK * len(listing))
    function = runner.define(_Watch(text).visit(ast.parse(text)), **{_NOTE: note})
    for call in calls:
        looks.clear()
        ran.clear()
        seen = runner.run(function, call)
        found.lines_run.append(set(ran))
        runner.spend(2 * LINE_WORK * len(listing))
        if not seen.error:
            found.most_ticks = max(found.most_ticks, runner.ticks)
    return found


class _Watch(ast.NodeTransformer):
    """Turns each expression `e` into `note(..., e)`, and each outermost one into `note() or e`."""

    def __init__(self, text: str) -> None:
        self.lines = [line.encode() for line in text.split("\n")]
        self.outermost = True

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern | ast.arguments):
            return node
        is_value = isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Starred)
        if not is_value or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return self.generic_visit(node)
        assert isinstance(node, ast.expr)
        outermost = self.outermost
        # These have locals of their own, which their first expression must look at.
        self.outermost = isinstance(node, _OWN_SCOPES)
        self.generic_visit(node)
        self.outermost = outermost
        watched = self._note(node, False, node)
        if outermost:
            watched = ast.copy_location(
                ast.BoolOp(ast.Or(), [self._note(node, True), watched]), node
            )
        return watched

    def _note(self, node: ast.expr, first: bool, *value: ast.expr) -> ast.expr:
        text = self.lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
        facts = [ast.Constant(node.lineno - 1), ast.Constant(text), ast.Constant(first)]
        name = ast.Name(_NOTE, ast.Load())
        call = ast.Call(name, [*facts, *value], [])
        for part in (name, *facts, call):
            ast.copy_location(part, node)
        return call
