"""What runs beside a student's code, in the confined process. It observes, and judges nothing.

The request has the `statements` to run, the helper `files`, the names of the `stand_ins` and the
time limit in `seconds`. Then it has either a plain `test` cell, or the answer's `function`, the
`earlier` exercises and the visible `calls`. The child sends, in this order:

    {"running": index}      before each statement, so that a fatal one can be left out
    {"failed": [[index, observation], ...], "uses": [name, ...]}     after the last statement
    {"seen": observation}   for the test, or for each visible call
    "hidden"                to ask for the hidden calls, each of which is then `seen` too

In between come the calls of `stand_in_calls.py`, and {"refused": name} if a stand-in could not
take a call that the student's own function then took.
"""

import ast
import base64
import builtins
import linecache
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from autograder.grading import int32, stand_in_calls
from mfrl_utils.checks import withheld
from mfrl_utils.checks.observation import Observation, TimeUp, failure, observe_packed
from mfrl_utils.checks.stand_ins import earlier_used, standing_in
from mfrl_utils.checks.watchdog import Watchdog

if TYPE_CHECKING:
    from autograder.sandbox import Channel

SHARE_OF_CASES = 0.9
"""Of the time limit. Ending a little before the sandbox would lets the message name the line."""
SHARE_OF_AN_EXPERIMENT = 0.15
"""For each statement outside the slice. Most are experiments, which may run for minutes."""


def files() -> list[Path]:
    """Return all of our own code that a child may read."""
    return [
        *withheld.student_files(),
        *map(Path, [__file__, int32.__file__, stand_in_calls.__file__]),
    ]


def main(request: dict[str, Any], channel: "Channel") -> None:
    """Run the statements, then the answer's cases or a plain test cell."""
    with Watchdog() as watchdog:
        namespace = run_statements(request, channel, watchdog)
        if "test" in request:
            channel.send({"seen": vars(_run_test(request["test"], namespace))})
        elif callable(function := namespace.get(request["function"])):
            limit = watchdog.limit(SHARE_OF_CASES * request["seconds"])
            with suppress(TimeUp), with_stand_ins(request, channel, namespace), limit:
                for call in _calls(request, channel):
                    seen = observe_packed(function, call)
                    channel.send({"seen": vars(seen)})
                    if seen.error in ("TimeUp", "ReferenceUsed"):
                        break
        else:
            missing = NameError(f"{request['function']} was not defined as a function")
            channel.send({"seen": vars(failure(missing))})


def run_statements(
    request: dict[str, Any], channel: "Channel", watchdog: Watchdog
) -> dict[str, Any]:
    """Return the notebook's namespace, as the request's statements leave it."""
    namespace = _new_notebook(request["files"])
    pending, errors = dict(enumerate(request["statements"])), {}
    for _ in range(2):  # A second pass finds an import or a constant that lies further down.
        for index, (source, line, is_sliced) in list(pending.items()):
            channel.send({"running": index})
            share = float("inf") if is_sliced else SHARE_OF_AN_EXPERIMENT
            try:
                with watchdog.limit(share * request["seconds"]):
                    exec(_compile(source, line, index), namespace)
            except BaseException as error:
                errors[index] = vars(failure(error))
                if isinstance(error, TimeUp):
                    del pending[index]
            else:
                del pending[index]
                errors.pop(index, None)
    uses = earlier_used(namespace, request.get("function", ""), request.get("earlier", []))
    channel.send({"failed": list(errors.items()), "uses": uses})
    return namespace


def with_stand_ins(
    request: dict[str, Any], channel: "Channel", namespace: dict[str, Any]
) -> AbstractContextManager[None]:
    stand_ins = {name: stand_in_calls.stand_in(name, channel) for name in request["stand_ins"]}
    return standing_in(namespace, stand_ins, lambda name: channel.send({"refused": name}))


def _new_notebook(helpers: dict[str, str]) -> dict[str, Any]:
    withheld.install()
    np.random.default_rng = _seeded(np.random.default_rng)
    vars(builtins)["display"] = lambda *args, **kwargs: None
    for name, content in helpers.items():
        with suppress(OSError):  # The import that needs it will fail, and say so.
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(base64.b64decode(content))
    sys.path.insert(0, str(Path.cwd()))
    notebook = sys.modules["__main__"] = ModuleType("__main__")
    return vars(notebook)


def _seeded(default_rng: Callable[..., np.random.Generator]) -> Any:
    """Make `default_rng()` with no seed draw the same numbers at a regrade."""
    seeds = random.Random(0)
    return lambda seed=None: default_rng(seeds.getrandbits(128) if seed is None else seed)


def _calls(request: dict[str, Any], channel: "Channel") -> Iterator[Any]:
    yield from request["calls"]
    yield from channel.ask("hidden")


def _compile(source: str, line: int, index: int) -> CodeType:
    """Compile a statement so that a traceback gives its line in its cell, and that line's text."""
    source = "\n" * (line - 1) + source
    filename = f"<ipython-input-{index}>"  # Numba's `cache=True` needs a file, or such a name.
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    code = int32.watched(source) if int32.IS_DEFAULT else source
    return compile(code, filename, "exec", dont_inherit=True)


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
