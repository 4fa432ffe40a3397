"""A hand-out's copy of `mfrl_utils`, other than its recording."""

from collections.abc import Iterable
from pathlib import Path

import mfrl_utils
from mfrl_utils.checks.withheld import WITHHELD, student_files

_NEED_THE_COURSE = ("reveal", "score", "save", "load")
_EXPERIMENT = (
    "from mfrl_utils.checks.recording import replayed\n\n__getattr__ = replayed(__name__)\n"
)
_LIBRARY = """\
from mfrl_utils.checks.recording import NotInHandout

raise NotInHandout(
    "The library's algorithms, such as mfrl.q_learning, are not in a hand-out, because they are "
    "the answers. Call the function that you wrote, without `mfrl.` before its name."
)
"""


def student_package(experiments: Iterable[str]) -> dict[str, bytes]:
    """Return `mfrl_utils` by path, with modules that replay in place of those withheld."""
    top = Path(mfrl_utils.__file__).parents[1]
    sources = [
        path
        for entry in student_files()
        for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if path.suffix == ".py"
    ]
    replacements = {
        "mfrl_utils/reference/__init__.py": _LIBRARY,
        "mfrl_utils/experiments/__init__.py": "",
    } | {f"{module.replace('.', '/')}.py": _EXPERIMENT for module in experiments}
    files = {path.relative_to(top).as_posix(): path.read_bytes() for path in sources}
    files["mfrl_utils/__init__.py"] += f"\n__all__ = {_names_that_work()}\n".encode()
    return files | {name: text.encode() for name, text in replacements.items()}


def _names_that_work() -> list[str]:
    """Return the public names that a hand-out has, so that completion offers no others."""
    homes = {name: getattr(mfrl_utils, name).__module__ for name in mfrl_utils.__all__}
    return [
        name
        for name, home in homes.items()
        if not home.startswith(WITHHELD) and name not in _NEED_THE_COURSE
    ]
