"""Model-written answers to lesson 0, by other methods than the model answers', in plain loops."""

import numpy as np


def conditional_means(joint, outcomes):
    return [np.average(outcomes, weights=row) for row in joint]


def model_arrays(dynamics):
    def chance_of(items, wanted):
        return sum(p for p, s, _, ended in items if s == wanted and not ended)

    states = range(len(dynamics))
    rewards = [[sum(p * r for p, _, r, _ in items) for items in row] for row in dynamics]
    onward = [[[chance_of(items, s) for s in states] for items in row] for row in dynamics]
    return np.array(rewards, float), np.array(onward, float)


def look_ahead(v, rewards, onward, *, gamma):
    q = rewards.copy()
    for (s, a, s2), chance in np.ndenumerate(onward):
        q[s, a] += gamma * chance * v[s2]
    return q


def solve_bellman(policy, rewards, onward, *, gamma):
    """Sum the series r + γPr + γ²P²r + ..., doubling the number of its terms each time."""
    v = np.einsum("sa,sa->s", policy, rewards)
    power = gamma * np.einsum("sa,sat->st", policy, onward)
    for _ in range(20):
        v, power = v + power @ v, power @ power
    return v


def improved_policy(q, policy):
    new = policy.copy()
    for s, row in enumerate(q.tolist()):
        if max(row) > row[policy[s]] + 1e-9:
            new[s] = row.index(max(row))
    return new


def policy_iteration(policy, rewards, onward, *, gamma):
    """Change one state at a time, to the last of its best actions."""
    policy = list(policy)
    for _ in range(1000):
        table = np.zeros(rewards.shape)
        table[range(len(policy)), policy] = 1
        v = solve_bellman(table, rewards, onward, gamma=gamma)
        q = look_ahead(v, rewards, onward, gamma=gamma)
        s = np.argmax(q.max(axis=1) - v)
        if q[s].max() < v[s] + 1e-8:
            break
        policy[s] = np.flatnonzero(q[s] == q[s].max())[-1]
    return policy, v


def value_iteration(v, rewards, onward, *, gamma, sweeps):
    if sweeps == 0:
        return list(v)
    before = value_iteration(v, rewards, onward, gamma=gamma, sweeps=sweeps - 1)
    return [max(row) for row in look_ahead(before, rewards, onward, gamma=gamma)]
