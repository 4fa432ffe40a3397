"""Model-written answers to lesson 4, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

import numpy as np


def trace_from_visits(states, n_states, *, gamma, lam):
    ages = np.arange(len(states))[::-1]
    return np.bincount(states, (gamma * lam) ** ages, minlength=n_states)


def accumulating_trace(traces, state, *, gamma, lam):
    return np.float32(gamma * lam) * np.float32(traces) + (np.arange(len(traces)) == state)


def offline_td_lambda(v, states, rewards, *, alpha, gamma, lam, terminated):
    values = np.float32(v)[states]
    values[-1] *= not terminated
    errors = np.float32(rewards) + np.float32(gamma) * values[1:] - values[:-1]
    steps = np.arange(len(rewards), dtype=np.float32)
    fading = np.tril(np.float32(gamma * lam) ** np.abs(steps - steps[:, None]))
    traces = fading @ np.eye(len(v), dtype=np.float32)[states[:-1]]
    return np.float32(v) + np.float32(alpha) * (errors @ traces)


def td_lambda_step(v, traces, state, reward, next_state, *, alpha, gamma, lam, terminated):
    features = np.eye(len(v))
    error = reward + (gamma * (not terminated) * features[next_state] - features[state]) @ v
    traces = gamma * lam * traces + features[state]
    return v + alpha * error * traces, traces


def online_td_lambda(env, policy, v, *, episodes, alpha, gamma, lam):
    table = np.array(v, dtype=np.float32)
    traces = np.zeros_like(table)
    state, _ = env.reset()
    finished = 0
    while finished < episodes:
        next_state, reward, terminated, truncated, _ = env.step(policy[state])
        error = reward + gamma * (1 - terminated) * table[next_state] - table[state]
        traces *= gamma * lam
        traces[state] += 1
        table += alpha * error * traces
        state = next_state
        if terminated or truncated:
            finished += 1
            traces[:] = 0
            state, _ = env.reset()
    return table


def replacing_trace_history(states, n_states, *, gamma, lam):
    steps = np.arange(len(states))[:, None]
    latest = np.maximum.accumulate(np.where(np.eye(n_states)[states], steps, -1))
    return np.float32(gamma * lam) ** np.float32(steps - latest) * (latest >= 0)


def credit_from_log(states, td_errors, terminated, truncated, n_states, *, gamma, lam):
    steps = np.arange(len(states))[:, None]
    latest = np.maximum.accumulate(np.where(np.eye(n_states)[states], steps, -1))
    begins = np.roll(terminated | truncated, 1)[:, None]
    episode_start = np.maximum.accumulate(steps * begins)
    return td_errors @ ((gamma * lam) ** (steps - latest) * (latest >= episode_start))


def dutch_trace(traces, state, *, alpha, gamma, lam):
    visit = np.eye(len(traces), dtype=np.float32)[state]
    faded = np.float32(gamma * lam) * np.float32(traces)
    return faded + (1 - np.float32(alpha) * (faded @ visit)) * visit


def true_online_update(v, states, rewards, *, alpha, gamma, lam, terminated):
    features = np.eye(len(v))[states]
    features[-1] *= not terminated
    table, traces, old = np.array(v, dtype=float), np.zeros(len(v)), 0.0
    for here, reward, there in zip(features[:-1], rewards, features[1:], strict=True):
        value, next_value = table @ here, table @ there
        traces = gamma * lam * traces + (1 - alpha * gamma * lam * (traces @ here)) * here
        table += alpha * ((reward + gamma * next_value - old) * traces - (value - old) * here)
        old = next_value
    return table
