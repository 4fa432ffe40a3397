"""What beginners' exceptions mean, and the line that caused them."""

import re
from typing import NamedTuple

from mfrl_utils.checks.explanation.listing import Listing
from mfrl_utils.checks.explanation.result import Place
from mfrl_utils.checks.observation import Observation


class Meaning(NamedTuple):
    error: str
    """A pattern for "TypeError: its message"."""
    advice: str
    cause: str = ""
    """A pattern for the line at fault. The advice is given only if some line has it."""


_MEANINGS = [
    Meaning(
        r"IndexError|TypeError|ValueError|KeyError",
        "`env.reset()` returns a pair, (state, info). Here the whole pair is used as the state.",
        r"^\w+ = \w+\.reset\([^()]*\)$",
    ),
    Meaning(
        r"too many values to unpack|not enough values to unpack",
        "`env.step` returns five values: next state, reward, terminated, truncated and info. "
        "Older tutorials show four.",
        r"^\(?\w+(, \w+){1,3}\)? = \w+\.step\(",
    ),
    Meaning(
        r"for \^|bitwise_xor", "In Python `^` is exclusive or. A power is written `**`.", r"\^"
    ),
    Meaning(
        r"Generator' object has no attribute",
        "`rng` is a NumPy Generator, whose methods are not those of `np.random` or `random`. It "
        "has `rng.random()`, `rng.integers(n)` and `rng.choice(items)`.",
    ),
    Meaning(
        r"truth value of an? .*array",
        "`if`, `not`, `and` and `or` need one truth value, and were given an array. Pick the "
        "entry that you mean, or work on all entries at once with `np.where`, `~`, `&` or `|`.",
    ),
    Meaning(
        r"'(numpy.ndarray|list|tuple|dict)' object is not callable",
        "This is a table, not a function: it takes square brackets.",
    ),
    Meaning(
        r"'(Lookup|function|method|builtin_function_or_method)' object is not subscriptable",
        "This is a function, not a table: it takes round brackets.",
    ),
    Meaning(
        r"'(int|float|numpy.\w+)' object is not callable",
        "A number is called like a function. Is a `*` missing before a bracket, or has a variable "
        "taken the name of a function such as `sum` or `max`?",
    ),
    Meaning(
        r"takes \d+ positional arguments? but|required keyword-only argument",
        "The arguments after the `*` in a signature must all be given, and by name, as in "
        "`gamma=gamma`.",
    ),
    Meaning(
        r"only integers, slices|indices must be|arrays used as indices|interpreted as an integer",
        "An index or a count must be a whole number. `/` and `np.zeros` give floats.",
    ),
    Meaning(
        r"out of bounds|index out of range",
        "An index is past the end. Positions run from 0 to the length minus 1: check the last "
        "round of the loop, and that the index is meant for this array.",
    ),
    Meaning(
        r"too many indices|invalid index to scalar|'(int|float|bool)' object is not (subscr|iter)",
        "This value has fewer dimensions than the code takes it to have. Print its `np.shape`.",
    ),
    Meaning(
        r"could not be broadcast|could not broadcast|matmul|not aligned|shape mismatch",
        "The shapes of two arrays do not fit. Print the `.shape` of each, and compare them with "
        "the statement's.",
    ),
    Meaning(
        r"setting an array element with a sequence|arrays can be converted to Python scalars",
        "A whole array is used where one number is needed.",
    ),
    Meaning(
        r"Cannot cast ufunc",
        "An array of whole numbers cannot take fractions in place. Make it an array of floats.",
    ),
    Meaning(
        r"can't multiply sequence|can only concatenate list|operand.*'list'|'list' object has no",
        "A list is not an array: it has no arithmetic, and none of an array's methods.",
    ),
    Meaning(r"ndarray' object has no attribute '(append|index|pop)", "An array is not a list."),
    Meaning(r"boolean (subtract|negative)", "NumPy does not subtract or negate truth values."),
    Meaning(
        r"NoneType",
        "A value here is None. A function without `return` gives None, and so do methods that "
        "work in place, such as `append`, `reverse` and `sort`.",
    ),
    Meaning(r"ZeroDivisionError", "A divisor is zero. What does the statement ask for then?"),
    Meaning(r"KeyError", "A dict is read at a key that it does not have yet."),
    Meaning(
        r"UnboundLocalError",
        "This variable is read before it has been given a value, at least on this path.",
    ),
    Meaning(
        r"NameError",
        "Nothing has this name. Check its spelling, and that the cell which defines it has been "
        "run. Functions from other lessons are not defined here.",
    ),
    Meaning(r"RecursionError", "The function calls itself without end. When should it stop?"),
]


def meaning(seen: Observation, listing: Listing) -> tuple[str, Place | None] | None:
    """Return advice on an exception, with the line that caused it if the advice knows one."""
    for known in _MEANINGS:
        if re.search(known.error, f"{seen.error}: {seen.message}"):
            if not known.cause:
                return known.advice, None
            for line in listing:
                if found := re.search(known.cause, line.text):
                    return known.advice, line.place(found.start())
    return None


def raised_at(seen: Observation, listing: Listing) -> Place | None:
    """Return the student's line that raised or, after a time-out, the `while` loop around it."""
    for k, line in enumerate(listing):
        for _, place in line.origins:
            if seen.where.startswith(f"line {place.number} ") and place.code.startswith(seen.line):
                return _enclosing_while(listing[: k + 1]) if seen.error == "TimeUp" else place
    return None


def _enclosing_while(lines: Listing) -> Place | None:
    depth = lines[-1].depth + 1
    for line in reversed(lines):
        if line.depth < depth and line.text.startswith("while "):
            return line.place()
        depth = min(depth, line.depth)
    return None
