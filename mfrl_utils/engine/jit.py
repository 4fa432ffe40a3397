"""One source, two speeds: marked code stays plain Python until `compiled` asks Numba for it."""

import hashlib
import inspect
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_ALWAYS = {"error_model": "numpy"}
_ALLOCATION_FREE = _ALWAYS | {"forceinline": True, "_nrt": False}
_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_methods: dict[str, dict[type, Callable[..., Any]]] = {}
_overloaded: set[str] = set()
_lock = threading.Lock()


def jitable(function: Function) -> Function:
    """Let compiled code call `function`, and inline it. Python callers get it unchanged."""
    return jitable_with(forceinline=True)(function)


def allocation_free(function: Function) -> Function:
    """Like `jitable`, for code that makes no array or list and returns only numbers.

    It is compiled without reference counting, which otherwise takes nine tenths of a step's time.
    """
    return jitable_with(**_ALLOCATION_FREE)(function)


def jitable_with(**options: Any) -> Callable[[Function], Function]:
    """Like `jitable`, with Numba options of your own, such as `fastmath`."""

    def mark(function: Function) -> Function:
        _unregistered.append((function, options))
        return function

    return mark


def jitable_methods(cls: Any) -> Any:
    """Make every method of a NamedTuple `allocation_free`. Unlike a jitclass, it can be cached.

    Methods that share a name, in any class, must take the same arguments.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _methods.setdefault(name, {})[cls] = method
    return cls


def scalars(row: Any) -> Any:
    """Return a row in the form that is quickest to loop over: a list, or itself once compiled."""
    return row.tolist() if isinstance(row, np.ndarray) else row


@cache
def compiled(function: Callable[..., Any]) -> Any:
    """Return `function` as machine code that releases the GIL and is cached on disk."""
    import numba
    from numba.extending import register_jitable

    with _lock:
        _overload_scalars()
        while _unregistered:
            marked, options = _unregistered.pop()
            register_jitable(**_ALWAYS | options)(marked)
        for name in _methods.keys() - _overloaded:
            _overload(name)
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            return numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True, **_ALWAYS)
        finally:
            numba.config.CACHE_DIR = previous


@cache
def cache_folder() -> Path:
    """Return the folder for compiled code, named by the sources it was made from.

    Numba notices an edit only in the file of the outermost function, and would run stale callees.
    """
    from platformdirs import user_cache_path

    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] in ("engine", "envs", "reference", "experiments"):
            digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mfrl")
    return Path(root, digest.hexdigest()[:16])


@cache
def _overload_scalars() -> None:
    from numba.extending import overload

    overload(scalars, jit_options=_ALLOCATION_FREE)(lambda row: lambda row: row)


def _overload(name: str) -> None:
    from numba import types
    from numba.extending import overload_method

    def choose(self, *args):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN002, ANN202
        return _methods[name].get(self.instance_class)

    # With the method's own signature Numba calls it directly, and compiles no adapter around it.
    choose.__signature__ = inspect.signature(next(iter(_methods[name].values())))  # type: ignore[attr-defined]
    overload_method(types.BaseNamedTuple, name, jit_options=_ALLOCATION_FREE, strict=False)(choose)
    _overloaded.add(name)
