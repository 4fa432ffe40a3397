"""Slips in a formula or a condition: operators, operands, constants and grouping."""

import ast
from itertools import combinations, permutations

from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.rules import Rules, Texts
from mfrl_utils.checks.explanation.sites import Site, operand_of
from mfrl_utils.checks.explanation.survey import Kind

RULES = Rules()

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
}
_SUMS, _PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div, ast.MatMult)
_REAL = Kind.FLOAT | Kind.FLOATS | Kind.TABLE
_TRUTH = Kind.BOOL | Kind.BOOLS


def _symbol(node: ast.BinOp) -> str:
    return SYMBOLS.get(type(node.op), "+")


def _is(node: ast.AST, operators: tuple[type, ...]) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, operators)


def _operands(node: ast.BinOp | ast.IfExp) -> tuple[ast.expr, ast.expr]:
    return (node.body, node.orelse) if isinstance(node, ast.IfExp) else (node.left, node.right)


def _alike(kind: Kind) -> Kind:
    """Return the kinds that could be mistaken for this one."""
    return kind | _REAL if kind & (Kind.FLOATS | Kind.TABLE) else kind


def is_term(site: Site) -> bool:
    """Say whether a site is a real value, and not just some of the factors of a product."""
    return bool(site.kind & _REAL) and not site.is_indexed and not _is(site.above, (ast.Mult,))


def _usable(site: Site, names: list[str]) -> list[str]:
    """Keep whole numbers out of exponents in which they could grow without limit."""
    in_power = any(_is(above.node, (ast.Pow,)) for above in site.ancestors())
    assigned = site.line.text.partition(" ")[0]
    return [name for name in names if not (in_power and name == assigned)]


@RULES.add(Slip.OPERATOR, 1.1, ast.BinOp)
def other_operator(site: Site) -> Texts:
    left, right = site.of(site.node.left), site.of(site.node.right)
    yield from (f"{left} {symbol} {right}" for symbol in "+-*/")
    yield f"(1.0 * {left}) ** {right}"  # A power of whole numbers could take for ever.
    if site.kind_of(site.node.left) & Kind.ARRAY:
        yield from (f"{left} {symbol} {right}" for symbol in "@&|")
        yield f"__np__.outer({left}, {right})"
    if site.kind == Kind.INT:
        yield from (f"{left} {symbol} {right}" for symbol in ("//", "%"))


@RULES.add(Slip.CONDITION, 1.0, ast.Compare)
def other_comparison(site: Site) -> Texts:
    node = site.node
    if len(node.ops) == 1:
        is_membership = isinstance(node.ops[0], ast.In | ast.NotIn)
        symbols = ("in", "not in") if is_membership else ("<", "<=", ">", ">=", "==", "!=")
        yield from (f"{site.of(node.left)} {s} {site.of(node.comparators[0])}" for s in symbols)


@RULES.add(Slip.CONDITION, 1.0, ast.BoolOp)
def other_connective(site: Site) -> Texts:
    parts = [site.of(value) for value in site.node.values]
    word = " or " if isinstance(site.node.op, ast.Or) else " and "
    yield from (joint.join(parts) for joint in (" and ", " or ", " & ", " | "))
    yield from (word.join(kept) for kept in combinations(parts, len(parts) - 1))


@RULES.add(Slip.CONDITION, 1.2, Kind.ANY)
def opposite_condition(site: Site) -> Texts:
    if site.is_condition or site.kind & _TRUTH == site.kind:
        yield f"__np__.logical_not({site.text})"


@RULES.add(Slip.SPECIAL_CASE, 1.3, ast.Name)
def zero_is_not_none(site: Site) -> Texts:
    if site.is_condition and site.kind & Kind.NUMBER:
        yield f"{site.text} is not None"


@RULES.add(Slip.OPERATOR, 1.1, ast.UnaryOp)
def other_unary_operator(site: Site) -> Texts:
    operand = site.of(site.node.operand)
    yield from (operand, f"__np__.logical_not({operand})")


@RULES.add(Slip.ORDER, 1.2, ast.BinOp | ast.IfExp)
def other_way_round(site: Site) -> Texts:
    one, other = _operands(site.node)
    if not _is(site.node, (ast.Mult,)):
        yield site.with_swapped(one, other)


@RULES.add(Slip.EXTRA, 1.3, ast.BinOp | ast.IfExp)
def one_operand_only(site: Site) -> Texts:
    yield from map(site.of, _operands(site.node))


@RULES.add(Slip.GROUPING, 1.3, ast.BinOp)
def regrouped(site: Site) -> Texts:
    left, outer, right = site.node.left, _symbol(site.node), site.node.right
    if isinstance(left, ast.BinOp):
        a, inner, b, c = site.of(left.left), _symbol(left), site.of(left.right), site.of(right)
        yield from (f"{a} {inner} ({b} {outer} {c})", f"({a} {outer} {c}) {inner} {b}")
    if isinstance(right, ast.BinOp):
        a, b, inner, c = site.of(left), site.of(right.left), _symbol(right), site.of(right.right)
        yield from (f"({a} {outer} {b}) {inner} {c}", f"{b} {inner} ({a} {outer} {c})")


@RULES.add(Slip.GROUPING, 1.6, ast.BinOp)
def factor_applied_more_widely(site: Site) -> Texts:
    for part in ast.walk(site.node):
        if part is not site.node and _is(part, (ast.Mult,)):
            assert isinstance(part, ast.BinOp)
            for factor, rest in permutations((part.left, part.right)):
                yield f"{site.of(factor)} * ({site.with_parts({part: site.of(rest)})})"


@RULES.add(Slip.GROUPING, 1.6, ast.BinOp | ast.Call)
def operation_across_a_call(site: Site) -> Texts:
    """Turn `f(x) ** 2` into `f(x ** 2)`, or the other way, with any operator."""
    node = site.node
    if not site.kind & _REAL:
        return
    if isinstance(node, ast.BinOp) and isinstance(node.left, ast.Call):
        inner = operand_of(node.left)
        moved = f"({site.of(inner)} {_symbol(node)} {site.of(node.right)})"
        yield Site(site.code, node.left, site).with_parts({inner: moved})
    elif isinstance(node, ast.Call) and isinstance(inner := operand_of(node), ast.BinOp):
        call = site.with_parts({inner: site.of(inner.left)})
        yield f"{call} {_symbol(inner)} {site.of(inner.right)}"


@RULES.add(Slip.NAME, 1.15, ast.Name)
def other_name(site: Site) -> Texts:
    if site.kind and site.kind != Kind.OTHER:
        yield from _usable(site, site.scope.names(_alike(site.kind)))
    elif isinstance(site.above, ast.Assign | ast.AugAssign | ast.Tuple):
        yield from site.scope.names(site.kind_of(site.node))


@RULES.add(Slip.CONSTANT, 1.25, ast.Constant)
def other_constant(site: Site) -> Texts:
    value = site.node.value
    if isinstance(value, bool):
        yield repr(not value)
    elif isinstance(value, int | float):
        values = (0, 1, -1, value + 1, value - 1, -value, float(value), 0.5)
        yield from (repr(other) for other in values if repr(other) != repr(value))
        yield from ("float('inf')", "-float('inf')")


@RULES.add(Slip.OFF_BY_ONE, 1.35, Kind.INT | Kind.INTS)
def off_by_one(site: Site) -> Texts:
    if not isinstance(site.node, ast.Constant) and site.called != "range":
        yield from (f"{site.text} + 1", f"{site.text} - 1")


@RULES.add(Slip.SIGN, 1.6, _REAL)
def negated_or_complemented(site: Site) -> Texts:
    if is_term(site):
        yield f"-{site.text}"
    if isinstance(site.node, ast.Name) and site.kind & Kind.FLOAT:
        yield f"1 - {site.text}"


@RULES.add(Slip.NAME, 1.7, ast.Constant)
def name_for_constant(site: Site) -> Texts:
    if isinstance(site.node.value, int | float):
        kind = Kind.BOOL if isinstance(site.node.value, bool) else Kind.NUMBER
        yield from _usable(site, site.scope.names(kind))


@RULES.add(Slip.CONDITION, 1.8, Kind.ANY)
def condition_with_another_flag(site: Site) -> Texts:
    if site.is_condition or site.kind == Kind.BOOL:
        for flag in site.scope.names(Kind.BOOL) + site.scope.phrases(Kind.BOOL):
            for word in ("or", "and", "and not", "or not"):
                yield f"{site.text} {word} {flag}"


@RULES.add(Slip.FACTOR, 1.95, Kind.NUMERIC)
def unread_value_as_factor(site: Site) -> Texts:
    if is_term(site) or isinstance(site.node, ast.Constant):
        for value in site.scope.unread:
            yield from (f"{site.text} * {value}", f"{site.text} / {value}")


@RULES.add(Slip.FACTOR, 2.0, _REAL)
def missing_factor(site: Site) -> Texts:
    if is_term(site):
        for factor in site.scope.names(Kind.NUMBER | _alike(site.kind)):
            yield from (f"{site.text} * {factor}", f"{site.text} / {factor}")
        yield from (f"{site.text} * (1 - {rate})" for rate in site.scope.names(Kind.FLOAT))
        yield from (f"{site.text} / {n}" for n in ("2", "0.5", *site.scope.lengths()))


@RULES.add(Slip.FACTOR, 2.0, _REAL)
def missing_power(site: Site) -> Texts:
    if isinstance(site.above, ast.BinOp | ast.Call | ast.AugAssign):
        yield f"{site.text} ** 2.0"
        if site.kind & Kind.FLOAT:
            yield from (f"{site.text} ** (1.0 * {n})" for n in site.scope.names(Kind.INT))


@RULES.add(Slip.TERM, 2.2, Kind.NUMERIC)
def missing_term(site: Site) -> Texts:
    if (is_term(site) or site.kind == Kind.INT) and not _is(site.above, _SUMS):
        for term in site.scope.names(_alike(site.kind)) + site.scope.phrases(_alike(site.kind)):
            yield from (f"{site.text} + {term}", f"{site.text} - {term}", f"{term} - {site.text}")


@RULES.add(Slip.SPECIAL_CASE, 2.1, _REAL)
def missing_zero_case(site: Site) -> Texts:
    if is_term(site):
        for flag in site.scope.names(Kind.BOOL):
            yield from (f"0.0 if {flag} else {site.text}", f"{site.text} if {flag} else 0.0")
        yield from (f"{site.text} * (1 - {flags})" for flags in site.scope.names(Kind.BOOLS))
    if _is(site.node, (ast.Div,)):
        divisor = site.of(site.node.right)
        safe = f"{site.of(site.node.left)} / __np__.where({divisor} == 0, 1, {divisor})"
        yield f"__np__.where({divisor} == 0, 0, {safe})"
    elif site.called == "mean":
        yield f"__np__.nan_to_num({site.text})"


@RULES.add(Slip.NAME, 2.4, Kind.BOOL | Kind.NUMERIC | Kind.BOOLS)
def other_value(site: Site) -> Texts:
    scope, kind = site.scope, _alike(site.kind)
    others = scope.names(kind | Kind.NUMBER if kind & Kind.NUMBER else kind) + scope.phrases(kind)
    yield from _usable(site, others)
    if site.kind & Kind.NUMBER:
        yield from ("0", "1")
    if site.kind & Kind.INT or _is(site.above, (ast.Div,)):
        yield from scope.lengths()
    if _is(site.above, (ast.Div,)) and site.above.right is site.node:
        yield from (f"__np__.where({n} == 0, 1, {n})" for n in scope.names(Kind.NUMERIC))
        yield from (f"__np__.sum({row})" for row in scope.names(Kind.ROW))


@RULES.add(Slip.SPECIAL_CASE, 2.6, Kind.INT)
def missing_bound(site: Site) -> Texts:
    if not isinstance(site.node, ast.Constant):
        yield from (f"max({site.text}, 0)", f"max({site.text}, 1)")
        for bound in site.scope.names(Kind.INT) + site.scope.lengths():
            yield f"min({site.text}, {bound})"


@RULES.add(Slip.FACTOR, 3.0, _REAL)
def missing_compound_factor(site: Site) -> Texts:
    if is_term(site):
        scope, rates = site.scope, site.scope.names(Kind.FLOAT)
        factors = [f"{rate} ** (1.0 * {n})" for rate in rates for n in scope.names(Kind.INT)]
        factors += [f"({one} * {other})" for one, other in combinations(rates, 2)]
        yield from (f"{site.text} * {factor}" for factor in factors)
        totals = [f"__np__.{f}({row})" for row in scope.names(Kind.ROW) for f in ("sum", "mean")]
        for factor in scope.phrases(Kind.NUMBER | _REAL) + totals:
            yield from (f"{site.text} * {factor}", f"{site.text} / {factor}")
        if site.kind & Kind.FLOATS:
            yield from (f"{site.text} * {r} ** __np__.arange(len({site.text}))" for r in rates)


@RULES.add(Slip.NAME, 3.2, ast.Name | ast.Subscript | ast.Constant)
def other_entry(site: Site) -> Texts:
    for single, row in ((Kind.FLOAT, Kind.FLOATS), (Kind.INT, Kind.INTS), (Kind.BOOL, Kind.BOOLS)):
        if site.kind & single:
            yield from site.scope.entries(row)


@RULES.add(Slip.TERM, 3.4, _REAL)
def missing_compound_term(site: Site) -> Texts:
    if is_term(site) and not _is(site.above, _SUMS + _PRODUCTS):
        scope, kind = site.scope, _alike(site.kind)
        for rate in scope.names(Kind.FLOAT):
            yield from (
                f"{site.text} + {rate} * {x}" for x in scope.names(kind) + scope.phrases(kind)
            )
        for term in scope.entries(Kind.FLOATS):
            yield from (f"{site.text} + {term}", f"{site.text} - {term}")
