"""Every number and ranking that the control lesson states."""

import re
from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.plots.control import greedy_route
from tests.answers import cells_of, namespace_with

approx = pytest.approx


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return run_lesson("05_control")


def two_rooms():
    a = [[(1.0, 0, -8.0, True)], [(1.0, 1, 0.0, False)]]
    b = [[(1.0, 0, 0.0, False)], [(1.0, 1, 8.0, True)]]
    return TableEnv(Table.of([a, b], start=[1.0, 0.0]))


def test_the_optimal_values_of_the_two_rooms():
    assert mfrl.optimal_action_values(two_rooms(), gamma=0.5) == approx(np.array([[-8, 4], [2, 8]]))


def test_without_a_discount_a_greedy_policy_can_circle_and_the_rooms_have_other_solutions(lesson):
    assert mfrl.optimal_action_values(two_rooms(), gamma=1) == approx(np.array([[-8, 8], [8, 8]]))
    too_high = np.array([[-8.0, 9], [9, 8]])
    settings = {"episodes": 50, "alpha": 1, "gamma": 1, "epsilon": 1}
    learned = lesson["q_learning"](two_rooms(), too_high, **settings, rng=np.random.default_rng(0))
    assert learned == approx(too_high)


@pytest.mark.parametrize(
    ("learner", "table"), [("sarsa", [[-6, 1], [-2, 4]]), ("q_learning", [[-6, 3], [1.5, 4]])]
)
def test_the_episode_traced_by_hand(lesson, monkeypatch, learner, table):
    choices = iter([1, 0, 0, 0])  # Sarsa also chooses after the last step.
    monkeypatch.setitem(lesson, "epsilon_greedy", lambda *_, **__: next(choices))
    settings = {"episodes": 1, "alpha": 0.5, "gamma": 1.0, "epsilon": 0.1, "rng": None}
    assert lesson[learner](two_rooms(), np.array([[-4.0, 2], [0, 4]]), **settings).tolist() == table


def test_action_values_hold_the_lookahead_and_average_to_the_state_value(lesson):
    assert lesson["lookahead"] == approx(lesson["q_uniform"][14])
    assert lesson["q_uniform"].mean(axis=1) == approx(lesson["v_uniform"])


def test_only_improving_after_every_step_ends_on_the_shortest_route(lesson):
    (every_step, _), *rounds = lesson["optimism"]
    assert mfrl.optimal_values(lesson["cliff"], gamma=1)[36] == approx(-13)
    assert (every_step[99:] == 13).all()
    for steps, _ in rounds:
        assert steps[150] > 90
        assert 16 < steps[-1] < 25
        assert steps[-1] == approx(steps[-100], abs=2)


@pytest.mark.parametrize("period", [1, 3])
def test_single_runs_that_improve_between_episodes_end_four_or_six_steps_too_long(lesson, period):
    options = {"episodes": 1500, "improve_every": period, "runs": 50, "seed": 0}
    last = mfrl.optimistic_policy_iteration(lesson["cliff"], **options).lengths[:, -1]
    assert (last > 13).mean() > 0.9
    assert np.isin(last, [17, 19]).mean() > 0.6


def test_the_trap_holds_the_greedy_learner_and_a_tenth_leads_after_100_pulls(lesson):
    curves = lesson["trapped"]
    assert max(curves, key=lambda epsilon: curves[epsilon][0][8:12].mean()) == 0.1
    assert curves[0][0][-1] == approx(2 / 3, abs=4 * curves[0][1][-1])
    for epsilon in (0.1, 0.3):
        mean, error = curves[epsilon]
        assert mean[-1] == approx(0.8 - 0.2 * epsilon, abs=4 * error[-1])


def test_in_the_long_run_the_smallest_positive_epsilon_earns_most(lesson):
    trap, epsilons = lesson["experiments"].trap, lesson["epsilons"]
    late = [mean[-1000:].mean() for mean, _ in trap(epsilons, episodes=20_000, runs=50)]
    assert np.argmax(late) == 1


def test_only_random_ties_find_the_goal(lesson):
    assert lesson["found_goal"]["random"] > 0.97
    assert lesson["found_goal"]["first"] < 0.03


def test_exact_improvement_climbs_to_the_best_soft_policy(lesson):
    values = lesson["improving"]
    assert (np.diff(values, axis=0) > -1e-12).all()
    assert values[-1, 0] == approx(lesson["best_soft"])
    assert (round(values[0, 0], 3), round(values[-1, 0], 2)) == (0.014, 0.42)
    assert lesson["best_soft"] < lesson["best_of_all"]


def test_a_larger_epsilon_can_undo_the_improvement():
    values = [mfrl.epsilon_greedy_policy([0, 1], epsilon=epsilon)[1] for epsilon in (0.02, 0.2)]
    assert values == approx([0.99, 0.90])


def test_a_tuned_constant_matches_sample_means_and_both_fall_short_of_the_best_soft_policy(lesson):
    averaged, large, tuned, greedy = (runs[:, -4:].mean() for runs in lesson["lake_wins"].values())
    assert (averaged, tuned, large, greedy) == approx((0.35, 0.35, 0.2, 0.1), abs=0.05)
    assert max(averaged, tuned) < lesson["best_soft"]
    means, constant = (lesson["lake_wins"][name] for name in ("α = 1/N(s, a)", "α = 0.01"))
    assert np.mean(constant.mean(axis=0) < means.mean(axis=0)) > 0.5
    others = lesson["experiments"].monte_carlo_on_the_lake(
        constants=[0.003, 0.02], **lesson["lake_options"]
    )
    assert others["α = 0.003"][:, -4:].mean() < tuned - 0.1
    assert others["α = 0.02"][:, -4:].mean() < tuned + 0.03


def test_single_runs_on_the_lake_swing_lag_or_stick(lesson):
    averaged, large, _, greedy = (runs[:, -10:] for runs in lesson["lake_wins"].values())
    assert large.std(axis=1).mean() > 2 * averaged.std(axis=1).mean()
    assert averaged.mean(axis=1).min() < averaged.mean() - 0.07
    assert greedy.mean(axis=1).std() > 2 * greedy.std(axis=1).mean()


def test_the_targets_beside_the_cliff():
    values = np.array([-10, -10, -110, -10])
    policy = mfrl.epsilon_greedy_policy(values, epsilon=0.1)
    assert (policy[2], -1 + policy @ values) == approx((1 / 40, -13.5))


def test_under_random_behaviour_only_sarsa_misses_the_optimal_values(lesson):
    final = {name: mean[-1] for name, (mean, _) in lesson["distances"].items()}
    assert final.pop("Sarsa") == approx(np.sqrt(np.mean(lesson["gap"] ** 2)), rel=0.05)
    assert max(final.values()) < 0.015


def test_the_three_routes_on_the_cliff(lesson):
    routes = {name: greedy_route(lesson["cliff"], q) for name, q in lesson["typical"].items()}
    shapes = {name: (len(route) - 1, min(route) // 12) for name, route in routes.items()}
    assert shapes == {"Sarsa": (17, 0), "Expected Sarsa": (15, 1), "Q-learning": (13, 2)}
    sarsa, expected, q_learning = map(dict, lesson["route_lengths"].values())
    assert sarsa[17] > 50
    assert sarsa["never arrives"] == approx(100 / 6, abs=11)
    assert min(expected[15], q_learning[13]) > 95


def test_the_readers_own_settings_put_q_learning_on_the_edge_and_sarsa_away_from_it(lesson):
    def steps(learn):
        tables = learn(lesson["cliff"], **lesson["settings"], runs=100, seed=0).q
        return np.array([len(greedy_route(lesson["cliff"], q)) - 1 for q in tables])

    assert (steps(mfrl.q_learning) == 13).mean() > 0.97
    assert np.isin(steps(mfrl.sarsa), [15, 17, 19]).mean() > 0.8


def test_online_returns_on_the_cliff(lesson):
    half, whole = (
        {name: mean[-10:].mean() for name, (mean, _) in lesson["online"][alpha].items()}
        for alpha in (0.5, 1.0)
    )
    assert half == approx({"Sarsa": -27, "Expected Sarsa": -21, "Q-learning": -50}, abs=3)
    assert half["Expected Sarsa"] > half["Sarsa"]
    assert whole.pop("Sarsa") < min(whole.values())
    assert whole == approx({name: half[name] for name in whole}, abs=4)
    assert list(lesson["levels"].values()) == approx([-20.70767739866937, -50.80004766676946])


def test_the_order_on_the_cliff_holds_when_each_learner_has_its_best_step_size(lesson):
    sarsa, expected, q_learning = (
        max(curves[name][0].mean() for curves in lesson["online"].values())
        for name in ("Sarsa", "Expected Sarsa", "Q-learning")
    )
    assert expected > sarsa > q_learning


def test_only_steps_that_meet_both_conditions_remove_the_error(lesson):
    fixed, harmonic, summable = lesson["squared_errors"].values()
    assert fixed[0][-1] == approx(0.25 * 0.1 / 1.9, abs=4 * fixed[1][-1])
    assert harmonic[0][-1] == approx(0.25 / 3000, abs=4 * harmonic[1][-1])
    assert summable[0][-1] > 0.25**2 - 4 * summable[1][-1]
    assert summable[0][-1] == approx(0.07, abs=0.015)


def test_without_noise_q_learning_converges_at_a_step_size_of_one(lesson):
    cliff = lesson["endless_cliff"]
    q = mfrl.q_learning(cliff, episodes=300, alpha=1.0, epsilon=1.0, seed=0).q[0]
    assert q[:37] == approx(mfrl.optimal_action_values(cliff, gamma=1.0)[:37])


def test_exploration_that_fades_by_episode_can_miss_the_prize_for_ever(lesson):
    by_episode, by_visit, by_root = (mean[-1] for mean, _ in lesson["missed"].values())
    assert (by_episode, by_visit) == approx((0.637, 0.3), abs=0.06)
    assert by_root < 0.02


def test_one_table_is_biased_upwards_and_two_are_not(lesson):
    (single, _), (double, error) = lesson["biases"].values()
    coins = np.array(list(product((-1.0, 1.0), repeat=2)))
    assert lesson["mean_target"](coins, coins, [2])[0] == approx(0.5)
    assert (np.diff(single) > 0).all()
    assert (np.abs(double) < 4 * error).all()


def test_q_learning_learns_to_gamble(lesson):
    (single, _), (double, _) = lesson["casino"].values()
    assert single.max() > 0.9
    assert 0.5 < double.max() < 0.65
    assert (single[99], double[99]) == approx((0.6, 0.1), abs=0.045)


def test_a_larger_step_size_narrows_the_casinos_gap_but_does_not_close_it(lesson):
    single, double = np.transpose(list(lesson["casino_totals"].values()))
    assert (np.diff(single - double) < 0).all()
    assert single.min() > 1.3 * double.min()


def test_credit_spreads_further_as_lambda_grows(lesson):
    credit = lesson["credit"]
    assert credit[0][credit[0] != 0].tolist() == [0.5]
    assert (np.diff([(q >= 0.005).sum() for q in credit.values()]) > 0).all()
    assert credit[0.98].argmax() != credit[0].argmax()
    assert credit[0.98].max() > 1
    line = Script(11, 1, [(0, [((t + 1) % 11, t // 10, t == 10, False) for t in range(11)])])
    assert mfrl.sarsa_lambda(line, episodes=1, alpha=0.5).q[0, 0, 0] == approx(0.17, abs=0.005)


def test_a_redrawn_action_keeps_the_mean_and_inflates_the_variance(lesson, monkeypatch):
    def total_target(used, played):
        choices, q = iter([0, used, 0]), np.array([[0.0, 0], [0, 10]])
        monkeypatch.setitem(lesson, "epsilon_greedy", lambda *_, **__: next(choices))
        rates = {"episodes": 1, "alpha": 1, "gamma": 1, "epsilon": 0, "rng": None}
        if used == played:
            env = one_episode((1, 0), (0, played))
            return lesson["sarsa_lambda"](env, q, lam=1, **rates)[0, 0]
        first_error = lesson["sarsa"](one_episode((1, 0), (0, played)), q, **rates)[0, 0]
        return first_error + played - q[1, played]

    right = [total_target(action, action) for action in (0, 1)]
    faulty = [total_target(*pair) for pair in product((0, 1), repeat=2)]
    assert faulty == [0, -9, 10, 1]
    assert (np.mean(right), np.var(right)) == (0.5, 0.25)
    assert (np.mean(faulty), np.var(faulty)) == (0.5, 45.25)


def test_traces_win_the_windy_race_by_far_less_once_one_step_sarsa_is_tuned(lesson):
    *traced, one_step = lesson["race"].values()
    assert one_step[:, 90:110].mean() == approx(27, abs=2)
    for steps in traced:
        assert steps[:, 90:110].mean() == approx(20, abs=1.5)
        assert 1.2 < one_step.sum() / steps.sum() < 1.45
        assert steps[:, -20:].mean() > 15
    *traced, one_step = (mean.sum() for mean, _ in lesson["untuned"].values())
    assert one_step > 2 * max(traced)


@pytest.mark.filterwarnings("ignore::mfrl_utils.engine.results.DivergenceWarning")
def test_no_neighbouring_step_size_is_clearly_better_in_the_windy_race(lesson):
    grid = [0.1, 0.2, 0.3, 0.5, 0.7, 0.9]
    for name, best in lesson["best_alphas"].items():
        for alpha in (grid[grid.index(best) - 1], grid[grid.index(best) + 1]):
            rival = lesson["experiments"].windy_lengths(episodes=200, runs=40, alphas={name: alpha})
            assert rival[name][0].sum() > 0.9 * lesson["race"][name].sum(axis=1).mean()


@pytest.mark.filterwarnings("ignore::mfrl_utils.engine.results.DivergenceWarning")
@pytest.mark.parametrize("learner", ["sarsa_lambda", "expected_sarsa_lambda", "watkins_q_lambda"])
def test_learners_with_traces_break_down_at_one_step_sarsas_step_size(learner):
    windy = gym.make("mfrl/WindyGridworld-v0", max_episode_steps=1000)
    steps = getattr(mfrl, learner)(windy, episodes=200, alpha=0.7, runs=20, seed=0).lengths
    assert steps.sum(axis=1).max() > 30_000


def one_episode(*steps):
    """Serve (next_state, reward) steps from state 0, terminating at the last."""
    outcomes = [(*step, t == len(steps), False) for t, step in enumerate(steps, 1)]
    return Script(2, 2, [(0, outcomes)] * 2)


def test_the_examples_in_the_statements(lesson):
    greedy = {"episodes": 1, "alpha": 0.5, "epsilon": 0, "rng": np.random.default_rng(0)}
    prefer_0, cut = np.array([[0.0, -1], [0, -1]]), [(0, [(1, 2.0, False, True)])]
    results = [
        lesson["optimistic_iteration"](
            one_episode((1, 1), (0, 3)),
            np.array([[0.0, -1], [-1, 2]]),
            episodes=2,
            improve_every=2,
            gamma=0.5,
        ).tolist(),
        lesson["mc_control"](one_episode((0, 2), (0, 4)), prefer_0, gamma=1, **greedy)[0, 0],
        lesson["q_learning"](Script(2, 2, cut), np.array([[1.0, 0], [6, 2]]), gamma=0.5, **greedy)[
            0, 0
        ],
        lesson["off_policy_td"](
            Script(2, 2, [(0, [(1, 1.0, False, True)])]),
            np.array([[0.0, 0], [4, 8]]),
            lambda state: 0,
            np.array([[1, 0], [0.75, 0.25]]),
            episodes=1,
            alpha=0.5,
            gamma=1,
        )[0, 0],
        lesson["double_q_target"](
            1, np.array([5, 3]), np.array([2, 8]), gamma=0.5, terminated=False
        ),
        lesson["sarsa_lambda"](one_episode((1, 0), (0, 1)), prefer_0, gamma=1, lam=0.8, **greedy)[
            :, 0
        ].tolist(),
        lesson["watkins_updates"](
            np.array([[0.0, 0], [2, 0], [4, 0]]),
            *([0, 1, 2, 0], [0, 0, 1], [0, 0, 8]),
            alpha=0.5,
            gamma=1,
            lam=0.5,
            terminated=True,
        ).tolist(),
    ]
    assert results == [[[2.5, -1], [-1, 3]], 3, 3, 3, 2, [0.4, 0.5], [[1.5, 0], [3, 0], [4, 4]]]


def test_the_bug_gives_the_table_that_its_statement_shows(lesson):
    faulty = re.search(r"(?s)```python\n(.*?)```", cells_of("control.expected_sarsa_updates")[0])
    case = np.array([[0.0, 0], [1, 0]]), [(1, 1, 5, 0, True), (0, 0, 0, 1, False)]
    right, wrong = (
        names["expected_sarsa_updates"](*case, alpha=1, gamma=1, epsilon=0.5).tolist()
        for names in (lesson, namespace_with("05_control", faulty[1]))
    )
    assert (right, wrong) == ([[4, 0], [1, 5]], [[2, 0], [1, 5]])
