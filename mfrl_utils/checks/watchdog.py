"""Stopping an endless loop in this process, on any operating system."""

import ctypes
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mfrl_utils.checks.observation import TimeUp

_HAS_THREADS = sys.platform != "emscripten"
_computing_time = time.process_time if _HAS_THREADS else time.monotonic
_SLOWDOWN = 1 if _HAS_THREADS else 3  # The same code takes about so much longer in WebAssembly.


class Watchdog:
    """Watches the thread that made it. Once it runs, each `limit` costs next to nothing.

    WebAssembly has no threads. There it looks at the clock whenever its host sends SIGALRM, as the
    book does. A host that sends none must stop the code from outside.
    """

    def __init__(self) -> None:
        self._thread = ctypes.c_ulong(threading.get_ident())
        self._deadline = self._wall_deadline = math.inf
        self._finished = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Watchdog":
        if _HAS_THREADS:
            self._watcher.start()
        else:
            self._previous_handler = signal.signal(signal.SIGALRM, self._on_alarm)
        return self

    def __exit__(self, *_: Any) -> None:
        self._finished.set()
        if _HAS_THREADS:
            self._watcher.join()
        else:
            signal.signal(signal.SIGALRM, self._previous_handler)

    @contextmanager
    def limit(self, seconds: float, wall_seconds: float = math.inf) -> Iterator[None]:
        """Raise `TimeUp` in the block after `seconds` of computing, or `wall_seconds` in all."""
        self._deadline = _computing_time() + _SLOWDOWN * seconds
        self._wall_deadline = time.monotonic() + wall_seconds
        try:
            yield
        finally:
            self._deadline = self._wall_deadline = math.inf

    def _is_overdue(self) -> bool:
        return _computing_time() > self._deadline or time.monotonic() > self._wall_deadline

    def _on_alarm(self, *_: Any) -> None:
        if self._is_overdue():
            raise TimeUp

    def _watch(self) -> None:
        # It keeps raising, since a bare `except:` inside the loop can swallow one.
        while not self._finished.wait(0.1):
            if self._is_overdue():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(self._thread, ctypes.py_object(TimeUp))
