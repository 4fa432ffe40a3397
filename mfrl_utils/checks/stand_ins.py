"""Finding the earlier answers that an answer uses, and putting right ones in their place.

Both look at live objects, so they work alike in a notebook and in the grader's child.
"""

import gc
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

MAX_OBJECTS = 100_000
"""How many objects are looked through for uses. An answer may hold a table of any size."""

_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    # In WebAssembly, those are not the paths that modules have.
    str(Path(inspect.getfile(ExitStack)).parent),
    str(Path(np.__file__).parents[1]),
)


def earlier_used(namespace: dict[str, Any], function: str, earlier: Sequence[str]) -> list[str]:
    """Return those of `earlier` that the function may call: by name, or through any object."""
    names: set[str] = set()
    reached: dict[int, Any] = {}
    pending = [namespace.get(function)]
    while pending and len(reached) < MAX_OBJECTS:
        item = pending.pop()
        if id(item) in reached or item is None or item is namespace:
            continue
        reached[id(item)] = item
        if isinstance(item, FunctionType):
            pending += [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item)]
            if item.__globals__ is namespace or _is_students(item.__module__):
                read = set(_names_in(item.__code__))
                names |= read
                pending += map(item.__globals__.get, read)
        elif isinstance(item, type):
            if _is_students(item.__module__):
                pending += [*vars(item).values(), *item.__bases__]
        elif isinstance(item, ModuleType):
            if _is_students(item.__name__):
                pending += vars(item).values()
        else:
            pending += gc.get_referents(item)
    return [name for name in earlier if name in names or id(namespace.get(name)) in reached]


@contextmanager
def standing_in(
    namespace: dict[str, Any],
    stand_ins: Mapping[str, Callable[..., Any]],
    on_refusal: Callable[[str], object] = lambda name: None,
) -> Iterator[None]:
    """Within the block, every way of calling these answers reaches their stand-ins.

    The student's own version may take more, such as an extra argument. It then gets the calls
    that the stand-in cannot take, and `on_refusal` is told its name.
    """
    scopes = {id(namespace): namespace}
    for value in list(namespace.values()) if stand_ins else ():
        # An answer in a helper file finds the earlier ones in that file.
        if isinstance(value, FunctionType) and _is_students(value.__globals__.get("__name__")):
            scopes[id(value.__globals__)] = value.__globals__
    with ExitStack() as undo:
        for name, stand_in in stand_ins.items():
            for scope in scopes.values():
                if scope is namespace or name in scope:
                    _replace(scope, name, stand_in, partial(on_refusal, name), undo)
        yield


def _replace(
    scope: dict[str, Any],
    name: str,
    stand_in: Callable[..., Any],
    refused: Callable[[], object],
    undo: ExitStack,
) -> None:
    own = scope.get(name)
    if name in scope:
        undo.callback(scope.__setitem__, name, own)
    else:
        undo.callback(scope.pop, name, None)
    # A `partial`, an alias or a default value holds the function itself, not its name.
    if isinstance(own, FunctionType) and _is_redirectable(own, name):
        scope[name] = _with_fallback(stand_in, _copy(own), refused)
        undo.callback(setattr, own, "__code__", own.__code__)
        own.__code__ = _code_that_calls(scope[name])
    else:
        scope[name] = _with_fallback(stand_in, own, refused)


def _with_fallback(stand_in: Callable[..., Any], own: Any, refused: Callable[[], object]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return stand_in(*args, **kwargs)
        except Exception as error:
            try:
                result = own(*args, **kwargs)
            except Exception:  # Neither takes it, so the call itself is at fault.
                raise error from None
        refused()
        return result

    return call


def _copy(function: FunctionType) -> FunctionType:
    copy = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _is_redirectable(function: FunctionType, name: str) -> bool:
    """One under another name may be a general helper, which others call with other arguments."""
    own = function.__name__ == name and _is_students(function.__module__)
    return own and not function.__closure__


def _code_that_calls(target: Callable[..., Any]) -> CodeType:
    def redirected(*args: Any, **kwargs: Any) -> Any:
        function: Any = "the target"  # Code has no room for an object but among its constants.
        return function(*args, **kwargs)

    code = redirected.__code__
    return code.replace(co_consts=tuple(target if c == "the target" else c for c in code.co_consts))


def _is_students(module: str | None) -> bool:
    """Whether a module is the notebook or a helper file, and not a library."""
    if module == "__main__":
        return True
    path = getattr(sys.modules.get(module or ""), "__file__", None)
    ours = str(module).partition(".")[0] in ("mfrl_utils", "autograder")
    return isinstance(path, str) and not ours and not path.startswith(_INSTALLED)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
