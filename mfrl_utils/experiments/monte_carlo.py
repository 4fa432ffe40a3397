"""The experiments of the Monte Carlo lesson."""

import warnings
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from scipy.stats import nbinom

from mfrl_utils.engine.results import TruncationWarning
from mfrl_utils.experiments import temporal_difference
from mfrl_utils.reference.monte_carlo import mc_prediction
from mfrl_utils.summaries import mean_and_error


def walk_episodes(episodes: int, *, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return episodes of the five-state walk, each as (S_0..S_{T-1}, R_1..R_T)."""
    played = temporal_difference.walk_episodes(episodes, seed)
    return [(states[:-1], rewards) for states, rewards in played]


def leftmost_estimate(*, episodes: int, runs: int, seed: int) -> tuple[float, float]:
    """Return the mean first-visit estimate of the walk's state 0, and its standard error.

    Runs that never reach that state have no estimate, and are left out.
    """
    env, unvisited = gym.make("mfrl/RandomWalk-v0"), -1.0
    v = mc_prediction(env, episodes=episodes, runs=runs, seed=seed, initial=unvisited).v[:, 0]
    mean, error = mean_and_error(v[v != unvisited])
    return float(mean), float(error)


def loop_errors(
    visits: Literal["first", "every"], *, p: float, episodes: int, runs: int, seed: int
) -> dict[str, Any]:
    """Return the loop's "bias" and "mse" after each episode, each as (mean, standard error)."""
    env, keep = gym.make("mfrl/Loop-v0", p=p), np.arange(1, episodes + 1)
    result = mc_prediction(env, episodes=episodes, visits=visits, runs=runs, seed=seed, keep=keep)
    errors = result.snapshots[..., 0] - 1 / p
    return {"bias": mean_and_error(errors), "mse": mean_and_error(errors**2)}


def exact_loop_errors(
    visits: Literal["first", "every"], *, p: float, episodes: int
) -> dict[str, np.ndarray]:
    """Return the exact "bias" and "mse" on the loop after 1, ..., `episodes` episodes."""
    n = np.arange(1, episodes + 1)
    if visits == "first":
        return {"bias": np.zeros(episodes), "mse": (1 - p) / (n * p**2)}
    mse = [_every_visit_mse(p, k) for k in n.tolist()]
    return {"bias": -(1 - p) / (p * (n + 1)), "mse": np.array(mse)}


def _every_visit_mse(p: float, n: int) -> float:
    """Average the squared error of Y / L over L, the total length of n episodes.

    Given L, all ways to split it into lengths T_i are equally likely. A product of terms
    C(T_i + a_i - 1, a_i) then has mean c_a = Π_{j<a} (L + j) / (n + j), where a = Σ a_i. Here
    Y = Σ C(T_i + 1, 2), and C(T + 1, 2)² = 6 C(T + 3, 4) - 6 C(T + 2, 3) + C(T + 1, 2).
    """
    repeats = np.arange(nbinom.isf(1e-15, n, p) + 1)
    total, j = n + repeats, np.arange(4)[:, None]
    _, c2, c3, c4 = np.cumprod((total + j) / (n + j), axis=0)
    mean = n * c2 / total
    square = (n * (6 * c4 - 6 * c3 + c2) + n * (n - 1) * c4) / total**2
    return float(nbinom.pmf(repeats, n, p) @ (square - 2 * mean / p + 1 / p**2))


def cut_loop_estimate(*, limit: int, episodes: int, seed: int) -> float:
    """Return the first-visit estimate of the loop's value under a time limit."""
    env = gym.make("mfrl/Loop-v0", max_episode_steps=limit)
    with warnings.catch_warnings(action="ignore", category=TruncationWarning):  # It is the point.
        return float(mc_prediction(env, episodes=episodes, seed=seed).v[0, 0])


def blackjack_estimate(policy: np.ndarray, *, episodes: int, seed: int) -> np.ndarray:
    """Return the first-visit estimate of a Blackjack policy's values, shape (states,)."""
    return mc_prediction(gym.make("mfrl/Blackjack-v0"), policy, episodes=episodes, seed=seed).v[0]
