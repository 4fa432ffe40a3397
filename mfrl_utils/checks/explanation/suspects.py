"""Narrowing a fault down without mending it, by what each line feeds and when it runs.

A line is pointed at only if it is the last suspect left.
"""

import ast

from mfrl_utils.checks.comparison import difference
from mfrl_utils.checks.explanation.listing import called
from mfrl_utils.checks.explanation.result import Place
from mfrl_utils.checks.explanation.sites import Code, Site
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.verdict import Trial

_STATEMENTS = ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.For | ast.If | ast.While
_ROUTINE_CALLS = {"array", "asarray", "copy", "zeros", "len", "float", "range", "zip", "enumerate"}

Outcome = tuple[Trial, Observation, bool]
"""An exact trial, what the answer did on it, and whether that failed."""


def only_suspect(code: Code, outcomes: list[Outcome]) -> Place | None:
    statements = [site for site in code.sites if isinstance(site.node, _STATEMENTS)]
    suspects = [site for site in statements if _computes(site)]
    for narrowed in (
        suspects,
        _needed_to_fail(code, suspects, outcomes),
        _feeding_only_wrong_outputs(statements, suspects, outcomes),
    ):
        if len(narrowed) == 1:
            return narrowed[0].line.place()
    return None


def _own_nodes(site: Site) -> list[ast.AST]:
    """Return a statement's nodes, without those of the block that it heads."""
    return [node for node in ast.walk(site.node) if getattr(node, "lineno", 0) == site.node.lineno]


def _computes(site: Site) -> bool:
    """Say whether a statement does more than allocate, convert or pass on a value."""
    for node in _own_nodes(site):
        if isinstance(node, ast.Call):
            if called(node) not in _ROUTINE_CALLS:
                return True
        elif isinstance(node, ast.BinOp | ast.AugAssign | ast.Compare | ast.Subscript | ast.IfExp):
            return True
    return False


def _needed_to_fail(code: Code, suspects: list[Site], outcomes: list[Outcome]) -> list[Site]:
    """Return the suspects that some cases skip, if all those cases pass."""
    runs = list(zip(code.survey.lines_run, outcomes))
    skipping = {s: [failed for ran, (*_, failed) in runs if s.index not in ran] for s in suspects}
    return [site for site, failed in skipping.items() if len(failed) > 1 and not any(failed)]


def _feeding_only_wrong_outputs(
    statements: list[Site], suspects: list[Site], outcomes: list[Outcome]
) -> list[Site]:
    returns = [site.node.value for site in statements if isinstance(site.node, ast.Return)]
    if len(returns) != 1 or not isinstance(returns[0], ast.Tuple):
        return []
    outputs = returns[0].elts
    pairs = [(trial.expected.value, seen.value) for trial, seen, _ in outcomes if trial.expected]
    if not all(
        isinstance(v, list | tuple) and len(v) == len(outputs) for pair in pairs for v in pair
    ):
        return []
    wrong, right = set[Site](), set[Site]()
    for k, output in enumerate(outputs):
        is_wrong = any(difference(expected[k], got[k]) for expected, got in pairs)
        (wrong if is_wrong else right).update(_feeding(output, statements))
        if is_wrong and not isinstance(output, ast.Name):
            wrong.update(site for site in suspects if isinstance(site.node, ast.Return))
    return [site for site in suspects if site in wrong - right]


def _feeding(output: ast.expr, statements: list[Site]) -> set[Site]:
    """Return the statements that may affect a value, with the headers of their blocks."""
    names = {node.id for node in ast.walk(output) if isinstance(node, ast.Name)}
    found: set[Site] = set()
    while new := {s for s in statements if s not in found and _written(s) in names}:
        found |= new | {above for site in new for above in site.ancestors() if above in statements}
        names |= {n.id for site in found for n in _own_nodes(site) if isinstance(n, ast.Name)}
    return found


def _written(site: Site) -> str | None:
    """Return the variable that a simple statement assigns, or whose method it calls."""
    if isinstance(site.node, ast.Assign | ast.AugAssign | ast.Expr):
        names = [node for node in _own_nodes(site) if isinstance(node, ast.Name)]
        return min(names, key=lambda node: node.col_offset).id if names else None
    return None
