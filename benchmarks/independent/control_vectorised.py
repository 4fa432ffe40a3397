"""Model-written answers to lesson 5, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers. Each learner
samples its actions by a different route, and resets once more than it needs to.
"""

import numpy as np


def optimistic_iteration(env, q, *, episodes, improve_every, gamma):
    table = np.array(q, dtype=np.float32)
    state, _ = env.reset()
    for episode in range(episodes):
        if episode % improve_every == 0:
            policy = table.shape[1] - 1 - table[:, ::-1].argmax(axis=1)  # The last of the best.
        done = False
        while not done:
            arrived, reward, terminated, truncated, _ = env.step(policy[state])
            ahead = table[arrived, policy[arrived]]
            table[state, policy[state]] = reward + gamma * (1 - terminated) * ahead
            done = terminated or truncated
            state = env.reset()[0] if done else arrived
    return table


def epsilon_greedy_probabilities(values, *, epsilon):
    best = np.float32(values == values.max())
    return np.float32(epsilon / len(values)) + np.float32(1 - epsilon) * best / best.sum()


def epsilon_greedy(values, *, epsilon, rng):
    noise, coins = rng.gumbel(size=len(values)), rng.random(3)
    allowed = (values == values.max()) | (coins[-1] < epsilon)
    return np.where(allowed, noise, -np.inf).argmax()


def mc_control(env, q, *, episodes, alpha, gamma, epsilon, rng):
    table = np.array(q, dtype=np.float32)
    state, _ = env.reset()
    for _ in range(episodes):
        best = table == table.max(axis=1, keepdims=True)
        policy = epsilon / table.shape[1] + (1 - epsilon) * best / best.sum(axis=1, keepdims=True)
        pairs, rewards, done = [], [], False
        while not done:
            action = rng.choice(table.shape[1], p=policy[state])
            pairs.append(np.ravel_multi_index((state, action), table.shape))
            state, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            done = terminated or truncated
        seen, first = np.unique(pairs, return_index=True)
        ahead = np.arange(len(rewards)) - first[:, None]
        returns = ((ahead >= 0) * gamma ** np.abs(ahead)) @ rewards
        table.flat[seen] += alpha * (returns - table.flat[seen])
        state, _ = env.reset()
    return table


def sarsa(env, q, *, episodes, alpha, gamma, epsilon, rng):
    table = np.array(q, dtype=np.float32)

    def choose(state):
        best = table[state] == table[state].max()
        with np.errstate(divide="ignore"):
            logits = np.log(epsilon / len(best) + (1 - epsilon) * best / best.sum())
        return np.argmax(logits + rng.gumbel(size=len(best)))

    state, _ = env.reset()
    action, finished = choose(state), 0
    while finished < episodes:
        arrived, reward, terminated, truncated, _ = env.step(action)
        following = choose(arrived)
        target = reward + gamma * (1 - terminated) * table[arrived, following]
        table[state, action] += alpha * (target - table[state, action])
        state, action = arrived, following
        if terminated or truncated:
            state, _ = env.reset()
            action, finished = choose(state), finished + 1
    return table


def expected_sarsa_updates(q, steps, *, alpha, gamma, epsilon):
    table = np.array(q, dtype=np.float32)
    for state, action, reward, arrived, terminated in steps:
        ahead = epsilon * table.mean(axis=1) + (1 - epsilon) * table.max(axis=1)
        target = reward + gamma * (1 - terminated) * ahead[arrived]
        table[state, action] = (1 - alpha) * table[state, action] + alpha * target
    return table


def off_policy_td(env, q, behaviour, target, *, episodes, alpha, gamma):
    table = np.array(q, dtype=float)
    state, _ = env.reset()
    finished = 0
    while finished < episodes:
        action = behaviour(state)
        arrived, reward, terminated, truncated, _ = env.step(action)
        ahead = np.einsum("sa,sa->s", target, table)[arrived] * (1 - terminated)
        table[state, action] += alpha * (reward + gamma * ahead - table[state, action])
        finished += terminated or truncated
        state = env.reset()[0] if terminated or truncated else arrived
    return table


def q_learning_target(reward, next_values, *, gamma, terminated):
    return np.float32(reward + gamma * (1 - terminated) * next_values).max()


def q_learning(env, q, *, episodes, alpha, gamma, epsilon, rng):
    table = np.array(q, dtype=np.float32)
    state, _ = env.reset()
    finished = 0
    while finished < episodes:
        order = rng.permutation(table.shape[1])
        greedy = order[table[state, order].argmax()]
        action = order[0] if rng.binomial(1, epsilon) else greedy
        arrived, reward, terminated, truncated, _ = env.step(action)
        target = reward + gamma * (1 - terminated) * table[arrived].max()
        table[state, action] += alpha * (target - table[state, action])
        finished += terminated or truncated
        state = env.reset()[0] if terminated or truncated else arrived
    return table


def double_q_target(reward, selector, evaluator, *, gamma, terminated):
    return reward + gamma * (1 - terminated) * evaluator[np.argsort(selector, kind="stable")[-1]]


def sarsa_lambda(env, q, *, episodes, alpha, gamma, lam, epsilon, rng):
    table, traces = np.array(q, dtype=float), np.zeros(q.shape)

    def choose(state):
        best = table[state] == table[state].max()
        return rng.multinomial(1, epsilon / len(best) + (1 - epsilon) * best / best.sum()).argmax()

    state, _ = env.reset()
    action, finished = choose(state), 0
    while finished < episodes:
        arrived, reward, terminated, truncated, _ = env.step(action)
        following = choose(arrived)
        error = reward + gamma * (1 - terminated) * table[arrived, following] - table[state, action]
        traces[state, action] += 1
        table += alpha * error * traces
        traces *= gamma * lam * (not (terminated or truncated))
        state, action = arrived, following
        if terminated or truncated:
            state, _ = env.reset()
            action, finished = choose(state), finished + 1
    return table


def watkins_updates(q, states, actions, rewards, *, alpha, gamma, lam, terminated):
    table, traces = np.array(q, dtype=np.float32), np.zeros(q.shape, dtype=np.float32)
    goes_on = np.append(np.ones(len(rewards) - 1), not terminated)
    for t, following in enumerate(np.roll(actions, -1)):
        pair, ahead = (states[t], actions[t]), table[states[t + 1]].max()
        greedy = table[states[t + 1], following] == ahead
        traces[pair] += 1
        table += alpha * (rewards[t] + gamma * goes_on[t] * ahead - table[pair]) * traces
        traces *= gamma * lam * greedy
    return table
