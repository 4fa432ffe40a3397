"""The experiments of the off-policy lesson."""

from collections.abc import Sequence
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from scipy.stats import binom

from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.exact import policy_values
from mfrl_utils.reference.off_policy import (
    effective_sample_size,
    off_policy_mc_control,
    off_policy_mc_prediction,
)
from mfrl_utils.reference.returns import sample_episode
from mfrl_utils.summaries import Curve, mean_and_error

BOTH: tuple[Literal["ordinary", "weighted"], ...] = ("ordinary", "weighted")


def rare_prize(chance: float, sizes: Sequence[int]) -> dict[str, dict[str, np.ndarray]]:
    """Return each estimator's exact mean and squared error, for each number of samples.

    The target takes the action that pays 1 with probability 0.1, and the behaviour with `chance`.
    """
    n = np.array(sizes)[:, None]
    prizes = np.minimum(np.arange(n.max() + 1), n)
    law = binom.pmf(np.arange(n.max() + 1), n, chance)
    paid, unpaid = prizes * 0.1 / chance, (n - prizes) * 0.9 / (1 - chance)
    estimates = {"ordinary": paid / n, "weighted": paid / (paid + unpaid)}
    return {
        name: {"mean": (law * x).sum(axis=1), "mse": (law * (x - 0.1) ** 2).sum(axis=1)}
        for name, x in estimates.items()
    }


def one_decision(
    target: Sequence[float],
    behaviour: Sequence[float],
    payoffs: Sequence[float],
    sizes: Sequence[int],
    *,
    runs: int,
    seed: int,
) -> dict[str, Curve]:
    """Return both estimates and the mean weight after each number of samples, covered or not."""
    rng, at = np.random.default_rng(seed), np.array(sizes)
    actions = rng.choice(len(payoffs), (runs, at[-1]), p=behaviour)
    weights = np.array(target)[actions] / np.array(behaviour)[actions]
    paid = (weights * np.array(payoffs)[actions]).cumsum(axis=1)[:, at - 1]
    total = weights.cumsum(axis=1)[:, at - 1]
    curves = {"ordinary": paid / at, "weighted": paid / total, "mean weight": total / at}
    return {name: mean_and_error(values) for name, values in curves.items()}


def blackjack_log(start: tuple[int, int, int], *, episodes: int, seed: int) -> list[Any]:
    """Return the states, actions and rewards of each game played by tossing a coin."""
    env = GymStepper(gym.make("mfrl/Blackjack-v0", start=start).unwrapped)
    env.seed(np.uint64(seed))
    rng, coin = np.random.default_rng([seed, 1]), np.full((704, 2), 0.5)
    games = (sample_episode(env, coin, rng) for _ in range(episodes))
    return [(states[:-1], actions, rewards) for states, actions, rewards, _ in games]


def blackjack_errors(
    start: tuple[int, int, int], target: np.ndarray, sizes: Sequence[int], *, runs: int, seed: int
) -> dict[str, Curve]:
    """Return the squared error at `start` after each number of games played by tossing a coin."""
    env = gym.make("mfrl/Blackjack-v0", start=start)
    state = env.reset()[0]
    truth, curves = policy_values(env, target, gamma=1.0)[state], {}
    for estimator in BOTH:
        result = off_policy_mc_prediction(
            env, target, episodes=sizes[-1], estimator=estimator, runs=runs, seed=seed, keep=sizes
        )
        curves[str(estimator)] = mean_and_error((result.snapshots[:, :, state] - truth) ** 2)
    return curves


def always_left(sizes: Sequence[int], *, runs: int, seed: int) -> dict[str, np.ndarray]:
    """Return each run's estimates on the infinite-variance task, shape (runs, len(sizes))."""
    env = gym.make("mfrl/InfiniteVariance-v0")
    return {
        estimator: off_policy_mc_prediction(
            env, [0], episodes=sizes[-1], estimator=estimator, runs=runs, seed=seed, keep=sizes
        ).snapshots[:, :, 0]
        for estimator in BOTH
    }


def quiz_weights(questions: int, *, episodes: int, runs: int, seed: int) -> dict[str, Any]:
    """Describe the weights of coin-tossed quizzes, for a target that is right with probability 0.8.

    "share" is the share of the total weight that the k heaviest episodes hold.
    """
    right = np.random.default_rng(seed).binomial(questions, 0.5, (runs, episodes))
    weights = 1.6**right * 0.4 ** (questions - right)
    held = np.sort(weights)[:, ::-1].cumsum(axis=1)
    return {
        "share": mean_and_error(held / held[:, -1:]),
        "effective": float(np.median(effective_sample_size(weights))),
    }


def quiz_variances(questions: int) -> dict[str, float]:
    """Return the exact variance of one episode's estimate, with the policies of `quiz_weights`."""
    # For one question: E[ρ²], E[ρ² R] and E[ρ R].
    square, paid, mean = 1.36, 1.28, 0.8
    k, tilted = np.arange(questions), paid / square
    second_moments = {
        "ordinary": square**questions * questions * tilted * (1 + (questions - 1) * tilted),
        "per-decision": (square**k * paid * (1 + 2 * mean * (questions - 1 - k))).sum(),
        "on-policy": questions * mean * (1 + (questions - 1) * mean),
    }
    return {name: float(m - (mean * questions) ** 2) for name, m in second_moments.items()}


def quiz_control(questions: int, sizes: Sequence[int], *, runs: int, seed: int) -> Curve:
    """Return Q(s, 1) after each number of coin-tossed quizzes, shape (len(sizes), questions)."""
    env = gym.make("mfrl/Quiz-v0", questions=questions)
    result = off_policy_mc_control(
        env, episodes=sizes[-1], epsilon=1.0, runs=runs, seed=seed, keep=sizes
    )
    return mean_and_error(result.snapshots[..., 1])


def blackjack_control(sizes: Sequence[int], *, runs: int, seed: int) -> Curve:
    """Return the exact value of a deal under the greedy policy learned from coin-tossed games."""
    env: Any = gym.make("mfrl/Blackjack-v0")
    result = off_policy_mc_control(
        env, episodes=sizes[-1], epsilon=1.0, runs=runs, seed=seed, keep=sizes
    )
    deal = env.unwrapped.table.start
    return mean_and_error(
        [
            [deal @ policy_values(env, q.argmax(axis=1), gamma=1.0) for q in run]
            for run in result.snapshots
        ]
    )
