"""What runs beside a student's code, in the confined process. It observes, and judges nothing."""

import ast
import builtins
import linecache
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from mfrl_utils.checks import withheld
from mfrl_utils.checks.cases import Script
from mfrl_utils.checks.observation import Observation, TimeUp, failure, observe
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.watchdog import Watchdog

if TYPE_CHECKING:
    from autograder.sandbox import Channel


def main(request: dict[str, Any], channel: "Channel") -> None:
    """Run the statements that an answer needs, then its cases or a plain test cell."""
    withheld.install()
    # Even `default_rng()` with no seed then draws the same numbers at a regrade.
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits
    vars(builtins)["display"] = lambda *args, **kwargs: None
    notebook = sys.modules["__main__"] = ModuleType("__main__")
    namespace = vars(notebook)
    stand_ins = {name: _stand_in(name, channel) for name in request["stand_ins"]}

    problem, pending = None, list(enumerate(request["statements"]))
    for _ in range(2):  # A second pass finds an import or a constant that lies further down.
        failed = []
        for index, (source, line, essential) in pending:
            channel.send({"running": index})
            try:
                exec(_compile("\n" * (line - 1) + source, index), namespace)
            except BaseException as error:
                failed.append((index, (source, line, essential)))
                problem = failure(error) if essential else problem
            namespace.update(stand_ins)
        pending = failed
    channel.send({"failed": [index for index, _ in pending]})

    if "test" in request:
        channel.send({"seen": vars(_run_test(request["test"], namespace))})
    elif callable(function := namespace.get(request["function"])):
        # Ending a little before the sandbox would lets the message name the line.
        with suppress(TimeUp), Watchdog() as watchdog, watchdog.limit(0.9 * request["seconds"]):
            for call in map(unpack, _calls(request, channel)):
                seen = observe(function, call)
                channel.send({"seen": vars(seen)})
                if seen.error in ("TimeUp", "ReferenceUsed"):
                    break
    else:
        missing = Observation(error="NameError", message=f"{request['function']} is not a function")
        channel.send({"seen": vars(problem or missing)})


def _calls(request: dict[str, Any], channel: "Channel") -> Iterator[Any]:
    yield from request["calls"]
    yield from channel.ask("hidden")


def _compile(source: str, label: object) -> Any:
    filename = f"<cell {label}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    return compile(source, filename, "exec", dont_inherit=True)


def _run_test(source: str, namespace: dict[str, Any]) -> Observation:
    """Run an instructor's own test cell. As in nbgrader, its last value may be partial credit."""
    try:
        tree, value = ast.parse(source), None
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<test>", "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), "<test>", "eval"), namespace)
    except BaseException as error:
        return failure(error)
    value = value.item() if isinstance(value, np.generic) else value
    return Observation(value if type(value) in (bool, int, float) else None)


def _stand_in(name: str, channel: "Channel") -> Callable[..., Any]:
    """Return a function that has the grader answer in place of an earlier exercise."""

    def call(*args: Any, **kwargs: Any) -> Any:
        reply = channel.ask({"call": name, "arguments": pack((args, kwargs))})
        if "error" in reply:
            raise ValueError(f"{name} cannot take these arguments")
        for argument, state in zip([*args, *kwargs.values()], reply["after"]):
            if isinstance(argument, np.random.Generator):
                argument.bit_generator.state = state
            elif isinstance(argument, Script):
                vars(argument).update(state)
        return unpack(reply["result"])

    return call
