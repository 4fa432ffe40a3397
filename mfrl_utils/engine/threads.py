"""Sharing independent runs among threads, with progress shown and interruption honoured."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from mfrl_utils.arguments import count
from mfrl_utils.engine.cores import usable_cores
from mfrl_utils.engine.progress import REFRESH_SECONDS, Progress

Worker = Callable[[slice], Iterator[object]]
"""Does a block of runs, and yields often enough to be stopped."""


def thread_count(threads: int | None) -> int:
    """Return the number of threads asked for, or else the number of usable cores."""
    return usable_cores() if threads is None else count("threads", threads)


def share_out(workers: Sequence[Worker], runs: int, size: int, progress: Progress) -> None:
    """Have the workers do all runs, in blocks of `size`, each worker on a thread of its own.

    The first works on the calling thread, so a lone worker may use an environment that is tied to
    that thread.
    """
    blocks = iter([slice(start, start + size) for start in range(0, runs, size)])
    stopping = threading.Event()

    def work(worker: Worker, report: Callable[[], None] = lambda: None) -> None:
        try:
            for block in blocks:
                for _ in worker(block):
                    if stopping.is_set():
                        return
                    report()
        except BaseException:
            stopping.set()
            raise

    with ThreadPoolExecutor(len(workers)) as pool, progress:
        try:
            helpers = [pool.submit(work, worker) for worker in workers[1:]]
            work(workers[0], progress.show)
            while not stopping.is_set() and wait(helpers, REFRESH_SECONDS, FIRST_EXCEPTION)[1]:
                progress.show()
        finally:
            stopping.set()
    for helper in helpers:
        helper.result()
