"""Monte Carlo prediction, against exact values and the theorems of its lesson."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.envs.blackjack import SHAPE
from mfrl_utils.experiments.monte_carlo import exact_loop_errors, loop_errors
from mfrl_utils.reference.monte_carlo import first_visits, nothing_seen
from mfrl_utils.summaries import mean_and_error

pytestmark = pytest.mark.filterwarnings("ignore::mfrl_utils.TruncationWarning")

BOLD = (np.indices(SHAPE)[0] < 20).astype(int).ravel()
# Every-visit errors after 1, 2, 3, 4, 5, 6, 10, 20, 50, 100 and 1,000 episodes.
EPISODES = np.array([1, 2, 3, 4, 5, 6, 10, 20, 50, 100, 1000])
EVERY_VISIT_MSE = {
    0.1: [42.75, 31.78608947, 26.08565175, 22.35896486, 19.65025208, 17.5626704, 12.39393231,
          7.17570008, 3.17590135, 1.64667525, 0.17034464],
    0.25: [5.25, 3.98931002, 3.28867832, 2.81859873, 2.47370084, 2.20717909, 1.54861706,
           0.8902628, 0.39178289, 0.20269411, 0.02092453],
}  # fmt: skip


def assert_within_five_errors(mean, error, expected):
    assert (np.abs(mean - expected) <= 5 * error + 1e-12).all()


@given(st.lists(st.integers(0, 5)))
def test_first_visits_marks_earliest_occurrences_and_clears_its_scratch(entries):
    seen = nothing_seen(np.zeros((3, 2)))
    marks = first_visits(entries, seen)
    assert marks.tolist() == [entries.index(entry) == t for t, entry in enumerate(entries)]
    assert not seen.any()


steps = st.tuples(st.integers(0, 3), st.floats(-5, 5))


@given(
    st.lists(st.tuples(st.lists(steps, min_size=1), st.booleans()), min_size=1, max_size=4),
    st.floats(0, 1),
    st.sampled_from(["first", "every"]),
)
def test_the_estimate_is_the_mean_of_the_returns_however_episodes_end(episodes, gamma, visits):
    served, returns = [], [[] for _ in range(5)]
    for episode, terminated in episodes:
        states, rewards = zip(*episode)
        flags = [(False, False)] * (len(states) - 1) + [(terminated, not terminated)]
        served.append(
            (states[0], [(s, r, *f) for s, r, f in zip([*states[1:], 4], rewards, flags)])
        )
        for t, state in enumerate(states):
            if visits == "every" or state not in states[:t]:
                returns[state].append(sum(gamma**k * r for k, r in enumerate(rewards[t:])))

    result = mfrl.mc_prediction(
        Script(5, 1, served), episodes=len(served), gamma=gamma, visits=visits, initial=7
    )

    assert result.v[0] == pytest.approx([np.mean(g) if g else 7 for g in returns], abs=1e-9)


@pytest.mark.parametrize(("visits", "expected"), [("first", 1.5), ("every", 1.375)])
def test_constant_steps_are_taken_in_time_order(visits, expected):
    # The returns 3, 2, 1 move V to 1.5, 1.75, 1.375. In reverse order it would reach 2.125.
    env = gym.make("mfrl/Loop-v0", p=0.0, max_episode_steps=3)
    assert mfrl.mc_prediction(env, episodes=1, alpha=0.5, visits=visits).v[0, 0] == expected


@pytest.mark.parametrize("visits", ["first", "every"])
def test_estimates_approach_the_discounted_values_of_a_stochastic_policy(visits):
    env = gym.make("FrozenLake-v1", desc=["SFF", "FHG"], max_episode_steps=10_000)
    policy = np.tile([0.1, 0.2, 0.4, 0.3], (6, 1))
    result = mfrl.mc_prediction(
        env, policy, episodes=5000, gamma=0.9, visits=visits, runs=40, seed=0
    )
    exact = mfrl.policy_values(env, policy, gamma=0.9)
    assert_within_five_errors(*mean_and_error(result.v), exact)


@pytest.mark.parametrize("p", EVERY_VISIT_MSE)
def test_the_exact_loop_errors_match_figures_derived_independently(p):
    first, every = (exact_loop_errors(v, p=p, episodes=1000)["mse"] for v in ("first", "every"))
    assert every[EPISODES - 1] == pytest.approx(EVERY_VISIT_MSE[p], abs=1e-6)
    assert 1000 * first[-1] == pytest.approx({0.1: 90, 0.25: 12}[p])
    assert (first < every).tolist() == [False] * 4 + [True] * 996


def test_the_exact_every_visit_errors_match_an_enumeration_of_episode_lengths():
    lengths = np.array(list(product(range(1, 45), repeat=3)))
    chances = 0.5 ** lengths.sum(axis=1)
    errors = (lengths * (lengths + 1) / 2).sum(axis=1) / lengths.sum(axis=1) - 2
    exact = exact_loop_errors("every", p=0.5, episodes=3)
    assert exact["bias"][-1] == pytest.approx(chances @ errors)
    assert exact["mse"][-1] == pytest.approx(chances @ errors**2)


@pytest.mark.parametrize("visits", ["first", "every"])
@pytest.mark.parametrize("p", EVERY_VISIT_MSE)
def test_the_learner_has_the_exact_bias_and_error_on_the_loop(p, visits):
    measured = loop_errors(visits, p=p, episodes=10, runs=20_000, seed=0)
    for key, exact in exact_loop_errors(visits, p=p, episodes=10).items():
        assert_within_five_errors(*measured[key], exact)


@pytest.mark.parametrize(
    ("play", "plain", "natural_wins", "natural_pays_extra"),
    [
        ("bold", -0.3535540177415622, -0.35011114608834165, -0.3327272234641845),
        ("best", -0.04655597706669755, -0.043113105413477015, -0.02572918278931986),
    ],
)
def test_the_blackjack_table_gives_the_exact_worth_of_a_deal(
    play, plain, natural_wins, natural_pays_extra
):
    env = gym.make("mfrl/Blackjack-v0")
    values = {
        "bold": mfrl.policy_values(env, BOLD, gamma=1.0),
        "best": mfrl.optimal_values(env, gamma=1.0),
    }[play].reshape(SHAPE)
    deal = env.unwrapped.table.start.reshape(SHAPE)
    worth = (deal * values).sum()
    assert worth == pytest.approx(plain, abs=1e-9)

    # Gymnasium's other rules change only what a dealt 21 pays. With `sab` it wins unless the
    # dealer has one too; with `natural` its wins pay 1.5.
    dealt, earned = deal[21].sum(), (deal * values)[21].sum()
    assert worth - earned + dealt * (1 - dealt) == pytest.approx(natural_wins, abs=1e-9)
    assert worth + earned / 2 == pytest.approx(natural_pays_extra, abs=1e-9)


def test_the_blackjack_table_predicts_gymnasiums_own_game_in_every_state():
    game, table = gym.make("Blackjack-v1", sab=False), gym.make("mfrl/Blackjack-v0")
    result = mfrl.mc_prediction(game, BOLD, episodes=30_000, seed=0, initial=9)
    exact, deal = mfrl.policy_values(table, BOLD, gamma=1.0), table.unwrapped.table.start
    assert_within_five_errors(*mean_and_error(result.returns[0]), deal @ exact)

    # The table's own runs show how far noise alone should leave each estimate from the truth.
    twins = mfrl.mc_prediction(table, BOLD, episodes=30_000, runs=50, seed=0).v
    played = result.v[0] != 9
    assert np.array_equal(played, twins.any(axis=0))
    scores = (result.v[0] - exact)[played] / twins.std(axis=0, ddof=1)[played]
    assert np.mean(scores**2) < 1.5
    assert np.abs(scores).max() < 6


def test_first_and_every_visit_agree_in_blackjack():
    env = gym.make("mfrl/Blackjack-v0")
    first, every = (
        mfrl.mc_prediction(env, episodes=20_000, visits=visits, seed=0).v
        for visits in ("first", "every")
    )
    assert np.array_equal(first, every)


@pytest.mark.parametrize(
    "argument", [{"visits": "last"}, {"gamma": 1.5}, {"policy": [0, 0]}, {"alpha": -0.1}]
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        mfrl.mc_prediction(gym.make("mfrl/RandomWalk-v0"), episodes=1, **argument)
