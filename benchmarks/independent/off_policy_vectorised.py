"""Model-written answers to lesson 6, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

import numpy as np


def importance_estimate(actions, rewards, target, behaviour, *, weighted):
    weights = np.float32(target[actions] / behaviour[actions])
    divisor = weights.sum() if weighted else len(weights)
    return weights @ np.float32(rewards) / (divisor or 1)


def running_weighted_estimates(weights, returns, *, initial):
    totals = np.cumsum(weights)
    estimates = np.full(len(weights), initial, dtype=float)
    return np.divide(np.cumsum(weights * returns), totals, out=estimates, where=totals > 0)


def ordinary_state_means(states, weights, returns, *, size):
    members = np.eye(size, dtype=np.float32)[states]
    return np.float32(weights * returns) @ members / members.sum(axis=0).clip(1)


def tail_weights(states, actions, target, behaviour):
    with np.errstate(divide="ignore"):
        logs = np.log(target[states, actions]) - np.log(behaviour[states, actions])
    return np.exp(np.cumsum(np.float32(logs)[::-1]))[::-1]


def off_policy_values(episodes, target, behaviour, *, gamma, weighted):
    totals, divisors = np.zeros((2, len(target)), dtype=np.float32)
    for states, actions, rewards in episodes:
        seen, first = np.unique(states, return_index=True)
        ahead = np.arange(len(states)) - first[:, None]
        ratios = target[states, actions] / behaviour[states, actions]
        weights = np.where(ahead >= 0, ratios, 1).prod(axis=1)
        totals[seen] += weights * (((ahead >= 0) * gamma ** np.abs(ahead)) @ rewards)
        divisors[seen] += weights if weighted else 1
    return totals / np.where(divisors > 0, divisors, 1)


def effective_episodes(weights):
    return 1 / np.square(weights / weights.sum()).sum() if weights.any() else 0


def per_decision_returns(ratios, rewards, *, gamma):
    steps = np.arange(len(ratios))
    ahead = steps - steps[:, None]
    products = np.where(ahead >= 0, ratios, 1).cumprod(axis=1, dtype=np.float32)
    return np.float32(np.triu(gamma ** np.abs(ahead) * products)) @ np.float32(rewards)


def n_step_weights(ratios, *, n, expected):
    padded = np.concatenate([ratios[1:], np.ones(n)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, n)
    return windows[:, : n - expected].prod(axis=1)


def greedy_action_values(episodes, q, behaviour, *, gamma):
    table = np.array(q, dtype=np.float32)
    totals, weights = np.zeros_like(table), np.zeros_like(table)
    for states, actions, rewards in episodes:
        steps = np.arange(len(states))
        returns = np.triu(gamma ** np.abs(steps - steps[:, None])) @ rewards
        tails = np.cumprod(np.append(1, 1 / behaviour[states, actions][:0:-1]))[::-1]
        for t in steps[::-1]:
            pair = states[t], actions[t]
            totals[pair] += tails[t] * returns[t]
            weights[pair] += tails[t]
            table[pair] = totals[pair] / weights[pair]
            if table[states[t]].argmax() != actions[t]:
                break
    return table
