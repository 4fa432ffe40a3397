"""Holds a child still when the grader is too busy with one of its messages to watch it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from autograder.sandbox.usage import Usage


class Pauser:
    """Looks in every `seconds`. A stop for each message would cost two more wake-ups."""

    def __init__(self, usage: Usage, seconds: float) -> None:
        self._usage, self._seconds = usage, seconds
        self._unwatched = False
        self._pauses = ExitStack()
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        self._pauses.close()

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        self._unwatched = True
        yield  # After an exception, `__exit__` ends the pause.
        with self._lock:
            self._unwatched = False
            self._pauses.close()

    def _watch(self) -> None:
        while not self._closed.wait(self._seconds):
            with self._lock:
                if self._unwatched:
                    self._unwatched = False
                    self._pauses.enter_context(self._usage.paused())
