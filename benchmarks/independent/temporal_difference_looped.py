"""Model-written answers to lesson 2, made from the student notebook alone, in plain loops."""

import warnings
from collections import Counter, defaultdict


def constant_alpha_update(v, states, returns, *, alpha):
    table = list(v)
    for state, target in zip(states, returns):
        table[state] = (1 - alpha) * table[state] + alpha * target
    return table


def episode_td_errors(v, states, rewards, *, gamma, terminated):
    errors = []
    for t, reward in enumerate(rewards):
        error = reward - v[states[t]]
        if t < len(rewards) - 1 or not terminated:
            error += gamma * v[states[t + 1]]
        errors.append(error)
    return errors


def partial_td_sums(td_errors, *, gamma):
    return [sum(gamma**j * td_errors[j] for j in range(k + 1)) for k in range(len(td_errors))]


def mc_update_from_td_errors(v, states, td_errors, *, alpha, gamma):
    table = list(v)
    for t, state in enumerate(states):
        table[state] += alpha * partial_td_sums(td_errors[t:], gamma=gamma)[-1]
    return table


def bellman_errors(v, policy, onward, rewards, *, gamma):
    errors = []
    for state, value in enumerate(v):
        backup = 0
        for action, chance in enumerate(policy[state]):
            later = sum(p * estimate for p, estimate in zip(onward[state][action], v))
            backup += chance * (rewards[state][action] + gamma * later)
        errors.append(backup - value)
    return errors


def td_prediction(env, policy, v, *, episodes, alpha, gamma):
    table = dict(enumerate(v))
    for _ in range(episodes):
        state, _info = env.reset()
        while True:
            following, reward, terminated, truncated, _info = env.step(policy(state))
            [error] = episode_td_errors(
                table, [state, following], [reward], gamma=gamma, terminated=terminated
            )
            table[state] += alpha * error
            if terminated or truncated:
                break
            state = following
    print("played", episodes, "episodes")
    return list(table.values())


def batch_td_sweep(v, states, rewards, next_states, terminated, *, alpha, gamma):
    totals = defaultdict(float)
    for state, reward, following, ended in zip(states, rewards, next_states, terminated):
        [error] = episode_td_errors(v, [state, following], [reward], gamma=gamma, terminated=ended)
        totals[state] += error
    return [value + alpha * totals[state] for state, value in enumerate(v)]


def fit_model(states, rewards, next_states, terminated, *, n_states):
    steps = Counter(states)
    onward = [[0] * n_states for _ in range(n_states)]
    mean_rewards = [0] * n_states
    for state, reward, following, ended in zip(states, rewards, next_states, terminated):
        mean_rewards[state] += reward / steps[state]
        if not ended:
            onward[state][following] += 1 / steps[state]
    if len(steps) < n_states:
        warnings.warn("the batch misses some states", stacklevel=2)
    return onward, mean_rewards


def certainty_equivalence(states, rewards, next_states, terminated, *, n_states, gamma):
    onward, means = fit_model(states, rewards, next_states, terminated, n_states=n_states)
    values = [0.0] * n_states
    change = 1.0
    while change > 1e-9:
        change = 0.0
        for state in range(n_states):
            backup = means[state] + gamma * sum(p * x for p, x in zip(onward[state], values))
            change = max(change, abs(backup - values[state]))
            values[state] = backup
    return values
