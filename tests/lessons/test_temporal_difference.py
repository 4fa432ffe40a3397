"""Each number and ranking that the temporal-difference lesson states."""

import numpy as np
import pytest
from pytest import approx

from mfrl_utils.checks.cases import Script

ON_PAPER = tuple(map(np.array, ([0, 0, 1, 0], [1.0, 3, 4, 2], [1, 1, 1, 0], [0, 0, True, True])))


@pytest.fixture
def lesson(run_lesson):
    return run_lesson("02_temporal_difference")


def walk_td_errors(lesson, v):
    errors = lesson["episode_td_errors"]
    return np.concatenate([errors(v, *walk, gamma=1, terminated=True) for walk in lesson["walks"]])


def test_the_examples_to_do_on_paper_are_right(lesson):
    def call(name, *arrays, **keywords):
        return lesson[name](*map(np.array, arrays), **keywords)

    update = call("constant_alpha_update", [0.0, 4], [0, 1, 0], [8, 0, 6], alpha=0.25)
    assert update == approx([3, 3])
    for terminated, errors, table in ((True, [1, -1], [2.5, 3.5]), (False, [1, 1], [2.5, 4.125])):
        episode = [2.0, 4], [0, 1, 1], [1, 3]
        assert call("episode_td_errors", *episode, gamma=0.5, terminated=terminated) == approx(
            errors
        )
        env = Script(2, 1, [(0, [(1, 1.0, False, False), (0, 3.0, terminated, not terminated)])])
        rates = {"episodes": 1, "alpha": 0.5, "gamma": 0.5}
        assert lesson["td_prediction"](env, lambda s: 0, np.array([2.0, 4]), **rates) == approx(
            table
        )
    assert call("partial_td_sums", [1, -1, 4], gamma=0.5) == approx([1, 0.5, 1.5])
    update = call("mc_update_from_td_errors", [0.0] * 3, [0, 1, 2], [1] * 3, alpha=1, gamma=0.9)
    assert update == approx([2.71, 1.9, 1])
    model = [[0.25, 0.75]], [[[0.5], [0]]], [[1, 6]]
    assert call("bellman_errors", [4], *model, gamma=0.5) == approx([1])
    assert call("batch_td_sweep", [1.0, 2], *ON_PAPER, alpha=0.1, gamma=0.5) == approx([1.5, 2.2])
    onward, mean_rewards = call("fit_model", *ON_PAPER, n_states=2)
    assert onward == approx(np.array([[0, 2 / 3], [0, 0]]))
    assert mean_rewards == approx([2, 4])
    assert call("certainty_equivalence", *ON_PAPER, n_states=2, gamma=0.75) == approx([4, 4])


def test_a_constant_step_size_leaves_a_bias_and_a_floor_of_noise(lesson):
    assert lesson["after_ten"] == approx(0.651, abs=5e-4)
    estimates, variance = lesson["coin_estimates"], 0.1 / 1.9 / 4
    assert estimates.var() == approx(0.013, abs=0.002)
    assert estimates.mean() == approx(0.5 - 0.5 * 0.9**60, abs=4 * np.sqrt(variance / 2000))
    assert estimates.var() == approx(variance, rel=4 * np.sqrt(2 / 2000))


def test_the_td_target_has_a_ninth_of_the_variance_and_the_bias_of_the_table(lesson):
    assert lesson["true_values"] == approx(np.arange(1, 6) / 6)
    right, zeros = lesson["targets"].values()
    for name, variance in (("return", 1 / 4), ("TD target", 1 / 36)):
        assert right[name][0] == approx(0.5, abs=4 * np.sqrt(variance / 2000))
        assert right[name][1] == approx(variance, rel=0.01)
    assert zeros["return"] == approx(right["return"])
    assert zeros["TD target"] == approx([0, 0])


def test_only_the_last_partial_sum_is_the_mc_error(lesson):
    assert np.isclose(lesson["sums"], 0.9**8 - 0.1).tolist() == [False] * 8 + [True]


def test_the_lemma_fails_on_an_endless_task_without_discounting(lesson):
    endless = np.ones(1), np.zeros(51, int), np.zeros(50)
    assert not lesson["episode_td_errors"](*endless, gamma=1, terminated=False).any()


def test_the_two_mc_updates_differ_only_at_revisits_and_by_alpha_squared(lesson):
    assert np.flatnonzero(np.isclose(lesson["from_errors"], lesson["from_returns"])).tolist() == [
        0,
        4,
    ]

    def gap(alpha):
        start = lesson["guess"], lesson["route"][:-1]
        offline = lesson["mc_update_from_td_errors"](
            *start, lesson["deltas"], alpha=alpha, gamma=0.9
        )
        in_turn = lesson["constant_alpha_update"](*start, 0.9 ** np.arange(9)[::-1], alpha=alpha)
        return np.abs(offline - in_turn).max()

    assert gap(0.01) / gap(0.001) == approx(100, rel=0.02)


def test_true_values_have_td_errors_but_no_bellman_errors(lesson):
    true_values, model = lesson["true_values"], lesson["walk_model"]
    assert np.abs(walk_td_errors(lesson, true_values)) == approx(1 / 6)
    assert lesson["bellman_errors"](true_values, *model, gamma=1) == approx(np.zeros(5))


def test_a_flat_table_has_errors_at_the_ends_only(lesson):
    flat = np.full(5, 0.5)
    errors = lesson["bellman_errors"](flat, *lesson["walk_model"], gamma=1)
    assert errors == approx([-0.25, 0, 0, 0, 0.25])
    assert set(lesson["left_states"][walk_td_errors(lesson, flat) != 0]) == {0, 4}


def test_the_value_error_is_at_most_ten_bellman_errors(lesson):
    assert 1 < max(lesson["ratios"]) <= 10


def test_without_discounting_the_longest_expected_episode_bounds_the_ratio(lesson):
    model = lesson["walk_model"]
    steps_left = np.linalg.solve(np.eye(5) - model[1][:, 0], np.ones(5))
    assert steps_left.max() == approx(9)
    for gap in [steps_left, *np.random.default_rng(0).normal(size=(100, 5))]:
        errors = lesson["bellman_errors"](lesson["true_values"] + gap, *model, gamma=1)
        assert np.abs(gap).max() <= 9 * np.abs(errors).max() + 1e-9


@pytest.mark.parametrize(("twelfths", "score"), [((2, 4, 6, 8, 10), 36), ((4, 5, 6, 7, 8), 54)])
def test_a_flatter_table_has_smaller_squared_td_errors_than_the_truth(lesson, twelfths, score):
    visits = np.linalg.inv(np.eye(5) - lesson["walk_model"][1][:, 0])[2]
    squares = np.diff([0, *np.divide(twelfths, 12), 1]) ** 2
    assert np.average((squares[:-1] + squares[1:]) / 2, weights=visits) == approx(1 / score)


def test_the_first_episode_moves_one_end_state_and_a_hundred_come_near_the_truth(lesson):
    moved = np.abs(lesson["learned"][1] - 0.5)
    assert sorted(moved) == approx([0, 0, 0, 0, 0.05])
    assert moved.argmax() in (0, 4)
    assert np.sqrt(np.mean((0.5 - lesson["true_values"]) ** 2)) == approx(0.236, abs=5e-4)
    assert 0 < np.sqrt(np.mean((lesson["learned"][100] - lesson["true_values"]) ** 2)) < 0.15


def test_only_a_shrinking_step_size_keeps_improving(lesson):
    overwriting, constant, shrinking = (mean for mean, _ in lesson["long_run"].values())
    assert overwriting[-4:] == approx(0.33, abs=0.01)
    assert constant[-4:] == approx(0.04, abs=0.006)
    assert (shrinking[-4:] < 0.9 * shrinking[-5:-1]).all()


def test_td_beats_both_forms_of_mc_on_the_walk_except_at_a_tiny_step_size(lesson):
    every, first, td = finals = [
        {alpha: mean[-1] for alpha, (mean, _) in curves.items()}
        for curves in lesson["walk_errors"].values()
    ]
    assert (every[0.1], first[0.1], td[0.1]) == approx((0.17, 0.09, 0.06), abs=0.012)
    assert every[0.01] < min(first[0.01], td[0.01]) - 0.02
    assert [min(errors.values()) for errors in finals] == approx([0.08, 0.06, 0.04], abs=0.008)


def test_td_follows_a_change_best_and_each_method_has_its_best_step_inside_the_grid(lesson):
    curves = [mean for mean, _ in lesson["tracking"].values()]
    assert [mean.min() for mean in curves] == approx([0.17, 0.13, 0.10], abs=0.008)
    assert all(0 < mean.argmin() < len(mean) - 1 for mean in curves)


def test_batch_td_gives_three_quarters_to_both_a_and_b(lesson):
    assert lesson["ab_tables"][-1] == approx([0.75, 0.75], abs=0.005)
    solved = lesson["certainty_equivalence"](*lesson["ab_batch"], n_states=2, gamma=1)
    assert solved == approx([0.75, 0.75])


def test_sweeps_converge_to_the_values_of_the_fitted_model(lesson):
    assert lesson["swept"] == approx(lesson["model_values"], abs=1e-7)


def test_batch_td_is_ahead_from_the_second_episode(lesson):
    mc, first_visit, td = (mean for mean, _ in lesson["batch_errors"].values())
    assert td[0] == approx(mc[0])
    assert (td[1:] < mc[1:]).all()
    assert (mc[-1], td[-1]) == approx((0.06, 0.04), abs=0.008)
    assert td[-1] < first_visit[-1] < mc[-1]
    assert all(0.5 < share < 0.9 for share in lesson["td_ahead"].values())


def test_only_mc_tells_the_two_starts_apart(lesson):
    for start, value in (("good", 1), ("bad", 0)):
        curves = lesson["corridor"][start]
        assert curves["MC"][0][-1] == approx(value, abs=0.005)
        assert curves["TD(0)"][0][-1] == approx(0.5, abs=0.02)


def test_only_td_survives_a_short_time_limit(lesson):
    results, exact = lesson["lake_results"], lesson["lake_value"]
    start = {method: result.v[:, 0].mean() for method, result in results.items()}
    assert exact == approx(0.542, abs=5e-4)
    assert (start["TD(0)"], start["batch TD"]) == approx((exact, exact), abs=0.03)
    assert start["batch MC"] < exact / 2
    assert np.mean(results["batch MC"].lengths == 30) > 0.5
