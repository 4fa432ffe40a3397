"""Running a learner for a number of steps, so that each run has its own number of episodes."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.driver import Driver, World, new_runs, plain_plan
from mfrl_utils.engine.layers import one_blas_thread
from mfrl_utils.engine.learner import Learner
from mfrl_utils.engine.progress import Progress
from mfrl_utils.engine.threads import share_out

_PAGE = 1024
"""Episodes are logged so many at a time."""
_LONGEST_SLICE = 8192
"""Steps can suddenly cost far more, when a warm-up ends, and Ctrl-C must still be seen."""


class Played(NamedTuple):
    returns: list[np.ndarray]
    """For each run, the undiscounted return of each finished episode."""
    lengths: list[np.ndarray]
    memory: np.ndarray
    extremes: np.ndarray
    """As in `World`."""


def play_steps(
    learner: Learner[Any],
    env: gym.Env,
    weights: np.ndarray,
    seeds: np.ndarray,
    *,
    steps: int,
    threads: int,
) -> Played:
    """Train each row of `weights` in place, with a new workspace, on observations as vectors."""
    world, plan = World(env, min(threads, len(weights)), vectors=True), plain_plan(env, _PAGE)
    runs = new_runs(learner, plan, weights, seeds, _PAGE)
    returns: list[list[np.ndarray]] = [[] for _ in weights]
    lengths: list[list[np.ndarray]] = [[] for _ in weights]

    def work(thread: int, block: slice) -> Iterator[None]:
        run = runs.part(block)
        driver, now = Driver(learner, world, thread, plan, run), run.status[0]
        while left := steps - int(now["earlier"] + now["t"]):
            driver.play(run, min(left, _LONGEST_SLICE))
            returns[block.start].append(run.returns[0, : now["episodes"]].copy())
            lengths[block.start].append(run.lengths[0, : now["episodes"]].copy())
            now["episodes"] = 0
            yield

    def done() -> int:
        return int(runs.status["earlier"].sum() + runs.status["t"].sum())

    with one_blas_thread():
        Driver(learner, world, 0, plan, runs)  # Compile here, where it can be interrupted.
        workers = [partial(work, thread) for thread in range(len(world.steppers))]
        share_out(workers, len(weights), 1, Progress(done, len(weights) * steps, "steps"))
    return Played(_joined(returns), _joined(lengths), runs.memory, world.extremes)


def _joined(logs: list[list[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(pages) for pages in logs]
