"""An executed lesson as a chapter: answers folded away, and places for the reader's own."""

import ast
import re
import textwrap

from nbformat import NotebookNode, from_dict, v4

from autograder.lesson import markup
from autograder.lesson.model import Lesson, Passage, Task
from autograder.lesson.notebook import KERNEL

NOT_IN_BOOK = "not-in-book"
"""The tag of a cell that hand-outs leave out as `only: course`, and the book must too."""
SELF_TEST = "self-test"
"""The tag of the cells that set and mark practice problems. The page's script does their job."""
_SELF_TEST_PLACE = (
    '<div class="self-test"><p class="not-live">The problems need a web server, as the top of '
    "this page explains.</p></div>"
)


def chapter(lesson: Lesson, *, with_answers: bool = True) -> NotebookNode:
    """Return the notebook that MyST-NB turns into a lesson's page."""
    cells: list[NotebookNode] = []
    for block in lesson.blocks:
        if isinstance(block, Task):
            cells.append(v4.new_markdown_cell(_task(block, with_answers)))
        elif SELF_TEST in block.tags:
            if cells[-1].source != _SELF_TEST_PLACE:
                cells.append(v4.new_markdown_cell(_SELF_TEST_PLACE))
        elif _belongs(block, with_answers):
            cells += _code(block) if block.is_code else [v4.new_markdown_cell(block.source)]
    language = {"name": "python", "pygments_lexer": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "language_info": language})


def anchor(task: Task) -> str:
    """Return the id of a task's box, such as "exercise-5-3"."""
    return re.sub(r"\W", "-", task.label.lower())


def _belongs(passage: Passage, with_answers: bool) -> bool:
    if passage.only == "notebook" or NOT_IN_BOOK in passage.tags:
        return False
    return with_answers or not passage.needs_the_course


def _task(task: Task, with_answers: bool) -> str:
    """Return a box with an exercise or question. The page's script fills its `workspace`."""
    stub = "" if task.written else _python(markup.without_solution(task.answer_cell, "..."))
    parts = [task.statement, task.hints, f":::{{container}} workspace\n\n{stub}\n\n:::"]
    if with_answers:
        model = task.model_answer if task.written else _python(task.model_answer)
        parts.append(_fold("answer", "Model answer", model))
    return (
        f"::::{{admonition}} {task.heading} ({task.minutes} minutes)\n"
        f":class: task\n:name: {anchor(task)}\n\n" + "\n\n".join(parts) + "\n\n::::"
    )


def _python(code: str) -> str:
    return f"```python\n{code.rstrip()}\n```"


def _fold(kind: str, summary: str, content: str) -> str:
    return f'<details class="{kind}"><summary>{summary}</summary>\n\n{content}\n\n</details>'


def _code(passage: Passage) -> list[NotebookNode]:
    """Return a code cell, folded if it only imports or if it draws a figure."""
    source, outputs = _unguarded(passage.source), from_dict(passage.outputs)
    if not any(map(_figure, outputs)):
        statements = ast.parse(source).body
        if all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements):
            return [_folded(source, "imports")]
        return [_with_outputs(source, outputs)]
    # MyST-NB reads alt text from the cell, not from the output, so each output gets a cell.
    cells = [_folded(source, "code")]
    for output in outputs:
        # Given any scale, Sphinx links a figure to its full size, which a phone needs.
        image = {"alt": _figure(output).get("alt"), "scale": "100"}
        cells.append(
            _with_outputs(source, [output], tags=["remove-input"], mystnb={"image": image})
        )
    return cells


def _with_outputs(source: str, outputs: list[NotebookNode], **metadata: object) -> NotebookNode:
    return v4.new_code_cell(source, outputs=outputs, metadata=metadata)


def _figure(output: NotebookNode) -> dict[str, str]:
    """Return what an output says about its picture, which is nothing if it has none."""
    about = output.get("metadata", {})
    return next((about[kind] for kind in about if kind.startswith("image/")), {})


def _folded(code: str, what: str) -> NotebookNode:
    return v4.new_markdown_cell(_fold("code", f"Show the {what}", _python(code)))


def _unguarded(source: str) -> str:
    """Drop each `if mfrl.solved(...):` and its `else`: in the book, every exercise is solved."""
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.If) and _is_guard(node.test):
            body = lines[node.body[0].lineno - 1 : node.body[-1].end_lineno]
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
    if not isinstance(test, ast.Call):
        return False
    if ast.unparse(test.func) == "all" and isinstance(test.args[0], ast.GeneratorExp):
        return _is_guard(test.args[0].elt)
    return ast.unparse(test.func) == "mfrl.solved"
