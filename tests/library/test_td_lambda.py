"""TD(λ) and true online TD(λ), against forward views written out from their definitions."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.engine.results import DivergenceWarning
from mfrl_utils.experiments.eligibility_traces import backward_view, online_forward_view

pytestmark = pytest.mark.filterwarnings("ignore::mfrl_utils.DivergenceWarning")

offline = partial(mfrl.td_lambda, update="offline")
LEARNERS = {
    "accumulating": mfrl.td_lambda,
    "replacing": partial(mfrl.td_lambda, trace="replacing"),
    "offline accumulating": offline,
    "offline replacing": partial(offline, trace="replacing"),
    "true online": mfrl.true_online_td_lambda,
}
each_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
fractions, numbers = st.floats(0, 1), st.floats(-5, 5)
tables = st.lists(numbers, min_size=3, max_size=3).map(np.array)


@st.composite
def episodes(draw):
    rewards = draw(st.lists(numbers, min_size=1, max_size=9))
    states = [draw(st.integers(0, 2)) for _ in range(len(rewards) + 1)]
    return states, rewards, draw(st.booleans())


def learn(learner, v, *recorded, **settings):
    """Run a public learner, on its Python path, through episodes (states, rewards, terminated)."""
    served = []
    for states, rewards, terminated in recorded:
        flags = [(False, False)] * (len(rewards) - 1) + [(terminated, not terminated)]
        served.append((states[0], [(s, r, *f) for s, r, f in zip(states[1:], rewards, flags)]))
    return learner(Script(len(v), 1, served), episodes=len(served), initial=v, **settings).v[0]


def mixture(rewards, next_values, gamma, lam):
    """The λ-return of the first step, as a weighted mean of n-step returns."""
    n = np.arange(1, len(rewards) + 1)
    returns = np.cumsum(gamma ** (n - 1) * rewards) + gamma**n * next_values
    return (lam ** (n - 1) * np.where(n < len(rewards), 1 - lam, 1)) @ returns


def step_sizes(schedule, states):
    if schedule == "per visit":
        return mfrl.per_visit(), [1 / states[: t + 1].count(s) for t, s in enumerate(states)]
    return schedule, [schedule] * len(states)


@given(tables, episodes(), fractions | st.just("per visit"), fractions, fractions)
def test_offline_td_lambda_adds_up_the_lambda_errors(v, episode, schedule, gamma, lam):
    states, rewards, terminated = episode
    alpha, alphas = step_sizes(schedule, states)
    next_values, expected = v[states[1:]], v.copy()
    next_values[-1] *= not terminated
    for t, state in enumerate(states[:-1]):
        target = mixture(rewards[t:], next_values[t:], gamma, lam)
        expected[state] += alphas[t] * (target - v[state])
    got = learn(offline, v, episode, alpha=alpha, gamma=gamma, lam=lam)
    assert got == pytest.approx(expected, rel=0, abs=1e-12)


def online_lambda_return(v, episode, alphas, gamma, lam):
    """Redo all of the episode's updates at each horizon, and return every table."""
    states, rewards, terminated = episode
    history, next_values = [v], []
    for h in range(1, len(rewards) + 1):
        next_values.append(0.0 if terminated and h == len(rewards) else history[-1][states[h]])
        table = v.copy()
        for t in range(h):
            target = mixture(rewards[t:h], next_values[t:], gamma, lam)
            table[states[t]] += alphas[t] * (target - table[states[t]])
        history.append(table)
    return np.array(history[1:])


@given(tables, episodes(), fractions | st.just("per visit"), fractions, fractions)
def test_true_online_td_lambda_is_the_online_lambda_return_algorithm(
    v, episode, schedule, gamma, lam
):
    alpha, alphas = step_sizes(schedule, episode[0])
    expected = online_lambda_return(v, episode, alphas, gamma, lam)[-1]
    got = learn(mfrl.true_online_td_lambda, v, episode, alpha=alpha, gamma=gamma, lam=lam)
    assert got == pytest.approx(expected, rel=0, abs=1e-12)


@given(tables, episodes(), fractions, fractions, fractions)
def test_the_lessons_ideal_learner_is_that_algorithm_too(v, episode, alpha, gamma, lam):
    states, rewards, _ = episode
    expected = online_lambda_return(v, (states, rewards, True), [alpha] * 9, gamma, lam)
    got = online_forward_view(v, states, rewards, alpha=alpha, gamma=gamma, lam=lam)
    assert got == pytest.approx(expected, rel=0, abs=1e-12)


@given(tables, episodes(), st.floats(0, 0.3), fractions, fractions, st.booleans())
def test_online_td_lambda_pays_each_error_to_all_earlier_visits(
    v, episode, alpha, gamma, lam, replacing
):
    states, rewards, terminated = episode
    expected = v.copy()
    for t, reward in enumerate(rewards):
        goes_on = not terminated or t < len(rewards) - 1
        error = reward + goes_on * gamma * expected[states[t + 1]] - expected[states[t]]
        for k in range(t + 1):
            if not (replacing and states[k] in states[k + 1 : t + 1]):
                expected[states[k]] += alpha * error * (gamma * lam) ** (t - k)
    learner = LEARNERS["replacing" if replacing else "accumulating"]
    got = learn(learner, v, episode, alpha=alpha, gamma=gamma, lam=lam)
    assert got == pytest.approx(expected, rel=0, abs=1e-11)


@given(tables, episodes(), fractions)
def test_undiscounted_offline_replacing_traces_give_first_visit_monte_carlo(v, episode, alpha):
    states, rewards, _ = episode
    expected = v.copy()
    for state in set(states[:-1]):
        expected[state] += alpha * (sum(rewards[states.index(state) :]) - v[state])
    got = learn(LEARNERS["offline replacing"], v, (states, rewards, True), alpha=alpha, lam=1)
    assert got == pytest.approx(expected, rel=0, abs=1e-12)


def test_with_discounting_they_do_not():
    rates = {"alpha": 1.0, "gamma": 0.5, "lam": 1.0}
    # The first visit's return is 0.5, but the revisit restores the trace to 1.
    assert backward_view("offline replacing", [0.0], [0, 0, 0], [0, 1], **rates) == [1.0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("accumulating", 0.51), ("offline accumulating", 0.6), ("offline replacing", 0.3)],
)
def test_three_visits_tell_the_versions_of_td_1_apart(name, expected):
    got = learn(LEARNERS[name], [0.0], ([0] * 4, [1] * 3, True), alpha=0.1, lam=1)
    assert got == pytest.approx([expected])


@each_learner
@pytest.mark.parametrize("terminated", [True, False])
def test_credit_passes_back_within_an_episode_but_not_across_a_reset(learner, terminated):
    run = partial(learn, learner, np.zeros(3), alpha=0.5, lam=0.8)
    assert run(([0, 1, 2], [0, 1], True)) == pytest.approx([0.4, 0.5, 0])
    assert run(([0, 2], [0], terminated), ([1, 2], [1], True)) == pytest.approx([0, 0.5, 0])


def lake_settings():
    lake = gym.make("FrozenLake-v1", max_episode_steps=12)
    rng = np.random.default_rng(0)
    settings = {"initial": rng.normal(size=16), "episodes": 200, "gamma": 0.9, "runs": 3, "seed": 0}
    return (lake, rng.dirichlet(np.ones(4), 16)), settings


@pytest.mark.parametrize("alpha", [0.1, mfrl.per_visit(0.3, 0.6)])
def test_compiled_offline_td_lambda_equals_the_summed_lambda_return_algorithm(alpha):
    task, settings = lake_settings()
    forward = mfrl.offline_lambda_return(*task, alpha=alpha, lam=0.7, update="summed", **settings)
    backward = offline(*task, alpha=alpha, lam=0.7, **settings)
    np.testing.assert_allclose(backward.v, forward.v, rtol=0, atol=1e-13)


@pytest.mark.parametrize("name", ["accumulating", "replacing", "true online"])
def test_lambda_0_is_one_step_td(name):
    task, settings = lake_settings()
    one_step = mfrl.n_step_td(*task, n=1, **settings)
    np.testing.assert_allclose(LEARNERS[name](*task, lam=0, **settings).v, one_step.v, atol=1e-13)


@each_learner
def test_shrinking_steps_lead_to_the_true_values(learner):
    walk = gym.make("mfrl/RandomWalk-v0", left_reward=-1.0)
    alpha = mfrl.per_visit(0.5, 0.7)
    result = learner(walk, episodes=5000, alpha=alpha, gamma=0.9, lam=0.7, runs=20, seed=0)
    assert result.v.mean(axis=0) == pytest.approx(mfrl.policy_values(walk, gamma=0.9), abs=0.02)


def test_accumulating_traces_are_reported_to_diverge_where_the_others_do_not():
    walk = gym.make("mfrl/RandomWalk-v0", states=19)
    settings = {"episodes": 100, "alpha": 0.9, "lam": 0.99, "runs": 10, "seed": 0}
    with pytest.warns(DivergenceWarning):
        assert mfrl.td_lambda(walk, **settings).diverged.all()
    for name in ("replacing", "true online"):
        assert not LEARNERS[name](walk, **settings).diverged.any()


@pytest.mark.parametrize(
    "wrong",
    [{"lam": 1.5}, {"gamma": -1}, {"trace": "dutch"}, {"update": "batch"}, {"policy": [[1, 1]]}],
)
@pytest.mark.parametrize("learner", [mfrl.td_lambda, mfrl.true_online_td_lambda])
def test_a_bad_argument_is_named(learner, wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        learner(gym.make("mfrl/RandomWalk-v0"), episodes=1, **wrong)
