"""Model-written answers to lesson 7, made from the student notebook alone, in plain loops."""

import warnings


def dot(left, right):
    return sum(a * b for a, b in zip(left, right))


def network_values(features, weights):
    w1, b1, w2, b2 = weights
    values = []
    for x in features:
        hidden = [max(dot(row, x) + bias, 0) for row, bias in zip(w1, b1)]
        values.append([dot(row, hidden) + bias for row, bias in zip(w2, b2)])
    return values


def network_gradient(x, action, weights):
    w1, b1, w2, b2 = weights
    hidden = [max(dot(row, x) + bias, 0) for row, bias in zip(w1, b1)]
    by_b1 = [weight if unit > 0 else 0 for weight, unit in zip(w2[action], hidden)]
    by_w1 = [[slope * entry for entry in x] for slope in by_b1]
    by_b2 = [1 if a == action else 0 for a in range(len(b2))]
    by_w2 = [[slope * unit for unit in hidden] for slope in by_b2]
    return by_w1, by_b1, by_w2, by_b2


def semi_gradient_step(weights, x, reward, next_x, *, alpha, gamma, terminated):
    label = reward if terminated else reward + gamma * dot(weights, next_x)
    error = label - dot(weights, x)
    return [weight + alpha * error * entry for weight, entry in zip(weights, x)]


def replay_append(buffer, transition, *, capacity):
    kept = list(buffer)
    if len(kept) == capacity:
        del kept[0]
    kept.append(transition)
    return kept


def batch_targets(rewards, next_values, next_actions, terminated, *, rule, gamma, epsilon):
    targets = []
    for i, row in enumerate(next_values):
        if terminated[i]:
            later = 0
        elif rule == "sarsa":
            later = row[next_actions[i]]
        elif rule == "q_learning":
            later = max(row)
        else:
            chances = [epsilon / len(row)] * len(row)
            chances[max(range(len(row)), key=lambda a: (row[a], a))] += 1 - epsilon
            later = dot(chances, row)
        targets.append(rewards[i] + gamma * later)
    return targets


def batch_loss(values, actions, targets):
    errors = [target - row[action] for row, action, target in zip(values, actions, targets)]
    return dot(errors, errors) / (2 * len(errors))


def linear_dqn(env, policy, features, weights, *, episodes, alpha, gamma, capacity, target_every):
    online = frozen = [list(row) for row in weights]
    buffer, until_copy = [], target_every
    for _ in range(episodes):
        state, _info = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            action = policy(state)
            following, reward, terminated, truncated, _info = env.step(action)
            step = state, action, reward, following, terminated
            buffer = replay_append(buffer, step, capacity=capacity)
            updated = [list(row) for row in online]
            for s, a, r, s2, ended in buffer:
                later = 0 if ended else max(dot(row, features[s2]) for row in frozen)
                error = r + gamma * later - dot(online[a], features[s])
                for i, entry in enumerate(features[s]):
                    updated[a][i] += alpha * error * entry / len(buffer)
            online, state = updated, following
            until_copy -= 1
            if until_copy == 0:
                frozen, until_copy = online, target_every
    print(len(buffer), "transitions in the buffer")
    return online


def sliding_windows(rewards, *, n, gamma, terminated):
    if n > len(rewards):
        warnings.warn("every window is shorter than n", stacklevel=2)
    sums, discounts, ends = [], [], []
    for t in range(len(rewards)):
        window = rewards[t : t + n]
        sums.append(sum(gamma**k * reward for k, reward in enumerate(window)))
        ends.append(t + len(window))
        discounts.append(0 if terminated and ends[-1] == len(rewards) else gamma ** len(window))
    return sums, discounts, ends


def double_dqn_targets(rewards, online_values, frozen_values, terminated, *, gamma):
    chosen = [list(row).index(max(row)) for row in online_values]
    return batch_targets(
        rewards, frozen_values, chosen, terminated, rule="sarsa", gamma=gamma, epsilon=0
    )
