"""Model-written answers to lesson 1, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

import numpy as np


def episode_return(rewards, *, gamma):
    return np.float32(rewards) @ np.float32(gamma) ** np.arange(len(rewards), dtype=np.float32)


def play_episode(env, policy):
    state, _ = env.reset()
    steps, done = [], False
    while not done:
        next_state, reward, terminated, truncated, _ = env.step(policy(state))
        steps.append((state, reward))
        state, done = next_state, np.logical_or(terminated, truncated)
    states, rewards = np.transpose(steps)
    return states.astype(np.int32), rewards.astype(np.float32)


def updated_mean(mean, sample, count):
    return np.average(np.float32([mean, sample]), weights=np.float32([count - 1, 1]))


def returns_to_go(rewards, *, gamma):
    return np.linalg.solve(np.eye(len(rewards)) - gamma * np.eye(len(rewards), k=1), rewards)


def first_visit_values(episodes, n_states, *, gamma):
    samples = np.ma.masked_all((len(episodes), n_states), dtype=np.float32)
    for row, (states, rewards) in enumerate(episodes):
        steps = np.arange(len(states))
        returns = np.triu(gamma ** np.abs(steps - steps[:, None])) @ rewards
        seen, first = np.unique(states, return_index=True)
        samples[row, seen] = returns[first]
    return samples.mean(axis=0).filled(0)


def chance_of_winning(episodes, state):
    reached = [np.isin(state, states) for states, _ in episodes]
    return np.average([rewards[-1] > 0 for _, rewards in episodes], weights=reached)


def every_visit_values(episodes, n_states, *, gamma):
    visits = np.eye(n_states)[np.concatenate([states for states, _ in episodes])]
    returns = [
        np.convolve(r[::-1], gamma ** np.arange(len(r)))[len(r) - 1 :: -1] for _, r in episodes
    ]
    return np.linalg.lstsq(visits, np.concatenate(returns))[0]


def two_averages(trials):
    means = np.float32([trial.mean() for trial in trials])
    return np.average(means, weights=list(map(len, trials))), means.mean()


def monte_carlo_evaluation(env, policy, v, counts, *, episodes, gamma):
    totals, visits = np.float32(v * counts), np.array(counts, dtype=np.float32)
    states, rewards, finished = [env.reset()[0]], [], 0
    while finished < episodes:
        state, reward, terminated, truncated, _ = env.step(policy(states[-1]))
        states.append(state)
        rewards.append(reward)
        if terminated or truncated:
            steps = np.arange(len(rewards))
            seen, first = np.unique(states[:-1], return_index=True)
            totals[seen] += np.triu(gamma ** np.abs(steps - steps[:, None]))[first] @ rewards
            visits[seen] += 1
            states, rewards, finished = [env.reset()[0]], [], finished + 1
    return np.where(visits > 0, totals / np.maximum(visits, 1), v), visits
