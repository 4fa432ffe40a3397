"""Model-written answers to lesson 5, made from the student notebook alone, in plain loops."""

import warnings
from collections import defaultdict


def last_best(values):
    return max(range(len(values)), key=lambda action: (values[action], action))


def play(env, choose):
    """Yield one episode's steps, choosing each action just before it is played."""
    state, _info = env.reset()
    terminated = truncated = False
    while not (terminated or truncated):
        action = choose(state)
        following, reward, terminated, truncated, _info = env.step(action)
        yield state, action, reward, following, terminated
        state = following


def optimistic_iteration(env, q, *, episodes, improve_every, gamma):
    table = [list(row) for row in q]
    for first in range(0, episodes, improve_every):
        policy = {state: last_best(row) for state, row in enumerate(table)}
        for _ in range(min(improve_every, episodes - first)):
            for state, action, reward, following, terminated in play(env, policy.get):
                later = 0 if terminated else table[following][policy[following]]
                table[state][action] = reward + gamma * later
    return table


def epsilon_greedy_probabilities(values, *, epsilon):
    best = max(values)
    ties = list(values).count(best)
    return [epsilon / len(values) + ((1 - epsilon) / ties if x == best else 0) for x in values]


def epsilon_greedy(values, *, epsilon, rng):
    order = list(range(len(values)))
    rng.shuffle(order)
    if rng.uniform() >= 1 - epsilon:
        return order[-1]
    return max(order, key=lambda action: values[action])


def mc_control(env, q, *, episodes, alpha, gamma, epsilon, rng):
    table = [list(row) for row in q]
    for _ in range(episodes):
        steps = play(env, lambda state: epsilon_greedy(table[state], epsilon=epsilon, rng=rng))
        first_visits, returns = {}, defaultdict(float)
        for t, (state, action, reward, _following, _terminated) in enumerate(steps):
            first_visits.setdefault((state, action), t)
            for pair, first in first_visits.items():
                returns[pair] += gamma ** (t - first) * reward
        for (state, action), sample in returns.items():
            table[state][action] += alpha * (sample - table[state][action])
    return table


def sarsa(env, q, *, episodes, alpha, gamma, epsilon, rng):
    table = [list(row) for row in q]
    for _ in range(episodes):
        state, _info = env.reset()
        action = epsilon_greedy(table[state], epsilon=epsilon, rng=rng)
        while True:
            following, target, terminated, truncated, _info = env.step(action)
            if not terminated:
                next_action = epsilon_greedy(table[following], epsilon=epsilon, rng=rng)
                target += gamma * table[following][next_action]
            table[state][action] = (1 - alpha) * table[state][action] + alpha * target
            if terminated or truncated:
                break
            state, action = following, next_action
    return table


def expected_sarsa_updates(q, steps, *, alpha, gamma, epsilon):
    table = [list(row) for row in q]
    for state, action, reward, following, terminated in steps:
        row = table[following]
        later = 0 if terminated else (1 - epsilon) * max(row) + epsilon * sum(row) / len(row)
        table[state][action] += alpha * (reward + gamma * later - table[state][action])
    return table


def off_policy_td(env, q, behaviour, target, *, episodes, alpha, gamma):
    table = [list(row) for row in q]
    for _ in range(episodes):
        for state, action, reward, following, terminated in list(play(env, behaviour)):
            error = reward - table[state][action]
            if not terminated:
                error += gamma * sum(p * x for p, x in zip(target[following], table[following]))
            table[state][action] += alpha * error
    print("played", episodes, "episodes")
    return table


def q_learning_target(reward, next_values, *, gamma, terminated):
    return reward if terminated else reward + gamma * sorted(next_values)[-1]


def q_learning(env, q, *, episodes, alpha, gamma, epsilon, rng):
    if epsilon == 0:
        warnings.warn("this learner never explores", stacklevel=2)
    table = [list(row) for row in q]
    for _ in range(episodes):
        steps = play(env, lambda state: epsilon_greedy(table[state], epsilon=epsilon, rng=rng))
        for state, action, reward, following, terminated in steps:
            target = q_learning_target(reward, table[following], gamma=gamma, terminated=terminated)
            table[state][action] += alpha * (target - table[state][action])
    return table


def double_q_target(reward, selector, evaluator, *, gamma, terminated):
    return reward if terminated else reward + gamma * evaluator[last_best(selector)]


def sarsa_lambda(env, q, *, episodes, alpha, gamma, lam, epsilon, rng):
    table = [list(row) for row in q]
    for _ in range(episodes):
        traces = defaultdict(float)
        state, _info = env.reset()
        action = epsilon_greedy(table[state], epsilon=epsilon, rng=rng)
        while True:
            following, reward, terminated, truncated, _info = env.step(action)
            error = reward - table[state][action]
            if not terminated:
                next_action = epsilon_greedy(table[following], epsilon=epsilon, rng=rng)
                error += gamma * table[following][next_action]
            traces[state, action] += 1
            for s, a in traces:
                table[s][a] += alpha * error * traces[s, a]
                traces[s, a] *= gamma * lam
            if terminated or truncated:
                break
            state, action = following, next_action
    return table


def watkins_updates(q, states, actions, rewards, *, alpha, gamma, lam, terminated):
    table = [list(row) for row in q]
    since = 0
    for t, reward in enumerate(rewards):
        last, row = t == len(rewards) - 1, table[states[t + 1]]
        target = q_learning_target(reward, row, gamma=gamma, terminated=terminated and last)
        error = target - table[states[t]][actions[t]]
        cut = not last and row[actions[t + 1]] < max(row)
        for k in range(since, t + 1):
            table[states[k]][actions[k]] += alpha * error * (gamma * lam) ** (t - k)
        if cut:
            since = t + 1
    return table
