"""Where a learner stands in each lesson, and what to do next."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.grading.grader import code_version
from autograder.intake import Unreadable
from autograder.lesson import OPTIONAL, lesson_names, solution_path
from autograder.lesson.model import Task, installed_lesson
from autograder.sandbox import resolve
from autograder.study.checking import check_notebook
from autograder.study.workspace import fingerprint, working_copy


def progress(folder: Path) -> Iterator[str]:
    """Yield the report line by line, since checking a changed lesson takes a moment."""
    if not any(any(folder.glob(f"{lesson}*.ipynb")) for lesson in lesson_names()):
        raise UserError(f"{folder} holds no lessons. `mfrl lab {folder}` puts them there.")
    to_do: dict[str, list[str]] = {lesson: [] for lesson in lesson_names()}
    begun = set()
    for lesson in lesson_names():
        path = working_copy(folder, lesson)
        name = path.name if path else f"{lesson}.ipynb"
        try:
            states = _states(path, lesson)
        except Unreadable as problem:
            yield f"{name}: cannot be read. {problem}"
            to_do[lesson].append(f"restore {name}; JupyterLab keeps a copy in .ipynb_checkpoints.")
            continue
        yield from _summary(f"{name} (optional)" if lesson == OPTIONAL else name, states)
        if set(states.values()) != {"untouched"}:
            begun.add(lesson)
        for task, state in states.items():
            if state == "failed":
                to_do[lesson].append(
                    f"mend {task.heading}, in {name}. `mfrl check {path}` says what is wrong."
                )
            elif state == "untouched":
                to_do[lesson].append(f"do {task.heading}, in {name}.")
    # The optional lesson comes next only for a learner who has begun it, and no other.
    skipped = to_do.pop(OPTIONAL) if begun != {OPTIONAL} else []
    if steps := [step for lesson_steps in to_do.values() for step in lesson_steps]:
        yield f"\nNext: {steps[0]}"
    else:
        yield f"\nEvery {'required ' if skipped else ''}exercise passes. You have finished."


def _summary(name: str, states: dict[Task, str]) -> Iterator[str]:
    exercises = [state for task, state in states.items() if not task.written]
    questions = [state for task, state in states.items() if task.written]
    yield (
        f"{name}: {exercises.count('passed')} of {len(exercises)} exercises passed, "
        f"{questions.count('answered')} of {len(questions)} questions answered"
    )
    if set(states.values()) != {"untouched"}:
        for wanted in ("passed", "failed", "answered", "untouched"):
            if numbers := [task.number for task, state in states.items() if state == wanted]:
                yield f"  {wanted:<10} {' '.join(numbers)}"


def _states(path: Path | None, lesson: str) -> dict[Task, str]:
    """Check the notebook, unless neither it nor the course has changed since the last time."""
    tasks = installed_lesson(lesson).tasks
    if not path:
        return dict.fromkeys(tasks, "untouched")
    memo = path.parent / ".mfrl-progress" / f"{lesson}.json"
    version = digest(fingerprint(path), solution_path(lesson).read_bytes(), code_version())
    with suppress(OSError, ValueError, KeyError):
        return dict(zip(tasks, json.loads(memo.read_bytes())[version]))
    # The code is the learner's own, so the sandbox is used only where it is the quicker way.
    runtime, _ = resolve("auto")
    checked = check_notebook(path, "native" if runtime == "native" else "unconfined", lesson=lesson)
    states = {task: checked.state(task) for task in tasks}
    with suppress(OSError):  # A folder that cannot be written to is only slower.
        write_atomically(memo, json_bytes({version: list(states.values())}))
    return states
