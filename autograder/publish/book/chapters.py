"""An executed solution as a chapter to read: answers folded away, and nothing about grading."""

import ast
import re
import textwrap

from nbformat import NotebookNode, v4

_SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n(.*?)^ *### END SOLUTION\n?", re.M | re.S)
_MARKING = re.compile(r"^\*Marked in .*\*$", re.M)
_STILL = (
    '<p class="still">This is one position of a slider, which you can move in the notebook.</p>'
)


def chapter(solution: NotebookNode) -> NotebookNode:
    """Return the notebook that MyST-NB turns into a lesson's page."""
    cells: list[NotebookNode] = []
    remaining = iter(solution.cells)
    for cell in remaining:
        about = cell.metadata.get("mfrl", {})
        if "statement" in about:
            cells.append(v4.new_markdown_cell(_task(cell, next(remaining))))
        elif cell.cell_type == "markdown":
            cells.append(cell)
        elif "exercise" not in about:
            cells += _code(cell)
    return v4.new_notebook(cells=cells, metadata=solution.metadata)


def _task(statement: NotebookNode, answer: NotebookNode) -> str:
    """Return a box with an exercise or question, and its folded answer."""
    about = statement.metadata.mfrl.statement
    text = _MARKING.sub("", statement.source.partition("\n\n")[2])
    if answer.cell_type == "code":
        stub = _python(_SOLUTION.sub(r"\1...\n", answer.source))
        model = _python(_SOLUTION.sub(r"\2", answer.source))
    else:
        stub = ""
        model = answer.source.partition("**Rubric")[0].removeprefix("**Model answer.**").strip()
    return (
        f"::::{{admonition}} {about.label}: {about.title} ({about.minutes} minutes)\n"
        f":class: task\n:name: {about.label}\n\n{text}\n\n{stub}\n\n"
        f'<details class="answer"><summary>Model answer</summary>\n\n{model}\n\n</details>\n\n::::'
    )


def _python(code: str) -> str:
    return f"```python\n{code.rstrip()}\n```"


def _code(cell: NotebookNode) -> list[NotebookNode]:
    """Return a code cell, folded if it only imports or if it draws a figure."""
    source = _unguarded(cell.source)
    if not any(map(_figure, cell.outputs)):
        statements = ast.parse(source).body
        if all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements):
            return [_folded(source, "imports")]
        return [v4.new_code_cell(source, outputs=cell.outputs)]
    # MyST-NB reads alt text from the cell, not from the output, so each output gets a cell.
    cells = [_folded(source, "code")]
    for output in cell.outputs:
        # Given any scale, Sphinx links a figure to its full size, which a phone needs.
        image = {"alt": _figure(output).get("alt"), "scale": "100"}
        metadata = {"tags": ["remove-input"], "mystnb": {"image": image}}
        cells.append(v4.new_code_cell(source, outputs=[output], metadata=metadata))
    return [*cells, v4.new_markdown_cell(_STILL)] if "plots.slider(" in source else cells


def _figure(output: NotebookNode) -> dict[str, str]:
    """Return what an output says about its picture, which is nothing if it has none."""
    about = output.get("metadata", {})
    return next((about[kind] for kind in about if kind.startswith("image/")), {})


def _folded(code: str, what: str) -> NotebookNode:
    fold = f'<details class="code"><summary>Show the {what}</summary>'
    return v4.new_markdown_cell(f"{fold}\n\n{_python(code)}\n\n</details>")


def _unguarded(source: str) -> str:
    """Drop each `if mfrl.solved(...):`, since in the book every exercise is solved."""
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.If) and not node.orelse and _is_guard(node.test):
            body = lines[node.body[0].lineno - 1 : node.end_lineno]
            comments = [
                line
                for line in lines[node.lineno : node.body[0].lineno - 1]
                if line.lstrip().startswith("#")
            ]
            lines[node.lineno - 1 : node.end_lineno] = [textwrap.dedent("\n".join(comments + body))]
    return "\n".join(lines)


def _is_guard(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp):
        return all(map(_is_guard, test.values))
    return isinstance(test, ast.Call) and ast.unparse(test.func) == "mfrl.solved"
