"""Why lost points may not be the student's fault. Each reason sends the work to a person.

A doubt never gives points. It can reach the student too, so it quotes nothing that the child
made up as it ran, which could spell a hidden case.
"""

import difflib
import platform
import re
import sys
from collections.abc import Collection
from importlib.util import find_spec

import numpy as np

from autograder.grading.attempt import MAX_KILLS, Attempt
from autograder.intake import Program
from mfrl_utils.checks.observation import Observation

_IN_OTHER_VERSIONS = {
    "builtins": "is_integer from_number",
    "copy": "replace",
    "functools": "Placeholder",
    "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
    "itertools": "batched",
    "math": "fma fmax fmin isnormal signbit sumprod",
    "numpy": (
        "Inf Infinity NAN NINF NaN PINF alltrue asfarray bool8 cast chararray cumproduct fix float "
        "float_ in1d infty int int0 mat math matvec msort object product round_ row_stack sometrue "
        "trapz vecmat"
    ),
    "numpy.ndarray": "itemset newbyteorder ptp tostring",
    "operator": "is_none is_not_none",
    "random": "binomialvariate",
    "scipy.integrate": "cumtrapz quadrature romberg simps trapz",
    "scipy.misc": "derivative",
    "statistics": "kde kde_random",
    "typing": "NoDefault ReadOnly TypeAliasType TypeIs override",
}
"""Names that some Python from 3.11 on, or some NumPy or SciPy, has and another lacks."""

_MISSING_NAME = (
    re.compile(r"'(?P<owner>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
)
_CHANGED_IN_NUMPY = re.compile(
    r"removed in (the )?NumPy|removed from the ndarray|Unable to avoid copy|argument 'newshape'"
    r"|Calling np\.sum\(generator\)|only 0-dimensional arrays can be converted"
)
_NEWER_SYNTAX = re.compile(r"f-string expression part|: (?:type \w+\S* =|(?:def|class) \w+\[)")
_GUARDED_IMPORT = re.compile(r"\btry:\s+(?:import|from) +(\w+)")
_OFTEN_MISTYPED = ["collections", "functools", "gymnasium", "itertools", "math", "numpy", "random"]
_NATIVE_ADVICE = "Grade it on Linux, with --sandbox native."


def environment_doubt(made: Attempt, code: str, runtime: str) -> str | None:
    """Say how this machine may have failed an answer. `code` is all that the student wrote."""
    if made.cut_short == "killed":
        return (
            f"its process was killed from outside {MAX_KILLS} times. The machine may be out of "
            "memory: grade again, with fewer --workers."
        )
    if runtime == "wasm" and (cause := _webassembly_cause(made)):
        return f"{cause}, which may be due to Python in WebAssembly. {_NATIVE_ADVICE}"
    for seen in [*made.failures.values(), *made.observations]:
        if seen.error and (doubt := _error_doubt(seen, code, runtime)):
            return doubt
    if made.left_out:
        first = made.left_out[0]
        return f"it may need line {first.line} of {first.cell}, which did not finish."
    return None


def fallback_doubt(program: Program, helpers: Collection[str], runtime: str) -> str | None:
    """Name a missing package whose import is in a `try`, where its failure shows as no error."""
    own = {part.removesuffix(".py") for path in helpers for part in path.split("/")}
    for statement in program.statements:
        for module in _GUARDED_IMPORT.findall(statement.source):
            if module not in own and module not in sys.modules and find_spec(module) is None:
                return _missing_module(module, statement.source, runtime)
    return None


def syntax_doubt(syntax_error: str) -> str | None:
    if not _NEWER_SYNTAX.search(syntax_error):
        return None
    return (
        f"its syntax may be right in a newer Python than the grader's {platform.python_version()}. "
        "Install one, and grade again."
    )


def stand_in_doubt(names: set[str]) -> str:
    return (
        f"it calls {' and '.join(sorted(names))}, which lost points, in a way that a right one "
        "could not stand in for. So one mistake may have cost points twice."
    )


def saved_pass_doubt() -> str:
    return (
        "its check says “passed” in the saved notebook. Either it was edited afterwards, or it "
        f"needs something that the grader ({_versions()}) lacks."
    )


def _error_doubt(seen: Observation, code: str, runtime: str) -> str | None:
    if module := re.match(r"No module named '(\w+)(\.)?", seen.message):
        name, is_part_of_one = module.groups()  # The package is there, so the part is mistyped.
        return None if is_part_of_one or _is_typo(name) else _missing_module(name, code, runtime)
    if _is_in_other_versions(seen.message, code):
        return (
            f"it uses something that other versions have, and the grader's ({_versions()}) lack. "
            "Install the student's versions and grade again, or mark it by hand."
        )
    if seen.error == "FileNotFoundError":
        return "it opens a file that was not handed in. Ask for the file, and grade again."
    if seen.error in ("PermissionError", "OSError", "URLError", "BlockingIOError"):
        return "it needs a file, a process or the network, which the sandbox does not allow."
    is_import = seen.error == "ImportError" or seen.line.startswith(("import ", "from "))
    if is_import and not seen.message.startswith("cannot import name"):
        return "something that it imports does not load here. Mend that, and grade again."
    return None


def _is_typo(module: str) -> bool:
    near = difflib.get_close_matches(module, _OFTEN_MISTYPED, cutoff=0.8)
    return module == "np" or any(abs(len(name) - len(module)) <= 1 for name in near)


def _missing_module(module: str, code: str, runtime: str) -> str:
    if module not in re.findall(r"\w+", code):
        return "it needs a package that the grader lacks. Install it, and grade again."
    advice = f"If it is a package, run `pip install {module}` and grade again."
    return (
        f"it imports {module}, which the grader lacks. "
        f"{_NATIVE_ADVICE if runtime == 'wasm' else advice} "
        f"If it is the student's own, ask for {module}.py."
    )


def _is_in_other_versions(message: str, code: str) -> bool:
    if unknown := re.match(r"name '(\w+)' is not defined", message):
        owners = re.findall(r"from +([\w.]+) +import +\*", code)
        return any(unknown[1] in _IN_OTHER_VERSIONS.get(owner, "").split() for owner in owners)
    for pattern in _MISSING_NAME:
        if missing := pattern.search(message):
            owner = "builtins" if missing["owner"] in ("int", "float") else missing["owner"]
            return missing["name"] in _IN_OTHER_VERSIONS.get(owner, "").split()
    return bool(_CHANGED_IN_NUMPY.search(message))


def _webassembly_cause(made: Attempt) -> str | None:
    if made.cut_short == "crashed":
        return "Python ended"
    for index, seen in [*enumerate(made.observations), *((0, s) for s in made.failures.values())]:
        if seen.error == "OverflowError" or "int32" in seen.message:
            return "a whole number did not fit in 32 bits"
        if seen.error == "RuntimeError" and re.search("thread|event loop|asyncio", seen.message):
            return "it could not start a thread"
        # An endless loop seldom gets past the first, smallest case.
        if seen.error in ("TimeUp", "MemoryError") and index > 0:
            return "it reached a limit of time or memory"
    return None


def _versions() -> str:
    return f"Python {platform.python_version()}, NumPy {np.__version__}"
