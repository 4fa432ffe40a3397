"""The exercises and questions of the installed lessons, with their model answers."""

import json
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from autograder.errors import UserError
from autograder.lesson import lesson_names, solution_path


@dataclass(frozen=True)
class Item:
    """An exercise or a written question."""

    lesson: str
    name: str
    label: str
    """As in its heading: "Exercise 5.3" or "Question 5.1"."""
    title: str
    points: float
    written: bool
    model_answer: str

    @property
    def heading(self) -> str:
        return f"{self.label}: {self.title}"

    @property
    def number(self) -> str:
        """What to type to reveal it: "5.3" or "q5.1"."""
        return "q" * self.written + self.label.split()[-1]


def solution_text(lesson: str) -> str:
    return solution_path(lesson).read_text("utf-8")


@cache
def items(lesson: str) -> list[Item]:
    """Return a lesson's exercises and questions, in its order."""
    cells, found = json.loads(solution_text(lesson))["cells"], []
    for cell, answer in pairwise(cells):
        if about := cell["metadata"].get("mfrl", {}).get("statement"):
            text = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", "".join(answer["source"]))
            facts = {key: about[key] for key in ("name", "label", "title", "points")}
            written = "exercise" not in about
            found.append(Item(lesson, **facts, written=written, model_answer=text.rstrip()))
    return found


def find_item(text: str) -> Item:
    """Return the item meant by "5.3", "q5.1", "Question 5.1" or a function's name."""
    wanted = text.lower().replace(" ", "")
    everything = [item for lesson in lesson_names() for item in items(lesson)]
    matches = [item for item in everything if wanted in _spellings(item)]
    if len(matches) > 1:
        raise UserError(f"{text!r} could be {' or '.join(item.number for item in matches)}.")
    if not matches:
        raise UserError(
            f"There is no exercise {text!r}. Give the number in its heading: 5.3 for Exercise 5.3, "
            "or q5.1 for Question 5.1."
        )
    return matches[0]


def _spellings(item: Item) -> tuple[str, ...]:
    label = item.label.lower().replace(" ", "")
    return item.number, label, item.name, f"{item.lesson[3:]}.{item.name}"
