"""The experiments of the temporal-difference lesson. A curve is (mean, standard error)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.rates import Schedule, per_visit
from mfrl_utils.engine.results import PredictionResult
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.envs.corridor import BAD_START, GOOD_START
from mfrl_utils.exact import policy_values
from mfrl_utils.reference.batch import batch_mc, batch_td
from mfrl_utils.reference.monte_carlo import mc_prediction
from mfrl_utils.reference.returns import discounted_returns, sample_episode
from mfrl_utils.reference.temporal_difference import td_errors, td_zero
from mfrl_utils.summaries import Curve, mean_and_error

Learner = Callable[..., PredictionResult]

WALK = "mfrl/RandomWalk-v0"
LEARNERS: dict[str, Learner] = {
    "MC": partial(mc_prediction, visits="every"),
    "every-visit MC": partial(mc_prediction, visits="every"),
    "first-visit MC": partial(mc_prediction, visits="first"),
    "TD(0)": td_zero,
    "batch MC": batch_mc,
    "first-visit means": partial(mc_prediction, visits="first"),
    "batch TD": batch_td,
}
"""The names that `methods` may hold. With no step size, `mc_prediction` keeps sample means."""
ONLINE, BATCH = ("MC", "TD(0)"), ("batch MC", "batch TD")


def walk_episodes(count: int, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return S_0..S_T and R_1..R_T for some episodes of the random walk."""
    env, rng = GymStepper(gym.make(WALK)), np.random.default_rng(seed)
    env.seed(np.uint64(seed))
    played = [sample_episode(env, np.ones((5, 1)), rng) for _ in range(count)]
    return [(np.array(states), np.array(rewards)) for states, _, rewards, _ in played]


def walk_batch(count: int, seed: int = 0) -> tuple[np.ndarray, ...]:
    """Return the steps of some episodes: states, rewards, next states and `terminated`."""
    parts = [
        (states[:-1], rewards, states[1:], np.arange(len(rewards)) == len(rewards) - 1)
        for states, rewards in walk_episodes(count, seed)
    ]
    return tuple(np.concatenate(column) for column in zip(*parts))


def first_targets(v: np.ndarray, episodes: int, seed: int = 0) -> dict[str, np.ndarray]:
    """Return the mean and variance of each method's target at the start of the random walk."""
    played = walk_episodes(episodes, seed)
    targets = {
        "return": [discounted_returns(rewards, 1.0)[0] for _, rewards in played],
        "TD target": [v[s[0]] + td_errors(v, s, rewards, True, 1.0)[0] for s, rewards in played],
    }
    return {name: np.array([np.mean(seen), np.var(seen)]) for name, seen in targets.items()}


def long_run_errors(keep: Sequence[int], *, runs: int, seed: int = 0) -> dict[str, Curve]:
    """Return TD(0)'s RMS error after each number of episodes in `keep`, for three step sizes."""
    schedules: dict[str, Schedule] = {
        "α = 1": 1.0,
        "α = 0.05": 0.05,
        "shrinking α": per_visit(power=0.7),
    }
    return {
        name: mean_and_error(_rms(td_zero, keep, runs, seed, alpha=alpha, initial=0.5))
        for name, alpha in schedules.items()
    }


def walk_errors(
    alphas: Sequence[float],
    *,
    episodes: int,
    runs: int,
    seed: int = 0,
    methods: Sequence[str] = ONLINE,
) -> dict[str, dict[float, Curve]]:
    """Return the RMS error after each episode, from V = 1/2, by method and step size."""
    return {
        name: {
            alpha: mean_and_error(
                _rms(LEARNERS[name], _each(episodes), runs, seed, alpha=alpha, initial=0.5)
            )
            for alpha in alphas
        }
        for name in methods
    }


def batch_errors(
    *, episodes: int, runs: int, seed: int = 0, methods: Sequence[str] = BATCH
) -> dict[str, Curve]:
    """Return the RMS error of each batch method on the random walk, as the batch grows."""
    return {
        name: mean_and_error(_rms(LEARNERS[name], _each(episodes), runs, seed, initial=0.5))
        for name in methods
    }


def batch_td_ahead(*, episodes: int, runs: int, seed: int = 0) -> dict[str, float]:
    """Return the share of batches on which batch TD has a smaller RMS error than each rival."""
    td, rivals = _rms(batch_td, [episodes], runs, seed), ("batch MC", "first-visit means")
    return {
        name: float(np.mean(td < _rms(LEARNERS[name], [episodes], runs, seed))) for name in rivals
    }


def tracking_errors(
    alphas: Sequence[float],
    *,
    episodes: int,
    runs: int,
    seed: int = 0,
    methods: Sequence[str] = ONLINE,
) -> dict[str, Curve]:
    """Return the RMS error against the step size, averaged over the episodes after a change.

    The learners start from the true values of the mirrored walk, which pays on the left.
    """
    mirrored = policy_values(gym.make(WALK), gamma=1.0)[::-1]
    curves = {}
    for name in methods:
        errors = [
            _rms(LEARNERS[name], _each(episodes), runs, seed, alpha=a, initial=mirrored)
            for a in alphas
        ]
        curves[name] = mean_and_error(np.mean(errors, axis=2).T)
    return curves


def corridor_estimates(
    *, alpha: float, episodes: int, runs: int, seed: int = 0
) -> dict[str, dict[str, Curve]]:
    """Return the estimates of the corridor's two starts after each episode, from V = 0."""
    env, keep = gym.make("mfrl/Corridor-v0"), _each(episodes)
    curves: dict[str, dict[str, Curve]] = {"good": {}, "bad": {}}
    for name in ONLINE:
        tables = LEARNERS[name](
            env, episodes=episodes, alpha=alpha, runs=runs, seed=seed, keep=keep
        )
        curves["good"][name] = mean_and_error(tables.snapshots[..., GOOD_START])
        curves["bad"][name] = mean_and_error(tables.snapshots[..., BAD_START])
    return curves


def _each(episodes: int) -> range:
    return range(1, episodes + 1)


def _rms(learn: Learner, keep: Sequence[int], runs: int, seed: int, **settings: Any) -> np.ndarray:
    """Return the RMS error over the walk's states, shape (runs, len(keep))."""
    env = gym.make(WALK)
    tables = learn(env, episodes=keep[-1], runs=runs, seed=seed, keep=keep, **settings).snapshots
    return np.sqrt(np.mean((tables - policy_values(env, gamma=1.0)) ** 2, axis=2))
