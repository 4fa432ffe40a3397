"""The frames that pass between the grader and a child: a kind, a length and a JSON value."""

import json
import re
import struct
import threading
from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeAlias

Json: TypeAlias = Any

HEADER = struct.Struct("!BQ")
# A child's first words, before any untrusted code has run, are its process id.
GREETING = struct.Struct("!Q")

MAX_DEPTH = 64
# An empty list is three bytes of JSON but some eighty bytes of the grader's memory.
MAX_CONTAINERS = 1_000_000
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


class Kind(IntEnum):
    TELL = 1
    ASK = 2
    FINISHED = 3
    OUT_OF_MEMORY = 4
    FAILED = 5


def encode(kind: Kind, value: Json) -> bytes:
    payload = json.dumps(value, separators=(",", ":")).encode()
    return HEADER.pack(kind, len(payload)) + payload


def decode(payload: bytes) -> Json:
    """Parse a child's payload into a value that is safe to walk and to write, or ValueError."""
    containers = payload.count(b"[") + payload.count(b"{")
    if containers > MAX_CONTAINERS:
        raise ValueError(f"it has more than {MAX_CONTAINERS:,} lists and objects")
    too_deep = ValueError(f"it is nested more than {MAX_DEPTH} deep")
    try:
        value = json.loads(payload.decode())
    except RecursionError:
        raise too_deep from None
    if containers > MAX_DEPTH and _is_too_deep(value):
        raise too_deep
    if _SURROGATE_ESCAPE.search(payload):
        # Half a surrogate pair is valid JSON, but raises when it is written to a file.
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _is_too_deep(value: Json) -> bool:
    level: list[Json] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for container in level
            for item in (container.values() if isinstance(container, dict) else container)
            if isinstance(item, (list, dict))
        ]
        if not level:
            return False
    return True


class Channel:
    """The child's end of the conversation."""

    def __init__(self, receive: Callable[[int], bytes], transmit: Callable[[bytes], None]) -> None:
        self._receive, self._transmit = receive, transmit
        self._lock = threading.RLock()

    def send(self, message: Json) -> None:
        """Hand `message` to the grader's `on_message`, without waiting for it."""
        self.write(Kind.TELL, message)

    def ask(self, message: Json) -> Json:
        """Hand `message` to the grader's `on_message`, and return its result."""
        with self._lock:
            self.write(Kind.ASK, message)
            return self.read()

    def write(self, kind: Kind, value: Json) -> None:
        with self._lock:
            self._transmit(encode(kind, value))

    def read(self) -> Json:
        _, size = HEADER.unpack(self._receive(HEADER.size))
        return json.loads(self._receive(size))
