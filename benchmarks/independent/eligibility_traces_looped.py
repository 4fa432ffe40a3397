"""Model-written answers to lesson 4, made from the student notebook alone, in plain loops."""

import warnings


def trace_from_visits(states, n_states, *, gamma, lam):
    traces = [0] * n_states
    for k, state in enumerate(states):
        traces[state] += (gamma * lam) ** (len(states) - 1 - k)
    return traces


def accumulating_trace(traces, state, *, gamma, lam):
    return [gamma * lam * trace + (s == state) for s, trace in enumerate(traces)]


def offline_td_lambda(v, states, rewards, *, alpha, gamma, lam, terminated):
    table = list(v)
    for t, reward in enumerate(rewards):
        later = 0 if terminated and t == len(rewards) - 1 else v[states[t + 1]]
        error = reward + gamma * later - v[states[t]]
        for s, trace in enumerate(trace_from_visits(states[: t + 1], len(v), gamma=gamma, lam=lam)):
            table[s] += alpha * error * trace
    return table


def td_lambda_step(v, traces, state, reward, next_state, *, alpha, gamma, lam, terminated):
    error = reward - v[state]
    if not terminated:
        error += gamma * v[next_state]
    traces = accumulating_trace(traces, state, gamma=gamma, lam=lam)
    return [value + alpha * error * trace for value, trace in zip(v, traces)], traces


def online_td_lambda(env, policy, v, *, episodes, alpha, gamma, lam):
    table = list(v)
    rates = {"alpha": alpha, "gamma": gamma, "lam": lam}
    for episode in range(episodes):
        state, _info = env.reset()
        traces = [0] * len(table)
        terminated = truncated = False
        while not (terminated or truncated):
            following, reward, terminated, truncated, _info = env.step(policy[state])
            table, traces = td_lambda_step(
                table, traces, state, reward, following, terminated=terminated, **rates
            )
            state = following
        if truncated:
            print("episode", episode, "was cut off")
    return table


def replacing_trace_history(states, n_states, *, gamma, lam):
    rows, latest = [], {}
    for t, state in enumerate(states):
        latest[state] = t
        rows.append(
            [(gamma * lam) ** (t - latest[s]) if s in latest else 0 for s in range(n_states)]
        )
    return rows


def credit_from_log(states, td_errors, terminated, truncated, n_states, *, gamma, lam):
    credit, visits = [0] * n_states, []
    for state, error, ended, cut in zip(states, td_errors, terminated, truncated):
        visits.append(state)
        traces = replacing_trace_history(visits, n_states, gamma=gamma, lam=lam)[-1]
        credit = [total + error * trace for total, trace in zip(credit, traces)]
        if ended or cut:
            visits = []
    if visits:
        warnings.warn("the log stops inside an episode", stacklevel=2)
    return credit


def dutch_trace(traces, state, *, alpha, gamma, lam):
    result = accumulating_trace(traces, state, gamma=gamma, lam=lam)
    result[state] -= alpha * gamma * lam * traces[state]
    return result


def true_online_update(v, states, rewards, *, alpha, gamma, lam, terminated):
    # The forward view: redo every update at every horizon.
    table, guesses, targets = list(v), [], []
    for t, reward in enumerate(rewards):
        guesses.append(0 if terminated and t == len(rewards) - 1 else table[states[t + 1]])
        newest = reward + gamma * guesses[t]
        for k in range(t):
            targets[k] += (gamma * lam) ** (t - k) * (newest - guesses[t - 1])
        targets.append(newest)
        table = list(v)
        for state, target in zip(states, targets):
            table[state] += alpha * (target - table[state])
    return table
