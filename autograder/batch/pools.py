"""Running jobs on this machine's cores or on a Dask cluster, a bounded number at a time."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any, TypeVar

from autograder.errors import UserError
from mfrl_utils.engine.cores import usable_cores

Label = TypeVar("Label")
Arguments = tuple[Any, ...]
RETRIES = 2
CHECK_SECONDS, PATIENCE_SECONDS = 5, 60
"""How often a silent cluster is asked for its workers, and how long it may have none."""


class InProcess(ExitStack):
    """One job at a time, with no workers to start. Students' code is confined all the same."""

    workers = 1

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Give a worker, if there is one, something to do whose result does not matter."""

    def preload(self, module: str) -> None:
        """Have the workers start and import, while the command does the same."""
        for _ in range(self.workers):
            self.start(_import, module)

    def run(
        self, function: Callable[..., Any], jobs: Iterable[tuple[Label, Arguments]]
    ) -> Iterator[tuple[Label, Any]]:
        """Yield each job's label with its result, or with the exception that it raised."""
        for label, arguments in jobs:
            try:
                result = function(*arguments)
            except Exception as error:
                result = error
            yield label, result


class Pool(InProcess):
    """Workers that are replaced when one dies."""

    def __init__(self, workers: int | None = None) -> None:
        super().__init__()
        self.workers = workers or usable_cores()
        self._executor: Executor | None = None

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._submit(function, arguments)

    def run(
        self, function: Callable[..., Any], jobs: Iterable[tuple[Label, Arguments]]
    ) -> Iterator[tuple[Label, Any]]:
        waiting = iter(jobs)
        running: dict[Future[Any], tuple[Label, Arguments]] = {}
        while True:
            while len(running) < 3 * self.workers and (job := next(waiting, None)):
                running[self._submit(function, job[1])] = job
            if not running:
                return
            done = self._first_done(running)
            if any(future.exception() for future in done):
                # One death fails every job in flight. Retried alone, only its cause fails again.
                while pending := running.keys() - done:
                    done |= self._first_done(pending)
            for future in done:
                label, arguments = running.pop(future)
                for _ in range(RETRIES):
                    if future.exception() and not isinstance(future.exception(), UserError):
                        (future,) = self._first_done([self._submit(function, arguments)])
                yield label, future.exception() or future.result()

    def _first_done(self, futures: Collection[Future[Any]]) -> set[Future[Any]]:
        return wait(futures, return_when=FIRST_COMPLETED).done

    def _submit(self, function: Callable[..., Any], arguments: Arguments) -> Future[Any]:
        if self._executor is None:
            lifeline, ours = multiprocessing.Pipe(duplex=False)
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(self.workers, context, _start, (lifeline,))
            self.callback(self._executor.shutdown, cancel_futures=True)
            self.callback(ours.close)  # Workers write nothing, so none is waited for.
        try:
            with _interrupts_deferred():
                return self._executor.submit(function, *arguments)
        except BrokenProcessPool:
            self._executor = None
            return self._submit(function, arguments)


class Cluster(Pool):
    """The workers of a Dask scheduler."""

    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from distributed import Client
        except ImportError:
            raise UserError(
                "--scheduler needs Dask: install mfrl with its `cluster` extra."
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # It logs tracebacks.
        self.address = address
        with self._talking():
            self._client = self.enter_context(Client(address, set_as_default=False))
        self.workers = self._wait_for_workers()

    def _first_done(self, futures: Collection[Future[Any]]) -> set[Future[Any]]:
        while not (done := wait(futures, CHECK_SECONDS, FIRST_COMPLETED).done):
            self._wait_for_workers()
        if any(future.cancelled() for future in done):
            raise self._stopped("was lost")
        return done

    def _submit(self, function: Callable[..., Any], arguments: Arguments) -> Future[Any]:
        with self._talking():
            return self._client.get_executor(pure=False).submit(function, *arguments)

    def _wait_for_workers(self) -> int:
        """Return how many jobs can run at once."""
        for second in range(PATIENCE_SECONDS):
            with self._talking():
                if threads := sum(self._client.nthreads().values()):
                    return threads
            if second == 0:
                print(f"Waiting for a worker to join {self.address} ...", file=sys.stderr)
            time.sleep(1)
        raise self._stopped("has no workers")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask has no one class for a connection that fails.
            raise self._stopped(f"cannot be reached ({error})") from None

    def _stopped(self, why: str) -> UserError:
        return UserError(
            f"The scheduler at {self.address} {why}. What was graded is kept: run this again."
        )


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A worker that starts now inherits the block, so Ctrl-C cannot break into its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _import(module: str) -> None:
    import_module(module)


def _start(lifeline: Any) -> None:
    """Leave Ctrl-C to the command, and end when it closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})

    def follow() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
