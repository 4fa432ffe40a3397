"""A lesson as typed data: passages to read, and tasks to do.

It is read from a notebook, since that is what a course keeps and what an instructor edits.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal

from autograder.errors import UserError
from autograder.lesson import lesson_names, markup, solution_path

Cell = Mapping[str, Any]
"""A notebook's cell, as in its JSON."""

Role = Literal["key", "pseudocode", "predict"]
Edition = Literal["notebook", "course"]


@dataclass(frozen=True)
class Passage:
    """A cell of prose, or of code that the reader only runs."""

    source: str
    is_code: bool
    role: Role | None = None
    only: Edition | None = None
    """Where it makes sense: in any notebook, or only in those of the full course."""
    tags: tuple[str, ...] = ()
    outputs: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)

    @property
    def needs_the_course(self) -> bool:
        """Whether it uses the library, the commands or other lessons, which a hand-out lacks."""
        return self.only == "course" or "library" in self.tags

    @property
    def last_heading(self) -> str:
        """The title of the last section that starts here, if any does."""
        headings = [] if self.is_code else re.findall(r"(?m)^## (.+)", self.source)
        return headings[-1] if headings else ""


@dataclass(frozen=True)
class Task:
    """A coding exercise or a written question."""

    name: str
    """The function or question, which is also the grade id of the answer's cell."""
    grade_id: str
    """Of the cell that earns the points."""
    written: bool
    points: float
    answer_cell: str
    """As it stands in the notebook: the model answer or, in a student's notebook, the stub."""
    label: str = ""
    """As in "Exercise 5.3". Plain nbgrader cells have none."""
    title: str = ""
    minutes: int = 0
    exercise: str | None = None
    """The name that `mfrl.check` takes."""
    statement: str = ""
    parts: tuple[str, ...] = ()
    hints: str = ""
    section: str = ""
    """The heading that it stands under."""

    @property
    def heading(self) -> str:
        return f"{self.label}: {self.title}" if self.label else self.grade_id

    @property
    def number(self) -> str:
        """What to type for it: "5.3" for an exercise, or "q5.1" for a question."""
        number = self.label.rpartition(" ")[2]
        return f"q{number}" if self.written else number

    @property
    def model_answer(self) -> str:
        if self.written:
            return markup.read_written_answer(self.answer_cell)[0]
        return markup.with_solution(self.answer_cell)

    @property
    def rubric(self) -> str:
        return markup.read_written_answer(self.answer_cell)[1] if self.written else ""

    @property
    def rubric_items(self) -> tuple[markup.RubricItem, ...]:
        return markup.read_rubric(self.rubric)


@dataclass(frozen=True)
class Lesson:
    name: str
    blocks: tuple[Passage | Task, ...]

    @classmethod
    def of(cls, notebook: Mapping[str, Any]) -> "Lesson":
        """Read a source, solved or student notebook."""
        name = notebook["metadata"].get("mfrl", {}).get("assignment", "")
        return cls(name, tuple(_blocks(notebook["cells"])))

    @cached_property
    def tasks(self) -> list[Task]:
        return [block for block in self.blocks if isinstance(block, Task)]

    @cached_property
    def passages(self) -> list[Passage]:
        return [block for block in self.blocks if isinstance(block, Passage)]

    @property
    def title(self) -> str:
        """The first heading, such as "5. Control"."""
        openings = (passage.source for passage in self.passages if not passage.is_code)
        first_line = next(openings, "").partition("\n")[0]
        return first_line.removeprefix("# ") if first_line.startswith("# ") else self.name

    @property
    def topic(self) -> str:
        return re.sub(r"^\d+_", "", self.name)


@cache
def installed_lesson(name: str) -> Lesson:
    """Return one of the course's own lessons, with its model answers and outputs."""
    return Lesson.of(json.loads(solution_path(name).read_bytes()))


def find_task(text: str, private: Iterable[Lesson] = ()) -> tuple[Lesson, Task]:
    """Return what "5.3", "q5.1", "Question 5.1" or a function's name stands for, and its lesson."""
    wanted = text.lower().replace(" ", "")
    lessons = {lesson.name: lesson for lesson in [*map(installed_lesson, lesson_names()), *private]}
    matches = [
        (lesson, task)
        for lesson in lessons.values()
        for task in lesson.tasks
        if wanted in _spellings(lesson, task)
    ]
    if len(matches) > 1:
        names = " or ".join(f"{lesson.topic}.{task.name}" for lesson, task in matches)
        raise UserError(f"{text!r} could be {names}.")
    if not matches:
        raise UserError(
            f"There is no exercise {text!r}. Give the number in its heading: 5.3 for Exercise 5.3, "
            "or q5.1 for Question 5.1."
        )
    return matches[0]


def source_of(cell: Cell) -> str:
    return "".join(cell["source"])


def nbgrader_metadata(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def is_statement(cell: Cell) -> bool:
    return "statement" in _mfrl_metadata(cell)


def checked_exercise(cell: Cell) -> str | None:
    """Return the exercise that a cell checks, if it is a check cell."""
    return _mfrl_metadata(cell).get("exercise")


def passage_of(cell: Cell) -> Passage:
    return Passage(
        source_of(cell),
        is_code=cell["cell_type"] == "code",
        role=_mfrl_metadata(cell).get("role"),
        only=_mfrl_metadata(cell).get("only"),
        tags=tuple(cell["metadata"].get("tags", ())),
        outputs=tuple(cell.get("outputs", ())),
    )


def _mfrl_metadata(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("mfrl", {})


def _spellings(lesson: Lesson, task: Task) -> tuple[str, ...]:
    label = task.label.lower().replace(" ", "")
    return task.number, label, task.name.lower(), f"{lesson.topic}.{task.name}".lower()


def _blocks(cells: list[Cell]) -> Iterator[Passage | Task]:
    by_id = {nbgrader_metadata(cell).get("grade_id"): cell for cell in cells}
    section, answers = "", set()
    for cell in cells:
        # An instructor may have deleted a statement's answer cell, or put cells between them.
        if is_statement(cell) and _mfrl_metadata(cell)["statement"]["name"] in by_id:
            task = _task(cell, by_id, section)
            answers.add(task.name)
            yield task
        elif nbgrader_metadata(cell).get("grade_id") not in answers and not checked_exercise(cell):
            passage = passage_of(cell)
            section = passage.last_heading or section
            yield passage


def _task(cell: Cell, by_id: Mapping[Any, Cell], section: str) -> Task:
    about = _mfrl_metadata(cell)["statement"]
    name, exercise = about["name"], about.get("exercise")
    grade_id = markup.check_id(name) if exercise else name
    # nbgrader's toolbar edits the graded cell, so its points overrule those in the heading.
    graded = nbgrader_metadata(by_id[grade_id]) if grade_id in by_id else {}
    statement = markup.read_statement(source_of(cell))
    return Task(
        name,
        grade_id,
        written=exercise is None,
        points=graded.get("points", 0),
        answer_cell=source_of(by_id[name]),
        label=about["label"],
        title=about["title"],
        minutes=about["minutes"],
        exercise=exercise,
        statement=statement.text,
        parts=statement.parts,
        hints=statement.hints,
        section=section,
    )
