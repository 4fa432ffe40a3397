"""One top-level statement, with what the slice needs to know about it."""

import ast
import re
from dataclasses import dataclass

from autograder.intake.dialect import script_run_by
from autograder.intake.names import Names, last_name, names_of, root_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

ALWAYS = "<always>"
_WRAPPERS = {"cache", "getattr", "jit", "lru_cache", "njit", "partial", "vectorize"}
_NUMBERS = {"e", "inf", "nan", "pi"}
_PLACEHOLDER = re.compile(r"pass|\.\.\.|raiseNotImplementedError(\(.*\))?")


@dataclass(frozen=True, eq=False)
class Chunk:
    source: str
    line: int
    names: Names
    replaces: bool = True  # what it binds is surely bound afresh
    body: str | None = None  # a definition's code, less docstring, comments and placeholders
    returns: bool = False  # it is a definition that ends with a return
    makes_functions: bool = False
    # An assignment binds a function if this name is one, or ("make()") if it makes them.
    function_if: str = ""

    @property
    def is_import(self) -> bool:
        return self.replaces and bool(self.names.imports)

    @property
    def has_effects(self) -> bool:
        """Whether running it may do more than define or import a name."""
        return bool(self.names.calls) or not (self.is_import or self.body is not None)


def chunk_of(node: ast.stmt, lines: list[bytes]) -> Chunk:
    """`lines` are the cell's, in UTF-8, because that is how the parser counts columns."""
    names = names_of(node)
    if isinstance(node, Definition):
        first = min(part.lineno for part in [node, *node.decorator_list])
        return Chunk(
            _text(lines, first, 0, node),
            first,
            names,
            body=_body(node, lines),
            returns=isinstance(node.body[-1], ast.Return),
            makes_functions=any(map(_yields_function, node.body)),
        )
    source = _text(lines, node.lineno, node.col_offset, node)
    if script_run_by(source):  # Like a star import, it may define any name.
        names.binds.add("*")
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    return Chunk(
        _awaited(node, names) if names.awaits else source,
        node.lineno,
        names,
        replaces=value is not None or isinstance(node, ast.Import | ast.ImportFrom),
        function_if=_function_if(value),
    )


def file_chunk(name: str, content: str, append: bool, needs: set[str]) -> Chunk:
    """The statement for `%%writefile`. It binds the file's name, which no variable can have."""
    source = (
        f"with open({name!r}, {'a' if append else 'w'!r}, encoding='utf-8') as _file:\n"
        f"    _file.write({content!r})\n"
        "    __import__('importlib').invalidate_caches()"
    )
    return Chunk(source, 1, Names(binds={name}, files=needs), replaces=not append)


def _text(lines: list[bytes], line: int, column: int, last: ast.stmt) -> str:
    if line == last.end_lineno:
        return lines[line - 1][column : last.end_col_offset].decode()
    first, *middle, final = lines[line - 1 : last.end_lineno]
    return b"\n".join([first[column:], *middle, final[: last.end_col_offset]]).decode()


def _body(node: Definition, lines: list[bytes]) -> str:
    body = node.body[ast.get_docstring(node, clean=False) is not None :]
    if not body:
        return ""
    text = re.sub(r"#.*|[ \t]+", "", _text(lines, body[0].lineno, body[0].col_offset, node))
    return "\n".join(line for line in text.split() if not _PLACEHOLDER.fullmatch(line))


def _yields_function(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return _function_if(node.value) == ALWAYS
    return isinstance(node, ast.FunctionDef)


def _function_if(value: ast.expr | None) -> str:
    match value:
        case ast.Lambda() | ast.Call(func=ast.Call()):
            return ALWAYS
        case ast.Call(func=callee) | ast.Attribute(value=ast.Call(func=callee)):
            return ALWAYS if last_name(callee) in _WRAPPERS else f"{last_name(callee)}()"
        case ast.Name() | ast.Attribute() if last_name(value) not in _NUMBERS:
            return root_of(value)
    return ""


def _awaited(node: ast.stmt, names: Names) -> str:
    """Plain Python has no top-level await, so the statement goes into a coroutine."""
    wrapper = ast.parse("async def _cell(): pass\n__import__('asyncio').run(_cell())")
    coroutine = wrapper.body[0]
    assert isinstance(coroutine, ast.AsyncFunctionDef)
    if isinstance(node, ast.AnnAssign) and node.value:  # a global may not be annotated
        node = ast.Assign([node.target], node.value, lineno=node.lineno)
    coroutine.body = [ast.Global(sorted(names.binds)), node] if names.binds else [node]
    return ast.unparse(wrapper)
