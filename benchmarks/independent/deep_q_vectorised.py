"""Model-written answers to lesson 7, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

from collections import deque

import numpy as np


def network_values(features, weights):
    w1, b1, w2, b2 = map(np.float32, weights)
    hidden = (np.einsum("hd,bd->bh", w1, np.float32(features)) + b1).clip(0)
    return np.einsum("mh,bh->bm", w2, hidden) + b2


def network_gradient(x, action, weights):
    w1, b1, w2, b2 = weights
    totals, output = w1 @ x + b1, np.eye(len(b2))[action]
    on = np.heaviside(totals, 0)
    hidden = on * (output @ w2)
    return tuple(
        map(np.float32, (np.outer(hidden, x), hidden, np.outer(output, on * totals), output))
    )


def semi_gradient_step(weights, x, reward, next_x, *, alpha, gamma, terminated):
    change = np.outer(x, gamma * (1 - terminated) * next_x - x)
    return (np.eye(len(x)) + alpha * change) @ weights + alpha * reward * x


def replay_append(buffer, transition, *, capacity):
    return list(deque([*buffer, transition], maxlen=capacity))


def batch_targets(rewards, next_values, next_actions, terminated, *, rule, gamma, epsilon):
    identity = np.eye(next_values.shape[1], dtype=np.float32)
    greedy = identity[next_values.argmax(axis=1)]
    policy = {
        "q_learning": greedy,
        "sarsa": identity[next_actions],
        "expected_sarsa": epsilon / len(identity) + (1 - epsilon) * greedy,
    }[rule]
    ahead = np.einsum("bm,bm->b", policy, np.float32(next_values))
    return np.float32(rewards) + np.float32(gamma) * ~terminated * ahead


def batch_loss(values, actions, targets):
    errors = np.float32(targets) - np.diag(np.float32(values)[:, actions])
    return errors @ errors / (2 * len(errors))


def linear_dqn(env, policy, features, weights, *, episodes, alpha, gamma, capacity, target_every):
    online = frozen = np.float32(weights)
    features = np.float32(features)
    indices = np.zeros((capacity, 3), dtype=int)
    outcomes = np.zeros((capacity, 2), dtype=np.float32)
    state, _ = env.reset()
    step = finished = 0
    while finished < episodes:
        action = policy(state)
        arrived, reward, terminated, truncated, _ = env.step(action)
        indices[step % capacity] = state, action, arrived
        outcomes[step % capacity] = reward, gamma * (1 - terminated)
        step += 1
        (states, actions, arrivals), (rewards, discounts) = indices[:step].T, outcomes[:step].T
        targets = rewards + discounts * (frozen @ features[arrivals].T).max(axis=0)
        taken = np.eye(len(online), dtype=np.float32)[:, actions]
        errors = taken * (targets - online @ features[states].T)
        online = online + alpha / len(states) * errors @ features[states]
        if step % target_every == 0:
            frozen = online
        finished += terminated or truncated
        state = env.reset()[0] if terminated or truncated else arrived
    return online


def sliding_windows(rewards, *, n, gamma, terminated):
    starts = np.arange(len(rewards))
    ends = np.minimum(starts + n, len(rewards))
    sums = np.correlate(np.append(rewards, np.zeros(n - 1)), gamma ** np.arange(n))
    return sums, gamma ** (ends - starts) * ((ends < len(rewards)) | (not terminated)), ends


def double_dqn_targets(rewards, online_values, frozen_values, terminated, *, gamma):
    ahead = np.choose(online_values.argmax(axis=1), frozen_values.T)
    return np.where(terminated, rewards, rewards + gamma * ahead)
