"""Mutate every model answer and count the mutants that lose points.

    python -m benchmarks.mutation [LESSON ...]

A survivor counts against the checks unless `equivalent_mutants/<topic>.toml` says why it is still
a right answer.
"""

import ast
import sys
import tomllib
from pathlib import Path

from benchmarks.answers import exercises, verdict_on
from mfrl_utils.checks import notebook as checking
from mfrl_utils.checks.authoring.model import model_answers

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
SWAPS = {"max": "min", "argmax": "argmin", "sum": "mean", "mean": "sum", "zeros": "ones"}
SWAPS |= {"cumsum": "cumprod", "cumprod": "cumsum", "prod": "sum", "maximum": "minimum"}
SWAPS |= {"terminated": "truncated", "gamma": "lam", "lam": "gamma", "next_state": "state"}
SWAPS |= {"min": "max", "next_action": "action", "reversed": "list"}


def alternatives(node):
    """Yield (field, value) for each small change to one node."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (("op", op()) for op in OPERATORS.get(type(node.op), []))
    elif isinstance(node, ast.Compare):
        yield from (("ops", [op(), *node.ops[1:]]) for op in OPERATORS.get(type(node.ops[0]), []))
    elif isinstance(node, ast.UnaryOp):
        yield "operand", ast.UnaryOp(node.op, node.operand)
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield "value", not node.value
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (("value", node.value + step) for step in (1, -1))
    elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name):
        yield "slice", ast.BinOp(node.slice, ast.Sub(), ast.Constant(1))
    elif isinstance(node, ast.Attribute) and node.attr in SWAPS:
        yield "attr", SWAPS[node.attr]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in SWAPS:
        yield "id", SWAPS[node.id]


def mutants(source):
    """Yield (description, source) for each mutant of a function's body."""
    tree = ast.parse(source)
    function = tree.body[-1]
    body = function.body[1:] if ast.get_docstring(function) else function.body
    written = range(body[0].lineno, function.end_lineno + 1)
    names = {getattr(node, "id", getattr(node, "arg", None)) for node in ast.walk(tree)}
    original = ast.unparse(tree).splitlines()

    def described():
        text = ast.unparse(tree)
        old, new = next(pair for pair in zip(original, text.splitlines()) if pair[0] != pair[1])
        return f"{old.strip()}  =>  {new.strip()}", text

    for node in list(ast.walk(tree)):
        changes = list(alternatives(node)) if getattr(node, "lineno", 0) in written else []
        for field in ("body", "orelse"):
            block = getattr(node, field, None)
            for k, line in enumerate(block if isinstance(block, list) else []):
                if line.lineno in written:
                    changes.append((field, [*block[:k], ast.Pass(), *block[k + 1 :]]))
        for field, value in changes:
            # A name that is not in scope would be a kill that proves nothing.
            if field != "id" or value in names | {"min", "max", "list"}:
                before = getattr(node, field)
                setattr(node, field, value)
                yield described()
                setattr(node, field, before)


def main(lessons):
    checking.HIDDEN_SECONDS = 1.5  # Many mutants never end, and no model answer needs this long.
    killed = equivalent = missed = 0
    for exercise in exercises(lessons):
        topic, function = exercise.split(".")
        path = Path(__file__).with_name("equivalent_mutants") / f"{topic}.toml"
        excused = tomllib.loads(path.read_text()).get(function, {}) if path.exists() else {}
        for description, source in mutants(model_answers(topic).source(function)):
            if verdict_on(exercise, source).credit < 1:
                killed += 1
            elif description in excused:
                equivalent += 1
            else:
                missed += 1
                print(f"SURVIVED {exercise}: {description}")
    print(
        f"{killed} of {killed + missed} mutants that change behaviour lost points "
        f"({killed / (killed + missed):.1%}); {equivalent} more are still right answers."
    )


if __name__ == "__main__":
    main(sys.argv[1:])
