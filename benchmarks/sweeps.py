"""Time the 100-run sweeps on the 19-state walk against plain Python.

The Python versions use lists and floats, and like ours take constant time per update. They are
handed their episodes; our time includes sampling them. Both sides use one core.
"""

import math
from itertools import accumulate, pairwise

import numpy as np

from benchmarks.measure import REPEATS, ratio, spread, table, timed
from mfrl_utils.experiments.lambda_returns import lambda_sweep, n_step_sweep
from mfrl_utils.experiments.sweeps import ALPHAS, EPISODES, STATES, TRUE_VALUES, walk_episodes

RUNS, PLAIN_RUNS = 100, 10
"""Plain Python makes a tenth of the runs, and its time is scaled up by their numbers of steps."""


def plain_n_step(v, states, rewards, alpha, n):
    length, totals = len(rewards), [0.0, *accumulate(rewards)]
    for t in range(length):
        end = min(t + n, length)
        v[states[t]] += alpha * (totals[end] - totals[t] + v[states[end]] - v[states[t]])


def plain_lambda_return(v, states, rewards, alpha, lam):
    targets = [0.0] * len(states)
    for t in reversed(range(len(rewards))):
        targets[t] = rewards[t] + (1 - lam) * v[states[t + 1]] + lam * targets[t + 1]
    for t in range(len(rewards)):
        v[states[t]] += alpha * (targets[t] - v[states[t]])


def plain_sweep(learn, settings, episodes):
    truth = TRUE_VALUES.tolist()

    def score(alpha, setting):
        total = 0.0
        for first in range(0, len(episodes), EPISODES):
            v = [0.0] * (STATES + 1)
            for states, rewards in episodes[first : first + EPISODES]:
                learn(v, states, rewards, alpha, setting)
                total += math.dist(v[:STATES], truth) / math.sqrt(STATES)
        return total / len(episodes)

    return [[score(alpha, setting) for alpha in ALPHAS.tolist()] for setting in settings]


def rows():
    states, rewards, starts = (array.tolist() for array in walk_episodes(PLAIN_RUNS, seed=0))
    scale = walk_episodes(RUNS, seed=0)[2][-1] / starts[-1]
    episodes = [(states[a:b], rewards[a : b - 1]) for a, b in pairwise(starts)]
    for name, ours, plain, settings in [
        ("n", n_step_sweep, plain_n_step, [2**k for k in range(10)]),
        ("λ", lambda_sweep, plain_lambda_return, [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]),
    ]:
        result = ours(settings, runs=PLAIN_RUNS)["mean"]  # This call also compiles.
        turns = (
            (timed(ours, settings, runs=RUNS)[0], *timed(plain_sweep, plain, settings, episodes))
            for _ in range(REPEATS)
        )
        fast, slow, means = zip(*turns)
        slow = [scale * took for took in slow]
        np.testing.assert_allclose(result, means[0], rtol=1e-9)
        yield name, result.size, spread(fast), spread(slow), ratio(slow, fast, 200)


def main():
    table(["Sweep", "Cells", "Ours, s", "Plain Python, s", "Lead"], rows())
