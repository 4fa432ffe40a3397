"""Race the tabular learners against JAX, a textbook loop and MushroomRL."""

import time
from functools import partial

import gymnasium as gym
import numpy as np

import mfrl_utils as mfrl
from benchmarks.measure import race, ratio, spread, table, timed
from benchmarks.peers import jax_tabular, mushroom, textbook
from mfrl_utils.envs import TAXI

SETTINGS = {"alpha": 0.1, "gamma": 0.99, "epsilon": 0.1}
ONE_STEP = {"q_learning": "Q-learning", "sarsa": "Sarsa", "expected_sarsa": "Expected Sarsa"}
EPISODES = 500
TASKS = {
    "Cliff": (partial(gym.make, "CliffWalking-v1"), 512, 40),
    "Lake 8x8": (partial(gym.make, "FrozenLake8x8-v1"), 512, 150),
    "Taxi": (partial(gym.make, TAXI), 128, 25),
    "Slippery cliff": (partial(gym.make, "CliffWalking-v1", is_slippery=True), 128, 8),
    "Rainy Taxi": (partial(gym.make, TAXI, is_rainy=True), 128, 25),
}
"""How to make each, the runs that take about ten million steps, and episodes to time Python on."""
IN_JAX = ["Cliff", "Lake 8x8", "Taxi"]
LANES = (1, 64, 512)
"""Numbers of runs under `vmap` to try."""


def ours(method, env, **options):
    """Return a rival that counts its steps, and its result."""
    learn = partial(getattr(mfrl, method), env, episodes=EPISODES, seed=0, **SETTINGS, **options)
    return lambda: learn().lengths.sum(), learn()  # This call also compiles.


def fastest_jax(method, env, result, **options):
    """Return the quickest number of runs under `vmap`, and a rival that makes our runs.

    It is credited with our number of steps, so the race is by time for the same runs and episodes.
    """
    runs, learners, seconds = len(result.q), {}, {}
    # Tables that together outgrow the processor's cache take long to time, and never win.
    for lanes in (lanes for lanes in LANES if lanes <= runs and lanes * result.q[0].size < 150_000):
        learn = learners[lanes] = jax_tabular.learner(
            method, env, lanes=lanes, episodes=EPISODES, **SETTINGS, **options
        )
        trial = max(lanes, 16)
        require_same_values(result.q, learn(0, trial))  # This call also compiles.
        seconds[lanes] = timed(learn, 0, trial)[0] / trial
    lanes = min(seconds, key=seconds.get)

    def rival():
        learners[lanes](0, runs)
        return result.lengths.sum()

    return lanes, rival


def require_same_values(ours, theirs):
    """The mean Q, and the mean of each state's greatest, must agree to 4 standard errors."""
    for summary in (lambda q: q.mean(axis=(1, 2)), lambda q: q.max(axis=2).mean(axis=1)):
        one, other = summary(ours), summary(theirs)
        error = np.concatenate([one - one.mean(), other - other.mean()]).std()
        if not abs(one.mean() - other.mean()) <= 4 * error * np.sqrt(1 / len(one) + 1 / len(other)):
            raise AssertionError(f"JAX learned {other.mean()} where we learned {one.mean()}.")


def against_jax(method, name, task, **options):
    make, runs, _ = TASKS[task]
    env = make()
    if options and task == "Taxi":
        runs = 16  # JAX would take seconds a round over dense traces.
    learn, result = ours(method, env, runs=runs, threads=1, **options)
    lanes, rival = fastest_jax(method, env, result, **options)
    speed, theirs = race(learn, rival)
    return name, task, spread(speed), spread(theirs), lanes, ratio(speed, theirs, 2)


def jax_rows():
    for method, name in ONE_STEP.items():
        yield from (against_jax(method, name, task) for task in IN_JAX)
    yield from (against_jax("sarsa_lambda", "Sarsa(0.9)", task, lam=0.9) for task in IN_JAX)


def against_python(method, task):
    make, runs, episodes = TASKS[task]
    env = make()
    loops = (
        partial(peer.learn, method, env, episodes=episodes, seed=0, **SETTINGS)
        for peer in (textbook, mushroom)
    )
    speed, plain, library = race(ours(method, env, runs=runs, threads=1)[0], *loops)
    cells = spread(plain), ratio(speed, plain, 1000), spread(library), ratio(speed, library)
    return ONE_STEP[method], task, spread(speed), *cells


def two_cores():
    for task in IN_JAX:
        make, runs, _ = TASKS[task]
        rivals = (ours("q_learning", make(), runs=2 * runs, threads=k)[0] for k in (1, 2))
        one, two = race(*rivals, clock=time.perf_counter)
        yield task, spread(one), spread(two), ratio(two, one, 1.8)


def main():
    print("Steps a second on one core, for the same runs and episodes:\n")
    table(["Learner", "Task", "Ours", "JAX", "Runs in `vmap`", "Lead"], jax_rows())
    print("Steps a second on one core:\n")
    rows = (against_python(method, task) for method in ONE_STEP for task in TASKS)
    table(["Learner", "Task", "Ours", "Textbook", "Lead", "MushroomRL", "Lead"], rows)
    print("Q-learning's steps a second, by the wall clock:\n")
    table(["Task", "One core", "Two cores", "Gain"], two_cores())
