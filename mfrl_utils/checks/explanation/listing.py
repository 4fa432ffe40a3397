"""A student's code as a listing: one statement or block header to a line, so edits are text.

Each line remembers where in the student's cell its parts came from.
"""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from mfrl_utils.checks.explanation.result import Place

MAX_LINES = 300
"""Longer code is not searched. The longest model answer has about 25 lines."""
TICK, COUNTED = "__tick__", "__counted__"
"""What every loop is made to call, so that it can be stopped without a thread or a signal."""
FINITE = "__finite__"
"""What guards the arguments of `_ITERATIVE_SOLVERS`, which on NaN print from C or never return."""

_ITERATIVE_SOLVERS = {"lstsq", "pinv", "svd", "eig", "eigvals", "polyfit", "matrix_rank", "cond"}
_INDENT = "    "
_OUTPUT_CALLS = {"save", "savez", "savetxt", "tofile", "dump", "set_printoptions"}


class Line(NamedTuple):
    depth: int
    text: str
    origins: tuple[tuple[int, Place], ...]
    """Pairs of a column of `text` and the student's line from which the text there came."""

    def place(self, column: int = 0) -> Place:
        return next(place for start, place in reversed(self.origins) if start <= column)


Listing = Sequence[Line]


def source(listing: Listing) -> str:
    return "\n".join(_INDENT * line.depth + line.text for line in listing)


def stoppable_source(listing: Listing) -> str:
    """Return the source with every loop counted. Line numbers stay as they are."""
    return source([_stoppable(line) for line in listing])


def without_prints(listing: Listing) -> list[Line]:
    return [
        line._replace(text="pass") if line.text.startswith("print(") else line for line in listing
    ]


def span(node: Any, listing: Listing) -> tuple[int, int]:
    """Return the columns of its line's text that a node of the parsed listing covers."""
    line = listing[node.lineno - 1]
    start, end = (at - len(_INDENT) * line.depth for at in (node.col_offset, node.end_col_offset))
    if line.text.isascii():
        return start, end
    data = line.text.encode()  # The parser counts bytes, and `γ` has two.
    return len(data[:start].decode()), len(data[:end].decode())


def called(node: ast.AST) -> str:
    """For a call, return the last word of the function's name."""
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


@dataclass
class Answer:
    """A student's function in its namespace, with right answers for some earlier exercises."""

    name: str
    namespace: dict[str, Any]
    stand_ins: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    round_trips: Callable[[], int] = lambda: 0
    """How often the stand-ins have had to ask across the grader's sandbox, which is slow."""

    def reached(self) -> dict[str, Any]:
        """Return the globals that it may read, itself and those of its helpers included."""
        found: dict[str, Any] = {}
        pending = [self.name]
        while pending:
            name = pending.pop(0)
            if name in self.namespace and name not in found and name not in self.stand_ins:
                found[name] = self.namespace[name]
                for code in own_code(found[name], self.namespace):
                    pending += _names(code)
        return found


def own_code(value: Any, namespace: dict[str, Any]) -> list[CodeType]:
    """Return the code of a function, or of a class's methods, if the student wrote it."""
    members = vars(value).values() if isinstance(value, type) else [value]
    functions = [inspect.unwrap(member) for member in members if _may_wrap(member)]
    return [
        function.__code__
        for function in functions
        if isinstance(function, FunctionType)
        and function.__globals__ is namespace
        and linecache.getlines(function.__code__.co_filename)
    ]


def read(answer: Answer) -> list[Line]:
    """Return the listing of a function and its helpers. It is empty if they have no source."""
    listing: list[Line] = []
    for helper, value in reversed(answer.reached().items()):
        for code in own_code(value, answer.namespace)[:1]:
            listing += _definition(helper, code)
    return listing if len(listing) <= MAX_LINES else []


def _may_wrap(value: Any) -> bool:
    return isinstance(value, FunctionType) or "__wrapped__" in getattr(value, "__dict__", {})


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _definition(name: str, code: CodeType) -> list[Line]:
    """Return the lines of the cell's top-level statement that holds `code`."""
    cell = linecache.getlines(code.co_filename)
    try:
        statements = ast.parse("".join(cell)).body
        written = next(s for s in statements if (s.end_lineno or 0) >= code.co_firstlineno)
        _Simplify().visit(written)
        texts = [text for text in ast.unparse(written).split("\n") if text]
        rewritten = ast.parse("\n".join(texts)).body[0]
    except (SyntaxError, StopIteration, RecursionError):
        return []
    lines = [Line((len(t) - len(t.lstrip())) // len(_INDENT), t.lstrip(), ()) for t in texts]
    numbers: list[dict[int, int]] = [{} for _ in lines]
    old: Any
    new: Any
    for old, new in zip(ast.walk(written), ast.walk(rewritten)):
        if hasattr(old, "lineno") and hasattr(new, "lineno"):
            column = span(new, lines)[0] if isinstance(new, ast.expr) else 0
            numbers[new.lineno - 1].setdefault(column, old.lineno)
    number = written.lineno
    for k, by_column in enumerate(numbers):
        number = by_column.setdefault(0, number)  # `else:` is no node, and has the last number.
        places = [(at, Place(name, n, cell[n - 1].strip())) for at, n in sorted(by_column.items())]
        lines[k] = lines[k]._replace(origins=tuple(places))
    return lines


def _stoppable(line: Line) -> Line:
    if line.text.startswith("while "):
        return line._replace(text=f"while {TICK}() and ({line.text[6:-1]}):")
    if line.text.startswith("for "):
        head, _, items = line.text[:-1].partition(" in ")
        return line._replace(text=f"{head} in {COUNTED}(({items})):")
    return line


class _Simplify(ast.NodeTransformer):
    """Drops what cannot affect a result (annotations, docstrings, saving), and counts loops."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.decorator_list = None, list(filter(_binds_method, node.decorator_list))
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.annotation = ast.Constant(None)
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Constant) or called(node.value) in _OUTPUT_CALLS:
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if called(node) in _ITERATIVE_SOLVERS:
            node.args = [ast.Call(ast.Name(FINITE, ast.Load()), [arg], []) for arg in node.args]
        return self.generic_visit(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.ifs.insert(0, ast.Call(ast.Name(TICK, ast.Load()), [], []))
        return self.generic_visit(node)


def _binds_method(decorator: ast.expr) -> bool:
    return getattr(decorator, "id", "") in ("staticmethod", "classmethod", "property")
