"""Installed as `numba` in WebAssembly, which has none. A jitted function runs as plain Python."""

from collections.abc import Callable
from typing import Any

prange = range


def jit(target: Any = None, *args: Any, **options: Any) -> Callable[..., Any]:
    """Serve as `@jit`, `@jit(cache=True)` and `@jit("f8(f8)")`."""
    return target if callable(target) else jit


njit = jit


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    raise ModuleNotFoundError("No module named 'numba'", name="numba")
