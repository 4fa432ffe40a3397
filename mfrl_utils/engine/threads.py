"""Sharing independent runs among threads, with progress shown and interruption honoured."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any

import numpy as np

from mfrl_utils.engine.arguments import count
from mfrl_utils.engine.cores import usable_cores

QUIET_SECONDS = 1.5
"""Work that ends within this time shows no progress bar."""


def run_seeds(seed: int | None, runs: int) -> np.ndarray:
    """Return two 64-bit seeds for each run: one for the environment and one for the agent."""
    entropy = None if seed is None else count("seed", seed, least=0)
    return np.random.default_rng(entropy).integers(2**64, size=(runs, 2), dtype=np.uint64)


def thread_count(threads: int | None) -> int:
    """Return the number of threads asked for, or else the number of usable cores."""
    return usable_cores() if threads is None else count("threads", threads)


def share_out(
    work: Callable[[int, slice], None],
    runs: int,
    progress: Sequence[Any],
    total: int,
    unit: str = "episodes",
) -> None:
    """Call `work(player, block)` on blocks that cover all runs, with one thread per player.

    `progress` has one record per player, whose `unit` fields will add up to `total`. Compiled code
    cannot see Ctrl-C, so this thread waits for it, and stops the others by setting their step
    limits to 0.
    """
    # Importing this hides a warning by a filter, which a thread that is compiling would reset.
    import tqdm.auto  # noqa: F401

    work(0, slice(0, 0))  # Compile here, where it can be interrupted.
    size = -(-runs // (16 * len(progress)))
    blocks = iter([slice(start, start + size) for start in range(0, runs, size)])
    stopping = threading.Event()

    def play(player: int) -> None:
        for block in blocks:
            if not stopping.is_set():
                work(player, block)

    with ThreadPoolExecutor(len(progress)) as pool, ExitStack() as cleanup:
        try:
            pending = {pool.submit(play, player) for player in range(len(progress))}
            bar = None
            while True:
                ended, pending = wait(pending, 0.2 if bar else QUIET_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                if not pending:
                    return
                played = sum(int(record[unit]) for record in progress)
                bar = bar or cleanup.enter_context(progress_bar(total, unit, played))
                bar.n = played
                bar.set_postfix_str(f"step {max(record['steps'] for record in progress):,}")
        finally:
            stopping.set()
            for record in progress:
                record["limit"] = 0


def progress_bar(total: int, unit: str, initial: int = 0) -> Any:
    """Return a bar that suits a notebook or a terminal, and vanishes when it is closed."""
    from tqdm.auto import tqdm

    return tqdm(total=total, initial=initial, unit=f" {unit}", unit_scale=True, leave=False)
