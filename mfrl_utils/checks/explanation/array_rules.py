"""Slips with calls, indices and arrays: the wrong function, axis, slice, type or copy."""

import ast
from itertools import combinations

from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.rules import Rules, Texts
from mfrl_utils.checks.explanation.sites import Site, operand_of
from mfrl_utils.checks.explanation.survey import Kind

RULES = Rules()

_REDUCTIONS = ("max", "min", "sum", "mean", "prod", "argmax", "argmin", "cumsum", "cumprod")
_CONFUSED = [
    (*_REDUCTIONS, "average", "len", "count_nonzero", "median"),
    ("max", "min", "maximum", "minimum"),
    ("zeros", "ones", "empty", "arange", "eye"),
    ("zeros_like", "ones_like", "empty_like"),
    ("any", "all"),
    ("append", "extend", "add", "appendleft"),
    ("pop", "popleft"),
    ("dot", "outer", "multiply", "matmul"),
    ("array", "asarray", "concatenate", "stack", "hstack"),
    ("where", "nonzero", "flatnonzero", "argwhere", "argmax"),
    ("abs", "square", "sqrt"),
    ("sorted", "reversed"),
    ("random", "normal", "integers", "choice", "randint", "rand"),
    ("logical_and", "logical_or"),
    ("int", "float"),
]


def _call(function: str, arguments: list[str]) -> str:
    return f"{function}({', '.join(arguments)})"


def _arguments(site: Site, without: str | None = "") -> list[str]:
    """Return a call's arguments as text, perhaps without one keyword."""
    keywords = [site.code.text(k) for k in site.node.keywords if k.arg != without]
    return [*map(site.of, site.node.args), *keywords]


def _is_read_whole(site: Site) -> bool:
    return not isinstance(site.node, ast.Constant | ast.Tuple) and site.called != "len"


@RULES.add(Slip.FUNCTION, 1.2, ast.Call)
def related_function(site: Site) -> Texts:
    function, arguments = site.node.func, _arguments(site)
    owner = site.of(function.value) if isinstance(function, ast.Attribute) else "__np__"
    for name in (name for group in _CONFUSED if site.called in group for name in group):
        is_builtin = name in ("len", "int", "float", "sorted", "reversed")
        yield _call(name if is_builtin else f"{owner}.{name}", arguments)


@RULES.add(Slip.EXTRA, 1.4, ast.Call | ast.Subscript | ast.Attribute)
def unwrapped(site: Site) -> Texts:
    node = site.node
    if isinstance(node, ast.Call) and site.called not in ("islice", "takewhile", "zip"):
        yield from (site.of(arg) for arg in node.args[:2] if not isinstance(arg, ast.Starred))
        if isinstance(node.func, ast.Attribute) and site.kind_of(node.func.value) != Kind.OTHER:
            yield site.of(node.func.value)
    elif isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and site.kind):
        yield site.of(node.value)


@RULES.add(Slip.ORDER, 1.2, ast.Call | ast.Tuple | ast.List)
def two_items_swapped(site: Site) -> Texts:
    node = site.node
    groups = [node.args, [k.value for k in node.keywords]] if site.called else []
    for items in groups or [getattr(node, "elts", [])]:
        for one, other in combinations(items, 2):
            yield site.with_swapped(one, other)


@RULES.add(Slip.SHAPE, 1.2, ast.Call)
def other_axis(site: Site) -> Texts:
    if site.called in (*_REDUCTIONS, "average", "any", "all", "flip", "stack", "concatenate"):
        function, arguments = site.of(site.node.func), _arguments(site, without="axis")
        if isinstance(site.node.func, ast.Name):
            function = f"__np__.{function}"
        for extra in ([], ["axis=0"], ["axis=1"], ["axis=-1"], ["axis=1", "keepdims=True"]):
            if not any(argument.startswith("keepdims") for argument in arguments) or len(extra) < 2:
                yield _call(function, arguments + extra)


@RULES.add(Slip.FUNCTION, 1.5, ast.Call)
def other_arguments(site: Site) -> Texts:
    node, function, arguments = site.node, site.of(site.node.func), _arguments(site)
    for keyword in node.keywords:
        yield _call(function, _arguments(site, without=keyword.arg))
    for k, argument in enumerate(node.args):
        others = arguments[:k] + arguments[k + 1 :]
        if site.called in ("range", "arange", "enumerate", "pop", "integers", "reset"):
            yield _call(function, others)
        if isinstance(argument, ast.Name) and not any(f"{argument.id}=" in a for a in others):
            yield _call(function, [*others, f"{argument.id}={argument.id}"])
    if site.called in ("range", "arange", "integers") and len(node.args) == 1:
        yield _call(function, ["1", *arguments])
        yield _call(function, ["1", f"{arguments[0]} + 1"])
    if site.called in ("enumerate", "pop") and not node.keywords:
        yield from (_call(function, [*arguments, start]) for start in "01")


@RULES.add(Slip.FUNCTION, 1.2, ast.Call | ast.Subscript | ast.Attribute)
def other_brackets(site: Site) -> Texts:
    node = site.node
    if isinstance(node, ast.Call) and node.args and site.kind == Kind.ANY:
        yield f"{site.of(node.func)}[{', '.join(map(site.of, node.args))}]"
    elif isinstance(node, ast.Subscript) and site.kind == Kind.ANY and ":" not in site.text:
        yield f"{site.of(node.value)}({site.of(node.slice)})"
    elif isinstance(node, ast.Attribute) and site.kind == Kind.OTHER:
        yield f"{site.text}()"


@RULES.add(Slip.INDEX, 1.4, ast.Slice)
def other_slice(site: Site) -> Texts:
    bounds = [site.of(part) if part else "" for part in (site.node.lower, site.node.upper)]
    lower, upper = bounds
    step = f":{site.of(site.node.step)}" if site.node.step else ""
    yield from (f"{upper}:{lower}{step}", f":{upper}{step}", f"{lower}:{step}", f"{lower}:{upper}")
    yield from (f"1:{upper}{step}", f"{lower}:-1{step}", "1:", ":-1")
    yield from (text for bound in bounds if bound for text in (bound, f"-{bound}:"))
    for name in site.scope.names(Kind.INT):
        yield from (f"{lower}:{name}{step}", f"{name}:{upper}{step}")


@RULES.add(Slip.INDEX, 1.5, ast.Subscript)
def other_indexing(site: Site) -> Texts:
    node = site.node
    array, index = site.of(node.value), site.of(node.slice)
    if isinstance(node.value, ast.Subscript):
        yield f"{site.of(node.value.value)}[{site.of(node.value.slice)}, {index}]"
    if isinstance(node.slice, ast.Tuple):
        yield from (f"{array}[{site.of(part)}]" for part in node.slice.elts)
        index = site.of(node.slice.elts[-1])
    elif site.kind_of(node.slice) & Kind.INT and ":" not in index:
        yield from (f"{array}[{form}]" for form in (f"{index}:", f":{index}", f":{index} + 1"))
    if site.kind_of(node.value) & Kind.TABLE and ":" not in index:
        yield from (f"{array}[:, {index}]", f"{array}[__np__.arange(len({array})), {index}]")


@RULES.add(Slip.INDEX, 1.7, ast.Subscript)
def entry_for_row(site: Site) -> Texts:
    array, index = site.of(site.node.value), site.node.slice
    if site.kind_of(site.node.value) & Kind.TABLE and isinstance(index, ast.Name):
        yield from (f"{array}[{index.id}, {column}]" for column in site.scope.names(Kind.INT))


@RULES.add(Slip.INDEX, 1.7, ast.Call)
def entry_for_reduction(site: Site) -> Texts:
    if site.called in _REDUCTIONS and site.kind & Kind.NUMBER:
        yield from (f"{site.of(operand_of(site.node))}[{index}]" for index in ("0", "-1"))


@RULES.add(Slip.SPECIAL_CASE, 1.6, ast.Slice)
def none_from_the_end(site: Site) -> Texts:
    """Mend `items[-k:]` and `items[:-k]` for k = 0, where they count from the start."""
    for bound in (site.node.lower, site.node.upper):
        if isinstance(bound, ast.UnaryOp) and isinstance(site.above, ast.Subscript):
            yield site.with_parts(
                {bound: f"({site.of(bound)} or len({site.of(site.above.value)}))"}
            )


@RULES.add(Slip.OPERATOR, 1.5, ast.BinOp)
def matrix_power(site: Site) -> Texts:
    if isinstance(site.node.op, ast.Pow) and site.kind & Kind.TABLE:
        yield f"__np__.linalg.matrix_power({site.of(site.node.left)}, {site.of(site.node.right)})"


@RULES.add(Slip.SHARED, 1.45, Kind.COLLECTION)
def own_copy(site: Site) -> Texts:
    node = site.node
    if isinstance(node, ast.Name | ast.Subscript) or site.called == "asarray":
        if isinstance(site.above, ast.Assign | ast.Call | ast.Tuple | ast.List):
            yield f"{site.text}.copy()"
    elif isinstance(node, ast.BinOp) and isinstance(node.left, ast.List) and node.left.elts:
        yield f"[{site.of(node.left.elts[0])} for _ in range({site.of(node.right)})]"


@RULES.add(Slip.TYPE, 1.55, Kind.COLLECTION | Kind.FLOAT)
def other_type(site: Site) -> Texts:
    if site.kind & Kind.FLOAT:
        if isinstance(site.above, ast.Subscript):
            yield f"int({site.text})"
    elif _is_read_whole(site):
        yield from (f"__np__.array({site.text}, {dtype})" for dtype in ("float", "int", "bool"))


@RULES.add(Slip.SHAPE, 1.65, Kind.COLLECTION)
def other_direction(site: Site) -> Texts:
    if _is_read_whole(site):
        yield f"list({site.text})[::-1]" if site.kind & Kind.ITEMS else f"{site.text}[::-1]"
        if site.kind & Kind.TABLE:
            yield from (f"{site.text}.T", f"{site.text}.ravel()")
        if site.kind & Kind.ROW and isinstance(site.above, ast.BinOp | ast.Compare | ast.AugAssign):
            yield f"{site.text}[:, None]"


@RULES.add(Slip.INDEX, 1.75, Kind.COLLECTION)
def part_only(site: Site) -> Texts:
    if _is_read_whole(site) and not site.is_indexed:
        yield from (f"{site.text}[{index}]" for index in ("0", "-1", "1:", ":-1"))


@RULES.add(Slip.INDEX, 2.1, Kind.COLLECTION | Kind.INT)
def missing_index(site: Site) -> Texts:
    scope = site.scope
    if site.kind & Kind.COLLECTION and _is_read_whole(site):
        yield from (f"{site.text}[{index}]" for index in scope.names(Kind.INT | Kind.INTS))
        for bound in scope.names(Kind.INT):
            yield from (f"{site.text}[{form}]" for form in (f":{bound}", f"{bound}:", f"-{bound}:"))
    if site.kind & (Kind.INT | Kind.INTS) and not isinstance(site.node, ast.Constant):
        yield from (f"{row}[{site.text}]" for row in scope.names(Kind.ROW))


@RULES.add(Slip.FUNCTION, 2.3, Kind.COLLECTION | Kind.NUMBER)
def missing_call(site: Site) -> Texts:
    if not _is_read_whole(site):
        return
    if site.kind & Kind.ARRAY:
        yield from (f"__np__.{name}({site.text})" for name in (*_REDUCTIONS, "size"))
        yield from (f"__np__.maximum({site.text}, {floor})" for floor in "01")
        yield from (f"{site.text} > 0", f"{site.text}[::-1].cumsum()[::-1]")
    if site.kind & Kind.TABLE:
        yield from (f"__np__.{name}({site.text}, axis=-1)" for name in ("max", "sum", "mean"))
    if getattr(site.above, "iter", None) is site.node:
        yield from (f"range({site.text})", f"range(len({site.text}))", f"enumerate({site.text})")
    if isinstance(site.above, ast.Return | ast.AugAssign) and site.kind & Kind.COLLECTION:
        yield from (f"[{site.text}]", f"list(zip(*{site.text}))")


@RULES.add(Slip.INDEX, 1.5, ast.AugAssign)
def repeated_indices_counted(site: Site) -> Texts:
    target = site.node.target
    if isinstance(target, ast.Subscript) and ":" not in (index := site.of(target.slice)):
        yield f"__np__.add.at({site.of(target.value)}, {index}, {site.of(site.node.value)})"
