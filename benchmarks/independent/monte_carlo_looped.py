"""Model-written answers to lesson 1, made from the student notebook alone, in plain loops."""

import warnings
from statistics import fmean

import numpy as np


def episode_return(rewards, *, gamma):
    return sum(gamma**t * reward for t, reward in enumerate(rewards))


def play_episode(env, policy):
    states, rewards = [env.reset()[0]], []
    while True:
        state, reward, terminated, truncated, _info = env.step(policy(states[-1]))
        rewards.append(reward)
        if terminated or truncated:
            return np.array(states), np.array(rewards)
        states.append(state)


def updated_mean(mean, sample, count):
    return ((count - 1) * mean + sample) / count


def returns_to_go(rewards, *, gamma):
    return [episode_return(rewards[t:], gamma=gamma) for t in range(len(rewards))]


def first_visit_values(episodes, n_states, *, gamma):
    values = []
    for state in range(n_states):
        samples = [
            episode_return(rewards[list(states).index(state) :], gamma=gamma)
            for states, rewards in episodes
            if state in states
        ]
        if not samples:
            warnings.warn(f"state {state} was never visited", stacklevel=2)
        values.append(fmean(samples or [0]))
    return values


def chance_of_winning(episodes, state):
    wins = visits = 0
    for states, rewards in episodes:
        if state in states:
            visits += 1
            if rewards[-1] > 0:
                wins += 1
    print(wins, "wins in", visits)
    return wins / visits


def every_visit_values(episodes, n_states, *, gamma):
    samples = {}
    for states, rewards in episodes:
        for state, sample in zip(states, returns_to_go(rewards, gamma=gamma)):
            samples.setdefault(state, []).append(sample)
    return [fmean(samples.get(state, [0])) for state in range(n_states)]


def two_averages(trials):
    return fmean(x for trial in trials for x in trial), fmean(map(fmean, trials))


def monte_carlo_evaluation(env, policy, v, counts, *, episodes, gamma):
    v, counts = list(v), list(counts)
    for _ in range(episodes):
        states, rewards = play_episode(env, policy)
        for t, state in enumerate(states):
            if state not in states[:t]:
                counts[state] += 1
                sample = episode_return(rewards[t:], gamma=gamma)
                v[state] = updated_mean(v[state], sample, counts[state])
    return v, counts
