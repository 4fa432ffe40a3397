"""The child's half of a stand-in: a function that has the grader answer for an earlier exercise.

The right answers never enter the child, so each call crosses the sandbox. Data is copied. Any
other argument, such as a lambda or a wrapped environment, stays here and is sent as a `Remote`.

    child:  {"call": name, "arguments": [...], "keywords": [...], "remotes": count, "times": n}
    grader: {"results": [...], "states": [...]}, or {"error": type's name}, or
            {"operation": name, "remote": number, "arguments": ...}, and then
    child:  {"returned": ...} or {"raised": true}, which the grader answers in the same way

A crossing costs ten times what a small function does, and a statistical case repeats the same few
calls hundreds of times. So results are remembered and, for a sampler, drawn ahead in batches.
"""

import builtins
import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from mfrl_utils.checks.cases import Lookup, Script
from mfrl_utils.checks.observation import MAX_ITEMS
from mfrl_utils.checks.packing import pack, packable, unpack

if TYPE_CHECKING:
    from autograder.sandbox import Channel

MAX_DRAWS = 32
"""In one batch. Batches double up to this, so that few draws are wasted."""
_MAX_REMEMBERED = 10_000
_SCALARS = {type(None), bool, int, float, str}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": operator.call,
    "attribute": getattr,
    "item": operator.getitem,
    "items": lambda iterable: list(islice(iterable, MAX_ITEMS)),
    "length": len,
}

current_call = threading.local()
"""In the grader, `current_call.ask_child` carries out an operation on a `Remote`."""


@packable
@dataclass
class Remote:
    """An object in the child, as a stand-in sees it."""

    number: int

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return current_call.ask_child("call", self.number, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return current_call.ask_child("attribute", self.number, (name,), {})

    def __getitem__(self, key: Any) -> Any:
        return current_call.ask_child("item", self.number, (key,), {})

    def __iter__(self) -> Iterator[Any]:
        return iter(current_call.ask_child("items", self.number, (), {}))

    def __len__(self) -> int:
        return current_call.ask_child("length", self.number, (), {})


@dataclass
class _Remembered:
    """What is known of one set of arguments."""

    calls: int = 0
    results: list[Any] = field(default_factory=list)
    """Packed, so that each caller gets its own copy. A sampler's are used once each."""


def stand_in(name: str, channel: "Channel") -> Callable[..., Any]:
    memory: dict[Any, _Remembered] = {}

    def call(*args: Any, **kwargs: Any) -> Any:
        arguments, keywords = [*args, *kwargs.values()], tuple(kwargs)
        try:
            key = keywords, *map(_memory_key, arguments)
        except TypeError:
            return unpack(_ask(channel, name, arguments, keywords, times=1)[0])
        if key not in memory:
            if len(memory) == _MAX_REMEMBERED:
                memory.clear()
            memory[key] = _Remembered()
        known = memory[key]
        is_sampler = np.random.Generator in map(type, arguments)
        if not known.results:
            times = min(known.calls, MAX_DRAWS) or 1
            known.results = _ask(channel, name, arguments, keywords, times)
        known.calls += 1
        return unpack(known.results.pop() if is_sampler else known.results[0])

    return call


def _memory_key(argument: Any) -> Any:
    """A generator counts by identity, so an answer that seeds a new one each time is not helped."""
    kind = type(argument)
    if kind is np.ndarray and argument.dtype.kind in "biuf":
        return argument.dtype, argument.shape, argument.tobytes()
    if kind in _SCALARS or kind is np.random.Generator or isinstance(argument, np.generic):
        return kind, argument
    if kind in (list, tuple) and np.random.Generator not in map(type, argument):
        return kind, *map(_memory_key, argument)
    raise TypeError("Such an argument may change between calls.")


def _ask(
    channel: "Channel", name: str, arguments: list[Any], keywords: tuple[str, ...], times: int
) -> list[Any]:
    """Return the packed results of one call or, if the grader agrees, of up to `times`."""
    remotes: list[Any] = []
    packed = [_pack_argument(argument, remotes) for argument in arguments]
    message = {"call": name, "arguments": packed, "keywords": keywords, "times": times}
    reply, own_error = channel.ask(message | {"remotes": len(remotes)}), None
    while "operation" in reply:
        try:
            answer = {"returned": _operate(reply, remotes)}
        except Exception as error:
            answer, own_error = {"raised": True}, error
        reply = channel.ask(answer)
    if "error" in reply:
        kind = getattr(builtins, reply["error"], ValueError)
        raise own_error or kind(f"{name} cannot take these arguments")
    for index, state in reply["states"]:
        if isinstance(arguments[index], Script):
            vars(arguments[index]).update(state)
        else:
            arguments[index].bit_generator.state = state
    return reply["results"]


def _operate(request: dict[str, Any], remotes: list[Any]) -> Any:
    args, kwargs = unpack(request["arguments"])
    args = [remotes[item.number] if isinstance(item, Remote) else item for item in args]
    result = _OPERATIONS[request["operation"]](remotes[request["remote"]], *args, **kwargs)
    return pack(_as_data(result, remotes))


def _pack_argument(argument: Any, remotes: list[Any]) -> Any:
    """A generator or `Script` is copied too, and is told afterwards how far the call took it."""
    kind = type(argument)
    if kind in _SCALARS:
        return argument
    if kind is np.random.Generator and type(argument.bit_generator) is np.random.PCG64:
        return {"generator": argument.bit_generator.state}
    return pack(argument if kind is Script else _as_data(argument, remotes))


def _as_data(value: Any, remotes: list[Any]) -> Any:
    if type(value) in _SCALARS or isinstance(value, np.number | np.bool_ | float | int | Lookup):
        return value
    if hasattr(type(value), "__array__"):
        array = np.asarray(value)
        return array if array.dtype.kind in "biuf" else _as_data(array.tolist(), remotes)
    if isinstance(value, Mapping):
        if not hasattr(value, "__missing__"):  # A copy of a defaultdict would lose its default.
            return {key: _as_data(item, remotes) for key, item in value.items()}
    elif isinstance(value, Iterable) and not callable(value):
        items = [_as_data(item, remotes) for item in islice(value, MAX_ITEMS)]
        return tuple(items) if isinstance(value, tuple) else items
    remotes.append(value)
    return Remote(len(remotes) - 1)
