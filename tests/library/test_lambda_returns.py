"""n-step returns, λ-returns and their learners, against definitions, theorems and exact values."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.engine.play import play_recorded
from mfrl_utils.engine.results import DivergenceWarning
from mfrl_utils.reference.lambda_returns import (
    lambda_returns,
    mixture_weights,
    n_step_returns,
)
from mfrl_utils.reference.returns import discounted_returns
from mfrl_utils.reference.temporal_difference import td_errors

fractions = st.floats(0, 1)
each_learner = pytest.mark.parametrize("learn", [mfrl.n_step_td, mfrl.offline_lambda_return])


@st.composite
def episodes(draw):
    rng, length = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 12))
    states = rng.integers(3, size=length + 1)
    return rng.normal(size=3), states, rng.normal(size=length), draw(st.booleans())


@given(episodes(), fractions, st.integers(1, 14))
def test_an_n_step_error_is_the_discounted_sum_of_its_td_errors(episode, gamma, n):
    v, states, rewards, terminated = episode
    errors = td_errors(*episode, gamma)
    sums = [np.polyval(errors[t : t + n][::-1], gamma) for t in range(len(rewards))]
    returns = n_step_returns(rewards, v[states[1:]], terminated, gamma, n)
    assert returns - v[states[:-1]] == pytest.approx(sums)


@given(episodes(), fractions, fractions)
def test_a_lambda_error_is_the_sum_of_td_errors_faded_by_gamma_lambda(episode, gamma, lam):
    v, states, rewards, terminated = episode
    returns = lambda_returns(rewards, v[states[1:]], terminated, gamma, lam)
    faded = discounted_returns(td_errors(*episode, gamma), gamma * lam)
    assert returns - v[states[:-1]] == pytest.approx(faded)


@given(episodes(), fractions, fractions)
def test_a_lambda_return_is_an_average_of_n_step_returns(episode, gamma, lam):
    v, states, rewards, terminated = episode
    arguments = rewards, v[states[1:]], terminated, gamma
    returns = [n_step_returns(*arguments, n + 1)[0] for n in range(len(rewards))]
    weights = mixture_weights(len(rewards), lam)
    assert weights.sum() == pytest.approx(1)
    assert lambda_returns(*arguments, lam)[0] == pytest.approx(weights @ returns)


def test_a_huge_reward_does_not_disturb_the_windows_that_miss_it():
    returns = n_step_returns([1, 2, 3, 1e30, 4, 5], np.zeros(6), True, 1.0, 2)
    assert returns.tolist() == [3, 5, 1e30, 1e30, 9, 5]


@pytest.mark.parametrize(("summed", "expected"), [(True, 0.6), (False, 0.523)])
def test_three_visits_give_the_updates_worked_out_on_paper(summed, expected):
    episode, update = ([0] * 4, [1.0] * 3, True), "summed" if summed else "sequential"
    v = play_recorded(mfrl.offline_lambda_return, [0], *episode, alpha=0.1, lam=1, update=update)
    assert v[0] == pytest.approx(expected)


def test_one_step_td_is_td_0_and_an_endless_window_is_lambda_1():
    lake = gym.make("FrozenLake-v1")
    options = {"episodes": 50, "gamma": 0.9, "initial": 0.3, "runs": 3, "seed": 0}
    assert mfrl.n_step_td(lake, n=1, **options).v == pytest.approx(mfrl.td_zero(lake, **options).v)
    full = mfrl.offline_lambda_return(lake, lam=1, **options).v
    assert mfrl.n_step_td(lake, n=10**30, **options).v == pytest.approx(full)


@each_learner
@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "python"])
def test_a_policys_exact_values_are_learned_under_a_time_limit(learn, wrap):
    cliff = gym.make("CliffWalking-v1", max_episode_steps=13)
    policy = np.array([1] * 35 + [2] + [0] * 12)  # Up, along the edge and down: 13 steps.
    route = [36, *range(24, 36)]
    learned = learn(wrap(cliff), policy, episodes=60, alpha=0.5, gamma=0.9, initial=5.0).v[0]
    assert learned[route] == pytest.approx(mfrl.policy_values(cliff, policy, gamma=0.9)[route])

    endless = wrap(gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3))
    assert learn(endless, episodes=200, alpha=0.5, gamma=0.9).v[0, 0] == pytest.approx(10)


@each_learner
def test_shrinking_steps_lead_to_the_walks_values(learn):
    walk, alpha = gym.make("mfrl/RandomWalk-v0"), mfrl.per_visit(power=0.8)
    learned = learn(walk, episodes=20_000, alpha=alpha, runs=20, seed=0).v
    assert learned.mean(axis=0) == pytest.approx(np.arange(1, 6) / 6, abs=0.01)


def test_an_episode_of_a_million_steps_with_windows_of_half_that_can_be_learned_from():
    endless = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=10**6)
    assert mfrl.n_step_td(endless, episodes=1, n=500_000, gamma=0.5).v[0, 0] == pytest.approx(2)


def test_summed_updates_that_diverge_are_reported():
    walk = gym.make("mfrl/RandomWalk-v0", states=19)
    with pytest.warns(DivergenceWarning):
        result = mfrl.offline_lambda_return(walk, episodes=100, alpha=1, update="summed", seed=0)
    assert result.diverged.all()


@pytest.mark.parametrize(
    ("learn", "name", "value"),
    [
        (mfrl.n_step_td, "n", 0),
        (mfrl.n_step_td, "n", 2.5),
        (mfrl.n_step_td, "gamma", 2),
        (mfrl.n_step_td, "policy", [0, 0]),
        (mfrl.offline_lambda_return, "lam", -0.1),
        (mfrl.offline_lambda_return, "update", "online"),
    ],
)
def test_a_bad_argument_is_named(learn, name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        learn(gym.make("mfrl/RandomWalk-v0"), episodes=1, **{name: value})
