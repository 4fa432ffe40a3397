"""The grader's half of a stand-in: it runs right answers on a child's untrusted arguments.

`stand_in_calls.py` describes the messages.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, Self

import numpy as np

from autograder.grading.stand_in_calls import MAX_DRAWS, current_call
from mfrl_utils.checks.cases import Lookup, Script
from mfrl_utils.checks.observation import TimeUp
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.watchdog import Watchdog

MAX_COUNT, MAX_ELEMENTS = 2_000, 100_000
"""A stand-in runs outside the sandbox, so it takes only arguments of about an exercise's size.

The first bounds each length and each whole number, which could become the size of a table.
"""
MAX_NESTED_CALLS = 8

Message = dict[str, Any]


class _CannotTake(Exception):
    """A function in the child could have taken this call."""


class StandInServer:
    """Serves the calls of one run, for `seconds` of processor time in all."""

    def __init__(self, stand_ins: Mapping[str, Callable[..., Any]], seconds: float) -> None:
        self.refused: set[str] = set()
        """The stand-ins that failed a call for a reason of their own, not the caller's."""
        self._stand_ins = stand_ins
        self._deadline = time.process_time() + seconds
        self._watchdog = Watchdog()
        self._generators: dict[int, np.random.Generator] = {}  # Making one is most of a call.
        self._waiting: list[_Conversation] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if self._stand_ins:
            self._exits.enter_context(self._watchdog)
            self._exits.enter_context(np.errstate(all="ignore"))
        return self

    def __exit__(self, *_: object) -> None:
        for conversation in self._waiting:
            conversation.abandon()
        self._exits.close()

    def call(self, message: Message, is_statistical: bool) -> Message:
        """Drawing ahead reorders random numbers, so only a statistical case allows it."""
        if not is_statistical:
            message["times"] = 1
        if not message.get("remotes"):
            return self._run(message, self._watchdog, self._generators)
        if len(self._waiting) == MAX_NESTED_CALLS:
            return {"error": "RecursionError"}
        self._waiting.append(_Conversation(lambda watchdog: self._run(message, watchdog, {})))
        return self._next_reply()

    def resume(self, message: Message) -> Message | None:
        """Take the result of an operation on a `Remote`."""
        if not self._waiting:
            return None
        self._waiting[-1].from_child.put(message)
        return self._next_reply()

    def _next_reply(self) -> Message:
        reply = self._waiting[-1].to_child.get()
        if "operation" not in reply:
            self._waiting.pop()
        return reply

    def _run(
        self, message: Message, watchdog: Watchdog, generators: dict[int, np.random.Generator]
    ) -> Message:
        name = message["call"]
        try:
            seconds_left = self._deadline - time.process_time()
            if seconds_left <= 0:
                raise TimeUp
            with watchdog.limit(seconds_left):
                arguments = _arguments(message["arguments"], generators)
                first_keyword = len(arguments) - len(message["keywords"])
                keywords = dict(zip(message["keywords"], arguments[first_keyword:]))
                results = [
                    pack(self._stand_ins[name](*arguments[:first_keyword], **keywords))
                    for _ in range(min(message["times"], MAX_DRAWS))
                ]
                return {"results": results, "states": _states(arguments)}
        except (_CannotTake, TimeUp):
            self.refused |= {name} & self._stand_ins.keys()
            return {"error": "ValueError"}
        except Exception as error:  # Its message could quote the right answer's code.
            return {"error": type(error).__name__}


class _Conversation:
    """A call that has a thread, so that it can wait while the child operates on a `Remote`."""

    def __init__(self, run: Callable[[Watchdog], Message]) -> None:
        self.to_child: SimpleQueue[Message] = SimpleQueue()
        self.from_child: SimpleQueue[Message | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, args=(run,), daemon=True)
        self._thread.start()

    def abandon(self) -> None:
        self.from_child.put(None)
        self._thread.join()

    def _work(self, run: Callable[[Watchdog], Message]) -> None:
        current_call.ask_child = self._ask_child
        reply = {"error": "ValueError"}
        try:
            with Watchdog() as watchdog, np.errstate(all="ignore"):
                reply = run(watchdog)
        finally:
            self.to_child.put(reply)

    def _ask_child(self, operation: str, number: int, args: Any, kwargs: Any) -> Any:
        if _states([*args, *kwargs.values()]):  # The child would advance only a copy.
            raise _CannotTake
        arguments = pack((args, kwargs))
        self.to_child.put({"operation": operation, "remote": number, "arguments": arguments})
        answer = self.from_child.get()
        if answer is None:
            raise SystemExit  # Ends this thread quietly.
        if "returned" not in answer:
            raise AttributeError(operation)  # Of all errors, the one that `hasattr` expects.
        return _within_limits(unpack(answer["returned"]))


def _arguments(packed: list[Any], generators: dict[int, np.random.Generator]) -> list[Any]:
    arguments: list[Any] = []
    for index, item in enumerate(packed):
        if type(item) is dict and "generator" in item:
            if index not in generators:
                generators[index] = np.random.default_rng(0)
            generators[index].bit_generator.state = item["generator"]
            arguments.append(generators[index])
        else:
            arguments.append(item if type(item) is float else _within_limits(unpack(item)))
    return arguments


def _states(arguments: list[Any]) -> list[tuple[int, Any]]:
    """Return what a call may have advanced, by the argument's index."""
    states: list[tuple[int, Any]] = []
    for index, item in enumerate(arguments):
        if type(item) is np.random.Generator:
            states.append((index, item.bit_generator.state))
        elif type(item) is Script:
            states.append((index, {"taken": item.taken, "episode": item.episode, "t": item.t}))
    return states


def _within_limits(value: Any) -> Any:
    if _count_elements(value) > MAX_ELEMENTS:
        raise _CannotTake
    return value


def _count_elements(value: Any) -> int:
    """Count them, and refuse any length or whole number above `MAX_COUNT`."""
    if isinstance(value, np.ndarray):
        whole = value.dtype.kind in "iu" and value.size
        counts = (*value.shape, int(value.max()), -int(value.min())) if whole else value.shape
        elements = value.size
    elif isinstance(value, list | tuple):
        counts, elements = (len(value),), sum(map(_count_elements, value))
    elif isinstance(value, dict):
        return _count_elements(list(value.items()))
    elif isinstance(value, Script | Lookup):
        return _count_elements(list(vars(value).values()))
    else:
        counts, elements = (abs(value),) if isinstance(value, int) else (), 1
    if max(counts, default=0) > MAX_COUNT:
        raise _CannotTake
    return elements
