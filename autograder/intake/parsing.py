"""Parse a code cell into its top-level statements, keeping those that a syntax error spares."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

from autograder.intake.chunks import Chunk, chunk_of, file_chunk
from autograder.intake.dialect import line_starts, plain_python, with_triple_quotes, written_file

MAX_ERRORS = 6  # after so many in one cell, the rest of the cell is dropped
_LONGEST_CACHED = 10_000
_CONTINUATION = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")


@dataclass(frozen=True)
class Fault:
    line: int
    message: str
    block: str  # the statement that was dropped because of it


@dataclass(frozen=True)
class Parsed:
    chunks: tuple[Chunk, ...]
    faults: tuple[Fault, ...] = ()


def parse(source: str) -> Parsed:
    # A class shares most of its cells. Long ones are not kept, so that memory stays flat.
    return _cached(source) if len(source) <= _LONGEST_CACHED else _parse(source)


def compiles(source: str) -> bool:
    return not isinstance(_attempt(plain_python(source)), SyntaxError)


def _parse(source: str) -> Parsed:
    if file := written_file(source):
        name, content, append = file
        module = _attempt(content)
        chunks = () if isinstance(module, SyntaxError) else module
        needs = {needed for chunk in chunks for needed in chunk.names.files}
        return Parsed((file_chunk(name, content, append, needs),))
    result = _attempt(source)
    return _salvage(plain_python(source)) if isinstance(result, SyntaxError) else Parsed(result)


_cached = lru_cache(maxsize=1024)(_parse)


def _attempt(text: str) -> tuple[Chunk, ...] | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            # Some errors, such as a return outside a function, show only on compiling.
            compile(text, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        lines = text.encode().split(b"\n")
        return tuple(chunk_of(node, lines) for node in tree.body)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):
        return SyntaxError("the code is nested too deeply, or a number in it is too long")


def _salvage(text: str) -> Parsed:
    """Blank out one faulty statement after another, until the rest compiles."""
    lines = text.split("\n")
    starts = _statement_starts(text, lines)
    faults: list[Fault] = []
    unindented = []
    may_requote = True
    while isinstance(result := _attempt("\n".join(lines)), SyntaxError):
        line = min(max(result.lineno or 1, 1), len(lines))
        if may_requote and with_triple_quotes(lines[line - 1]) != lines[line - 1]:
            lines, may_requote = [with_triple_quotes(text) for text in lines], False
            continue
        if header := re.match(r"expected an indented block .* line (\d+)", result.msg):
            line = int(header[1])
        start = max((index for index in starts if index < line), default=0)
        end = min((index for index in starts if index >= line), default=len(lines))
        if len(faults) >= MAX_ERRORS:
            start, end = start if len(faults) == MAX_ERRORS else 0, len(lines)
        message = f"{result.msg}: {lines[line - 1].strip()[:200]}"
        faults.append(Fault(line, message, "\n".join(lines[start:end])))
        if result.msg.startswith(("'return' outside", "unexpected indent")):
            unindented.append(start)
        lines[start:end] = [""] * (end - start)
    chunks = list(result)
    for start in unindented:
        # A line that lost its indentation has cut short the function above it.
        above = [chunk for chunk in chunks if chunk.line <= start and chunk.body is not None]
        if above and not above[-1].returns:
            chunks.remove(above[-1])
    return Parsed(tuple(chunks), tuple(faults))


def _statement_starts(text: str, lines: list[str]) -> list[int]:
    starts = []
    decorated = False
    for index, indent in line_starts(text).items():
        if indent == 0 and not _CONTINUATION.match(lines[index]):
            if not decorated:
                starts.append(index)
            decorated = lines[index].startswith("@")
    return starts
