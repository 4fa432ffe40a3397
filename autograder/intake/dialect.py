"""Rewrite what a notebook accepts as plain Python, keeping every line's number."""

import re
from pathlib import PurePath

_STRING_OR_COMMENT = "|".join(
    [
        r'"""(?s:.*?)"""',
        r"'''(?s:.*?)'''",
        r'"[^"\n]*"',
        r"'[^'\n]*'",
        r"#.*",
    ]
)
_LINE_START = re.compile(rf"^(?P<indent>[ \t]*+)(?=[^\s#])|{_STRING_OR_COMMENT}", re.M)
_CELL_MAGIC = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+[ \t]*+%%(\w+)(.*)")
_WRAPPING_MAGICS = {"time", "timeit", "capture", "prun"}
# IPython's own transformer reads the whole cell again for each magic, which takes quadratic
# time. Few magics matter here, so it is enough to know one by sight.
_MAGIC = re.compile(r"(?:[\w, ]++= *+)?(?:%[A-Za-z]|![^=])|\?|[\w.]++\?\??$|get_ipython\(\)\.")
_TIMED = re.compile(r"^([\w, ]++= *+)?%time +")
_RUN = re.compile(r"""%run +(?:-\w +)*+(?:"([^"]+)"|'([^']+)'|(\S+))""")
_RUN_CALL = re.compile(r"""exec\(open\(["'](?:\./)?([^"']+)["']\)\.read\(\)\)""")
# Less the bare names of plots: Matplotlib would take seconds to load, for every exercise.
_PYLAB = (
    "from numpy.fft import *; from numpy.random import *; from numpy.linalg import *; "
    "from numpy import *; import numpy; import matplotlib.pyplot as plt"
)
_F_STRING = re.compile(r"""\b(r?fr?)(["'])(?!\2)((?:(?!\2)[^{}\n]|\{[^{}\n]*+\})++)\2""", re.I)
_PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: |$)", re.M)
_INVISIBLE = str.maketrans(
    dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\u2060\ufeff", "")
)


def line_starts(text: str) -> dict[int, int]:
    """The indentation of each line that starts with code, by the line's index."""
    starts = {}
    line = offset = 0
    for match in _LINE_START.finditer(text):
        if match["indent"] is not None:
            line += text.count("\n", offset, match.start())
            offset = match.start()
            starts[line] = len(match["indent"])
    return starts


def margin(text: str) -> str:
    """The indentation of the first line of code."""
    first = re.search(r"(?m)^([ \t]*+)[^\s#]", text)
    return first[1] if first else ""


def written_file(text: str) -> tuple[str, str, bool] | None:
    """The name and content of what a `%%writefile` cell writes, and whether it appends."""
    magic = _CELL_MAGIC.match(text)
    if not magic or magic[1] not in ("writefile", "file") or not (words := magic[2].split()):
        return None
    name = words[-1].strip("'\"").removeprefix("./")
    return name, text[magic.end() + 1 :] + "\n", bool({"-a", "--append"} & set(words))


def script_run_by(statement: str) -> str | None:
    """The file that a statement runs, if it is what `%run` is rewritten as."""
    call = _RUN_CALL.fullmatch(statement)
    return call[1] if call else None


def with_triple_quotes(line: str) -> str:
    """Rewrite Python 3.12's `f'{d['a']}'` in a way that earlier versions take."""

    def requoted(string: re.Match[str]) -> str:
        prefix, quote, content = string.groups()
        return prefix + 3 * quote + content + 3 * quote if quote in content else string[0]

    return _F_STRING.sub(requoted, line) if len(line) < 1000 else line


def plain_python(text: str) -> str:
    """Undo pasted spaces and prompts, a margin, and magics. The code that they wrap is kept."""
    text = text.translate(_INVISIBLE)
    if magic := _CELL_MAGIC.match(text):
        if magic[1] not in _WRAPPING_MAGICS:
            return ""
        text = "\n" * magic[0].count("\n") + text[magic.end() :]
    if prefix := margin(text):
        text = "\n".join(line.removeprefix(prefix) for line in text.split("\n"))
    if text.lstrip().startswith(">>>"):
        text = _PROMPT.sub("", text)
    lines = text.split("\n")
    for index, indent in line_starts(text).items():
        lines[index] = lines[index][:indent] + _without_magic(lines[index][indent:])
    return "\n".join(lines)


def _without_magic(code: str) -> str:
    code = _TIMED.sub(r"\1", code)
    if script := _RUN.match(code):
        path = script[1] or script[2] or script[3]
        return f"exec(open({path if PurePath(path).suffix else f'{path}.py'!r}).read())"
    if code.startswith("%pylab"):
        return _PYLAB
    return "pass" if _MAGIC.match(code) else code
