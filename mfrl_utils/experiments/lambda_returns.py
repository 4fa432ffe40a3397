"""The experiments of the lesson on n-step returns and λ-returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mfrl_utils.arguments import count, fraction
from mfrl_utils.engine.jit import jitable
from mfrl_utils.experiments.sweeps import STATES, TRUE_VALUES, sweep
from mfrl_utils.reference.lambda_returns import lambda_target, n_step_returns, reward_windows
from mfrl_utils.reference.temporal_difference import td_errors
from mfrl_utils.summaries import mean_and_error


def random_episode(steps: int, *, n: int, gamma: float, seed: int = 0) -> dict[str, Any]:
    """Return a made-up episode that terminates, a random table, and the errors that they give."""
    rng = np.random.default_rng(seed)
    v, states, rewards = rng.normal(size=4), rng.integers(4, size=steps + 1), rng.normal(size=steps)
    return {
        "v": v,
        "states": states,
        "rewards": rewards,
        "td_errors": td_errors(v, states, rewards, True, gamma),
        "n_step_errors": n_step_returns(rewards, v[states[1:]], True, gamma, n) - v[states[:-1]],
    }


def target_moments(state: int, longest: int, *, walks: int, seed: int = 0) -> dict[str, Any]:
    """Return the bias and variance of G^(n) from a state of the 19-state walk, when V = 0.

    The exact ones cover n = 1 to `longest`. The sampled ones, each a mean with its standard error,
    cover the powers of 2. The target is ±1 if the walk has left by step n, and otherwise 0.
    """
    chances, left_by = np.eye(STATES)[state], np.zeros((longest + 1, 2))
    for n in range(longest):
        left_by[n + 1] = left_by[n] + chances[[0, -1]] / 2
        chances = np.convolve(chances, [0.5, 0, 0.5], "same")
    mean, square = left_by[1:] @ [-1, 1], left_by[1:].sum(axis=1)

    rng, ns = np.random.default_rng(seed), 2 ** np.arange(longest.bit_length())
    places, paid, targets = np.full(walks, state), np.zeros(walks), []
    for n in range(1, longest + 1):
        places += (2 * rng.integers(2, size=walks) - 1) * (paid == 0)
        paid = 1.0 * (places == STATES) - (places < 0)
        if n in ns:
            targets.append(paid)
    samples = np.transpose(targets)
    deviations = (samples - samples.mean(axis=0)) ** 2 * walks / (walks - 1)
    return {
        "n": np.arange(1, longest + 1),
        "bias": mean - TRUE_VALUES[state],
        "variance": square - mean**2,
        "sampled_n": ns,
        "sampled_bias": list(mean_and_error(samples - TRUE_VALUES[state])),
        "sampled_variance": list(mean_and_error(deviations)),
    }


@jitable
def n_step_columns(
    v: np.ndarray, states: np.ndarray, rewards: np.ndarray, alphas: np.ndarray, n: int
) -> None:
    """`n_step_td_update` in the form that `sweep` takes."""
    sums, _ = reward_windows(rewards, 1.0, n)
    for t in range(len(rewards)):
        state, ahead, paid = states[t], states[min(t + n, len(rewards))], sums[t]
        # The compiler gives up on vector instructions if two rows might be the same one.
        if state == ahead:
            for column in range(len(alphas)):
                v[state, column] += alphas[column] * paid
        else:
            for column in range(len(alphas)):
                v[state, column] += alphas[column] * (paid + v[ahead, column] - v[state, column])


@jitable
def lambda_return_columns(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    alphas: np.ndarray,
    lam: float,
    summed: bool,
) -> None:
    """`offline_lambda_update` in the form that `sweep` takes, as one pass backwards.

    Of a sequential update's increment, the share 1 - α outlasts each later visit to its state.
    """
    targets, change = np.zeros(len(alphas)), np.zeros(v.shape)
    lasting = np.ones(v.shape)
    undone = 0.0 if summed else 1.0
    for t in range(len(rewards) - 1, -1, -1):
        state, ahead, reward = states[t], states[t + 1], rewards[t]
        for column in range(len(alphas)):
            target = lambda_target(reward, v[ahead, column], targets[column], 1.0, lam)
            step = alphas[column] * lasting[state, column]
            change[state, column] += step * (target - v[state, column])
            lasting[state, column] -= undone * step
            targets[column] = target
    for state in range(len(v)):
        for column in range(len(alphas)):
            v[state, column] += change[state, column]


def n_step_sweep(ns: Sequence[int], *, runs: int = 100, seed: int = 0) -> dict[str, np.ndarray]:
    """Score n-step TD on the 19-state walk; see `sweep`."""
    return sweep(n_step_columns, [count("n", n) for n in ns], runs=runs, seed=seed)


def lambda_sweep(
    lams: Sequence[float], *, summed: bool = False, runs: int = 100, seed: int = 0
) -> dict[str, np.ndarray]:
    """Score the offline λ-return algorithm on the 19-state walk; see `sweep`."""
    settings = [fraction("lam", lam) for lam in lams]
    return sweep(lambda_return_columns, settings, summed, runs=runs, seed=seed)
