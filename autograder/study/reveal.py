"""Showing one model answer, in a terminal or in a notebook."""

import sys

from autograder.errors import UserError
from autograder.lesson.model import Task, find_task


def as_text(number: str) -> str:
    _, task = find_task(number)
    return f"# {task.heading}\n\n{_body(task)}"


def show_in_notebook(number: str | float) -> None:
    """Typeset the answer. A wrong number gets one line, as a traceback would only distract."""
    from IPython.display import Markdown, display

    try:
        if not isinstance(number, str):  # 5.10 would arrive as 5.1.
            raise UserError(f'Put the number in quotes, as in mfrl.reveal("{number}").')
        _, task = find_task(number)
    except UserError as error:
        print(error, file=sys.stderr)
        return
    body = _body(task) if task.written else f"```python\n{_body(task)}\n```"
    display(Markdown(f"**{task.heading}**\n\n{body}"))


def _body(task: Task) -> str:
    rubric = f"\n\n**Rubric.** {task.rubric}" if task.rubric else ""
    return task.model_answer + rubric
