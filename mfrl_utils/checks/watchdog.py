"""Stopping an endless loop in this process, on any operating system."""

import ctypes
import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mfrl_utils.checks.observation import TimeUp


class Watchdog:
    """Watches the thread that made it. Once it runs, each `limit` costs next to nothing."""

    def __init__(self) -> None:
        self._thread = ctypes.c_ulong(threading.get_ident())
        self._deadline = self._wall_deadline = math.inf
        self._finished = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Watchdog":
        if sys.platform != "emscripten":  # WebAssembly has no threads; it is stopped from outside.
            self._watcher.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._finished.set()
        if self._watcher.is_alive():
            self._watcher.join()

    @contextmanager
    def limit(self, seconds: float, wall_seconds: float = math.inf) -> Iterator[None]:
        """Raise `TimeUp` in the block after `seconds` of computing, or `wall_seconds` in all."""
        self._deadline = time.process_time() + seconds
        self._wall_deadline = time.monotonic() + wall_seconds
        try:
            yield
        finally:
            self._deadline = self._wall_deadline = math.inf

    def _watch(self) -> None:
        # It keeps raising, since a bare `except:` inside the loop can swallow one.
        while not self._finished.wait(0.1):
            if time.process_time() > self._deadline or time.monotonic() > self._wall_deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(self._thread, ctypes.py_object(TimeUp))
