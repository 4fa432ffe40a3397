"""TD(0), TD errors and the batch methods, against theorems and exact values."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.engine.results import DivergenceWarning
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.reference.temporal_difference import td_errors
from mfrl_utils.summaries import mean_and_error

WALK_VALUES = np.arange(1, 6) / 6
numbers = st.floats(-5, 5)
tables = st.lists(numbers, min_size=4, max_size=4).map(np.array)
# An episode is (start, [(next state, reward), ...], terminated).
episodes = st.tuples(
    st.integers(0, 3),
    st.lists(st.tuples(st.integers(0, 3), numbers), min_size=1, max_size=8),
    st.booleans(),
)
batches = st.lists(episodes, min_size=1, max_size=4)
each_learner = pytest.mark.parametrize("name", ["td_zero", "batch_td", "batch_mc"])


def serving(batch, states=4):
    served = []
    for start, (*steps, last), terminated in batch:
        outcomes = [(*step, False, False) for step in steps]
        served.append((start, [*outcomes, (*last, terminated, not terminated)]))
    return Script(states, 1, served)


def unzip(episode):
    start, steps, terminated = episode
    return [start, *(state for state, _ in steps)], [reward for _, reward in steps], terminated


def walk_rms(tables):
    return np.sqrt(np.mean((tables - WALK_VALUES) ** 2, axis=-1))


def test_the_walk_has_values_in_sixths_and_lasts_nine_steps_on_average():
    walk = gym.make("mfrl/RandomWalk-v0")
    assert mfrl.policy_values(walk, gamma=1.0) == approx(WALK_VALUES, abs=1e-9)
    assert walk_rms(0.5) == approx(0.2357022603955159, abs=1e-9)
    mean, error = mean_and_error(mfrl.td_zero(walk, episodes=100_000, seed=0).lengths[0])
    assert mean == approx(9, abs=4 * error)


@given(tables, episodes, st.floats(0, 1))
def test_discounted_td_errors_telescope(v, episode, gamma):
    states, rewards, terminated = unzip(episode)
    weights = gamma ** np.arange(len(rewards))
    tail = 0 if terminated else gamma ** len(rewards) * v[states[-1]]
    total = weights @ td_errors(v, states, rewards, terminated, gamma)
    assert total == approx(weights @ rewards + tail - v[states[0]], abs=1e-9)


@pytest.mark.parametrize(("terminated", "expected"), [(True, 3.5), (False, 4.125)])
def test_td_zero_is_online_and_bootstraps_across_a_time_limit(terminated, expected):
    env = serving([(0, [(1, 1.0), (0, 3.0)], terminated)], states=2)
    result = mfrl.td_zero(env, episodes=1, alpha=0.5, gamma=0.5, initial=[2, 4])
    assert result.v[0] == approx([2.5, expected])


@pytest.mark.parametrize(("alpha", "floor"), [(1.0, 0.325), (0.05, 0.039)])
def test_a_constant_step_size_leaves_a_known_floor_of_error(alpha, floor):
    walk = gym.make("mfrl/RandomWalk-v0")
    result = mfrl.td_zero(walk, episodes=1000, alpha=alpha, runs=1000, seed=0, initial=0.5)
    mean, error = mean_and_error(walk_rms(result.v))
    assert mean == approx(floor, abs=4 * error + 0.001)


def test_td_zero_converges_for_a_stochastic_policy_with_discounting():
    lake, policy = gym.make("FrozenLake-v1"), np.tile([0.1, 0.4, 0.4, 0.1], (16, 1))
    alpha = mfrl.per_visit(power=0.7)
    result = mfrl.td_zero(lake, policy, episodes=50_000, alpha=alpha, gamma=0.9, runs=20, seed=0)
    assert result.v.mean(axis=0) == approx(mfrl.policy_values(lake, policy, gamma=0.9), abs=0.02)


def test_td_zero_does_not_bootstrap_from_blackjacks_repeated_observation():
    env = gym.make("Blackjack-v1")
    result = mfrl.td_zero(env, np.zeros(704), episodes=3000, alpha=0.5, seed=0)
    assert 0.5 < np.abs(result.v).max() <= 1


@pytest.mark.parametrize(("last_reward", "b"), [(1.0, 0.75), (2.0, 0.875)])
def test_on_the_ab_batch_mc_gives_a_nothing_and_td_gives_it_the_value_of_b(last_reward, b):
    batch = [(0, [(1, 0.0), (1, 0.0)], True)]
    batch += [(1, [(1, reward)], True) for reward in (1, 1, 1, 0, 1, 1, last_reward)]
    assert mfrl.batch_mc(serving(batch, 2), episodes=8).v[0] == approx([0, b], abs=1e-9)
    assert mfrl.batch_td(serving(batch, 2), episodes=8).v[0] == approx([b, b], abs=1e-9)


@given(batches, tables, st.floats(0, 0.99))
def test_batch_td_zeroes_each_states_total_td_error_and_leaves_the_unvisited(batch, initial, gamma):
    v = mfrl.batch_td(serving(batch), episodes=len(batch), gamma=gamma, initial=initial).v[0]
    totals, visited = np.zeros(4), np.zeros(4, bool)
    for states, rewards, terminated in map(unzip, batch):
        np.add.at(totals, states[:-1], td_errors(v, states, rewards, terminated, gamma))
        visited[states[:-1]] = True
    assert totals == approx(0, abs=1e-8)
    assert (v == initial)[~visited].all()


def test_a_snapshot_of_batch_td_is_its_result_on_that_many_episodes():
    walk = gym.make("mfrl/RandomWalk-v0")
    snapshots = mfrl.batch_td(walk, episodes=20, keep=[3, 11], runs=4, seed=1).snapshots
    for k, count in enumerate([3, 11]):
        assert (snapshots[:, k] == mfrl.batch_td(walk, episodes=count, runs=4, seed=1).v).all()


def test_batch_td_is_exact_on_a_deterministic_task_that_no_episode_finishes():
    ring = Table.of([[[(1.0, (s + 1) % 3, float(s), False)]] for s in range(3)], start=[1, 0, 0])
    env = gym.wrappers.TimeLimit(TableEnv(ring), 4)
    result = mfrl.batch_td(env, episodes=1, gamma=0.9)
    assert result.v[0] == approx(mfrl.policy_values(env, gamma=0.9))


def test_batch_td_reports_a_paying_loop_that_the_batch_never_leaves():
    env = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=5)
    with pytest.warns(DivergenceWarning):
        assert mfrl.batch_td(env, episodes=2).diverged.all()


def test_a_loop_that_pays_nothing_keeps_the_initial_value_of_its_last_state():
    env = serving([(0, [(1, 2.0), (2, 0.0), (1, 0.0)], False)], states=3)
    assert mfrl.batch_td(env, episodes=1, initial=[0, 5, 7]).v[0] == approx([9, 7, 7])


def test_batch_td_is_exact_on_a_shuffled_ring_of_20_000_states():
    rng, size = np.random.default_rng(0), 20_000
    order, rewards = rng.permutation(size), rng.normal(size=size)
    after = dict(zip(order, np.roll(order, -1)))
    ring = [[[(1, after[state], rewards[state], False)]] for state in range(size)]
    env = gym.wrappers.TimeLimit(TableEnv(Table.of(ring, np.arange(size) == 0)), size)
    exact = mfrl.policy_values(env, gamma=0.99)
    assert mfrl.batch_td(env, episodes=1, gamma=0.99).v[0] == approx(exact)


def test_batch_td_refuses_more_links_than_it_can_hold():
    # Eliminating the hub, state 0, links each of 3,600 starts to each of 3,600 ends.
    side = 3600
    hub = [[(1 / side, 1 + side + k, 0, False) for k in range(side)]]
    spokes = [hub, *[[[(1, 0, 0, False)]]] * side, *[[[(1, 0, 0, True)]]] * side]
    env = TableEnv(Table.of(spokes, [0] + [1 / side] * side + [0] * side))
    with pytest.raises(ValueError, match="td_zero"):
        mfrl.batch_td(env, episodes=50_000, seed=0)


@each_learner
@pytest.mark.parametrize(
    "bad", [{"gamma": 1.5}, {"episodes": 0}, {"policy": [[1.0]]}, {"keep": [9]}, {"keep": [0.5]}]
)
def test_a_bad_argument_is_named(name, bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        getattr(mfrl, name)(gym.make("mfrl/RandomWalk-v0"), **{"episodes": 2} | bad)


def test_the_corridor_follows_gymnasiums_rules():
    check_env(gym.make("mfrl/Corridor-v0").unwrapped)


def test_in_the_corridor_batch_td_gives_both_starts_the_pooled_value():
    env = gym.make("mfrl/Corridor-v0")
    td, mc = (learn(env, episodes=400, seed=0) for learn in (mfrl.batch_td, mfrl.batch_mc))
    assert td.returns.mean() == approx(0.5, abs=0.1)
    assert td.v[0] == approx([td.returns.mean()] * 3)
    assert mc.v[0] == approx([1, 0, mc.returns.mean()])
