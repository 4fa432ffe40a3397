"""The exact solvers, against independently computed values and the Bellman equations."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.envs import TAXI
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.envs.tabulation import proven_table, read_table

CLIFF = gym.make("CliffWalking-v1")


@pytest.mark.parametrize(
    ("name", "options", "gamma", "start_value"),
    [
        ("CliffWalking-v1", {}, 0.99, -12.2478977001),
        ("CliffWalking-v1", {}, 0.9, -7.4581341717),
        ("CliffWalking-v1", {}, 1.0, -13.0),
        ("FrozenLake-v1", {}, 0.99, 0.5420259320),
        ("FrozenLake-v1", {}, 0.9, 0.0688909049),
        ("FrozenLake-v1", {}, 1.0, 14 / 17),
        ("FrozenLake-v1", {"is_slippery": False}, 0.99, 0.99**5),
        (TAXI, {}, 0.99, 6.3274643149),
        (TAXI, {}, 0.9, -1.2633230990),
        (TAXI, {}, 1.0, 7.93),
    ],
)
def test_optimal_start_values(name, options, gamma, start_value):
    env = gym.make(name, **options)
    assert read_table(env).start @ mfrl.optimal_values(env, gamma=gamma) == pytest.approx(
        start_value, abs=1e-7
    )


def test_what_exploring_costs_on_the_cliff():
    def start_value(q, epsilon):
        return mfrl.policy_values(
            CLIFF, mfrl.epsilon_greedy_policy(q.round(9), epsilon=epsilon), gamma=1
        )[36]

    best, best_soft = (mfrl.optimal_action_values(CLIFF, gamma=1, epsilon=e) for e in (0, 0.1))
    assert start_value(best, 0.1) == pytest.approx(-50.8000476668, abs=1e-7)
    assert start_value(best_soft, 0.1) == pytest.approx(-20.7076773987, abs=1e-7)
    assert start_value(best_soft, 0) == pytest.approx(-15)


def test_a_policy_that_never_ends_has_no_finite_undiscounted_value():
    always_up = np.zeros(48, int)
    assert mfrl.policy_values(CLIFF, always_up, gamma=1)[36] == -np.inf
    assert mfrl.policy_values(CLIFF, always_up, gamma=0.9)[36] == pytest.approx(-10)
    with pytest.raises(ValueError, match="gamma"):
        mfrl.optimal_values(gym.make("mfrl/Loop-v0", p=0), gamma=1)


@given(st.integers(0, 10**6), st.floats(0, 0.999))
def test_values_satisfy_the_bellman_equations_on_random_mdps(seed, gamma):
    rng = np.random.default_rng(seed)
    chances, rewards = rng.dirichlet(np.ones(4), (4, 3)), rng.normal(size=(4, 3, 4))
    ends = rng.random((4, 3, 4)) < 0.2
    rows = [
        [list(zip(chances[s, a], range(4), rewards[s, a], ends[s, a])) for a in range(3)]
        for s in range(4)
    ]
    env, policy = TableEnv(Table.of(rows, np.eye(4)[0])), rng.dirichlet(np.ones(3), 4)

    def backup(v):
        return (chances * (rewards + gamma * ~ends * v)).sum(axis=2)

    v, best = mfrl.policy_values(env, policy, gamma=gamma), mfrl.optimal_values(env, gamma=gamma)
    assert mfrl.action_values(env, policy, gamma=gamma) == pytest.approx(backup(v))
    assert v == pytest.approx((policy * backup(v)).sum(axis=1))
    assert best == pytest.approx(backup(best).max(axis=1))
    assert (best >= v - 1e-9).all()


class OwnStep(type(CLIFF.unwrapped)):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    "env",
    [
        gym.wrappers.TransformReward(CLIFF, abs),
        OwnStep(),
        gym.make(TAXI, fickle_passenger=True),
        gym.make("Blackjack-v1"),
    ],
)
def test_a_table_that_is_not_the_whole_truth_is_not_used(env):
    assert proven_table(env) is None
    with pytest.raises(ValueError, match="not described by a transition table"):
        mfrl.optimal_values(env, gamma=0.9)


def test_a_table_of_ones_own_is_compiled_only_when_vouched_for():
    class Own(gym.Env):
        P = ((((1.0, 0, 2.0, True),),),)
        initial_state_distrib = (1.0,)

    assert proven_table(Own()) is None
    assert mfrl.q_learning(mfrl.tabulate(Own()), episodes=1, alpha=1).q.item() == 2


@pytest.mark.parametrize(
    "row", [(0.5, 0, 0, True), (1, 1, 0, True), (1, -1, 0, True), (1, 0, np.nan, True)]
)
def test_a_malformed_table_is_refused(row):
    with pytest.raises(ValueError, match="env"):
        Table.of([[[row]]], [1.0])


@pytest.mark.parametrize("name", [name for name in gym.registry if name.startswith("mfrl/")])
def test_each_environment_of_the_course_passes_gymnasiums_checker(name):
    check_env(gym.make(name).unwrapped)


def test_optimal_values_are_found_where_value_iteration_would_need_millions_of_sweeps():
    walk = gym.make("mfrl/RandomWalk-v0", states=1999, left_reward=-1.0)
    np.testing.assert_allclose(
        mfrl.optimal_values(walk, gamma=1.0), np.arange(-999, 1000) / 1000, atol=1e-9
    )


def test_a_free_loop_beats_a_late_loss_though_both_solve_the_bellman_equation():
    # Action 0 walks towards a loss, and action 1 waits. Values of -1 make the two tie.
    transitions = [
        [[(1.0, min(s + 1, 99), -float(s == 99), s == 99)], [(1.0, s, 0.0, False)]]
        for s in range(100)
    ]
    env = TableEnv(Table.of(transitions, np.eye(100)[0]))
    assert not mfrl.optimal_values(env, gamma=1.0).any()


@pytest.mark.parametrize(("gamma", "value"), [(1.0, -200.0), (0.99999, -100.0), (0.999999, -200.0)])
def test_a_tiny_step_cost_is_weighed_against_a_large_cost_of_leaving(gamma, value):
    env = TableEnv(Table.of([[[(1.0, 0, -0.001, False)], [(1.0, 0, -200.0, True)]]], [1.0]))
    assert mfrl.optimal_values(env, gamma=gamma) == pytest.approx([value])


def test_a_gain_that_a_larger_loss_must_follow_is_not_counted():
    # Any finite horizon could wait, and take the gain at its last step.
    rows = [[[(1.0, 0, 0.0, False)], [(1.0, 1, 1.0, False)]], [[(1.0, 1, -2.0, True)]] * 2]
    assert mfrl.optimal_values(TableEnv(Table.of(rows, [1, 0])), gamma=1.0).tolist() == [0, -2]


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.25]))
def test_undiscounted_optimal_values_are_those_of_the_best_of_all_policies(seed, epsilon):
    rng = np.random.default_rng(seed)

    def outcomes():
        ends = rng.random() < 0.3  # Only the end may pay, so that no cycle gains.
        reward = rng.choice([-3.0, 0.0, 2.0] if ends else [0.0, 0.0, -0.001])
        return [(0.5, state, reward, ends) for state in rng.integers(3, size=2)]

    env = TableEnv(Table.of([[outcomes(), outcomes()] for _ in range(3)], [1, 0, 0]))
    policies = [
        (1 - epsilon) * np.eye(2)[[*row]] + epsilon / 2 for row in product((0, 1), repeat=3)
    ]
    best = np.max([mfrl.policy_values(env, policy, gamma=1.0) for policy in policies], axis=0)
    if np.isfinite(best).all():
        assert mfrl.optimal_values(env, gamma=1.0, epsilon=epsilon) == pytest.approx(best)
    else:
        with pytest.raises(ValueError, match="no finite"):
            mfrl.optimal_values(env, gamma=1.0, epsilon=epsilon)
