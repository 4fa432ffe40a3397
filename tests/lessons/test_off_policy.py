"""Each number and ranking that the off-policy lesson states."""

from itertools import product
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return SimpleNamespace(**run_lesson("06_off_policy"))


def arrays(*rows):
    return tuple(np.array(row) for row in rows)


def test_the_examples_on_paper_are_right(lesson):
    sample = arrays([0, 1, 1], [2, 5, 7], [0.25, 0.75], [0.5, 0.5])
    assert lesson.importance_estimate(*sample, weighted=False) == approx(19 / 3)
    assert lesson.importance_estimate(*sample, weighted=True) == approx(19 / 3.5)
    running = lesson.running_weighted_estimates(*arrays([0, 2, 1], [5, 1, 4]), initial=9)
    assert running == approx([9, 1, 2])
    means = lesson.ordinary_state_means(*arrays([0, 1, 0], [2, 1, 0], [3, 4, 5]), size=3)
    assert means == approx([3, 4, 0])
    target, coin = np.array([[0, 1], [0.25, 0.75]]), np.full((2, 2), 0.5)
    assert lesson.tail_weights(*arrays([0, 0, 1], [0, 1, 1]), target, coin) == approx([0, 3, 1.5])
    assert lesson.effective_episodes(np.array([4, 0, 1, 1])) == 2
    assert lesson.per_decision_returns(*arrays([2, 0.5], [1, 8]), gamma=0.5) == approx([6, 4])
    for expected, weights in {False: [6, 15, 5, 1], True: [2, 3, 5, 1]}.items():
        ratios = np.array([7, 2, 3, 5])
        assert lesson.n_step_weights(ratios, n=2, expected=expected) == approx(weights)


def test_the_evaluation_example_is_right(lesson):
    target = np.array([[0.6, 0.4, 0], [0.2, 0.4, 0.4]])
    behaviour = np.array([[0.4, 0.2, 0.4]] * 2)
    log = [arrays([0, 1, 0], [0, 0, 1], [1, 2, 4]), arrays([0], [2], [7])]
    for weighted, values in {False: [2.25, 4], True: [3, 4]}.items():
        got = lesson.off_policy_values(log, target, behaviour, gamma=0.5, weighted=weighted)
        assert got == approx(values)


def test_the_control_example_is_right(lesson):
    log = [arrays([0, 1], [1, 1], [1, 2]), arrays([0, 1], [1, 0], [5, 1]), arrays([0], [1], [6])]
    for n, q in enumerate([[[0, 3], [0, 2]], [[0, 3], [1, 2]], [[0, 4], [1, 2]]], 1):
        got = lesson.greedy_action_values(log[:n], np.zeros((2, 2)), np.full((2, 2), 0.5), gamma=1)
        assert got == approx(np.array(q))


def test_a_coin_estimates_the_rare_prize_with_a_ninth_of_the_on_policy_variance(lesson):
    assert lesson.corrected.mean() == approx(0.1, abs=0.002)
    assert lesson.corrected.var() == approx(0.01, abs=1e-4)
    assert lesson.prize[0.5]["ordinary"]["mse"][0] == approx(0.01)
    assert lesson.prize[0.1]["ordinary"]["mse"][0] == approx(0.09)


def test_adding_100_to_the_rewards_shakes_only_the_ordinary_estimate(lesson):
    def estimate(actions, shift, weighted):
        actions = np.array(actions)
        return lesson.importance_estimate(
            actions, actions + shift, *lesson.policies, weighted=weighted
        )

    assert np.var([estimate([a], 100, False) for a in (0, 1)]) == approx(6384, abs=0.5)
    assert estimate([0, 1, 1], 100, True) == approx(estimate([0, 1, 1], 0, True) + 100)


def test_the_weighted_estimate_is_biased_and_wins_only_when_the_prize_is_undersampled(lesson):
    for chance, curves in lesson.prize.items():
        ordinary, weighted = curves["ordinary"], curves["weighted"]
        assert ordinary["mean"] == approx(0.1)
        assert weighted["mean"][0] == approx(chance)
        assert weighted["mean"][-1] == approx(0.1, abs=1e-3)
        if chance == 0.1:
            assert weighted["mse"] == approx(ordinary["mse"])
        else:
            assert (np.sign(weighted["mse"] - ordinary["mse"]) == np.sign(chance - 0.1)).all()
            assert (np.sign(weighted["mean"] - 0.1) == np.sign(chance - 0.1)).all()
        limit = 0.1**2 / chance * 0.9**2 + 0.9**2 / (1 - chance) * 0.1**2
        assert 1000 * weighted["mse"][-1] == approx(limit, rel=0.1)


def test_without_coverage_the_estimates_settle_on_wrong_values(lesson):
    for curves, limits in ((lesson.covered, [3.1, 3.1, 1]), (lesson.uncovered, [1.1, 1.375, 0.8])):
        assert [mean[-1] for mean, _ in curves.values()] == approx(limits, rel=0.015)


def test_the_running_estimate_equals_the_one_computed_at_once(lesson):
    assert lesson.running == approx(lesson.at_once)


def test_the_blackjack_log_agrees_with_the_theorem_and_is_mostly_weightless(lesson):
    assert lesson.true_value == approx(-0.2772, abs=5e-5)
    weights = lesson.game_weights
    for x, truth in ((weights, 1), (weights * lesson.payoffs, lesson.true_value)):
        assert x.mean() == approx(truth, abs=0.25)  # Over four standard errors.
    assert np.mean(weights == 0) == approx(6 / 7, abs=0.03)
    for curve in lesson.your_curves.values():
        assert curve[-1] == approx(lesson.true_value, abs=0.25)


def test_the_rules_of_blackjack_give_the_stated_variance(lesson):
    table = lesson.blackjack.unwrapped.table
    outcomes, rows = table.outcomes[: table.first[-2]], table.rows[: table.first[-2]]
    second = np.zeros(table.states)
    for _ in range(30):  # No game is longer.
        after = np.where(
            outcomes["terminated"], outcomes["reward"] ** 2, second[outcomes["next_state"]]
        )
        by_action = np.bincount(rows, outcomes["probability"] * after).reshape(-1, 2)
        second = (lesson.stick_on_20**2 / lesson.coin * by_action).sum(axis=1)
    assert second[lesson.start] - lesson.true_value**2 == approx(10.156212620647967, abs=1e-9)


def test_on_blackjack_the_weighted_error_starts_far_lower_then_rises_and_joins_the_other(lesson):
    (ordinary, error), (weighted, _) = lesson.errors["ordinary"], lesson.errors["weighted"]
    assert ordinary[0] == approx(10.16, abs=5 * error[0])
    assert weighted[0] == approx(0.2, abs=0.05)
    assert weighted.max() == approx(0.5, abs=0.1)
    assert [ordinary[-1], weighted[-1]] == approx([0.01, 0.01], rel=0.2)


def test_with_infinite_variance_most_ordinary_runs_end_short_and_weighted_ones_are_exact(lesson):
    ordinary, weighted = lesson.left_runs["ordinary"], lesson.left_runs["weighted"]
    assert np.mean(ordinary[:, -1] < 1) > 0.5
    assert np.median(np.abs(ordinary[:, -1] - 1)) > 0.1
    assert (weighted == (ordinary > 0)).all()
    assert weighted[:, -1].all()


def test_rare_long_episodes_supply_an_eighth_of_that_mean(lesson):
    table = gym.make("mfrl/InfiniteVariance-v0").unwrapped.table
    outcomes = table.outcomes[: table.first[-2]]
    stays = outcomes["probability"][~outcomes["terminated"]].sum()
    pays = outcomes["probability"][outcomes["reward"] == 1].sum()
    lengths, policies = np.arange(1, 300), arrays([[1.0, 0]], [[0.5, 0.5]])
    chance = 0.5**lengths * stays ** (lengths - 1) * pays
    weight = np.array([lesson.tail_weights(*np.zeros((2, k), int), *policies)[0] for k in lengths])
    assert chance @ weight == approx(1)
    assert chance[20:] @ weight[20:] == approx(0.12, abs=0.005)
    assert chance[20:].sum() == approx(1e-8, rel=0.1)


def test_the_weight_gathers_in_a_few_episodes_as_the_quiz_grows(lesson):
    top_ten = {t: about["share"][0][9] for t, about in lesson.spread.items()}
    assert lesson.your_size == approx(1024 / 1.36**10)
    assert top_ten[10] == approx(1 / 3, abs=0.03)
    assert top_ten[20] > 0.5
    assert lesson.spread[10]["effective"] == approx(50, abs=5)
    assert lesson.spread[40]["effective"] == approx(4.5, abs=1)
    assert 1000 * (lesson.your_size / 1024) ** 4 == approx(0.005, abs=5e-4)


def test_per_decision_returns_are_unbiased_and_less_noisy_but_still_exponentially_so(lesson):
    assert [np.mean(x) for x in lesson.your_returns] == approx(0.8 * np.arange(1, 11))
    assert lesson.your_variances == approx(lesson.variances["per-decision"][:10])
    rewards, ratios = lesson.all_quizzes(10)
    assert lesson.variances["ordinary"][9] == approx(np.var(ratios.prod(1) * rewards.sum(1)))
    assert [curve[9] for curve in lesson.variances.values()] == approx([1865, 279, 1.6], rel=1e-3)
    ordinary, per_decision = (np.array(lesson.variances[k]) for k in ("ordinary", "per-decision"))
    assert (per_decision[1:] < ordinary[1:]).all()
    assert (per_decision[1:] > 1.36 * per_decision[:-1]).all()


def test_only_the_right_limits_give_the_action_value_without_needless_noise(lesson):
    targets = lesson.weighted_targets
    assert [x.mean() for x in targets.values()] == approx([3.4, 5.44, 3.1, 3.4, 3.4])
    assert targets["Expected Sarsa, ending a step late"].var() > targets["Expected Sarsa"].var()


def test_three_steps_of_q_learning_under_four_uniform_actions_have_weights_of_variance_15(lesson):
    paths = product([4.0, 0, 0, 0], repeat=4)
    weights = [lesson.n_step_weights(np.array(rho), n=3, expected=True)[0] for rho in paths]
    assert (set(weights), np.mean(weights), np.var(weights)) == ({0, 16}, 1, 15)


def test_control_nearly_solves_blackjack_from_coin_tosses(lesson):
    assert lesson.coin_value == approx(-0.40, abs=0.005)
    assert lesson.best_value == approx(-0.047, abs=0.0005)
    assert 0 < lesson.best_value - lesson.progress[0][-1] < 0.005


def test_ten_times_the_data_teaches_about_three_more_questions(lesson):
    truth = 20 - np.arange(20)
    learned = (np.abs(lesson.tails[0] - truth) < 0.1 * truth).sum(axis=1)
    assert np.diff(learned) == approx([3, 3], abs=1)
    assert (lesson.tails[0][:, 0] < 15).all()
    assert lesson.your_tail[-4:] == approx(truth[-4:], abs=0.1)


def test_the_first_quiz_updates_its_own_answer_in_every_state(lesson):
    _, answers, _ = first = lesson.quiz_log[0]
    q = lesson.greedy_action_values([first], np.zeros((20, 2)), np.full((20, 2), 0.5), gamma=1.0)
    assert q[np.arange(20), answers] == approx(answers[::-1].cumsum()[::-1])
    assert not q[answers == 0, 1].any()


def test_the_librarys_examples_find_the_quizzes_value_and_answers(lesson):
    assert lesson.v.mean() == approx(4, abs=0.03)
    ordinary = np.sqrt(lesson.variances["ordinary"][4] / 1000)
    assert lesson.v.std() / ordinary == approx(0.2, abs=0.05)
    assert lesson.learned.q[0].argmax(axis=1).tolist() == [1] * 5
