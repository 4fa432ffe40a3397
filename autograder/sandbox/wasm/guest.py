"""The life of a child in WebAssembly. JavaScript carries its bytes as Latin-1 text."""

import gc
import importlib
from collections.abc import Callable

from autograder.sandbox import serving
from autograder.sandbox.outcomes import MB, Limits
from autograder.sandbox.protocol import Channel, encode

# Compiling a module here is slow, and each child would repeat it. Answers often use these, and
# NumPy imports some of them on its first call of `unique`, `median` or `allclose`.
_LIKELY_MODULES = (
    "bisect",
    "copy",
    "dataclasses",
    "fractions",
    "heapq",
    "numpy.linalg",
    "numpy.ma",
    "numpy.random",
    "statistics",
    "traceback",
)
_function: serving.Entry


def prepare(entry: str) -> None:
    """Import all that the snapshot is to hold."""
    global _function
    for name in _LIKELY_MODULES:
        importlib.import_module(name)
    gc.collect()
    _function = serving.load(entry)


def serve(
    read: Callable[[], str], write: Callable[[str], None], limit_memory: Callable[[int], None]
) -> str:
    """Answer one request, and return the last frame for the host to send."""
    incoming = bytearray()

    def receive(size: int) -> bytes:
        while len(incoming) < size:
            incoming.extend(read().encode("latin-1"))
        data = bytes(incoming[:size])
        del incoming[:size]
        return data

    def impose(limits: Limits) -> None:
        limit_memory(limits.memory_mb * MB)

    channel = Channel(receive, lambda data: write(data.decode("latin-1")))
    return encode(serving.answer(_function, channel, impose), None).decode("latin-1")
