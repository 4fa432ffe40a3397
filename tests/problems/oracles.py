"""Each calculation done another way, under its generator's name.

These use the library where it has the function, and otherwise a lesson's model answer, a finite
difference or a count of all the outcomes. They take the drawn numbers as floats and arrays.
"""

from itertools import product
from types import SimpleNamespace

import numpy as np

from mfrl_utils import exact
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.engine.learner import Step
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.reference import control, tile_coding
from mfrl_utils.reference.deep import targets as deep_targets
from mfrl_utils.reference.lambda_returns import lambda_returns
from mfrl_utils.reference.lambda_returns import mixture_weights as library_weights
from mfrl_utils.reference.lambda_returns import n_step_returns as library_n_step
from mfrl_utils.reference.off_policy import effective_sample_size
from mfrl_utils.reference.policies import epsilon_greedy_policy
from mfrl_utils.reference.returns import discounted_returns, one_step_target
from mfrl_utils.reference.temporal_difference import td_errors, td_zero_step

FOUNDATIONS, MC, TD, N_STEP, TRACES, CONTROL, OFF_POLICY, DEEP = map(
    model_answers,
    [
        "foundations",
        "monte_carlo",
        "temporal_difference",
        "lambda_returns",
        "eligibility_traces",
        "control",
        "off_policy",
        "deep_q",
    ],
)


def task(*states):
    """Each state lists its actions, and each action its (chance, next state, reward, ends)."""
    return TableEnv(Table.of(states, np.eye(len(states))[0]))


def loop(reward, ending):
    return task([[(ending, 0, reward, True), (1 - ending, 0, reward, False)]])


def agent(table, alpha, gamma, epsilon=0.0):
    return SimpleNamespace(
        table=np.array(table, float),
        alpha=SimpleNamespace(visit=lambda *entry: alpha),
        epsilon=SimpleNamespace(peek=lambda state: epsilon),
        gamma=gamma,
    )


def gradient(function, point):
    nudges = 1e-4 * np.eye(len(point))
    return [(function(point + nudge) - function(point - nudge)) / 2e-4 for nudge in nudges]


def rewards_with(errors, start, gamma):
    """Return rewards and next values of a three-step episode that has these TD errors."""
    values = np.array([start, 7.0, -5.0, 0.0])
    return errors + values[:-1] - gamma * values[1:], values[1:]


# Lesson 0


def conditional_means(joint, outcomes):
    return [*FOUNDATIONS["conditional_means"](joint, outcomes), joint.sum(axis=0) @ outcomes]


def look_ahead(chances, rewards, v, gamma):
    first = list(zip(chances, [1, 2, 0], rewards, [False, False, True]))
    env = task([first], *([[(1, 0, value, True)]] for value in v))
    return exact.action_values(env, gamma=gamma)[0]


def bellman_equation(rewards, back, gamma):
    second = [(back, 0, rewards[1], False), (1 - back, 0, rewards[1], True)]
    return exact.policy_values(task([[(1, 1, rewards[0], False)]], [second]), gamma=gamma)


def value_iteration(stay, switch, v, gamma):
    rewards, onward = np.column_stack([stay, switch]), np.eye(2)[[[0, 1], [1, 0]]]
    return FOUNDATIONS["value_iteration"](v, rewards, onward, gamma=gamma, sweeps=2)


# Lesson 1


def returns(rewards, gamma):
    return discounted_returns(rewards, gamma)


def visits(episodes):
    names = "first_visit_values", "every_visit_values"
    return [MC[name](episodes, 2, gamma=1.0)[0] for name in names]


def running_mean(count, old, samples):
    return [np.mean([old] * count + list(samples[:seen])) for seen in (1, 2)]


def time_limit(reward, ending, limit):
    timed = (
        [[(ending, 0, reward, True), (1 - ending, (t + 1) % limit, reward, t + 1 == limit)]]
        for t in range(limit)
    )
    return [exact.policy_values(env, gamma=1)[0] for env in (loop(reward, ending), task(*timed))]


def random_count(prize, chance):
    means = np.zeros(2)
    for (first, p), (second, q) in product([(prize, chance), (0, 1 - chance)], repeat=2):
        kept = [first] if first else [first, second]
        means += p * q * np.array([np.sum(kept), np.mean(kept)])
    return means


# Lesson 2


def endings(v, reward, gamma):
    return [td_errors(v, [0, 1], [reward], ended, gamma)[0] for ended in (True, False)]


def td_zero(v, rewards, alpha, gamma):
    learner = agent(v, alpha, gamma)
    for t, (state, next_state) in enumerate([(0, 1), (1, 0), (0, 1)]):
        td_zero_step(learner, Step(state, 0, rewards[t], next_state, t == 2, 0, t))
    return learner.table


def telescoping(start, errors, gamma):
    return discounted_returns(rewards_with(errors, start, gamma)[0], gamma)[0]


def bellman_error(v, rewards, chance, gamma):
    onward, ended = (td_errors(v, [0, 1], [rewards[i]], i == 1, gamma)[0] for i in (0, 1))
    return chance * onward + (1 - chance) * ended


def batch(episodes, gamma):
    states, rewards = map(np.concatenate, zip(*episodes))
    fitted = TD["certainty_equivalence"](
        states, rewards, np.ones_like(states), states == 1, n_states=2, gamma=gamma
    )
    return MC["every_visit_values"](episodes, 2, gamma=gamma)[0], fitted[0]


def constant_step(old, returns, alpha):
    return TD["constant_alpha_update"](np.array([old], float), [0, 0], returns, alpha=alpha)


# Lesson 3


def n_step_returns(v, rewards, gamma):
    return [library_n_step(rewards, v[[1, 2, 0]], True, gamma, n)[0] for n in (1, 2, 4)]


def mixture_weights(returns, lam):
    return [*library_weights(3, lam), library_weights(3, lam) @ returns]


def backward_pass(v, rewards, gamma, lam):
    return lambda_returns(rewards, v[[1, 2, 0]], True, gamma, lam)


def lambda_error(start, errors, alpha, gamma, lam):
    target = lambda_returns(*rewards_with(errors, start, gamma), True, gamma, lam)[0]
    return start + alpha * (target - start)


def target_bias(reward, estimate, onward, gamma):
    model = np.array([float(estimate)]), np.array([[onward]]), np.array([float(reward)])
    value = exact.policy_values(loop(reward, 1 - onward), gamma=gamma)
    return value[0], N_STEP["expected_n_step_return"](*model, n=2, gamma=gamma)[0]


# Lesson 4


def accumulating(states, gamma, lam):
    return TRACES["trace_from_visits"](states.astype(int), 3, gamma=gamma, lam=lam)


def three_traces(states, lam, alpha):
    states, dutch = states.astype(int), np.zeros(3)
    for state in states:
        dutch = TRACES["dutch_trace"](dutch, state, alpha=alpha, gamma=1.0, lam=lam)
    replacing = TRACES["replacing_trace_history"](states, 3, gamma=1.0, lam=lam)
    return accumulating(states, 1.0, lam)[0], replacing[-1, 0], dutch[0]


def one_step(v, before, reward, **rates):
    return TRACES["td_lambda_step"](v, before, 2, reward, 0, terminated=False, **rates)[0]


def offline_episode(v, rewards, alpha, lam):
    errors = lambda_returns(rewards, v[[1, 0, 1]], True, 1.0, lam) - v[[0, 1, 0]]
    return v + alpha * np.bincount([0, 1, 0], errors)  # The forward view.


# Lesson 5


def tied_policy(row, epsilon):
    return epsilon_greedy_policy(row, epsilon=epsilon)


def three_learners(old, reward, row, **rates):
    values = []
    for learn in (control.sarsa_step, control.expected_sarsa_step, control.q_learning_step):
        learner = agent([[old, 0], row], **rates)
        learn(learner, Step(0, 0, reward, 1, False, row.argmin(), 0))
        values.append(learner.table[0, 0])
    return values


def double_q_step(old, reward, first, second, alpha, gamma):
    target = CONTROL["double_q_target"](reward, first, second, gamma=gamma, terminated=False)
    return old + alpha * (target - old)


def watkins_cut(rewards, row, **rates):
    q, states, actions = np.array([[0, 0], row, [0, 0], [0, 0]]), np.arange(4), np.zeros(4, int)
    learn = CONTROL["watkins_updates"]
    return learn(q, states, actions[:3], rewards, gamma=1.0, terminated=True, **rates)[:3, 0]


# Lesson 6


def episode_weight(target, behaviour, actions):
    policies = (np.array([[1 - chance, chance]]) for chance in (target, behaviour))
    return OFF_POLICY["tail_weights"](np.zeros(3, int), actions.astype(int), *policies)[:2]


def two_estimates(weights, returns):
    running = OFF_POLICY["running_weighted_estimates"](weights, returns, initial=0.0)
    return np.mean(weights * returns), running[-1]


def effective_size(weights):
    return effective_sample_size(weights)


def per_decision(ratios, rewards, gamma):
    return OFF_POLICY["per_decision_returns"](ratios, rewards, gamma=gamma)[0]


def n_step_weights(ratios, n, t):
    return [OFF_POLICY["n_step_weights"](ratios, n=n, expected=mean)[t] for mean in (False, True)]


# Lesson 7


def network(x, w1, b1, w2, b2):
    def value(column):
        weights = np.column_stack([column, w1[:, 1]]), b1, w2[None], np.array([b2])
        return DEEP["network_values"](x[None], weights).item()

    return [value(w1[:, 0]), *gradient(value, w1[:, 0])]


def semi_gradient(weights, x, next_x, reward, **rates):
    return DEEP["semi_gradient_step"](weights, x, reward, next_x, terminated=False, **rates)


def two_targets(online, frozen, reward, gamma):
    rules = deep_targets.Q_LEARNING, deep_targets.DOUBLE
    values = (deep_targets.next_value(rule, frozen, online, 0, 0.0) for rule in rules)
    return [one_step_target(reward, value, False, gamma) for value in values]


def divergence(start, ratio, alpha, gamma):
    def step(weights, gamma):
        x = np.ones(1)
        return semi_gradient(weights, x, ratio * x, 0.0, alpha=alpha, gamma=gamma)

    first = np.array([float(start)])
    low, high = ((step(first, end) - first).item() for end in (0.0, 1.0))
    return step(step(first, gamma), gamma).item(), low / (low - high)  # Where the change is 0.


# Lesson 8


def aggregation(rewards, gamma):
    at_0, at_1 = (
        td_errors(np.array([v]), [0, 0, 0], rewards, True, gamma).sum() for v in (0.0, 1.0)
    )
    return discounted_returns(rewards, gamma).mean(), at_0 / (at_0 - at_1)


def shared_tiles(trained, other, change):
    grids = tile_coding.Tiling(np.zeros(1), np.array([24.0]), tilings=4, tiles=3)
    weights, value = np.zeros((grids.total, 1)), np.zeros(1)
    here, there = (
        {tile_coding.active_tile(grids, np.array([float(x)]), k) for k in range(4)}
        for x in (trained, other)
    )
    weights[list(here)] = change / 4
    tile_coding.find_values(grids, weights, np.array([float(other)]), value)
    return len(here & there), value[0]


def tile_sarsa(weights, following, reward, step, gamma):
    x, next_x = (np.bincount(tiles, minlength=4) for tiles in ([0, 2], following.astype(int)))
    return semi_gradient(weights, x, next_x, reward, alpha=step, gamma=gamma)[[0, 2]]


def target_delay(reward, start, alpha, gamma):
    learner, values = agent([[start], [start]], alpha, gamma), []  # Row 1 is the frozen copy.
    for update in (1, 2, 3):
        control.q_learning_step(learner, Step(0, 0, reward, 1, False, 0, 0))
        values.append(learner.table[0, 0])
        if update % 2 == 0:
            learner.table[1] = learner.table[0]
    return values


def batch_gradient(weights, x, actions, targets):
    def loss(weights):
        return DEEP["batch_loss"](np.outer(x, weights), actions.astype(int), targets)

    return gradient(loss, weights)
