"""The numbers and rankings that the lesson on eligibility traces states."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from mfrl_utils.reference.lambda_returns import lambda_returns


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return SimpleNamespace(**run_lesson("04_eligibility_traces"))


def test_the_examples_of_traces(lesson):
    half, fading = {"gamma": 1.0, "lam": 0.5}, np.array([1.0, 2, 0])
    assert lesson.trace_from_visits([0, 1, 0], 3, **half) == approx([1.25, 0.5, 0])
    assert lesson.accumulating_trace(fading, 1, **half) == approx([0.5, 2, 0])
    assert lesson.dutch_trace(fading, 1, alpha=0.25, **half) == approx([0.5, 1.75, 0])
    rows = lesson.replacing_trace_history([0, 1, 0], 3, **half)
    assert rows.tolist() == [[1, 0, 0], [0.5, 1, 0], [1, 0.5, 0]]
    log = [0, 1, 1], [1, 2, 4], [False, False, True], [False, True, False]
    assert lesson.credit_from_log(*log, 2, **half) == approx([2, 6])


def test_the_examples_of_updates(lesson):
    rates = {"alpha": 0.5, "gamma": 1.0, "lam": 0.5}
    v, states, rewards = np.zeros(2), [0, 1, 0, 1], [4, 0, 8]
    assert lesson.offline_td_lambda(v, states, rewards, **rates, terminated=True) == approx([7, 2])
    for h, expected in enumerate([[2, 0], [2.5, 1], [5.625, 2.5]], 1):
        got = lesson.true_online_update(v, states[: h + 1], rewards[:h], **rates, terminated=h == 3)
        assert got == approx(expected)
    step = np.array([0.0, 1, 4]), np.array([1.0, 0, 0]), 1, 1.0, 2
    got = lesson.td_lambda_step(*step, alpha=0.5, gamma=0.5, lam=0.8, terminated=False)
    assert np.ravel(got) == approx([0.4, 2, 4, 0.4, 1, 0])


def test_the_ideal_learners_example(lesson):
    rewards, rates = np.array([4.0, 0, 8]), {"gamma": 1.0, "lam": 0.5}
    tables = lesson.experiments.online_forward_view(
        np.zeros(2), [0, 1, 0, 1], rewards, alpha=0.5, **rates
    )
    assert tables.tolist() == [[2, 0], [2.5, 1], [5.625, 2.5]]
    guesses = [0.0, tables[0, 0], tables[1, 1]]
    for h, targets in enumerate([[4], [5, 2], [6.5, 5, 8]], 1):
        assert lambda_returns(rewards[:h], guesses[:h], h == 3, 1.0, 0.5) == approx(targets)


def test_the_dutch_traces_recursion_matches_its_sum(lesson):
    traces, by_sum, visits = np.zeros(5), np.zeros(5), lesson.visits
    for k, state in enumerate(visits):
        traces = lesson.dutch_trace(traces, state, alpha=0.3, gamma=0.9, lam=0.8)
        by_sum[state] += 0.72 ** (len(visits) - 1 - k) * 0.7 ** np.sum(visits[k + 1 :] == state)
    assert traces == approx(by_sum)


def test_the_recursion_matches_the_definition_and_the_library(lesson):
    assert lesson.history[-1] == approx(lesson.by_definition)
    assert 2 < lesson.histories[0.8][8, 2] == lesson.histories[0.8].max() < 2.3
    assert np.array(lesson.history[1:]) == approx(lesson.histories[0.8])


def test_one_reward_reaches_only_e_at_lambda_0_and_mostly_c_at_lambda_1(lesson):
    gains = {lam: 0.1 * history[-1] for lam, history in lesson.histories.items()}
    assert gains[0.0] == approx([0, 0, 0, 0, 0.1])
    assert gains[1.0] == approx([0.1, 0.3, 0.4, 0.3, 0.2])
    assert set(np.argsort(gains[0.8])[-2:]) == {3, 4}
    episode = np.zeros(5), lesson.route, lesson.route_rewards
    for lam, gain in gains.items():
        learned = lesson.offline_td_lambda(*episode, alpha=0.1, gamma=1, lam=lam, terminated=True)
        assert learned == approx(gain)


def test_the_offline_gap_is_rounding_and_the_online_gap_is_of_order_alpha_squared(lesson):
    assert lesson.gaps["offline"].max() < 1e-13
    assert np.abs(lesson.yours - lesson.forward).max() < 1e-13
    assert lesson.alphas[3] == approx(10 * lesson.alphas[0])
    assert lesson.gaps["online"][3] / lesson.gaps["online"][0] == approx(100, rel=0.05)


def test_most_of_td_0s_handicap_is_its_step_size_and_the_mean_table_hides_the_variance(lesson):
    def errors(tables):
        return np.sqrt(np.mean((tables - lesson.true_values) ** 2, axis=-1))

    handicapped, tuned, traced = lesson.learned.values()
    assert np.abs(handicapped.mean(axis=0)[7:12]).max() < 0.02
    slow, quick, with_traces = (errors(runs).mean() for runs in lesson.learned.values())
    assert slow > 1.4 * with_traces
    assert abs(quick - with_traces) < (slow - with_traces) / 2
    assert errors(traced.mean(axis=0)) < min(errors(tuned.mean(axis=0)), with_traces) / 1.5
    assert traced.var(axis=0).mean() > tuned.var(axis=0).mean()


def test_the_step_sizes_of_that_comparison_are_about_the_best_of_the_sweep(lesson):
    sweep = lesson.sweeps["accumulating"]
    best = dict(zip(sweep["settings"], sweep["alphas"][np.nanargmin(sweep["mean"], axis=1)]))
    assert (best[0], best[0.8]) == approx((0.8, 0.3), abs=0.06)


def test_td_1_is_monte_carlo_only_offline(lesson):
    expected = {"offline accumulating": 0.6, "online accumulating": 0.51, "offline replacing": 0.3}
    assert lesson.at_one == approx(expected)


def test_the_two_traces_of_c_part_at_its_second_visit(lesson):
    accumulating, replacing = map(np.array, lesson.traces_of_c.values())
    second = np.flatnonzero(lesson.visits == 2)[1]
    assert np.flatnonzero(~np.isclose(accumulating, replacing))[0] == second
    assert accumulating.max() > 2
    assert replacing.max() == 1


def test_only_true_online_td_lambda_matches_the_ideal_past_the_first_revisit(lesson):
    assert lesson.ideal_gaps["true online"].max() < 1e-13
    assert lesson.curves["your true online TD(λ)"].max() < 1e-13
    revisit = next(t for t, state in enumerate(lesson.states) if state in lesson.states[:t])
    assert lesson.ideal_gaps["online accumulating"][:revisit].max() < 1e-13
    assert lesson.ideal_gaps["online accumulating"][revisit:].min() > 1e-4


def test_the_best_errors_of_the_sweeps(lesson):
    best = {
        kind: dict(zip(sweep["settings"], np.nanmin(sweep["mean"], axis=1)))
        for kind, sweep in lesson.sweeps.items()
    }
    for kind, errors in best.items():
        assert lesson.sweeps[kind]["mean"][0] == approx(lesson.sweeps["replacing"]["mean"][0])
        assert errors[0] == approx(0.35, abs=0.01)
        assert 0.235 < errors[0.8] < 0.275 < min(errors[0], errors[1])
    for lam in (0.9, 0.95, 1):
        assert min(best, key=lambda kind: best[kind][lam]) == "replacing"


def test_only_accumulating_traces_diverge_and_sooner_as_lambda_grows(lesson):
    sweep = lesson.sweeps["accumulating"]
    onsets = [sweep["alphas"][row > 0][0] for row in sweep["diverged"][sweep["settings"] >= 0.9]]
    assert onsets[0] > onsets[1] > onsets[2]
    assert not lesson.sweeps["replacing"]["diverged"].any()
    assert not lesson.sweeps["true online"]["diverged"].any()


@pytest.mark.parametrize(("trace", "factor"), [("accumulating", -4), ("replacing", 0.5)])
def test_a_long_stay_multiplies_the_error_as_the_model_answer_says(lesson, trace, factor):
    stay = [1.0], np.zeros(301, int), np.zeros(300)
    v = lesson.experiments.backward_view(f"online {trace}", *stay, alpha=0.5, gamma=1, lam=0.9)
    assert v == approx([factor])


def test_the_library_finds_the_value_beside_the_goal(lesson):
    means = [mean for mean, _ in lesson.beside_goal.values()]
    assert means == approx([lesson.lake_value] * 2, abs=0.03)
