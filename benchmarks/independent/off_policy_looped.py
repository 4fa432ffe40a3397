"""Model-written answers to lesson 6, made from the student notebook alone, in plain loops."""

import warnings
from collections import defaultdict
from math import prod


def importance_estimate(actions, rewards, target, behaviour, *, weighted):
    weights = [target[action] / behaviour[action] for action in actions]
    if not any(weights):
        warnings.warn("every weight is 0", stacklevel=2)
        return 0
    total = sum(weight * reward for weight, reward in zip(weights, rewards))
    return total / (sum(weights) if weighted else len(weights))


def running_weighted_estimates(weights, returns, *, initial):
    estimates, top, bottom = [], 0, 0
    for weight, sample in zip(weights, returns):
        top += weight * sample
        bottom += weight
        estimates.append(top / bottom if bottom else initial)
    return estimates


def ordinary_state_means(states, weights, returns, *, size):
    samples = [[] for _ in range(size)]
    for state, weight, sample in zip(states, weights, returns):
        samples[state].append(weight * sample)
    return [sum(own) / len(own) if own else 0 for own in samples]


def tail_weights(states, actions, target, behaviour):
    ratios = [target[s][a] / behaviour[s][a] for s, a in zip(states, actions)]
    return [prod(ratios[t:]) for t in range(len(ratios))]


def off_policy_values(episodes, target, behaviour, *, gamma, weighted):
    samples = defaultdict(list)
    for states, actions, rewards in episodes:
        weights = tail_weights(states, actions, target, behaviour)
        for state in set(states):
            t = list(states).index(state)
            sample = sum(gamma**k * reward for k, reward in enumerate(rewards[t:]))
            samples[state].append((weights[t], sample))
    values = [0] * len(target)
    for state, pairs in samples.items():
        divisor = sum(weight if weighted else 1 for weight, _ in pairs)
        if divisor:
            values[state] = sum(weight * sample for weight, sample in pairs) / divisor
    return values


def effective_episodes(weights):
    total = sum(weights)
    if total == 0:
        return 0
    return 1 / sum((weight / total) ** 2 for weight in weights)


def per_decision_returns(ratios, rewards, *, gamma):
    return [
        sum(gamma ** (k - t) * prod(ratios[t : k + 1]) * rewards[k] for k in range(t, len(rewards)))
        for t in range(len(rewards))
    ]


def n_step_weights(ratios, *, n, expected):
    factors = n - 1 if expected else n
    return [prod(ratios[t + 1 :][:factors]) for t in range(len(ratios))]


def greedy_action_values(episodes, q, behaviour, *, gamma):
    table = [list(row) for row in q]
    tops, bottoms = defaultdict(float), defaultdict(float)
    for states, actions, rewards in episodes:
        weight = 1
        for t in reversed(range(len(states))):
            state, action = pair = states[t], actions[t]
            tops[pair] += weight * sum(gamma**k * reward for k, reward in enumerate(rewards[t:]))
            bottoms[pair] += weight
            row = table[state]
            row[action] = tops[pair] / bottoms[pair]
            if row.index(max(row)) != action:
                break
            weight /= behaviour[state][action]
    print(len(tops), "pairs updated")
    return table
