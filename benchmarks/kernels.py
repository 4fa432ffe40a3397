"""Measure what each piece of hand-written machinery buys, by timing a learner without it.

Each variant runs in a process of its own, with an empty cache, so that it is really compiled.
"""

import json
import sys
import tempfile

import gymnasium as gym
import numpy as np

import mfrl_utils as mfrl
from benchmarks.measure import figure, in_new_process, on_all_cores, seconds, table, timed


def q_learning():
    cliff = gym.make("CliffWalking-v1")
    return mfrl.q_learning(cliff, episodes=500, gamma=0.99, runs=512, threads=1, seed=0)


def dqn():
    return mfrl.dqn(gym.make("CartPole-v1"), steps=5000, n=1, update_every=1, warm_up=0, seed=0)


def one_run_at_a_time():
    from mfrl_utils.engine import loop

    loop.LANES = 1


def rows_by_loops():
    from mfrl_utils.engine import intrinsics

    intrinsics._fits_vectors = lambda row: False


def products_by_blas():
    from mfrl_utils.engine import products

    products.LARGE = 0


def callees_as_numba_does():
    from mfrl_utils.engine import callees

    del callees.CALLEE["pipeline_class"]


VARIANTS = [
    ("Q-learning on the cliff", q_learning, None),
    ("…without `loop.LANES`", q_learning, one_run_at_a_time),
    ("…without the vectors of `intrinsics.py`", q_learning, rows_by_loops),
    ("DQN on CartPole", dqn, None),
    ("…with `np.dot` for `products.py`", dqn, products_by_blas),
    ("…without `callees.py`", dqn, callees_as_numba_does),
]


def measure(index):
    _, work, remove = VARIANTS[index]
    if remove:
        remove()
    print(json.dumps([timed(work)[0], np.median(seconds(work))]))


def row(index):
    with tempfile.TemporaryDirectory() as cache:
        output = in_new_process("-m", "benchmarks.kernels", str(index), NUMBA_CACHE_DIR=cache)[1]
    first, later = json.loads(output)
    return VARIANTS[index][0], figure(1000 * later), figure(first)


def main():
    columns = ["Work", "Once compiled, ms", "First call, s"]
    table(columns, on_all_cores(row, range(len(VARIANTS))))


if __name__ == "__main__":
    measure(int(sys.argv[1]))
