"""Each claim that can be computed has the truth that its problem gives it.

A check says whether the claim holds: on random cases if it is true, on a counter-example if not.
"""

from itertools import product

import numpy as np
import pytest

from mfrl_utils import exact
from mfrl_utils.problems.kinds import kinds_of
from mfrl_utils.reference.lambda_returns import lambda_returns, mixture_weights, n_step_returns
from mfrl_utils.reference.returns import discounted_returns
from mfrl_utils.reference.temporal_difference import td_errors
from mfrl_utils.self_test.session import TOPICS
from tests.problems import oracles
from tests.problems.oracles import loop, task

GAMMA = 0.8
TRUTH = {
    claim: place == drawn.true
    for topic in TOPICS
    for kind in kinds_of(topic, proof=False)
    if kind.form == "choice"
    for drawn in map(kind.draw, map(str, range(60)))
    for place, (claim, _) in enumerate(drawn.claims)
}
CHECKS = {}


def checks(*phrases):
    """Register a function that returns a verdict for each claim, named by a phrase from it."""

    def register(function):
        CHECKS[function] = phrases
        return function

    return register


def same(one, other):
    return np.allclose(one, other)


def random_task(rng):
    """Three states and two actions. One outcome of each action terminates."""

    def action():
        outcomes = zip(rng.dirichlet(np.ones(4)), [0, 1, 2, 0], rng.normal(size=4))
        return [(*outcome, place == 3) for place, outcome in enumerate(outcomes)]

    return task(*([action(), action()] for _ in range(3)))


def now_or_later(scale=1):
    """Action 0 pays 1 now. Action 1 leads to a state where it pays 2, and action 0 nothing."""
    return task(
        [[(1, 0, scale, True)], [(1, 1, 0, False)]],
        [[(1, 0, 0, True)], [(1, 0, 2 * scale, True)]],
    )


def best(env, gamma):
    return exact.optimal_action_values(env, gamma=gamma).argmax(axis=1)


def swept(env, v, gamma, sweeps):
    model = exact.Model(env, gamma)
    for _ in range(sweeps):
        v = model.backup(v).max(axis=1)
    return v


@checks("Some deterministic policy", "greedy for its own", "whatever table it starts from")
def optimality(rng):
    env = random_task(rng)
    policies = [np.array(policy) for policy in product([0, 1], repeat=3)]
    values = np.array([exact.policy_values(env, policy, gamma=GAMMA) for policy in policies])
    top = values.max(axis=0)
    stable = [
        v
        for policy, v in zip(policies, values)
        if same(exact.action_values(env, policy, gamma=GAMMA).argmax(axis=1), policy)
    ]
    return (
        any(same(v, top) for v in values),
        len(stable) > 0 and same(stable, top),
        same(swept(env, 50 * rng.normal(size=3), GAMMA, 150), top),
    )


@checks(
    "Doubling every reward",
    "largest mean immediate reward",
    "never depend on",
    "One greedy improvement",
    "after finitely many sweeps",
)
def planning(rng):
    env = now_or_later()
    improved = exact.action_values(env, np.array([0, 0]), gamma=GAMMA).argmax(axis=1)
    errors = [2 - swept(loop(1, 0), np.zeros(1), 0.5, sweeps)[0] for sweeps in range(30)]
    return (
        same(best(now_or_later(2), GAMMA), best(env, GAMMA)),
        best(env, GAMMA)[0] == 0,
        same(best(env, 0.49), best(env, 0.51)),
        same(improved, best(env, GAMMA)),
        errors != [2 / 2**sweeps for sweeps in range(30)],
    )


@checks("no episode visits a state twice", "Enough episodes", "Wald's identity says")
def averages(rng):
    episodes = [(rng.permutation(2), rng.normal(size=2)) for _ in range(3)]
    return (
        same(*oracles.visits(episodes)),
        same(*oracles.time_limit(1, 0.25, 3)),
        same(oracles.random_count(1, 0.5)[1], 0.5),
    )


@checks("from each state has mean 0", "every TD error is 0", "whatever the table", "always agree")
def one_step_errors(rng):
    v = exact.policy_values(loop(1, 0.25), gamma=GAMMA)

    def errors(v):
        return np.array([td_errors(v, [0, 0], [1.0], ends, GAMMA)[0] for ends in (True, False)])

    episodes = [(np.array([0, 1]), np.zeros(2)), (np.array([1]), np.ones(1))]
    return (
        same(errors(v) @ [0.25, 0.75], 0),
        same(errors(v), 0),
        same(errors(v + 1) @ [0.25, 0.75] + v + 1, v),
        same(*oracles.batch(episodes, GAMMA)),
    )


@checks(
    "the λ-return is the TD(0) target",
    "is the full return",
    "without termination, still bootstraps",
    "total less than 1",
    "The λ-return is $",
)
def mixtures(rng):
    rewards, v = rng.normal(size=4), rng.normal(size=5)
    errors = td_errors(v, np.arange(5), rewards, True, GAMMA)
    full = discounted_returns(rewards, GAMMA)

    def mixed(lam):
        return lambda_returns(rewards, v[1:], True, GAMMA, lam)

    return (
        same(mixed(0.0), v[:-1] + errors),
        same(mixed(1.0), full),
        same(n_step_returns(rewards, v[1:], False, GAMMA, 9)[0], full[0] + GAMMA**4 * v[4]),
        not same(mixture_weights(4, 0.5).sum(), 1),
        same(mixed(0.5)[0], discounted_returns(errors, GAMMA * 0.5)[0]),
    )


@checks("return is unbiased", "Every sampled")
def perfect_table(rng):
    v = exact.policy_values(loop(1, 0.25), gamma=GAMMA)[0]
    lengths, chances = [1, 2, 3], [0.25, 0.75 * 0.25, 0.75**2]  # Longer ones look like 3.
    samples = [n_step_returns(np.ones(k), np.full(k, v), True, GAMMA, 2)[0] for k in lengths]
    return same(np.dot(chances, samples), v), same(samples, v)


@checks("no state is visited twice", "dutch trace is a replacing", "never exceeds 1")
def traces(rng):
    added, replaced, dutch = oracles.three_traces(np.array([0, 1, 0]), rng.uniform(0.1, 1), 1.0)
    unrepeated = oracles.three_traces(rng.permutation(3), rng.random(), rng.random())
    return same(unrepeated, unrepeated[0]), same(dutch, replaced), added <= 1


@checks("online TD(λ) is TD(0)", "forward view's summed", "always equals offline", "changes only")
def backward_view(rng):
    start, rewards = rng.normal(size=2), rng.normal(size=3)
    states, alpha = np.array([0, 1, 0, 1]), 0.5

    def online(lam, steps):
        v, e = start.copy(), np.zeros(2)
        for t in range(steps):
            step = states[t], rewards[t], states[t + 1]
            v, e = oracles.TRACES["td_lambda_step"](
                v, e, *step, terminated=t == 2, alpha=alpha, gamma=1.0, lam=lam
            )
        return v

    errors = td_errors(start, states, rewards, True, 1.0)
    history = [oracles.accumulating(states[: t + 1], 1.0, 0.5)[:2] for t in range(3)]
    offline = start + alpha * errors @ history
    return (
        same(online(0.0, 3), oracles.td_zero(start.copy(), rewards, alpha, 1.0)),
        same(offline, oracles.offline_episode(start, rewards, alpha, 0.5)),
        same(online(0.5, 3), offline),
        same(online(0.5, 2)[0], online(0.5, 1)[0]),
    )


@checks(
    "same target as Q-learning", "maximum of several", "never underestimates", "Sarsa converges"
)
def control(rng):
    updates = oracles.three_learners(0, 1, rng.normal(size=2), alpha=1, gamma=GAMMA, epsilon=0.0)
    # Two actions are worth 0 and 1. Noise of ±2 on the first can make a table select it.
    tables = [np.array([noise, 1.0]) for noise in (-2, 2)]
    doubles = [oracles.double_q_step(0, 0, *pair, 1, 1.0) for pair in product(tables, repeat=2)]
    soft, hard = (
        exact.optimal_action_values(now_or_later(), gamma=GAMMA, epsilon=e) for e in (0.1, 0)
    )
    return (
        same(updates[1], updates[2]),
        np.mean([max(pair) for pair in product([-1, 1], repeat=2)]) == 0.5,
        np.mean(doubles) >= 1,
        same(soft, hard),
    )


@checks(
    "If some weight is positive",
    "Doubling every weight",
    "An ordinary estimate always lies",
    "weighted estimate is always unbiased",
    "weight 0 are not counted",
    "always has more variance",
)
def importance(rng):
    weights, returns = rng.exponential(size=5), rng.normal(size=5)
    # A fair coin picks a paid or an unpaid action. The target takes the paid one with chance 0.1.
    ordinary, weighted = np.transpose(
        [oracles.two_estimates(np.array([w]), np.array([g])) for w, g in [(0.2, 1.0), (1.8, 0.0)]]
    )
    return (
        returns.min() <= oracles.two_estimates(weights, returns)[1] <= returns.max(),
        same(oracles.effective_size(2 * weights), oracles.effective_size(weights)),
        oracles.two_estimates(np.array([10.0]), np.ones(1))[0] <= 1,
        same(weighted.mean(), 0.1),
        same(
            oracles.two_estimates(np.array([2.0]), np.ones(1))[0], 1
        ),  # The target is always paid.
        ordinary.var() > 0.1 * 0.9,
    )


@checks(
    "never above DQN's",
    "With one-hot features",
    "can diverge even",
    "always settle alike",
    "more tilings do not",
)
def approximation(rng):
    v, one_hot, rates = rng.normal(size=2), np.eye(2), {"alpha": 0.1, "gamma": GAMMA}
    single, double = oracles.two_targets(rng.normal(size=3), rng.normal(size=3), 1.0, GAMMA)
    tabular = v + 0.1 * td_errors(v, [0, 1], [1.0], False, GAMMA) * one_hot[0]

    def moved(tilings):
        zeros = np.zeros(tilings)
        return oracles.semi_gradient(zeros, np.ones(tilings), zeros, 1.0, **rates).sum()

    return (
        double <= single,
        same(oracles.semi_gradient(v, *one_hot, 1.0, **rates), tabular),
        oracles.divergence(1, 2, **rates)[0] > 1,  # The update is linear, so growth goes on.
        same(*oracles.aggregation(np.array([1.0, 0.0]), GAMMA)),
        same(moved(8), moved(4)),
    )


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("seed", range(3))
def test_a_claim_has_the_truth_that_is_computed(check, seed):
    for phrase, holds in zip(CHECKS[check], check(np.random.default_rng(seed)), strict=True):
        (claim,) = (claim for claim in TRUTH if phrase in claim)
        assert holds == TRUTH[claim], claim


# The three proofs that state no numbers.


def test_the_optimality_operator_contracts():
    rng = np.random.default_rng(0)
    model = exact.Model(random_task(rng), GAMMA)
    for one, two in rng.normal(size=(100, 2, 3, 2)):
        gap = model.backup(one.max(axis=1)) - model.backup(two.max(axis=1))
        assert np.abs(gap).max() <= GAMMA * np.abs(one - two).max()


def test_the_effective_sample_size_reaches_its_bounds_only_where_the_proof_says():
    for weights in list(product([0.0, 1.0, 3.0], repeat=3))[1:]:
        size = oracles.effective_size(np.array(weights))
        assert 1 - 1e-9 < size < 3 + 1e-9
        assert same(size, 1) == (np.count_nonzero(weights) == 1)
        assert same(size, 3) == (len(set(weights)) == 1)


def test_a_group_is_best_fitted_by_its_weighted_mean():
    rng = np.random.default_rng(0)
    frequencies, values = rng.dirichlet(np.ones(4)), rng.normal(size=4)
    (fitted,) = np.polyfit(np.arange(4), values, deg=0, w=np.sqrt(frequencies))
    updates = [
        oracles.semi_gradient(np.array([fitted]), np.ones(1), np.zeros(1), v, alpha=0.5, gamma=1.0)
        for v in values
    ]
    assert fitted == pytest.approx(frequencies @ values)
    assert frequencies @ np.ravel(updates) == pytest.approx(fitted)
