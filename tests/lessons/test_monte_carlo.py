"""The numbers and rankings that the Monte Carlo lesson states."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from mfrl_utils.checks.cases import Script
from mfrl_utils.summaries import mean_and_error


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return SimpleNamespace(**run_lesson("01_monte_carlo"))


def agrees(estimate, expected):
    mean, error = estimate
    return (np.abs(mean - expected) <= 5 * error).all()


def test_the_examples_on_paper_are_right(lesson):
    rewards = np.array([1.0, 2.0, 8.0])
    episodes = [(np.array([0, 1, 0]), rewards), (np.array([0]), np.array([6.0]))]
    assert lesson.episode_return(rewards, gamma=0.5) == 4
    assert lesson.updated_mean(3, 7, 4) == 4
    assert lesson.returns_to_go(rewards, gamma=0.5) == approx([4, 6, 8])
    assert lesson.first_visit_values(episodes, 3, gamma=0.5) == approx([5, 6, 0])
    assert lesson.every_visit_values(episodes, 3, gamma=0.5) == approx([6, 6, 0])
    played = [([2, 1], [0, 1]), ([2, 1], [0, 0]), ([2, 3], [0, 1])]
    assert lesson.chance_of_winning(played, 1) == 1 / 2
    assert lesson.two_averages([np.ones(1), np.array([0, 0, 1])]) == approx((1 / 2, 2 / 3))
    assert lesson.every_visit_values([(np.zeros(4, int), np.ones(4))], 1, gamma=1) == approx([2.5])


def test_the_example_of_the_whole_algorithm_is_right(lesson):
    env = Script(3, 1, [(0, [(1, 1, False, False), (0, 2, False, False), (2, 8, True, False)])])
    v, counts = lesson.monte_carlo_evaluation(
        env, lambda state: 0, np.array([1.0, 9, 5]), np.array([2, 0, 1]), episodes=1, gamma=0.5
    )
    assert (v.tolist(), counts.tolist()) == ([2, 6, 5], [3, 1, 1])


def test_backups_reach_the_walks_values_which_are_sixths(lesson):
    assert lesson.walk_values == approx(np.arange(1, 6) / 6)
    assert lesson.backed_up == approx(lesson.walk_values, abs=1e-6)


def test_sample_means_are_unbiased_with_a_variance_that_falls_as_one_over_n(lesson):
    assert lesson.paths[:, 1:] == approx(lesson.samples.cumsum(axis=1) / np.arange(1, 1001))
    assert np.abs(lesson.paths[:, -1] - 0.5).max() < 5 * 0.5 / np.sqrt(1000)
    for n, means in lesson.sample_means.items():
        assert agrees(mean_and_error(means), 0.5)
        assert agrees(mean_and_error((means - 0.5) ** 2), 0.25 / n)


def test_first_visit_estimates_are_unbiased_even_from_three_episodes(lesson):
    assert agrees(mean_and_error(lesson.walk_estimates), lesson.walk_values)
    assert agrees((lesson.leftmost, lesson.leftmost_error), 1 / 6)


def test_the_bug_gives_a_tenth_for_the_leftmost_state(lesson):
    episodes = lesson.experiments.walk_episodes(10_000, seed=0)
    wins = [0 in states and rewards[-1] > 0 for states, rewards in episodes]
    assert agrees(mean_and_error(wins), 0.1)
    assert lesson.chance_of_winning(episodes, 0) == approx(1 / 6, abs=0.025)


def test_every_visit_starts_biased_but_with_the_smaller_error(lesson):
    first, every = lesson.known["first"], lesson.known["every"]
    assert lesson.alone == approx(5.5, abs=5 * np.sqrt(22.5 / 4000))
    assert lesson.together == approx(10, abs=5 * np.sqrt(171 / 4000))
    assert every["bias"] == approx(-9 / np.arange(2, 32))
    assert (every["mse"][0], first["mse"][0]) == approx((42.75, 90))
    for method, curves in lesson.known.items():
        assert all(agrees(lesson.measured[method][key], curves[key]) for key in curves)


@pytest.mark.parametrize(("length", "crossover"), [(2, 7), (10, 5), (50, 4)])
def test_longer_episodes_bring_the_crossover_forward(lesson, length, crossover):
    known = lesson.by_length[length]
    first_is_better = known["first"]["mse"] < known["every"]["mse"]
    assert np.array_equal(first_is_better, np.arange(1, 31) >= crossover)


def test_the_stopping_rules_give_the_stated_averages(lesson):
    stated = [[0.5, 0.5], [0.5, 0.5], [0.5, 0.693], [2 / 3, 0.625]]
    assert np.array(list(lesson.exact_averages.values())) == approx(np.array(stated), abs=5e-4)
    for rule, exact in lesson.exact_averages.items():
        assert agrees(mean_and_error(lesson.averages[rule]), exact)


def test_stopping_when_ahead_keeps_walds_identity_and_biases_the_mean_upwards(lesson):
    returns = np.random.default_rng(0).uniform(-1, 1, (10_000, 100))
    ahead = returns.cumsum(axis=1) > 0
    counts = np.where(ahead.any(axis=1), ahead.argmax(axis=1) + 1, 100)
    trials = [row[:count] for row, count in zip(returns, counts)]
    pooled, mean_of_means = lesson.two_averages(trials)
    assert pooled == approx(0, abs=5 * np.sqrt(1 / 3 / counts.sum()))
    assert mean_of_means > 0.1


def test_each_step_of_the_consistency_proof_holds_on_the_loop(lesson):
    visits, total = lesson.K, lesson.Y
    assert lesson.third_return == approx(10, abs=0.06)
    assert agrees(mean_and_error(total), 100)
    assert total.sum() / visits.sum() == approx(10, abs=0.07)
    assert agrees(mean_and_error(total / visits), 5.5)
    assert agrees(mean_and_error((visits - 10) * (total / visits - 5.5)), 45)


def test_a_time_limit_biases_the_estimate_and_dropping_cut_episodes_is_worse(lesson):
    assert lesson.cut[10] == approx(6.51, abs=0.05)
    for limit, estimate in lesson.cut.items():
        assert estimate == approx(10 * (1 - 0.9**limit), abs=5 * np.sqrt(90 / 100_000))
    assert agrees(mean_and_error(lesson.K[lesson.K <= 10]), 4.65)


def drawn(values):
    """Return the part of a Blackjack table that the figures show."""
    return np.reshape(values, (32, 11, 2))[12:22, 1:]


def test_the_bold_policy_gains_only_on_20_and_21_and_an_ace_softens_its_losses(lesson):
    exact = drawn(lesson.exact_values)
    assert (exact[8:] > 0).all()
    assert (exact[:8, :, 0] < exact[:8, :, 1]).all()
    assert (exact[:8] < 0).all()
    assert np.sqrt(np.mean((drawn(lesson.long_run) - exact) ** 2)) < 0.04


def test_states_with_a_usable_ace_are_rarer_and_noisier(lesson):
    without, with_ace = drawn(lesson.visits).sum(axis=(0, 1))
    assert with_ace < without / 5
    errors = (drawn(lesson.short_run - lesson.exact_values) ** 2).mean(axis=(0, 1))
    assert errors[1] > 3 * errors[0]
