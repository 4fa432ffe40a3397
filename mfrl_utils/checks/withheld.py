"""The folders that hold answers, and what takes their place where a student's code runs."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

WITHHELD = (
    "mfrl_utils.reference",
    "mfrl_utils.experiments",
    "mfrl_utils.exercises",
    "mfrl_utils.problems",
)
_PACKAGE = Path(__file__).parents[1]


class ReferenceUsed(BaseException):
    """An answer called the course's own implementation. `except Exception` does not hide it."""


def student_files() -> list[Path]:
    """Return the files and folders of this package that hold no answer."""
    return sorted(path for path in _PACKAGE.iterdir() if f"mfrl_utils.{path.name}" not in WITHHELD)


def install() -> None:
    """Make withheld modules import as placeholders, so that using one can be named as the fault."""
    sys.meta_path.insert(0, _Placeholders())


class _Placeholder:
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise ReferenceUsed

    def __getattr__(self, name: str) -> Any:
        return _attribute(name)


def _attribute(name: str) -> _Placeholder:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Placeholder()


class _Placeholders(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return (
            ModuleSpec(fullname, self, is_package=True) if fullname.startswith(WITHHELD) else None
        )

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _attribute
