"""Slips in whole statements: misplaced, missing, needless, or with names mixed up throughout."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from mfrl_utils.checks.explanation.edits import Edit, Slip
from mfrl_utils.checks.explanation.formula_rules import SYMBOLS
from mfrl_utils.checks.explanation.listing import Line, called
from mfrl_utils.checks.explanation.rules import Rules, Texts
from mfrl_utils.checks.explanation.sites import Site
from mfrl_utils.checks.explanation.survey import Kind

RULES = Rules()

SIMPLE = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr
_JUMP = ast.Break | ast.Continue | ast.Return
_LOOP = ast.For | ast.While
_FARTHEST_MOVE = 12


def _changing(site: Site, changes: dict[int, list[Line]], extra_cost: float = 0.0) -> Edit:
    """Return an edit that points at the site. Its rule adds the slip and its own cost."""
    return Edit(Slip.UNKNOWN, extra_cost, site.line.place(), changes)


def _appending(site: Site, body: list[ast.stmt], text: str) -> Edit:
    """Return the edit that ends a block with one more statement."""
    listing, first, last = site.code.listing, body[0].lineno - 1, (body[-1].end_lineno or 0) - 1
    new = listing[body[-1].lineno - 1]._replace(depth=listing[first].depth, text=text)
    return Edit(Slip.MISSING, 0.0, new.place(), {last: [listing[last], new]})


def _function_of(site: Site) -> Site:
    return next((s for s in site.ancestors() if isinstance(s.node, ast.FunctionDef)), site)


def _gaps(site: Site, block: ast.AST) -> Iterator[tuple[int, int]]:
    """Yield where a statement can go in a block: after which line, and at what depth."""
    for body in (getattr(block, name, []) for name in ("body", "orelse")):
        if body and not site.code.listing[body[0].lineno - 1].text.startswith("elif "):
            depth = site.code.listing[body[0].lineno - 1].depth
            yield body[0].lineno - 2, depth
            yield from ((statement.end_lineno - 1, depth) for statement in body)
        for statement in body:
            if statement is not site.node and not isinstance(statement, ast.FunctionDef):
                yield from _gaps(site, statement)


@RULES.add(Slip.ASSIGNMENT, 1.1, ast.Assign | ast.AugAssign)
def other_assignment(site: Site) -> Texts:
    node = site.node
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if not isinstance(target, ast.Tuple | ast.List):
        left, right = site.of(target), site.of(node.value)
        yield from (f"{left} {symbol}= {right}" for symbol in ("", "+", "-", "*", "/"))


@RULES.add(Slip.SHARED, 1.5, ast.AugAssign)
def not_in_place(site: Site) -> Texts:
    target, symbol = site.of(site.node.target), SYMBOLS.get(type(site.node.op), "+")
    yield f"{target} = {target} {symbol} {site.of(site.node.value)}"


@RULES.add(Slip.DISCARDED, 1.3, ast.Expr | ast.Assign | ast.Return)
def result_kept(site: Site) -> Texts:
    value = site.node.value
    if isinstance(site.node, ast.Expr):
        yield f"return {site.of(value)}"
        for name in site.scope.names(site.kind_of(value)):
            yield f"{name} = {site.of(value)}"
    elif isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        # A method such as `list.reverse` works in place, and returns None.
        yield f"{site.of(value)}; {site.with_parts({value: site.of(value.func.value)})}"


@RULES.add(Slip.JUMP, 1.1, ast.Break | ast.Continue)
def other_jump(site: Site) -> Texts:
    yield from ("break", "continue")


@RULES.add(Slip.NEEDLESS, 1.4, SIMPLE | _JUMP | ast.Assert)
def left_out(site: Site) -> Texts:
    yield "pass"


@RULES.add(Slip.CONDITION, 1.5, ast.If)
def unconditional(site: Site) -> Iterator[Edit]:
    word = site.line.text.partition(" ")[0]
    texts = [f"{word} True:", f"{word} False:"]
    texts.append(f"{'elif' if word == 'if' else 'if'} {site.of(site.node.test)}:")
    for text in texts:
        yield _changing(site, {site.index: [site.line._replace(text=text)]})


@RULES.add(Slip.PLACE, 1.3, SIMPLE | _JUMP | ast.If | _LOOP)
def moved(site: Site) -> Iterator[Edit]:
    listing, own = site.code.listing, range(site.index, site.node.end_lineno)
    if site.line.text.startswith("elif "):
        return
    for after, depth in _gaps(site, _function_of(site).node):
        distance = min(abs(after + 1 - own.start), abs(after + 1 - own.stop))
        if distance > _FARTHEST_MOVE or (distance, depth) == (0, site.line.depth):
            continue
        shift = depth - site.line.depth
        changes: dict[int, list[Line]] = {k: [] for k in own}
        changes[own.start] = [site.line._replace(text="pass")]
        block = [listing[k]._replace(depth=listing[k].depth + shift) for k in own]
        changes[after] = changes.get(after, [listing[after]]) + block
        # Of two statements that could trade places, the shorter is the likelier stray.
        yield _changing(site, changes, 0.02 * distance + 0.05 * min(len(own), 5))


@RULES.add(Slip.NAME, 1.5, SIMPLE | ast.Return)
def name_replaced_throughout(site: Site) -> Texts:
    for name, nodes in _uses(site).items():
        if len(nodes) > 1 and (kind := site.code.survey.kind(name)) != Kind.OTHER:
            others = site.scope.names(kind)
            if kind & Kind.INT and all(isinstance(node.ctx, ast.Load) for node in nodes):
                others += [f"({name} + 1)", f"({name} - 1)", *site.scope.entries(Kind.INTS)]
            yield from (site.with_parts(dict.fromkeys(nodes, new)) for new in others)


@RULES.add(Slip.INDEX, 1.7, SIMPLE)
def index_dropped_throughout(site: Site) -> Texts:
    """Update a whole table where the statement updates one entry of it."""
    by_index = defaultdict(list)
    for node in ast.walk(site.node):
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
            by_index[site.of(node.slice)].append(node)
    for nodes in by_index.values():
        if len(nodes) > 1:
            yield site.with_parts({node: site.of(node.value) for node in nodes})


@RULES.add(Slip.ORDER, 1.8, ast.FunctionDef)
def two_arguments_swapped(site: Site) -> Iterator[Edit]:
    """Swap the roles of two parameters that are read on one line each."""
    names = [argument.arg for argument in site.node.args.args + site.node.args.kwonlyargs]
    reads = {n: [s for s in site.code.sites if getattr(s.node, "id", "") == n] for n in names}
    single = [sites[0] for sites in reads.values() if len(sites) == 1]
    for one, other in combinations(single, 2):
        if one.kind == other.kind and one.index != other.index:
            first, second = one.edit(other.text, Slip.ORDER, 0), other.edit(one.text, Slip.ORDER, 0)
            yield first._replace(changes=first.changes | second.changes)


@RULES.add(Slip.ORDER, 1.5, SIMPLE | ast.Return)
def two_values_swapped(site: Site) -> Texts:
    uses, kind = _uses(site), site.code.survey.kind
    for one, other in combinations(uses, 2):
        if kind(one) == kind(other) != Kind.OTHER:
            yield site.with_parts(dict.fromkeys(uses[one], other) | dict.fromkeys(uses[other], one))
    for name, nodes in uses.items():
        if len(nodes) > 1 and kind(name) == Kind.FLOAT:
            read = [node for node in nodes if isinstance(node.ctx, ast.Load)]
            yield site.with_parts(dict.fromkeys(read, f"(1 - {name})"))


@RULES.add(Slip.MISSING, 1.9, ast.FunctionDef)
def missing_return_or_copy(site: Site) -> Iterator[Edit]:
    code, body = site.code, site.node.body
    if not isinstance(body[-1], ast.Return):
        own = range(site.index, site.node.end_lineno)
        names = dict.fromkeys(name for k in own for name in code.survey.names[k])
        assigned = [
            target.id for target in getattr(body[-1], "targets", []) if hasattr(target, "id")
        ]
        end = code.listing[own[-1]].place()
        for name in (*assigned, *names):
            yield _appending(site, body, f"return {name}")._replace(place=end)
    first = next((s for s in body if not isinstance(s, ast.Pass)), body[0]).lineno - 1
    for name in code.scope(first).names(Kind.COLLECTION):
        copy = code.listing[first]._replace(text=f"{name} = {name}.copy()")
        yield Edit(Slip.MISSING, 0.0, copy.place(), {first: [copy, code.listing[first]]})


@RULES.add(Slip.MISSING, 2.2, _LOOP)
def missing_step_in_loop(site: Site) -> Iterator[Edit]:
    """Hand a value on to the next round, count the round, let something fade, or stop."""
    body = site.node.body
    scope, kind = site.code.scope(body[-1].lineno - 1), site.code.survey.kind
    texts = [f"if {flag}: break" for flag in scope.names(Kind.BOOL)]
    for name in scope.names(Kind.NUMERIC | Kind.BOOL):
        texts += [f"{name} = {other}" for other in scope.names(kind(name)) if other != name]
        if kind(name) & Kind.INT:
            texts.append(f"{name} += 1")
        if kind(name) != Kind.INT:
            texts += [f"{name} = {name} * {rate}" for rate in scope.names(Kind.FLOAT)]
    yield from (_appending(site, body, text) for text in texts)


@RULES.add(Slip.ORDER, 1.0, ast.Assign)
def flags_in_gymnasiums_order(site: Site) -> Texts:
    """Blame the unpacking, not each use, if its names show that the flags are swapped."""
    names = getattr(site.node.targets[0], "elts", [])
    if called(site.node.value) == "step" and len(names) == 5 and "trunc" in site.of(names[2]):
        yield site.with_swapped(names[2], names[3])


@RULES.add(Slip.REUSED, 1.9, ast.Assign)
def name_of_its_own(site: Site) -> Iterator[Edit]:
    """Rename a variable to the end of its block, if a number takes the name of a collection."""
    target, listing = site.node.targets[0], site.code.listing
    if not isinstance(target, ast.Name) or target.id not in site.scope.names(Kind.COLLECTION):
        return
    if not site.kind_of(site.node.value) & Kind.COLLECTION:
        changes = {site.index: [site.line._replace(text=site.with_parts({target: "__own__"}))]}
        for k in range(site.index + 1, site.above.end_lineno):
            text = re.sub(rf"(?<!\.)\b{target.id}\b(?!=)", "__own__", listing[k].text)
            changes[k] = [listing[k]._replace(text=text)]
        yield _changing(site, changes)


@RULES.add(Slip.NAME, 2.5, ast.Name)
def stale_or_fresh_table(site: Site) -> Iterator[Edit]:
    """Read the argument as it was given, where the code has since changed it."""
    function, listing = _function_of(site), site.code.listing
    if site.kind & Kind.ARRAY and function is not site and site.node.id in function.line.text:
        edit = site.edit("__given__", Slip.NAME, 0.0)
        keep = listing[function.index + 1]._replace(text=f"__given__ = {site.text}.copy()")
        yield edit._replace(changes=edit.changes | {function.index: [function.line, keep]})


def _uses(site: Site) -> dict[str, list[ast.Name]]:
    uses, at_hand = defaultdict(list), site.scope.locals
    for node in ast.walk(site.node):
        if isinstance(node, ast.Name) and node.id in at_hand:
            uses[node.id].append(node)
    return uses
