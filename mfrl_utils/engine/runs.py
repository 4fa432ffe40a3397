"""Running a learner for some episodes in each of several runs: from arguments to a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count, finite_array, fraction, known_options
from mfrl_utils.engine.driver import (
    MAX_BYTES,
    NO_LIMIT,
    Driver,
    World,
    endless_episode,
    new_runs,
    plain_plan,
    step_limit,
)
from mfrl_utils.engine.generator import run_seeds
from mfrl_utils.engine.learner import Learner
from mfrl_utils.engine.loop import LANES, Plan, Runs
from mfrl_utils.engine.play import InPython
from mfrl_utils.engine.progress import Progress
from mfrl_utils.engine.rates import Schedule, expand
from mfrl_utils.engine.results import (
    Checkpoint,
    ControlResult,
    PredictionResult,
    Result,
    mark_diverged,
    value_bound,
    warn_if_truncated,
)
from mfrl_utils.engine.threads import share_out, thread_count
from mfrl_utils.envs.spaces import table_shape

ENDLESS = 10_000_000
"""With no time limit, an episode of this many steps is taken to be one that cannot end."""


class Options(TypedDict, total=False):
    """The keyword arguments that every tabular learner shares."""

    runs: int
    """Independent repeats, 1 by default."""
    seed: int | None
    """Fixes the result. Run k is the same whatever `runs` and `threads` are."""
    initial: ArrayLike
    """The table to start from, or one number to fill it with, 0 by default."""
    keep: Sequence[int] | np.ndarray
    """Increasing numbers of episodes after which to copy the table into `snapshots`."""
    threads: int | None
    """How many cores runs on a table may use, all by default."""
    resume: Result
    """An earlier result of the same learner, whose runs go on for `episodes` more."""


@dataclass(frozen=True, kw_only=True)
class Training:
    """The arguments of a public learner that the engine acts on, not yet checked."""

    episodes: int
    gamma: float
    options: Options
    alpha: Schedule = 0.0
    epsilon: Schedule = 0.0


def control(learner: Learner[Any], env: gym.Env, **training: Any) -> ControlResult:
    """Learn a table of action values. The keyword arguments are those of `Training`."""
    result, q = train(learner, env, table_shape(env), Training(**training), field="q")
    return ControlResult(**vars(result), q=q)


def predict(learner: Learner[Any], env: gym.Env, **training: Any) -> PredictionResult:
    """Learn a table of state values. The keyword arguments are those of `Training`."""
    result, v = train(learner, env, table_shape(env)[:1], Training(**training), field="v")
    return PredictionResult(**vars(result), v=v)


def train(
    learner: Learner[Any],
    env: gym.Env,
    shape: tuple[int, ...],
    training: Training,
    *,
    field: str,
    vectors: bool = False,
) -> tuple[Result, np.ndarray]:
    """Return what happened, and each run's last table, which a result holds as its `field`."""
    options, episodes = training.options, count("episodes", training.episodes)
    known_options(options, Options)
    earlier = _resumed(learner, options, field, shape)
    runs_asked = len(earlier.returns) if earlier else count("runs", options.get("runs", 1))
    keep = _snapshot_times(options.get("keep", ()), episodes)
    _check_size(runs_asked, episodes, shape, len(keep))
    first = earlier.returns.shape[1] if earlier else 0
    plan = Plan(
        alpha=expand("alpha", training.alpha, episodes, first),
        epsilon=expand("epsilon", training.epsilon, episodes, first),
        gamma=fraction("gamma", training.gamma),
        limit=step_limit(env),
        keep=np.array([*keep, 0], np.int64),
        first_episode=first,
    )
    if earlier:
        tables = np.array(getattr(earlier, field), float, order="C")
    else:
        initial = finite_array("initial", options.get("initial", 0.0), shape)
        tables = np.repeat(initial[None], runs_asked, axis=0)
    if isinstance(env, InPython):
        runs = new_runs(learner, plan, tables, np.zeros(2, np.uint64), episodes)
        env.play_run(learner, plan, runs)
        return _result(learner, runs, np.zeros(1, bool), None), tables

    start = float(np.abs(tables[~earlier.diverged] if earlier else initial).max(initial=0))
    runs = new_runs(learner, plan, tables, run_seeds(options.get("seed"), runs_asked), episodes)
    if earlier:
        _restore(runs, earlier.checkpoint, reseeded=options.get("seed") is not None)
    world = World(env, min(runs_asked, thread_count(options.get("threads"))), vectors=vectors)
    play_episodes(learner, world, plan, runs)
    if not learner.bootstraps:
        warn_if_truncated(runs.truncated)
    bound = value_bound(world.extremes, plan.gamma, runs.status["earlier"], start)
    diverged = mark_diverged(_largest(tables), bound if learner.bounded else np.inf)
    return _result(learner, runs, diverged, earlier), tables


def play_episodes(learner: Learner[Any], world: World, plan: Plan, runs: Runs) -> None:
    """Play every run to the end of `runs.returns`, on as many threads as the world allows."""

    def work(driver: Driver, block: slice) -> Iterator[None]:
        part = runs.part(block)
        while not driver.play(part):
            if plan.limit == NO_LIMIT and part.status["t"].max() >= ENDLESS:
                raise endless_episode(ENDLESS)
            yield
        yield

    count, threads = len(runs.status), len(world.steppers)
    workers = [partial(work, Driver(learner, world, k, plan, runs)) for k in range(threads)]
    # Several blocks for each thread even out their loads, and whole groups keep the lanes full.
    size = min(LANES * -(-count // (LANES * 8 * threads)), -(-count // threads))
    progress = Progress(lambda: int(runs.status["episodes"].sum()), runs.returns.size, "episodes")
    share_out(workers, count, size, progress)


def greedy_returns(
    learner: Learner[Any], env: gym.Env, tables: np.ndarray, episodes: int, seed: int | None
) -> np.ndarray:
    """Play with α = ε = 0, on observations as vectors. Return the returns, (runs, episodes)."""
    plan = plain_plan(env, count("episodes", episodes))
    if plan.limit == NO_LIMIT:
        raise ValueError(
            "env needs a time limit, as in gym.make(..., max_episode_steps=1000), "
            "because a greedy policy may never finish."
        )
    runs = new_runs(learner, plan, tables.copy(), run_seeds(seed, len(tables)), episodes)
    world = World(env, min(len(tables), thread_count(None)), vectors=True)
    play_episodes(learner, world, plan, runs)
    return runs.returns


def _snapshot_times(keep: Sequence[int] | np.ndarray, episodes: int) -> list[int]:
    times = [count("keep", k) for k in keep]
    if times != sorted(set(times)) or max(times, default=0) > episodes:
        raise ValueError(f"keep must list increasing numbers of episodes, up to {episodes}.")
    return times


def _check_size(runs: int, episodes: int, shape: tuple[int, ...], snapshots: int) -> None:
    if runs * (17.0 * episodes + 8 * np.prod(shape, dtype=float) * (1 + snapshots)) > MAX_BYTES:
        raise ValueError(
            f"The results would take over {MAX_BYTES >> 30} GB. Lower runs, episodes or keep, "
            f"or use an env with fewer states than {shape[0]:,}."
        )


def _resumed(
    learner: Learner[Any], options: Options, field: str, shape: tuple[int, ...]
) -> Result | None:
    """Return the result to go on from, once it is known to fit."""
    if (earlier := options.get("resume")) is None:
        return None
    if not isinstance(earlier, Result) or earlier.checkpoint.learner != learner.name:
        raise ValueError("resume must be a result of the same learner.")
    tables = getattr(earlier, field)
    if tables.shape[1:] != shape:
        raise ValueError(f"resume has tables of shape {tables.shape[1:]}, but these need {shape}.")
    if "initial" in options or options.get("runs", len(tables)) != len(tables):
        raise ValueError("resume fixes the tables and their number, so give no initial or runs.")
    return earlier


def _restore(runs: Runs, checkpoint: Checkpoint, reseeded: bool) -> None:
    if not reseeded:
        runs.status["words"] = checkpoint.words
    runs.memory[:] = checkpoint.memory
    # Whole numbers there are actions. They may be from a file, and compiled code checks no bounds.
    actions = range(runs.tables.shape[-1])
    if runs.memory.dtype.kind == "i" and not np.isin(runs.memory, actions).all():
        raise ValueError("resume holds a policy with actions that env does not have.")
    for name in ("alpha_visits", "epsilon_visits"):
        visits, saved = getattr(runs, name), getattr(checkpoint, name)
        if visits.size and saved.size:  # Visits are counted only under a `per_visit` schedule.
            visits[:] = saved


def _largest(tables: np.ndarray) -> np.ndarray:
    flat = tables.reshape(len(tables), -1)
    return np.maximum(flat.max(axis=1), -flat.min(axis=1))


def _result(
    learner: Learner[Any], runs: Runs, diverged: np.ndarray, earlier: Result | None
) -> Result:
    def history(name: str) -> np.ndarray:
        latest = getattr(runs, name)
        return np.hstack([getattr(earlier, name), latest]) if earlier else latest

    words, visits = runs.status["words"].copy(), (runs.alpha_visits, runs.epsilon_visits)
    return Result(
        returns=history("returns"),
        lengths=history("lengths"),
        truncated=history("truncated"),
        snapshots=runs.snapshots.reshape(*runs.snapshots.shape[:2], *runs.tables.shape[1:]),
        diverged=diverged,
        checkpoint=Checkpoint(learner.name, words, *visits, runs.memory),
    )
