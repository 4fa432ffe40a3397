"""Telling Numba about marked code, and keeping what it compiles on disk."""

import gc
import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import overload_method, register_jitable

from mfrl_utils.engine import intrinsics, jit  # noqa: F401  Importing registers the intrinsics.
from mfrl_utils.engine.callees import CALLEE

_overloaded: set[str] = set()
_lock = threading.Lock()


@cache
def dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    """Return what `jit.compiled` promises."""
    with _lock:
        while jit.marked_functions:
            marked, its_options = jit.marked_functions.pop()
            register_jitable(**CALLEE | its_options)(marked)
        for name in jit.marked_methods.keys() - _overloaded:
            _overload_methods(name)
        defaults = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
        made = numba.njit(function, **defaults | options)
        with suppress(OSError):  # With nowhere to keep it, code is compiled in each process.
            made._cache = _cache_for(function)
        return made


def _cache_for(function: Callable[..., Any]) -> FunctionCache:
    folder = jit.cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        found = _ForgivingCache(function)
    except RuntimeError as error:
        raise OSError from error
    finally:
        numba.config.CACHE_DIR = previous
    if folder not in Path(found.cache_path).parents:
        raise OSError("Numba chose another folder, where it would not notice every edit.")
    return found


class _ForgivingCache(FunctionCache):
    """A cache whose faults, such as a cut-off file or a full disk, cost only a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(Exception):  # Saving reads the index too, which may still be damaged.
            super().save_overload(signature, data)


class _PausingCollector(event.Listener):
    """Compiling makes many objects and little garbage, so collecting would add a seventh to it."""

    depth, was_enabled = 0, True

    def on_start(self, _: object) -> None:
        if self.depth == 0:
            self.was_enabled = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if self.depth == 0 and self.was_enabled:
            gc.enable()


event.register("numba:compile", _PausingCollector())


def _overload_methods(name: str) -> None:
    methods = jit.marked_methods[name]

    def choose(self, *args):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN002, ANN202
        return methods.get(self.instance_class)

    # With the method's own signature Numba calls it directly, and compiles no adapter around it.
    choose.__signature__ = inspect.signature(next(iter(methods.values())))  # type: ignore[attr-defined]
    options = CALLEE | jit.ALLOCATION_FREE
    overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(choose)
    _overloaded.add(name)
