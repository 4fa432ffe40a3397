"""Model answers, read from a lesson's source, and the wrong answers that edits make of them."""

import __future__

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part

PACKAGED = Path("autograder", "material", "solutions")
"""Where a wheel or a Gradescope zip keeps the lessons' sources, beside this package."""

_CODE_CELL = re.compile(
    r"^```\{code-cell\}[^\n]*\n(?P<options>---\n.*?\n---\n|(?::[^\n]*\n)*)(?P<code>.*?)^```",
    re.DOTALL | re.MULTILINE,
)
_HEADING = re.compile(r"\n## (.+)")
_SOLUTION_MARK = re.compile(r"^ *### (BEGIN|END) SOLUTION *\n", re.MULTILINE)
_private_lessons: dict[str, list[str]] = {}


def lesson_sources() -> list[Path]:
    """Return the sources of the course's own lessons."""
    top = Path(__file__).parents[3]
    folder = top / PACKAGED if (top / PACKAGED).is_dir() else top / "solutions"
    return sorted(folder.glob("[0-9][0-9]_*.md"))


def use_private_lessons(topics: Iterable[str], lessons: list[str]) -> None:
    """Look for the answers of an instructor's topics in these lessons, given as text."""
    _private_lessons.clear()
    for topic in topics:
        _private_lessons[topic] = [text for text in lessons if f'"{topic}.' in text]
    model_answers.cache_clear()


@cache
def model_answers(topic: str) -> "ModelAnswers":
    """Return the model answers of a topic, such as "control"."""
    if topic in _private_lessons:
        return ModelAnswers(topic, _private_lessons[topic])
    paths = [path for path in lesson_sources() if path.stem[3:] == topic]
    return ModelAnswers(topic, [path.read_text("utf-8") for path in paths])


class ModelAnswers:
    """The answer cells of a lesson. `answers["sarsa"]` is the function that one of them defines."""

    def __init__(self, topic: str, lessons: list[str]) -> None:
        self._topic = topic
        self._cells: dict[str, str] = {}
        self._sections: dict[str, str] = {}
        self._wrong: dict[tuple, Callable[..., Any]] = {}
        first_cells, needed = [], []
        for lesson in lessons:
            cells = list(_CODE_CELL.finditer(lesson))
            first_cells += [cell["code"] for cell in cells[:1]]
            for cell in cells:
                code, marks = _SOLUTION_MARK.subn("", cell["code"])
                if marks or re.search(r"\bgiven\b", cell["options"]):
                    needed.append(code)
                for name in re.findall(r"(?m)^def (\w+)", code) if marks else []:
                    self._cells[name] = code
                    self._sections[name] = ["", *_HEADING.findall(lesson, 0, cell.start())][-1]
        code = "\n".join(needed)
        self.code = _imports_for(code, "\n".join(first_cells)) + code
        """All the answers, with the imports and the cells tagged `given` that they need."""
        # Under this name, a student's call of a model answer counts as using the reference.
        self._namespace: dict[str, Any] = {"__name__": f"mfrl_utils.exercises.{topic}"}
        self._run(self.code, self._namespace)

    def __getitem__(self, name: str) -> Callable[..., Any]:
        self.source(name)
        return self._namespace[name]

    def exercise(
        self, name: str, parts: Sequence[Part], mistakes: Sequence[Mistake], **options: Any
    ) -> Exercise:
        """Return the `Exercise` whose reference is this answer, in the section where it stands."""
        return Exercise(self[name], self._sections[name], parts, mistakes, **options)

    def source(self, name: str, mistake: Mistake | None = None) -> str:
        """Return an answer cell as a student would have typed it, perhaps with a mistake.

        An edit whose text is not in this answer changes the earlier answers that it calls. The
        cell then holds its own copies of those.
        """
        if name not in self._cells:
            raise LookupError(f"No lesson has a model answer to {self._topic}.{name}.")
        source = self._cells[name]
        if mistake is None:
            return source
        if mistake.replacements[0][0] not in source:
            source = self._with_own_helpers(name)
        for old, new in mistake.replacements:
            if old not in source:
                raise LookupError(
                    f"The mistake {mistake.name!r} edits {old!r}, which is not in the model answer "
                    f"to {self._topic}.{name}."
                )
            source = source.replace(old, new)
        return source

    def wrong(self, name: str, mistakes: Iterable[Mistake]) -> list[Callable[..., Any]]:
        """Return the function that each mistake makes of an answer."""
        return [mistake.act or self._edited(name, mistake) for mistake in mistakes]

    def _edited(self, name: str, mistake: Mistake) -> Callable[..., Any]:
        key = name, *mistake.replacements
        if key not in self._wrong:
            self._wrong[key] = self._run(self.source(name, mistake), dict(self._namespace))[name]
        return self._wrong[key]

    def _with_own_helpers(self, name: str) -> str:
        called = [name]
        for caller in called:
            found = re.findall(r"(\w+)\(", self._cells[caller])
            called += [f for f in dict.fromkeys(found) if f in self._cells and f not in called]
        source = "\n\n".join(self._cells[function] for function in reversed(called))
        for helper in called[1:]:
            source = re.sub(rf"\b{helper}\(", f"my_{helper}(", source)
        return source

    def _run(self, source: str, namespace: dict[str, Any]) -> dict[str, Any]:
        flags = __future__.annotations.compiler_flag
        exec(compile(source, f"<answers to {self._topic}>", "exec", flags), namespace)
        return namespace


def _imports_for(code: str, first_cell: str) -> str:
    """Return the imports that `code` needs. A lesson's others, such as its plots, are slow."""
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    needed = []
    for statement in ast.parse(re.sub(r"(?m)^[%!].*", "", first_cell)).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            bound = {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
            if bound & used or "*" in bound:
                needed.append(f"{ast.unparse(statement)}\n")
    return "".join(needed)
