"""An assignment: its source notebook, what students get, and what each cell is worth."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from autograder.intake import Template
from autograder.lesson.model import Lesson, Task, nbgrader_metadata


@dataclass(frozen=True)
class Assignment:
    """One nbgrader assignment, which is one notebook."""

    name: str
    notebook: str
    source_text: str
    released_text: str

    @cached_property
    def source(self) -> dict[str, Any]:
        return _parsed(self.source_text)

    @cached_property
    def released(self) -> dict[str, Any]:
        return _parsed(self.released_text)

    @cached_property
    def template(self) -> Template:
        return Template.of(self.name, self.source, self.released)

    @cached_property
    def cells(self) -> dict[str, dict[str, Any]]:
        """The source's nbgrader cells, by their grade id."""
        tagged = (cell for cell in self.source["cells"] if nbgrader_metadata(cell).get("grade_id"))
        return {nbgrader_metadata(cell)["grade_id"]: cell for cell in tagged}

    @cached_property
    def points(self) -> dict[str, float]:
        """What each graded cell is worth."""
        graded = ((name, nbgrader_metadata(cell)) for name, cell in self.cells.items())
        return {name: float(t["points"]) for name, t in graded if t.get("grade") or t.get("task")}

    @cached_property
    def tests(self) -> list[str]:
        """The graded cells that need no marker."""
        return [check.grade_id for check in self.template.checks]

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The graded cells by grade id, plain nbgrader ones too.

        Statements are as students have them. Only `answer_cell` is secret: it is the source's.
        """
        described = {task.grade_id: task for task in Lesson.of(self.released).tasks}
        tasks = (described.get(name) or self._plain_task(name) for name in self.points)
        return {
            task.grade_id: replace(task, answer_cell=self.cells[task.name]["source"])
            for task in tasks
        }

    def _plain_task(self, grade_id: str) -> Task:
        """Describe a graded cell of the instructor's own. The prose above is its statement."""
        tested = (c.slot for c in self.template.checks if c.grade_id == grade_id and c.slot)
        name = next((slot.grade_id for slot in tested), grade_id)
        above = next(
            (
                before["source"]
                for before, cell in pairwise(self.released["cells"])
                if nbgrader_metadata(cell).get("grade_id") == name
                and before["cell_type"] == "markdown"
                and not nbgrader_metadata(before).get("solution")
            ),
            "",
        )
        written = self.cells[grade_id]["cell_type"] != "code"
        return Task(name, grade_id, written, self.points[grade_id], answer_cell="", statement=above)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self.name, self.notebook, self.source_text, self.released_text)


def _parsed(text: str) -> dict[str, Any]:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook
