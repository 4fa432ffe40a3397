"""The numbers and rankings in the prose of the lesson on deep Q-learning."""

from itertools import product

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pytest import approx

from mfrl_utils.checks.cases import Script
from mfrl_utils.experiments import deep_q as experiments
from mfrl_utils.plots.deep_q import cartpole_animation
from tests.answers import namespace_with
from tests.browser import CHROMIUM, needs_chromium

A = np.array
AT_24_000 = 5


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return run_lesson("07_deep_q")


def test_the_examples_on_paper_are_right():
    f = namespace_with("07_deep_q")
    weights = A([[1, -1], [2, 1]]), A([0, -1]), A([[3, 2]]), A([0.5])
    assert f["network_values"](A([[1, 2]]), weights).tolist() == [[6.5]]
    gradient = [part.tolist() for part in f["network_gradient"](A([1, 2]), 0, weights)]
    assert gradient == [[[0, 0], [2, 4]], [0, 2], [[0, 3]], [1]]
    rates = {"alpha": 0.1, "gamma": 0.5, "terminated": False}
    step = f["semi_gradient_step"](A([1, 2]), A([1, 0.5]), 1, A([0, 3]), **rates)
    assert step == approx([1.2, 2.1])
    buffers = [f["replay_append"](["a", "b"], "b", capacity=k) for k in (3, 2)]
    assert buffers == [["a", "b", "b"], ["b", "b"]]
    batch = A([1, 2]), A([[2, 6], [8, 4]]), A([0, 1]), A([False, True])
    for rule, first in {"q_learning": 4, "sarsa": 2, "expected_sarsa": 3.5}.items():
        assert f["batch_targets"](*batch, rule=rule, gamma=0.5, epsilon=0.5) == approx([first, 2])
    assert f["batch_loss"](A([[1, 5], [2, 0]]), A([1, 0]), A([7, 2])) == 1
    env = Script(1, 1, [(0, [(0, r, False, r == 2) for r in (4, 8, 2)])])
    settings = {"episodes": 1, "alpha": 0.5, "gamma": 0.5, "capacity": 2, "target_every": 2}
    assert f["linear_dqn"](env, lambda _: 0, A([[1.0]]), A([[0.0]]), **settings) == [[5.5]]
    for terminated, discounts in ((True, [0.25, 0, 0]), (False, [0.25, 0.25, 0.5])):
        windows = f["sliding_windows"](A([1, 2, 4]), n=2, gamma=0.5, terminated=terminated)
        assert np.array_equal(windows, [[2, 4, 4], discounts, [2, 3, 3]])
    assert f["double_dqn_targets"](A([1]), A([[3, 5]]), A([[8, 2]]), A([False]), gamma=0.5) == [2]


def test_the_gradient_checks_gap_is_proportional_to_the_distance_until_rounding_wins(lesson):
    etas, gaps = lesson["etas"], A(lesson["gaps"])
    ratios = (gaps / etas)[(etas > 1e-6) & (etas < 1e-3)]
    assert ratios == approx(ratios[0], rel=0.02)
    assert gaps.min() < 1e-5 < gaps[:4].max()


def test_one_step_changes_every_value_and_some_by_more_than_the_one_aimed_at(lesson):
    spread = lesson["spread"]
    assert spread[lesson["line"][:, 0].round(6) == 1] == approx(0.1, abs=0.005)
    assert spread.all()
    assert spread.max() > 0.12


def test_both_networks_learn_the_walk(lesson):
    for mean, _ in lesson["walk"]["learned"].values():
        assert mean == approx(np.arange(1, 6) / 6, abs=0.1)


def test_aggregated_states_give_mc_the_least_squares_fit_and_td_a_flatter_fixed_point(lesson):
    limits, groups = lesson["staircases"], np.repeat(range(5), [4, 4, 3, 4, 4])
    mc, td = limits["values"].values()
    visits, features = 10.0 - np.abs(np.arange(19) - 9), np.eye(5)[groups]
    assert np.bincount(groups, visits * (mc - limits["exact"])) == approx(np.zeros(5))

    weights, mean_update = td[np.unique(groups, return_index=True)[1]], np.zeros(5)
    for state, move in product(range(19), (-1, 1)):
        leaves = not 0 <= state + move < 19
        step = features[state], move if leaves else 0, features[(state + move) % 19]
        after = lesson["semi_gradient_step"](weights, *step, alpha=1, gamma=1, terminated=leaves)
        mean_update += visits[state] * (after - weights)
    assert mean_update == approx(np.zeros(5), abs=1e-9)
    assert np.ptp(td) < np.ptp(mc)
    assert limits["errors"]["gradient MC"] < limits["errors"]["semi-gradient TD"]


def test_only_the_semi_gradient_finds_the_forks_values(lesson):
    assert lesson["semi"] == approx([0.5, 1, 0])
    assert lesson["residual"] == approx([0.5, 0.75, 0.25])


def test_bairds_errors_match_independent_figures():
    errors = experiments.baird_errors(gamma=0.99, alpha=0.01, sweeps=5000)
    known = [5.31843157, 5.42884330, 19.54552733, 581.35510486, 9209765.0139]
    assert errors[[0, 1, 100, 1000, 5000]] == approx(known, rel=1e-6)


def test_the_students_step_reaches_bairds_known_weights(lesson):
    x, w = lesson["X"], lesson["start"]
    settings = {"alpha": 0.01, "gamma": 0.99, "terminated": False}
    for _ in range(1000):
        w = np.mean([lesson["semi_gradient_step"](w, row, 0, x[6], **settings) for row in x], 0)
    assert w == approx([114.433716] * 6 + [6.85003, 335.001209], rel=1e-6)
    assert lesson["yours"] == approx(lesson["baird"][0.99]["shared weights"])


def test_shared_weights_diverge_from_a_discount_of_0_9_and_a_table_never_does(lesson):
    for gamma, errors in lesson["baird"].items():
        shared = errors["shared weights"]
        assert errors["table"].max() < 12
        assert (shared[-1] < 0.1) == (gamma <= 0.8)
        assert (shared[-1] > 100) == (gamma >= 0.9)
        assert shared.max() > shared[0]
        turns = np.count_nonzero(np.diff(np.sign(np.diff(shared))))
        assert (turns >= 3) == (gamma < 0.99)
    slowest = lesson["baird"][0.85]["shared weights"]
    assert slowest[-1] == approx(slowest[0], rel=0.05)
    assert experiments.baird_errors(gamma=0.85, alpha=0.01, sweeps=30_000)[-1] < 1e-3
    assert lesson["baird"][0.99]["shared weights"][-1] > 1e6
    assert experiments.baird_errors(gamma=0.99, alpha=1, sweeps=9000, table=True)[-1] < 1e-3


def drift_of_two_estimates(lesson, gamma):
    """Return the lesson's matrix M, measured from sweeps of the semi-gradient step."""
    x, rates = lesson["X"], {"alpha": 1, "gamma": gamma, "terminated": False}
    columns = []
    for estimates in ([1] * 6 + [0], [0] * 6 + [1]):
        w = np.linalg.pinv(x) @ estimates
        change = sum(lesson["semi_gradient_step"](w, row, 0, x[6], **rates) - w for row in x)
        columns.append((x @ change)[[0, 6]])
    return np.transpose(columns)


def test_bairds_drift_has_the_stated_matrix_and_is_complex_on_the_slider_but_for_0_99(lesson):
    for gamma in lesson["gammas"]:
        drift = drift_of_two_estimates(lesson, gamma)
        assert drift == approx(A([[-10, 12 * gamma - 2], [-12, 17 * gamma - 5]]))
        assert np.linalg.det(drift) == approx(26 * (1 - gamma))
        assert np.iscomplex(np.linalg.eigvals(drift)).all() == (gamma < 0.99)


def test_bairds_drift_turns_unstable_at_fifteen_seventeenths(lesson):
    below, above = (
        np.linalg.eigvals(drift_of_two_estimates(lesson, 15 / 17 + shift)).real
        for shift in (-1e-6, 1e-6)
    )
    assert below.max() < 0 < above.min()


def test_the_two_states_are_stable_once_the_second_gets_a_fifth_as_many_updates(lesson):
    def change(x, terminated):
        rates = {"alpha": 1, "gamma": 0.9, "terminated": terminated}
        return lesson["semi_gradient_step"](A([1.0]), A([x]), 0, A([2.0]), **rates)[0] - 1

    assert (change(1, False), change(2, True), change(1, True)) == approx((0.8, -4, -1))


def test_both_learners_pass_every_probe(lesson):
    table = [1, -1, 1, 0.8, 1, 0.8, 0.8, 0, 1, 5]
    learned, true = (np.concatenate(q, axis=None) for q in zip(*lesson["probes"].values()))
    assert true == approx(table)
    assert learned == approx(table, abs=0.05)
    assert lesson["probed"] == approx(table, abs=0.05)


def test_stored_actions_bias_sarsa_and_windows_but_not_the_other_two(lesson):
    values = lesson["free_step"]
    assert values["deep Q-learning"] == approx(1, abs=0.005)
    assert values["Deep Expected Sarsa"] == approx(0.95, abs=0.005)
    assert values["Deep Sarsa"] == approx(0.8, abs=0.05)
    assert values["2-step deep Q-learning"] == approx(0.8, abs=0.05)


def test_the_stored_second_actions_pay_what_the_question_works_out(lesson):
    assert lesson["stored"] == approx(1 - 0.325 / 2, abs=0.015)


def test_the_double_targets_bias_rises_from_none_to_that_of_the_maximum(lesson):
    bias = 1.5388  # The mean of the largest of ten standard normal variables.
    assert lesson["single"].mean(axis=1) == approx(bias, abs=0.05)
    assert np.mean(lesson["double"], axis=1) == approx(bias * lesson["correlations"], abs=0.06)


def test_all_four_learners_balance_the_pole_and_ten_steps_learn_soonest(lesson):
    *others, windows = lesson["cartpole"].values()
    assert windows["steps"][AT_24_000] == 24_000
    assert (windows["greedy"] >= 475).sum() >= 10
    for result in others:
        assert (result["greedy"] >= 475).sum() > 6
        assert windows["mean"][AT_24_000] > result["mean"][AT_24_000] + 50


def test_one_step_q_learning_explores_worst_and_values_the_start_above_what_is_possible(lesson):
    q_learning, *others = lesson["cartpole"].values()
    assert q_learning["mean"][-3:].mean() < min(result["mean"][-3:].mean() for result in others)
    assert (q_learning["values"] > 100).all()


def test_expected_sarsa_values_the_start_near_the_most_possible_and_sarsa_lower(lesson):
    sarsa, expected = (
        np.median(lesson["cartpole"][name]["values"])
        for name in ("Deep Sarsa", "Deep Expected Sarsa")
    )
    assert sarsa < expected == approx(100, abs=10)


def test_a_quick_refresh_or_none_starts_sooner_and_inflates_the_values(lesson):
    plain, double, quick, unfrozen = lesson["ablation"].values()
    for loose in (quick, unfrozen):
        assert loose["mean"][AT_24_000] > max(plain["mean"][AT_24_000], double["mean"][AT_24_000])
        assert np.median(loose["values"]) > 175
    assert max(quick["values"].max(), unfrozen["values"].max()) > 400
    for frozen in (plain, double):
        assert 100 < np.median(frozen["values"]) < 175
    assert double["mean"].mean() < 1.2 * plain["mean"].mean()


def test_ten_steps_owe_much_of_their_lead_to_the_slow_refresh(lesson):
    plain, quick, windows = (
        (lesson["cartpole"] | lesson["ablation"])[name]["mean"][AT_24_000]
        for name in ("deep Q-learning", "refresh every 25", "10-step deep Q-learning")
    )
    assert quick - plain > (windows - plain) / 3


def test_the_animation_is_small_and_shows_a_long_episode(lesson):
    assert len(lesson["episode"]) > 300
    assert len(cartpole_animation(lesson["episode"], "A cart.")) < 30_000


@pytest.mark.slow
@needs_chromium
def test_the_animation_moves_until_it_is_paused(lesson):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_content(cartpole_animation(lesson["episode"], "A cart."))
        states = "document.getAnimations().map(animation => animation.playState)"
        assert page.evaluate(states) == ["running"] * 2
        page.get_by_label("Pause").check()
        assert page.evaluate(states) == ["paused"] * 2
