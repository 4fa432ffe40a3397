"""Running jobs on this machine's cores or on a Dask cluster, a bounded number at a time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any, TypeVar

from autograder.errors import UserError
from mfrl_utils.engine.cores import usable_cores

Label = TypeVar("Label")
RETRIES = 2


class Pool(ExitStack):
    """Workers that are replaced when one dies."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        super().__init__()
        self.workers, self.scheduler = workers or usable_cores(), scheduler
        self._executor: Executor | None = None

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Give a worker something to do whose result does not matter."""
        self._submit(function, arguments)

    def run(
        self, function: Callable[..., Any], jobs: Iterable[tuple[Label, tuple[Any, ...]]]
    ) -> Iterator[tuple[Label, Any]]:
        """Yield each job's label with its result, or with the exception that it kept raising."""
        waiting = iter(jobs)
        running: dict[Future[Any], tuple[Label, tuple[Any, ...]]] = {}
        while True:
            while len(running) < 3 * self.workers and (job := next(waiting, None)):
                running[self._submit(function, job[1])] = job
            if not running:
                return
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            if any(future.exception() for future in done):
                # One death fails every job in flight. Retried alone, only its cause fails again.
                done, _ = wait(running)
            for future in done:
                label, arguments = running.pop(future)
                for _ in range(RETRIES):
                    if future.exception() and not isinstance(future.exception(), UserError):
                        future = self._submit(function, arguments)
                yield label, future.exception() or future.result()

    def _submit(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Future[Any]:
        self._executor = self._executor or (self._cluster() if self.scheduler else self._local())
        try:
            return self._executor.submit(function, *arguments)
        except BrokenProcessPool:
            self._executor = None
            return self._submit(function, arguments)

    def _local(self) -> Executor:
        executor = ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), _start)
        self.callback(_stop, executor)
        return executor

    def _cluster(self) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise UserError(
                "--scheduler needs Dask: install mfrl with its `cluster` extra."
            ) from None
        client = self.enter_context(Client(self.scheduler, set_as_default=False))
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise UserError(f"The scheduler at {self.scheduler} has no workers.") from None
        self.workers = sum(client.nthreads().values())
        return client.get_executor(pure=False)


def _start() -> None:
    """Leave Ctrl-C to the command, and end with it however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def _stop(executor: ProcessPoolExecutor) -> None:
    # Workers write nothing, so there is no need to wait for one that is still busy.
    for process in (executor._processes or {}).values():
        process.kill()
    executor.shutdown(cancel_futures=True)
