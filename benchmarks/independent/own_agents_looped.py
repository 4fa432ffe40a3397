"""Model-written answers to lesson 8, by other methods than the model answers', in plain loops."""

import copy
import math

import numpy as np


def settled_weights(features, visits, rewards, onward, *, method, gamma):
    if method == "mc":
        v = sum(np.linalg.matrix_power(gamma * onward, k) @ rewards for k in range(100))
        root = np.sqrt(visits)
        return np.linalg.lstsq(features * root[:, None], v * root, rcond=None)[0]
    matrix, vector = 0, 0
    for x, count, reward, chances in zip(features, visits, rewards, onward):
        matrix += count * np.outer(x, x - gamma * chances @ features)
        vector += count * reward * x
    return np.linalg.inv(matrix) @ vector


def active_tiles(observation, low, high, *, tilings, tiles):
    inside = np.minimum(np.maximum(observation, low), high)
    first, second = (math.floor(u * tilings) for u in (inside - low) / ((high - low) / tiles))
    places = [
        (k, (first + k) // tilings, (second + 3 * k % tilings) // tilings) for k in range(tilings)
    ]
    return np.array([np.ravel_multi_index(p, (tilings, tiles + 1, tiles + 1)) for p in places])


def tile_update(weights, active, action, target, *, alpha):
    x = np.zeros(weights.shape)
    x[active, action] = 1
    return weights + alpha * (target - np.vdot(x, weights)) * x / x.sum()


def exploring_action(step, rng, *, actions, epsilon, fade):
    greedy = (1 - epsilon) * step / fade if step < fade else 1 - epsilon
    action = rng.integers(actions)
    return None if rng.uniform() < greedy else action


def tile_sarsa(env, encode, explore, weights, *, episodes, alpha, gamma):
    w, t, totals = weights.copy(), 0, [0] * episodes

    def q(state, action):
        return sum(w[row, action] for row in encode(state))

    def choice(state):
        if (action := explore(t)) is not None:
            return action
        return max(range(w.shape[1]), key=lambda a: q(state, a))

    for episode in range(episodes):
        state, _ = env.reset()
        action, over = choice(state), False
        while not over:
            after, reward, terminated, truncated, _ = env.step(action)
            t += 1
            totals[episode] += reward
            error, following = reward - q(state, action), None
            if not terminated:
                following = choice(after)
                error += gamma * q(after, following)
            for row in encode(state):
                w[row, action] += alpha * error / len(encode(state))
            state, action, over = after, following, terminated or truncated
    return w, np.array(totals)


def forward(x, weights):
    return weights[2] @ np.clip(weights[0] @ x + weights[1], 0, None) + weights[3]


def loss_gradient(features, actions, targets, weights):
    w1, b1, w2, _ = weights
    g1, c1, g2, c2 = (np.zeros(w.shape) for w in weights)
    for x, a, y in zip(features, actions, targets):
        error = forward(x, weights)[a] - y
        c2[a] += error
        for j, total in enumerate(w1 @ x + b1):
            if total > 0:
                g2[a, j] += error * total
                c1[j] += error * w2[a, j]
                g1[j] += error * w2[a, j] * x
    return [part / len(targets) for part in (g1, c1, g2, c2)]


def dqn_gradient(batch, weights, target_weights, *, gamma):
    targets = [
        r if ended else r + gamma * max(forward(x, target_weights))
        for r, x, ended in zip(*batch[2:])
    ]
    return loss_gradient(batch[0], batch[1], np.array(targets), weights)


def adam_step(weight, gradient, mean, square, *, count, alpha):
    m = mean + (gradient - mean) / 10
    s = square + (gradient * gradient - square) / 1000
    m_hat, s_hat = m / (1 - 0.9**count), s / (1 - 0.999**count)
    return [weight - alpha * m_hat / (s_hat**0.5 + 1e-8), m, s]


def replay_rows(stored, rng, *, capacity, size):
    ages = rng.random(size) * min(stored, capacity)
    return np.array([stored - 1 - int(age) for age in ages])


def train_dqn(
    env, encode, explore, replay, weights, *, steps, alpha, gamma, update_every, target_every
):
    theta, target = copy.deepcopy(weights), copy.deepcopy(weights)
    moments = [[0 * w, 0 * w] for w in theta]
    log, returns, rewards = [], [], []
    while len(log) < steps:
        if not rewards:
            state, _ = env.reset()
        t = len(log)
        greedy, drawn = int(np.argmax(forward(encode(state), theta))), explore(t)
        action = greedy if drawn is None else drawn
        after, reward, terminated, truncated, _ = env.step(action)
        log.append((encode(state), action, reward, encode(after), terminated))
        rewards.append(reward)
        state = after
        if terminated or truncated:
            returns.append(sum(rewards))
            rewards = []
        count, left = divmod(len(log), update_every)
        if not left:
            batch = tuple(map(np.array, zip(*(log[row] for row in replay(len(log))))))
            rate = alpha * (steps - t) / steps
            for w, g, pair in zip(theta, dqn_gradient(batch, theta, target, gamma=gamma), moments):
                w[...], *pair[:] = adam_step(w, g, *pair, count=count, alpha=rate)
        if len(log) % target_every == 0:
            target = copy.deepcopy(theta)
    return theta, returns
