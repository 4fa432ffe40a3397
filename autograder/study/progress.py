"""Where a learner stands in each lesson, and what to do next."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically
from autograder.grading.grader import code_version
from autograder.intake import Unreadable
from autograder.lesson import lesson_names
from autograder.study.checking import check_notebook
from autograder.study.contents import Item, items, solution_text
from autograder.study.workspace import fingerprint, working_copy


def progress(folder: Path) -> Iterator[str]:
    """Yield the report line by line, since checking a changed lesson takes a moment."""
    if not any(any(folder.glob(f"{lesson}*.ipynb")) for lesson in lesson_names()):
        raise UserError(f"{folder} holds no lessons. `mfrl lab {folder}` puts them there.")
    to_do = []
    for lesson in lesson_names():
        path = working_copy(folder, lesson)
        name = path.name if path else f"{lesson}.ipynb"
        try:
            states = _states(path, lesson) if path else dict.fromkeys(items(lesson), "untouched")
        except Unreadable as problem:
            yield f"{name}: cannot be read. {problem}"
            to_do.append(f"restore {name}; JupyterLab keeps a copy in .ipynb_checkpoints.")
            continue
        yield from _summary(name, states)
        to_do += [
            f"{'mend' if state == 'failed' else 'do'} {item.heading}, in {name}."
            + f" `mfrl check {path}` says what is wrong." * (state == "failed")
            for item, state in states.items()
            if state in ("failed", "untouched")
        ]
    yield f"\nNext: {to_do[0]}" if to_do else "\nEvery exercise passes. You have finished."


def _summary(name: str, states: dict[Item, str]) -> Iterator[str]:
    exercises = [state for item, state in states.items() if not item.written]
    questions = [state for item, state in states.items() if item.written]
    yield (
        f"{name}: {exercises.count('passed')} of {len(exercises)} exercises passed, "
        f"{questions.count('answered')} of {len(questions)} questions answered"
    )
    if set(states.values()) != {"untouched"}:
        for wanted in ("passed", "failed", "answered", "untouched"):
            if numbers := [item.number for item, state in states.items() if state == wanted]:
                yield f"  {wanted:<10} {' '.join(numbers)}"


def _states(path: Path, lesson: str) -> dict[Item, str]:
    """Check the notebook, unless neither it nor the course has changed since the last time."""
    memo = path.parent / ".mfrl-progress" / f"{lesson}.json"
    version = digest(fingerprint(path), solution_text(lesson), code_version())
    with suppress(OSError, ValueError, KeyError):
        return dict(zip(items(lesson), json.loads(memo.read_bytes())[version]))
    checked = check_notebook(path, lesson)
    states = {item: checked.state(item) for item in items(lesson)}
    with suppress(OSError):  # A folder that cannot be written to is only slower.
        write_atomically(memo, json_bytes({version: list(states.values())}))
    return states
