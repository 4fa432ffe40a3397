"""Noticing that an answer's cell failed to run, which leaves an older function in the kernel."""

import ast
import linecache
import re
import warnings
from typing import Any


def cell_problem(name: str, namespace: dict[str, Any]) -> str | None:
    """Say why the function in `namespace` is not the one that the learner last wrote, if so."""
    function = namespace.get(name)
    cells = [cell for cell in namespace.get("_ih", ()) if isinstance(cell, str)]  # IPython's.
    code = getattr(function, "__code__", None)
    origin = "".join(linecache.getlines(code.co_filename)).strip() if code else ""
    for cell in reversed(cells):
        if origin and cell.strip() == origin:
            break
        if problem := _failure_to_define(name, cell):
            # A function from elsewhere, such as a file, may well be newer than this cell.
            if not callable(function) or origin in map(str.strip, cells):
                return f"{problem}. Mend that, run the cell, and check again"
            break
    if not callable(function):
        return "no function has this name. Run the answer cell above, and mend any error in it"
    return None


def _failure_to_define(name: str, cell: str) -> str | None:
    """Say what went wrong in a cell that was meant to define the function, and did not."""
    if not re.search(rf"(?m)^\s*def\s+{name}\b", cell):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(cell, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return f"its cell has a syntax error at line {error.lineno}"
    if re.search(rf"(?m)^def\s+{name}\b", cell):
        return "its cell stopped with an error before it had defined the function"
    return None
