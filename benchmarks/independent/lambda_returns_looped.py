"""Model-written answers to lesson 3, made from the student notebook alone, in plain loops."""

import warnings


def n_step_return(v, states, rewards, t, *, n, gamma, terminated):
    total, discount, now = 0, 1, t
    while now < len(rewards) and now < t + n:
        total += discount * rewards[now]
        discount *= gamma
        now += 1
    if now == len(rewards) and terminated:
        return total
    return total + discount * v[states[now]]


def expected_n_step_return(v, transitions, mean_rewards, *, n, gamma):
    if n > 1:
        v = expected_n_step_return(v, transitions, mean_rewards, n=n - 1, gamma=gamma)
    return [
        reward + gamma * sum(p * value for p, value in zip(row, v))
        for reward, row in zip(mean_rewards, transitions)
    ]


def n_step_td(env, policy, v, *, episodes, n, alpha, gamma):
    table = list(v)
    for _ in range(episodes):
        states, rewards, over = [env.reset()[0]], [], False
        while not over:
            state, reward, terminated, truncated, _info = env.step(policy[states[-1]])
            states.append(state)
            rewards.append(reward)
            over = terminated or truncated
            while len(rewards) >= n or (over and rewards):
                target = n_step_return(
                    table, states, rewards, 0, n=n, gamma=gamma, terminated=terminated
                )
                oldest = states.pop(0)
                rewards.pop(0)
                table[oldest] += alpha * (target - table[oldest])
    print("learned", table)
    return table


def update_from_td_errors(estimate, td_errors, *, n, alpha, gamma):
    for i in range(min(n, len(td_errors))):
        estimate += alpha * gamma**i * td_errors[i]
    return estimate


def lambda_weights(steps, *, lam):
    weights = [(1 - lam) * lam**i for i in range(steps - 1)]
    return [*weights, 1 - sum(weights)]


def lambda_return(v, states, rewards, t, *, gamma, lam, terminated):
    total = 0
    for n, weight in enumerate(lambda_weights(len(rewards) - t, lam=lam), start=1):
        total += weight * n_step_return(
            v, states, rewards, t, n=n, gamma=gamma, terminated=terminated
        )
    return total


def td_error_weights(weights, *, gamma):
    shares, remaining = [], 1
    for i, weight in enumerate(weights):
        shares.append(gamma**i * remaining)
        remaining -= weight
    return shares


def all_lambda_returns(v, states, rewards, *, gamma, lam, terminated):
    return [
        lambda_return(v, states, rewards, t, gamma=gamma, lam=lam, terminated=terminated)
        for t in range(len(rewards))
    ]


def offline_lambda_update(v, states, rewards, *, alpha, gamma, lam, terminated, summed):
    if summed and alpha > 0.5:
        warnings.warn("summed updates may overshoot", stacklevel=2)
    targets = all_lambda_returns(v, states, rewards, gamma=gamma, lam=lam, terminated=terminated)
    table = list(v)
    for state, target in zip(states, targets):
        table[state] += alpha * (target - (v if summed else table)[state])
    return table
