"""One source, two speeds: marked code stays plain Python until `compiled` asks Numba for it."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

signed: Any = np.int64
"""Widens an index that is stored unsigned, which tells the compiler that it is not negative."""

ALLOCATION_FREE = {"forceinline": True, "_nrt": False}
marked_functions: list[tuple[Callable[..., Any], dict[str, Any]]] = []
marked_methods: dict[str, dict[type, Callable[..., Any]]] = {}


def jitable(function: Function) -> Function:
    """Let compiled code call `function`, and inline it. Python callers get it unchanged."""
    return jitable_with(forceinline=True, _nrt=True)(function)


def allocation_free(function: Function) -> Function:
    """Like `jitable`, for code that makes no array or list.

    It is compiled without reference counting, which otherwise takes nine tenths of a step's time.
    So it may return a tuple that holds arrays only to callers that are `allocation_free` too.
    """
    return jitable_with(**ALLOCATION_FREE)(function)


def jitable_with(**options: Any) -> Callable[[Function], Function]:
    """Like `jitable`, with Numba options of your own, such as `fastmath`."""

    def mark(function: Function) -> Function:
        marked_functions.append((function, options))
        return function

    return mark


def jitable_methods(cls: Class) -> Class:
    """Make every method of a NamedTuple `allocation_free`. Unlike a jitclass, it can be cached.

    Methods that share a name, in any class, must take the same arguments, and no NamedTuple
    that is compiled may have a field of that name.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            marked_methods.setdefault(name, {})[cls] = method
    return cls


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Return `function` as machine code that releases the GIL and is cached on disk."""
    from mfrl_utils.engine.compiler import dispatcher  # Only now is Numba imported.

    return dispatcher(function, **options)


@cache
def cache_folder() -> Path:
    """Return the folder for compiled code, named by the sources that it was made from.

    Numba notices an edit only in the file of the outermost function, and would run stale callees.
    Outside the engine, only a file that imports the marks can hold compiled code.
    """
    from platformdirs import user_cache_path

    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in ("engine", "reference", "experiments"):
        for path in sorted((package / folder).rglob("*.py")):
            if b"mfrl_utils.engine.jit" in (source := path.read_bytes()) or folder == "engine":
                digest.update(source)
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mfrl")
    return Path(root, digest.hexdigest()[:16])
