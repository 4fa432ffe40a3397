"""What an answer has that renaming, reordering and recommenting leave as it was."""

import ast
import re
import warnings
from collections.abc import Iterable

MAX_CHARACTERS = 20_000
"""Of one answer. The longest model answer has a tenth of that."""
PHRASE_WORDS = 2
_SMALLEST_SHAPE = 3
_NOT_BEHAVIOUR = ("annotation", "returns", "type_comment", "ctx", "kind", "name")

Features = frozenset[int]
"""Hashes, which are compared only within one process."""


def phrases(text: str) -> Features:
    """Return each pair of neighbouring words, whatever their case and punctuation."""
    words = re.findall(r"[^\W_]+", text[:MAX_CHARACTERS].casefold())
    starts = range(len(words) - PHRASE_WORDS + 1)
    return frozenset(hash(tuple(words[start : start + PHRASE_WORDS])) for start in starts)


def comments(code: str) -> Features:
    return phrases(" ".join(re.findall(r"#(.*)", code[:MAX_CHARACTERS])))


def shapes(code: str) -> Features:
    """Return the shape of each expression and statement. Code with bad syntax is read as text."""
    tree = _parsed(code)
    if tree is None:
        return phrases(code)
    reader = _ShapeReader(_own_names(tree))
    try:
        reader.shape(tree)
    except RecursionError:
        return phrases(code)
    return frozenset(reader.found)


def helper_definitions(cells: Iterable[str]) -> dict[str, str]:
    """Return the source of each function and class that these cells define."""
    definitions = {}
    for cell in cells:
        tree = _parsed(cell)
        for node in tree.body if tree else ():
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                definitions[node.name] = ast.get_source_segment(cell, node) or ""
    return definitions


def with_helpers(code: str, helpers: dict[str, str]) -> str:
    """Return an answer with the helpers that it names, so that moving code out hides nothing."""
    unused = dict(helpers)
    pieces = [code]
    for piece in pieces:
        named = unused.keys() & set(re.findall(r"\w+", piece))
        pieces += [unused.pop(name) for name in sorted(named)]
    return "\n\n".join(pieces)


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code[:MAX_CHARACTERS])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _own_names(tree: ast.Module) -> set[str]:
    """Return the names that the author chose, and so that a copier can change."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
    return names


class _ShapeReader:
    def __init__(self, own_names: set[str]) -> None:
        self.own_names = own_names
        self.found: set[int] = set()

    def shape(self, node: ast.AST) -> tuple[int, int]:
        """Return a node's hash and its size, having recorded those of its parts."""
        if isinstance(node, ast.Name):
            return hash("name" if node.id in self.own_names else node.id), 1
        if isinstance(node, ast.Constant):
            # 0 and 0.0 hash alike. Texts are messages, which are as easy to change as comments.
            return hash("text" if isinstance(node.value, str) else node.value), 1
        node = _usual_form(node)
        header: list[object] = []
        blocks: list[int] = []
        size = 1
        for field, value in ast.iter_fields(node):
            if field in _NOT_BEHAVIOUR or isinstance(value, ast.arguments):
                continue
            for item in value if isinstance(value, list) else [value]:
                if not isinstance(item, ast.AST):
                    header.append(item)
                elif not _is_docstring(item):
                    part, part_size = self.shape(item)
                    size += part_size
                    (blocks if isinstance(item, ast.stmt) else header).append(part)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
            header.sort(key=hash)
        opening = hash((type(node).__name__, *header))
        whole = hash((opening, *sorted(blocks)))
        if size >= _SMALLEST_SHAPE:
            self.found |= {opening, whole} if blocks else {whole}
        return whole, size


def _usual_form(node: ast.AST) -> ast.AST:
    """Write `x += y` as `x = x + y`, and leave the type out of `x: int = y`."""
    if isinstance(node, ast.AugAssign):
        return ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value))
    if isinstance(node, ast.AnnAssign) and node.value:
        return ast.Assign([node.target], node.value)
    return node


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
