"""Measures a running child from outside."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path

import psutil

from autograder.sandbox import scratch
from autograder.sandbox.outcomes import MB, Ending, Limits

MAX_THREADS = 256
# A process that has just ended may fail to be measured in any of these ways.
_ENDED = (psutil.Error, FileNotFoundError, ProcessLookupError, PermissionError)


class Usage:
    """What can be measured on every platform."""

    def __init__(self, pid: int, folder: Path) -> None:
        self._pid = pid
        self._folder = folder
        self._cpu_at_start = 0.0
        self._cpu_when_last_seen = 0.0

    @cached_property
    def _process(self) -> psutil.Process:
        return psutil.Process(self._pid)

    def has_ended(self) -> bool:
        with suppress(*_ENDED):
            return bool(self._process.status() == psutil.STATUS_ZOMBIE)
        return True

    def excess(self, limits: Limits) -> Ending | None:
        """The ending that the child has earned by going past a limit, if it has."""
        with suppress(*_ENDED):
            if self._cpu_seconds() - self._cpu_at_start > limits.cpu_seconds:
                return "time"
            if self._process.num_threads() > MAX_THREADS:
                return "memory"
            if self._exceeds_memory(limits.memory_mb * MB):
                return "memory"
            if self._exceeds_disk(limits.disk_mb * MB):
                return "disk"
        return None

    def is_asleep(self) -> bool:
        """Whether the child is neither running nor waiting for a processor or the disk."""
        with suppress(*_ENDED):
            if sys.platform == "linux":
                threads = Path(f"/proc/{self._pid}/task").iterdir()
                return not any(_state(thread) in (b"R", b"D") for thread in threads)
            before, self._cpu_when_last_seen = self._cpu_when_last_seen, self._cpu_seconds()
            return before == self._cpu_when_last_seen
        return False

    def paused(self) -> AbstractContextManager[None]:
        """Hold the child still, where that can be done, while nobody watches it."""
        return nullcontext()

    def _cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return float(times.user + times.system)

    def _exceeds_memory(self, allowance: int) -> bool:
        return False

    def _exceeds_disk(self, allowance: int) -> bool:
        return scratch.exceeds(self._folder, allowance)


class SpawnedUsage(Usage):
    """A spawned child did its own imports, which are not counted, and has no kernel limits."""

    def __init__(self, pid: int, folder: Path) -> None:
        super().__init__(pid, folder)
        self._cpu_at_start = self._cpu_seconds()
        self._memory_at_start = self._process.memory_info().rss

    def _exceeds_memory(self, allowance: int) -> bool:
        return bool(self._process.memory_info().rss - self._memory_at_start > allowance)


class DenoUsage(SpawnedUsage):
    """Nothing but the grader's measuring limits the memory of JavaScript's objects."""

    def has_ended(self) -> bool:
        """Never: the connection closes when the last of its messages has been relayed."""
        return False

    @contextmanager
    def paused(self) -> Iterator[None]:
        with suppress(*_ENDED):
            self._process.suspend()
        yield
        with suppress(*_ENDED):
            self._process.resume()


class ForkedUsage(Usage):
    """The kernel limits a confined child's memory; its files are hunted down here."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._signal(signal.SIGSTOP)
        yield  # After an exception the child is killed, so it need not go on.
        self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, number)

    def _exceeds_disk(self, allowance: int) -> bool:
        # Paused, so that it cannot move files out of the way of the count.
        with self.paused(), suppress(*_ENDED):
            mapped = self._mapped_deleted_files()
            held = self._open_deleted_files()
            # A deleted file that is only mapped has no size that an ordinary user can look up.
            if mapped and (mapped - held.keys()) & self._mapped_deleted_files():
                return True
            return super()._exceeds_disk(allowance - sum(held.values()))
        return False

    def _open_deleted_files(self) -> dict[int, int]:
        costs = {}
        device = self._folder.stat().st_dev
        for descriptor in Path(f"/proc/{self._pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                status = descriptor.stat()
                if status.st_nlink == 0 and status.st_dev == device:
                    costs[status.st_ino] = scratch.file_cost(status)
        return costs

    def _mapped_deleted_files(self) -> set[int]:
        mappings = Path(f"/proc/{self._pid}/maps").read_bytes()
        folder = os.fsencode(self._folder)
        if folder not in mappings:
            return set()
        lines = (line for line in mappings.split(b"\n") if line.endswith(b" (deleted)"))
        return {int(line.split()[4]) for line in lines if folder in line}


def _state(thread: Path) -> bytes:
    with suppress(*_ENDED):
        return (thread / "stat").read_bytes().rpartition(b")")[2][1:2]
    return b"X"
