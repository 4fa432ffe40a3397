"""Model-written answers to lesson 3, made from the student notebook alone.

The style is vectorised NumPy, with single precision in about half of the answers.
"""

import numpy as np


def n_step_return(v, states, rewards, t, *, n, gamma, terminated):
    end = min(t + n, len(rewards))
    bootstrap = v[states[end]] * (end < len(rewards) or not terminated)
    terms = np.append(rewards[t:end], bootstrap).astype(np.float32)
    return terms @ np.float32(gamma) ** np.arange(len(terms), dtype=np.float32)


def expected_n_step_return(v, transitions, mean_rewards, *, n, gamma):
    affine = np.eye(len(v) + 1, dtype=np.float32)
    affine[:-1] = np.column_stack([gamma * transitions, mean_rewards])
    return (np.linalg.matrix_power(affine, n) @ np.float32(np.append(v, 1)))[:-1]


def n_step_td(env, policy, v, *, episodes, n, alpha, gamma):
    table = np.array(v, dtype=np.float32)
    states, rewards, finished = [env.reset()[0]], [], 0
    while finished < episodes:
        state, reward, terminated, truncated, _ = env.step(policy[states[-1]])
        states.append(state)
        rewards.append(reward)
        if terminated or truncated:
            for t in range(len(rewards)):
                end = min(t + n, len(rewards))
                bootstrap = table[states[end]] * (end < len(rewards) or not terminated)
                target = np.polynomial.polynomial.polyval(gamma, [*rewards[t:end], bootstrap])
                table[states[t]] += alpha * (target - table[states[t]])
            states, rewards, finished = [env.reset()[0]], [], finished + 1
    return table


def update_from_td_errors(estimate, td_errors, *, n, alpha, gamma):
    return estimate + alpha * np.polyval(td_errors[:n][::-1], gamma)


def lambda_weights(steps, *, lam):
    return -np.diff(np.float32(lam) ** np.arange(steps, dtype=np.float32), append=np.float32(0))


def lambda_return(v, states, rewards, t, *, gamma, lam, terminated):
    ahead = np.arange(len(rewards) - t)
    bootstraps = v[states[t + 1 :]] * np.append(np.ones(len(ahead) - 1), not terminated)
    returns = np.cumsum(gamma**ahead * rewards[t:]) + gamma ** (ahead + 1) * bootstraps
    return -np.diff(lam**ahead, append=0) @ returns


def td_error_weights(weights, *, gamma):
    weights = np.float32(weights)
    longer = 1 - (np.cumsum(weights) - weights)
    return np.float32(gamma) ** np.arange(len(weights), dtype=np.float32) * longer


def all_lambda_returns(v, states, rewards, *, gamma, lam, terminated):
    values = np.float32(v)[states]
    values[-1] *= not terminated
    errors = np.float32(rewards) + np.float32(gamma) * values[1:] - values[:-1]
    system = np.eye(len(rewards)) - gamma * lam * np.eye(len(rewards), k=1)
    return values[:-1] + np.linalg.solve(np.float32(system), errors)


def offline_lambda_update(v, states, rewards, *, alpha, gamma, lam, terminated, summed):
    values = v[states] * np.append(np.ones(len(rewards)), not terminated)
    steps = np.arange(len(rewards))
    decays = np.triu((gamma * lam) ** np.abs(steps - steps[:, None]))
    errors = decays @ (rewards + gamma * values[1:] - values[:-1])
    visits = np.eye(len(v))[states[:-1]]
    kept = 1 if summed else (1 - alpha) ** (visits.sum(axis=0) - visits.cumsum(axis=0))
    return v + alpha * errors @ (visits * kept)
