"""A private namespace for edited code, so that a search leaves the student's kernel as it was.

This guards against accidents. Against malice there is the grader's sandbox.
"""

import builtins
import contextlib
import copy
import random
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from mfrl_utils.checks.explanation.listing import FINITE, Answer, own_code

_PURE_PACKAGES = {
    *("builtins", "numpy", "scipy", "pandas", "gymnasium", "mfrl_utils", "math", "statistics"),
    *("random", "_random", "collections", "_collections", "itertools", "functools", "_functools"),
    *("operator", "_operator", "copy", "typing", "dataclasses", "fractions", "heapq", "bisect"),
}
_IMPURE_BUILTINS = ("print", "input", "open", "display", "breakpoint", "exit", "quit", "help")


class _Inert:
    """Stands in for plotting, sleeping, progress bars and files. `tqdm(items)` gives `items`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return args[0] if args and not isinstance(args[0], str) else self

    def __getattr__(self, name: str) -> "_Inert":
        return self

    def __enter__(self) -> "_Inert":
        return self

    def __exit__(self, *_: Any) -> None:
        pass


class Globals:
    """The globals that a function reads, apart from the student's own definitions."""

    def __init__(self, answer: Answer) -> None:
        inert = dict.fromkeys(_IMPURE_BUILTINS, _Inert())
        self._shared: dict[str, Any] = {
            "__name__": "__main__",
            "__builtins__": vars(builtins) | inert | {"__import__": _import},
        }
        self._data: dict[str, Any] = {}
        for name, value in answer.reached().items():
            if own_code(value, answer.namespace):
                continue
            if isinstance(value, ModuleType) or callable(value):
                self._shared[name] = value if _is_pure(value) else _Inert()
            else:
                self._data[name] = value

    def fresh(self) -> dict[str, Any]:
        """Return a namespace with its own copy of all data."""
        return (
            self._shared | copy.deepcopy(self._data) | {"__np__": np, FINITE: np.asarray_chkfinite}
        )


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Silence warnings, and put the global random generators back afterwards."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def _is_pure(value: Any) -> bool:
    owner = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    package = (owner or "builtins").partition(".")[0]
    return package in _PURE_PACKAGES


def _import(name: str, *args: Any, **kwargs: Any) -> Any:
    if name.partition(".")[0] in _PURE_PACKAGES:
        return builtins.__import__(name, *args, **kwargs)
    return _Inert()
