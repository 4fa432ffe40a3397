"""Makes a student's arithmetic raise OverflowError where 32-bit integers would silently wrap.

NumPy's default integer has 32 bits in WebAssembly, and 64 on the student's own machine. An answer
that is wrong only for that reason must reach a person, so it has to fail in a way that shows it.
"""

import ast
import builtins
import operator
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

IS_DEFAULT = np.dtype(int).itemsize == 4

_PRODUCTS = {ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift", ast.MatMult: "matmul"}
_SUMS = {ast.Add: "add", ast.Sub: "sub"}
_FUNCTIONS = {
    *("prod", "cumprod", "multiply", "power", "pow", "square", "left_shift", "matrix_power"),
    *("dot", "matmul", "inner", "outer", "convolve", "sum", "cumsum", "accumulate", "reduce"),
}
_LARGE = 2**24


def watched(source: str) -> ast.Module:
    """Parse `source`, with its arithmetic checked. Every line keeps its number."""
    vars(builtins).update(__operate__=_operate, __operand__=_operand, __call_numpy__=_call)
    tree = ast.parse(source)
    # Checking costs time, and sums are everywhere. They overflow only from a large start.
    has_large_number = any(map(_is_large_number, ast.walk(tree)))
    operators = _PRODUCTS | _SUMS if has_large_number else _PRODUCTS
    return ast.fix_missing_locations(_Watcher(operators).visit(tree))


def _is_large_number(node: ast.AST) -> bool:
    match node:
        case ast.Constant(int(value)):
            return value >= _LARGE
        case ast.BinOp(ast.Constant(), ast.Pow() | ast.LShift(), ast.Constant()):
            return True
    return False


class _Watcher(ast.NodeTransformer):
    def __init__(self, operators: dict[Any, str]) -> None:
        self._operators = operators

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if name := self._operators.get(type(node.op)):
            return _call_node(node, "__operate__", ast.Constant(name), node.left, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        # The check evaluates the target once more, which is harmless unless it calls something.
        is_repeatable = not any(isinstance(part, ast.Call) for part in ast.walk(node.target))
        self.generic_visit(node)
        if is_repeatable and (name := self._operators.get(type(node.op))):
            current = deepcopy(node.target)
            current.ctx = ast.Load()
            node.value = _call_node(node, "__operand__", ast.Constant(name), current, node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if getattr(node.func, "attr", getattr(node.func, "id", "")) in _FUNCTIONS:
            checked = _call_node(node, "__call_numpy__", node.func, *node.args)
            checked.keywords = node.keywords
            return checked
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        node.body = [self.visit(statement) for statement in node.body]  # A pattern cannot call.
        return node


def _call_node(place: ast.AST, function: str, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), [*arguments], []), place)


def _operate(name: str, left: Any, right: Any) -> Any:
    operation = getattr(operator, name)
    result = operation(left, right)
    if _is_int32(result):
        _compare(result, lambda: operation(_widened(left), right))
    return result


def _operand(name: str, left: Any, right: Any) -> Any:
    if _is_int32(left) or _is_int32(right):
        _operate(name, left, right)
    return right


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    if not _is_int32(result) or "out" in kwargs:
        return result
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ndarray):
        _compare(result, lambda: getattr(_widened(owner), function.__name__)(*args, **kwargs))
    elif isinstance(owner, np.ufunc) or str(getattr(function, "__module__", "")).startswith(
        "numpy"
    ):
        _compare(result, lambda: function(_widened(args[0]), *args[1:], **kwargs))
    return result


def _is_int32(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.integer)) and value.dtype == np.int32


def _widened(value: Any) -> np.ndarray:
    return np.asarray(value, dtype=np.int64)


def _compare(result: Any, in_64_bits: Callable[[], Any]) -> None:
    expected = result
    with suppress(Exception):
        expected = in_64_bits()
    if not np.array_equal(result, expected):
        raise OverflowError("the result does not fit in int32, NumPy's default in WebAssembly")
