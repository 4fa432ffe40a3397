"""Measure how often, and how quickly, `dqn` with its defaults solves Gymnasium's CartPole-v1.

    python -m benchmarks.cartpole [FIRST_SEED]

Each of 20 agents is judged by 20 greedy episodes that Gymnasium itself plays. The defaults were
chosen on the seeds 0, 500 and 1000. Times are CPU seconds, once compiled.
"""

import sys

import gymnasium as gym
import numpy as np

import mfrl_utils as mfrl
from benchmarks.measure import spread, table, timed

SEEDS, EPISODES, SOLVED = 20, 20, 475


def greedy_return(agent, env, seed):
    observation, total = env.reset(seed=seed)[0], 0.0
    while True:
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        total += reward
        if terminated or truncated:
            return total


def main(first_seed=70_000):
    env, means, seconds = gym.make("CartPole-v1"), [], []
    mfrl.dqn(env, steps=1000)  # This call compiles.
    for seed in range(first_seed, first_seed + SEEDS):
        took, agent = timed(mfrl.dqn, env, seed=seed)
        means.append(np.mean([greedy_return(agent, env, k) for k in range(EPISODES)]))
        seconds.append(took)
    solved = sum(mean >= SOLVED for mean in means)
    row = f"{solved} of {SEEDS}", spread(means), spread(seconds)
    table([f"Agents that reach {SOLVED}", "Mean greedy return", "Training, s"], [row])
    return solved >= 0.9 * SEEDS


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
