"""What runs in the page's Python: the reader's answers as a notebook's cells, checks and problems.

It is copied into the site as `book_session`, so it may import nothing from `autograder`.
"""

import ast
import io
import json
import linecache
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from mfrl_utils.checks.notebook import VISIBLE_SECONDS, reports
from mfrl_utils.checks.observation import TimeUp
from mfrl_utils.checks.recording import NotInHandout
from mfrl_utils.checks.report import as_html
from mfrl_utils.checks.watchdog import Watchdog
from mfrl_utils.self_test.session import practice

MAX_OUTPUT = 10_000
"""How many characters are shown of what a cell prints."""

Send = Callable[[str], None]
"""Passes a message, as JSON, to the page."""


class Session:
    """One lesson. Each check starts afresh, so that no deleted code lingers."""

    def __init__(self, lesson: str) -> None:
        about = json.loads(lesson)
        self._given = about["given"]
        self._imported: dict[str, Any] = {"__name__": "__main__"}
        for statement in about["imports"]:
            with suppress(ImportError, NotInHandout):  # Plots and experiments are not here.
                exec(statement, self._imported)

    def check(self, request: str, send: Send) -> None:
        """Run the `earlier` answers and then the `answer`, and check its `exercise`."""
        asked = json.loads(request)
        # A check reads IPython's history of cells.
        namespace: dict[str, Any] = self._imported | {"_ih": []}
        for number, code in enumerate(self._given):
            _run_cell(f"given code {number}", code, namespace)
        notes = []
        for cell in [*asked["earlier"], asked["answer"]]:
            send(json.dumps({"running": cell["label"]}))
            output, error = _run_cell(cell["label"], cell["code"], namespace)
            if error and cell is not asked["answer"]:
                notes.append(f"Your answer to {cell['label']} stopped: {error.splitlines()[-1]}\n")
        send(json.dumps({"output": "".join([*notes, output, error])}))
        for report in reports(asked["exercise"], namespace):
            html = as_html(report.verdict, report.explanation)
            send(json.dumps({"status": report.verdict.status, "html": html}))

    def practise(self, request: str, send: Send) -> None:
        """Send a problem's question, its solution, or the reply to an answer."""
        asked = json.loads(request)
        problem = practice(asked["lesson"], asked["seed"], proof=asked["proof"])
        if asked["action"] == "question":
            text = f"**{problem.title}**\n\n{problem.question}"
        elif asked["action"] == "answer":
            text = problem.answer(asked["answer"]).text
        else:
            text = problem.solution().text
        send(json.dumps({"text": text}))


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: MAX_OUTPUT - self.tell()])
        return len(text)


def _run_cell(label: str, code: str, namespace: dict[str, Any]) -> tuple[str, str]:
    """Return what a cell printed, with the value of its last line, and its error if it had one."""
    linecache.cache[label] = (len(code), None, code.splitlines(keepends=True), label)
    namespace["_ih"].append(code)
    output, error = _Output(), ""
    try:
        with (
            redirect_stdout(output),
            redirect_stderr(output),
            Watchdog() as watchdog,
            watchdog.limit(VISIBLE_SECONDS),
        ):
            _execute(code, label, namespace)
    except TimeUp:
        error = "The code outside your function took too long. Is there an endless loop?"
    except BaseException as raised:
        error = _traceback(raised, label)
    cut = "\n(The rest is not shown.)\n" if output.tell() == MAX_OUTPUT else ""
    return output.getvalue() + cut, error


def _execute(code: str, label: str, namespace: dict[str, Any]) -> None:
    tree = ast.parse(code, label)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, label, "exec"), namespace)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), label, "eval"), namespace)
        if value is not None:
            print(repr(value))


def _traceback(error: BaseException, label: str) -> str:
    """Return the traceback from the reader's own cell on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != label:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
