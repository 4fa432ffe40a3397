"""Importance sampling, against exact values and against its definitions."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.reference.policies import require_coverage
from mfrl_utils.summaries import mean_and_error

ESTIMATORS = ["ordinary", "weighted", "per-decision"]
HAND = (13, 2, 1)
STICK_ON_20 = (np.indices((32, 11, 2))[0].ravel() < 20).astype(int)
TARGET = np.array([[0.7, 0.3], [0.35, 0.65], [0.0, 1.0]])
BEHAVIOUR = np.array([[0.5, 0.5], [0.45, 0.55], [0.2, 0.8]])


def tangle():
    """Three states that are revisited, and that an episode may miss."""
    rng = np.random.default_rng(0)

    def outcomes():
        return [(0.25, s, rng.normal(1, 2), s is None) for s in (*rng.integers(3, size=2), None)]

    rows = [
        [[(0.5 if end else p, s or 0, r, end) for p, s, r, end in outcomes()] for _ in range(2)]
        for _ in range(3)
    ]
    return TableEnv(Table.of(rows, start=[0.5, 0.3, 0.2]))


def assert_mean_is(samples, truth):
    mean, error = mean_and_error(samples)
    assert (np.abs(mean - truth) <= 5 * error + 1e-12).all(), (mean, truth, error)


@pytest.mark.parametrize("name", ["InfiniteVariance", "Quiz"])
def test_the_environments_follow_gymnasiums_rules(name):
    check_env(gym.make(f"mfrl/{name}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_estimator_converges_to_the_targets_values(estimator):
    env = tangle()
    result = mfrl.off_policy_mc_prediction(
        env, TARGET, BEHAVIOUR, episodes=5000, estimator=estimator, gamma=0.8, runs=100, seed=0
    )
    assert_mean_is(result.v, mfrl.policy_values(env, TARGET, gamma=0.8))
    with pytest.raises(AssertionError):
        assert_mean_is(result.v, mfrl.policy_values(env, BEHAVIOUR, gamma=0.8))


@pytest.mark.parametrize(
    ("estimator", "mean"), [("ordinary", 0.1), ("per-decision", 0.1), ("weighted", 0.5)]
)
def test_from_one_episode_only_the_weighted_estimate_is_biased(estimator, mean):
    env = gym.make("mfrl/Quiz-v0", questions=1)
    result = mfrl.off_policy_mc_prediction(
        env, [[0.9, 0.1]], episodes=1, estimator=estimator, runs=5000, seed=0
    )
    assert_mean_is(result.v, mean)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_on_policy_each_estimator_is_first_visit_monte_carlo(estimator):
    settings = {"episodes": 50, "gamma": 0.8, "runs": 3, "seed": 1}
    off = mfrl.off_policy_mc_prediction(tangle(), TARGET, TARGET, estimator=estimator, **settings)
    assert off.v == pytest.approx(mfrl.mc_prediction(tangle(), TARGET, **settings).v)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@given(
    seed=st.integers(0, 2**32),
    routes=st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=5),
)
def test_on_any_gymnasium_environment_the_running_estimates_equal_their_definitions(
    estimator, seed, routes
):
    rng = np.random.default_rng(seed)
    paid = [rng.normal(size=len(route)) for route in routes]
    served = [
        (route[0], [(s, r, t == len(route), False) for t, (s, r) in enumerate(zip(after, pay), 1)])
        for route, pay in zip(routes, paid)
        for after in [[*route[1:], 0]]
    ]
    env = Script(3, 2, served)
    result = mfrl.off_policy_mc_prediction(
        env, TARGET, BEHAVIOUR, episodes=len(routes), estimator=estimator, gamma=0.8, seed=seed
    )

    actions, (totals, divisors) = iter(env.taken), np.zeros((2, 3))
    for route, rewards in zip(routes, paid):
        ratios = np.array([(TARGET / BEHAVIOUR)[state, next(actions)] for state in route])
        for state in set(route):
            t = route.index(state)
            products, terms = ratios[t:].cumprod(), rewards[t:] * 0.8 ** np.arange(len(route) - t)
            totals[state] += (
                terms * (products if estimator == "per-decision" else products[-1])
            ).sum()
            divisors[state] += products[-1] if estimator == "weighted" else 1
    assert result.v[0] == pytest.approx(totals / np.where(divisors > 0, divisors, 1))


def test_the_blackjack_hand_has_its_known_values():
    env = gym.make("mfrl/Blackjack-v0", start=HAND)
    start, values = env.reset()[0], mfrl.policy_values(env, STICK_ON_20, gamma=1.0)
    assert values[start] == pytest.approx(-0.2772041918250022, abs=1e-9)
    assert values[start] == pytest.approx(-0.27726, abs=2e-4)  # Sutton and Barto simulated it.
    assert values.reshape(32, 11, 2)[20, 10, 0] == pytest.approx(0.4349577536629272, abs=1e-9)
    assert mfrl.policy_values(env, gamma=1.0)[start] == pytest.approx(-0.25283019289948416)


def test_blackjack_estimates_have_the_exact_mean_and_variance():
    env = gym.make("mfrl/Blackjack-v0", start=HAND)
    result = mfrl.off_policy_mc_prediction(
        env, STICK_ON_20, episodes=500, estimator="ordinary", runs=3000, seed=0
    )
    estimates = result.v[:, env.reset()[0]]
    assert_mean_is(estimates, -0.2772041918250022)
    assert_mean_is(500 * (estimates + 0.2772041918250022) ** 2, 10.156212620647967)


def test_one_episode_of_the_infinite_variance_task_has_its_known_law():
    env = gym.make("mfrl/InfiniteVariance-v0")
    result = mfrl.off_policy_mc_prediction(
        env, [0], episodes=1, estimator="ordinary", runs=300_000, seed=0
    )
    x, lengths = result.v[:, 0], result.lengths[:, 0]
    assert mfrl.policy_values(env, [0], gamma=1.0) == pytest.approx([1.0])
    assert x[x > 0] == pytest.approx(2.0 ** lengths[x > 0])
    assert_mean_is(x > 0, 1 / 11)
    for steps, second_moment in {1: 0.2, 5: 4.47392, 10: 89.0116806656}.items():
        assert_mean_is(x**2 * (lengths <= steps), second_moment)


def test_there_the_weighted_estimate_is_exactly_one_once_any_episode_has_weight():
    env = gym.make("mfrl/InfiniteVariance-v0")
    v = mfrl.off_policy_mc_prediction(env, [0], episodes=10, runs=5000, seed=0).v
    assert set(v.ravel()) == {0.0, 1.0}
    assert_mean_is(v, 1 - (10 / 11) ** 10)


def test_a_weight_too_small_for_a_float_still_counts():
    env = gym.make("mfrl/Quiz-v0", questions=1000)
    result = mfrl.off_policy_mc_prediction(env, [[0.001, 0.999]] * 1000, episodes=1, seed=0)
    assert result.v[0, 0] == result.returns[0, 0] > 0


def test_a_state_keeps_its_initial_value_until_it_has_weight():
    env = gym.make("mfrl/Quiz-v0", questions=60)
    result = mfrl.off_policy_mc_prediction(env, [1] * 60, episodes=100, initial=7.0, seed=0)
    assert (result.v[0, 0], result.v[0, -1]) == (7.0, 1.0)


@pytest.mark.parametrize("epsilon", [0.3, 1.0])
def test_control_finds_the_optimal_action_values_and_not_the_behaviours(epsilon):
    env = tangle()
    best = mfrl.optimal_action_values(env, gamma=0.8)
    q = mfrl.off_policy_mc_control(
        env, episodes=100_000, gamma=0.8, epsilon=epsilon, runs=8, seed=0
    ).q
    soft = mfrl.optimal_action_values(env, gamma=0.8, epsilon=epsilon)
    assert np.abs(q.mean(axis=0) - best).max() < np.abs(soft - best).max() / 4


def test_control_learns_blackjack_on_gymnasiums_own_environment():
    env = gym.make("Blackjack-v1")
    q = mfrl.off_policy_mc_control(env, episodes=5000, epsilon=1.0, seed=0).q[0]
    stick, hit = q[mfrl.state_index(env, (20, 10, 0))]
    assert stick > 0 > hit


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_prediction_refuses_a_behaviour_without_coverage(estimator):
    with pytest.raises(ValueError, match=r"behaviour lacks coverage.*action 0 in state 2"):
        mfrl.off_policy_mc_prediction(tangle(), BEHAVIOUR, TARGET, episodes=1, estimator=estimator)


def test_coverage_runs_one_way():
    require_coverage(TARGET, BEHAVIOUR)
    with pytest.raises(ValueError, match="coverage"):
        require_coverage(BEHAVIOUR, TARGET)


@pytest.mark.parametrize("epsilon", [0.0, [0.5, 0.0], mfrl.per_visit(0.0)])
def test_control_refuses_a_behaviour_that_stops_exploring(epsilon):
    with pytest.raises(ValueError, match=r"epsilon.*coverage"):
        mfrl.off_policy_mc_control(tangle(), episodes=2, epsilon=epsilon)


@pytest.mark.parametrize(
    "bad", [{"target": [0, 1]}, {"behaviour": TARGET / 2}, {"estimator": "wis"}, {"gamma": 2}]
)
def test_an_error_names_the_bad_argument(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        mfrl.off_policy_mc_prediction(tangle(), **{"target": TARGET, "episodes": 1} | bad)


@given(st.lists(st.integers(0, 99), min_size=1).filter(any), st.sampled_from([1e-300, 1, 1e300]))
def test_the_effective_size_ignores_scale_and_is_at_most_the_number_of_weights(weights, scale):
    size = mfrl.effective_sample_size(np.array(weights) * scale)
    assert size == pytest.approx(sum(weights) ** 2 / np.dot(weights, weights))
    assert 1 <= size <= np.count_nonzero(weights) + 1e-9


def test_the_effective_size_is_taken_row_by_row_and_is_zero_without_weight():
    assert mfrl.effective_sample_size([[2, 2, 2], [0, 5, 0], [0, 0, 0]]).tolist() == [3, 1, 0]
    assert mfrl.effective_sample_size([]) == 0


@pytest.mark.parametrize("weights", [[1, -1], [np.nan], 3.0])
def test_the_effective_size_refuses_what_are_not_weights(weights):
    with pytest.raises(ValueError, match="weights"):
        mfrl.effective_sample_size(weights)
