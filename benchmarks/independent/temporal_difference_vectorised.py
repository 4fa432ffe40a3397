"""Model-written answers to lesson 2, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

import numpy as np


def constant_alpha_update(v, states, returns, *, alpha):
    visits = np.eye(len(v))[states]
    later_visits = visits.sum(axis=0) - visits.cumsum(axis=0)
    weights = alpha * visits * (1 - alpha) ** later_visits
    return (1 - alpha) ** visits.sum(axis=0) * v + returns @ weights


def episode_td_errors(v, states, rewards, *, gamma, terminated):
    values = np.asarray(v, dtype=np.float32)[states]
    goes_on = np.ones(len(rewards), dtype=np.float32)
    goes_on[-1] = not terminated
    return np.float32(rewards) + np.float32(gamma) * goes_on * values[1:] - values[:-1]


def partial_td_sums(td_errors, *, gamma):
    discounts = np.float32(gamma) ** np.arange(len(td_errors), dtype=np.float32)
    return np.tri(len(td_errors), dtype=np.float32) @ (discounts * np.float32(td_errors))


def mc_update_from_td_errors(v, states, td_errors, *, alpha, gamma):
    steps = np.arange(len(states))
    discounts = np.triu(gamma ** np.abs(steps - steps[:, None]))
    return v + alpha * np.bincount(states, discounts @ td_errors, minlength=len(v))


def bellman_errors(v, policy, onward, rewards, *, gamma):
    v, policy, onward, rewards = map(np.float32, (v, policy, onward, rewards))
    return np.einsum("sa,sa->s", policy, rewards + np.float32(gamma) * (onward @ v)) - v


def td_prediction(env, policy, v, *, episodes, alpha, gamma):
    table = np.array(v, dtype=np.float32)
    state, _ = env.reset()
    finished = 0
    while finished < episodes:
        next_state, reward, terminated, truncated, _ = env.step(policy(state))
        target = reward + gamma * (1 - terminated) * table[next_state]
        table[state] = (1 - alpha) * table[state] + alpha * target
        state = next_state
        if terminated or truncated:
            finished += 1
            state, _ = env.reset()
    return table


def batch_td_sweep(v, states, rewards, next_states, terminated, *, alpha, gamma):
    identity = np.eye(len(v), dtype=np.float32)
    left, reached = identity[states], identity[next_states] * ~terminated[:, None]
    errors = np.float32(rewards) + (np.float32(gamma) * reached - left) @ np.float32(v)
    return np.float32(v) + np.float32(alpha) * (errors @ left)


def fit_model(states, rewards, next_states, terminated, *, n_states):
    identity = np.eye(n_states)
    averager = np.linalg.pinv(identity[states])
    return averager @ (identity[next_states] * ~terminated[:, None]), averager @ rewards


def certainty_equivalence(states, rewards, next_states, terminated, *, n_states, gamma):
    identity = np.eye(n_states, dtype=np.float32)
    left, reached = identity[states], identity[next_states] * ~terminated[:, None]
    counts = np.diag(np.maximum(left.sum(axis=0), 1))
    matrix = counts - np.float32(gamma) * left.T @ reached
    return np.linalg.solve(matrix, left.T @ np.float32(rewards))
