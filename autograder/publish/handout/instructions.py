"""What a hand-out tells the student: what it is, when it is due, and how to set it up."""

import re
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import requires
from pathlib import Path
from string import Template

from autograder.course import Assignment
from autograder.course.settings import Homework
from autograder.lesson import lesson_names
from autograder.lesson.markup import points_text
from autograder.lesson.model import Lesson

SCIENCE = ("gymnasium", "matplotlib", "numpy", "scipy")
_JUPYTER = ("jupyterlab",)


@dataclass(frozen=True)
class Cover:
    """What stands at the top of the notebook and of the README."""

    title: str
    due: datetime | None
    points: float
    minutes: int
    """The time that the graded tasks take someone who makes no mistake."""

    @classmethod
    def of(cls, assignment: Assignment, homework: Homework) -> "Cover":
        title = assignment.name
        if title in lesson_names():
            title = f"Homework on lesson {Lesson.of(assignment.released).title}"
        minutes = sum(task.minutes for task in assignment.tasks.values())
        return cls(homework.title or title, homework.due, sum(assignment.points.values()), minutes)

    @property
    def facts(self) -> str:
        lines = [f"- **Worth** {points_text(self.points)}"]
        if self.due:
            lines.insert(0, f"- **Due** on {self.due:%A %d %B %Y at %H:%M %Z}")
        if self.minutes:
            span = f"{self.minutes} to {2 * self.minutes} minutes"
            lines.append(f"- **Allow** {span} for the graded tasks, besides any reading")
        return "\n".join(lines)


def instructions(cover: Cover, notebook: str) -> dict[str, bytes]:
    """Return the README and the list of third-party requirements."""
    template = Template(Path(__file__).with_name("README.template.md").read_text("utf-8"))
    readme = template.substitute(title=cover.title, facts=cover.facts, notebook=notebook)
    listed = "".join(f"{spec}\n" for spec in requirements(SCIENCE + _JUPYTER))
    return {"README.md": readme.encode(), "requirements.txt": listed.encode()}


def requirements(names: tuple[str, ...]) -> list[str]:
    """Return this project's requirements of these packages, with their versions."""
    return [spec for spec in requires("mfrl") or () if re.split(r"[^\w-]", spec)[0] in names]
