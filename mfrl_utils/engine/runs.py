"""Repeating a learner's episode over episodes and runs, in compiled code.

A learner is one function that plays an episode and updates its table in place:

    episode(env, rng, table, workspace, alpha, epsilon, *constants)

`workspace` is whatever else it keeps between episodes, made once per run from the table.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypedDict

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import count, finite_array
from mfrl_utils.engine.jit import allocation_free, compiled, jitable
from mfrl_utils.engine.play import InPython
from mfrl_utils.engine.rates import Rate, Schedule, expand
from mfrl_utils.engine.relay import relay
from mfrl_utils.engine.stepping import moving, new_stream
from mfrl_utils.engine.threads import run_seeds, share_out, thread_count
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.tabulation import proven_table, time_limit

ENDLESS = 10_000_000
"""With no time limit, an episode of this many steps is taken to be one that cannot end."""
MAX_BYTES = 8 * 2**30
"""The most memory that one call's results may take."""
FEW_ACTIONS = 8
"""Up to this many, a learner is compiled for the exact number, which unrolls its loops."""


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


@dataclass(frozen=True)
class Result:
    """What every tabular learner reports."""

    returns: np.ndarray
    """Undiscounted return of each episode, shape (runs, episodes)."""
    lengths: np.ndarray
    """Steps in each episode, shape (runs, episodes)."""
    snapshots: np.ndarray
    """The table after each number of episodes in `keep`, shape (runs, len(keep), ...)."""
    diverged: np.ndarray
    """Whether each run's table blew up, shape (runs,). If any did, there is also a warning."""


@dataclass(frozen=True)
class ControlResult(Result):
    q: np.ndarray
    """Final action values, shape (runs, states, actions)."""


@dataclass(frozen=True)
class PredictionResult(Result):
    v: np.ndarray
    """Final state values, shape (runs, states)."""


class DivergenceWarning(RuntimeWarning):
    """Some runs' estimates grew without bound."""


@jitable
def no_workspace(table: np.ndarray) -> None:
    return None


def control(
    episode: Callable[..., None],
    env: gym.Env,
    episodes: int,
    alpha: Schedule,
    epsilon: Schedule,
    constants: tuple[Any, ...],
    options: Options,
    workspace: Callable[[np.ndarray], Any] = no_workspace,
) -> ControlResult:
    """Learn action values by repeating `episode`."""
    learner, shape = (episode, workspace), table_shape(env)
    return ControlResult(*_learn(learner, env, shape, episodes, alpha, epsilon, constants, options))


def predict(
    episode: Callable[..., None],
    env: gym.Env,
    episodes: int,
    alpha: Schedule,
    constants: tuple[Any, ...],
    options: Options,
    workspace: Callable[[np.ndarray], Any] = no_workspace,
) -> PredictionResult:
    """Learn state values by repeating `episode`, which gets an `epsilon` that it can ignore."""
    learner, shape = (episode, workspace), table_shape(env)[:1]
    return PredictionResult(*_learn(learner, env, shape, episodes, alpha, 0.0, constants, options))


class _Plan(NamedTuple):
    alphas: np.ndarray
    alpha_power: float
    epsilons: np.ndarray
    epsilon_power: float
    keep: np.ndarray
    states: int
    actions: int
    give_up: int


@cache
def _repeater(
    episode: Callable[..., None], workspace: Callable[..., Any], width: int
) -> Callable[..., None]:
    """A `width` other than 0 promises that many actions, and no rate that counts visits."""

    def repeat(
        env: Any,
        rng: Any,
        plan: _Plan,
        constants: Any,
        seeds: np.ndarray,
        tables: np.ndarray,
        returns: np.ndarray,
        lengths: np.ndarray,
        snapshots: np.ndarray,
    ) -> None:
        # Past this test, the compiler knows it too.
        if width and (tables.shape[-1] != width or plan.alpha_power or plan.epsilon_power):
            raise AssertionError
        now = env.progress[0]
        for run in range(len(seeds)):
            env.seed(seeds[run, 0])
            rng.seed(seeds[run, 1])
            table, kept = tables[run], 0
            work = workspace(table)
            updates = np.zeros((plan.states if plan.alpha_power else 0, plan.actions))
            choices = np.zeros((plan.states if plan.epsilon_power else 0, 1))
            for k in range(len(plan.alphas)):
                alpha = Rate(float(plan.alphas[k]), plan.alpha_power, updates)
                epsilon = Rate(float(plan.epsilons[k]), plan.epsilon_power, choices)
                episode(env, rng, table, work, alpha, epsilon, *constants)
                returns[run, k], lengths[run, k] = now["total"], now["steps"]
                now["episodes"] += 1
                if now["limit"] == 0 or now["steps"] >= plan.give_up:
                    return
                if kept < len(plan.keep) and plan.keep[kept] == k + 1:
                    _copy(table.ravel(), snapshots[run, kept].ravel())
                    kept += 1

    # Numba names its cache files after the function, so each learner needs a name of its own.
    repeat.__qualname__ = f"repeat_{episode.__name__}_{workspace.__name__}_{width}"
    return repeat


@allocation_free
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    # Slice assignment would add seconds to every compilation.
    for k in range(len(source)):
        target[k] = source[k]


def _learn(
    learner: tuple[Callable[..., None], Callable[..., Any]],
    env: gym.Env,
    shape: tuple[int, ...],
    episodes: int,
    alpha: Schedule,
    epsilon: Schedule,
    constants: tuple[Any, ...],
    options: Options,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unexpected argument {min(unknown)!r}.")
    episodes, runs = count("episodes", episodes), count("runs", options.get("runs", 1))
    keep = np.array([count("keep", k) for k in options.get("keep", ())], dtype=np.int64)
    if (np.diff(keep) <= 0).any() or (keep > episodes).any():
        raise ValueError(f"keep must list increasing numbers of episodes, up to {episodes}.")
    if 8.0 * runs * (2 * episodes + np.prod(shape, dtype=float) * (1 + len(keep))) > MAX_BYTES:
        raise ValueError(
            f"The results would take over {MAX_BYTES >> 30} GB. Lower runs, episodes or keep, "
            f"or use an env with fewer states than {shape[0]:,}."
        )
    limit = time_limit(env)
    plan = _Plan(
        *expand("alpha", alpha, episodes),
        *expand("epsilon", epsilon, episodes),
        keep,
        *table_shape(env),
        ENDLESS if limit is None else limit + 1,
    )
    initial = finite_array("initial", options.get("initial", 0.0), shape)
    if isinstance(env, InPython):
        return initial, initial, initial, initial, env.run(learner, initial, plan, constants)[None]
    seeds, tables = run_seeds(options.get("seed"), runs), np.repeat(initial[None], runs, axis=0)
    returns, lengths = np.zeros((runs, episodes)), np.zeros((runs, episodes), dtype=np.int64)
    snapshots = np.zeros((runs, len(keep), *shape))
    threads = min(runs, thread_count(options.get("threads")))

    usual = len(shape) == 2 and not (plan.alpha_power or plan.epsilon_power)
    width = plan.actions if usual and plan.actions <= FEW_ACTIONS else 0
    failures: list[BaseException] = []
    steppers: list[Any]
    if table := proven_table(env):
        steppers = [moving(table, limit or ENDLESS) for _ in range(threads)]
    else:
        steppers, width = [relay(env, limit or ENDLESS, failures)], 0
    repeat = compiled(_repeater(*learner, width))

    def work(player: int, block: slice) -> None:
        outputs = tables[block], returns[block], lengths[block], snapshots[block]
        repeat(steppers[player], new_stream(), plan, constants, seeds[block], *outputs)
        if failures:
            raise failures[0]
        if lengths[block].max(initial=0) >= plan.give_up:
            raise RuntimeError(
                f"An episode ran for {ENDLESS:,} steps without ending. Give env a time limit, "
                "as in gym.make(..., max_episode_steps=1000), or explore more."
            )

    share_out(work, runs, [stepper.progress[0] for stepper in steppers], runs * episodes)
    return returns, lengths, snapshots, _diverged(tables, initial, returns, lengths), tables


def _diverged(
    tables: np.ndarray, initial: np.ndarray, returns: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Mark the runs whose estimates are a million times anything that they have seen."""
    flat = tables.reshape(len(tables), -1)
    seen = max(1.0, np.abs(initial).max(), returns.max(), -returns.min(), lengths.max())
    diverged = ~(np.maximum(flat.max(axis=1), -flat.min(axis=1)) <= 1e6 * seen)
    if diverged.any():
        message = f"{diverged.sum()} of {len(tables)} runs diverged; see result.diverged."
        warnings.warn(message, DivergenceWarning, stacklevel=5)
    return diverged
