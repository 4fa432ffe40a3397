"""The numbers and rankings in the prose of the lesson in which students build their own agents."""

from itertools import chain
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx

import mfrl_utils as mfrl
from mfrl_utils.checks.authoring.keys import find
from mfrl_utils.checks.cases import Script, copied
from mfrl_utils.experiments.deep_q import aggregated_walk
from tests.answers import namespace_with

A = np.array


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return SimpleNamespace(**run_lesson("08_own_agents"))


@pytest.fixture(scope="module")
def answers():
    return SimpleNamespace(**namespace_with("08_own_agents"))


def on_paper(name, part=0):
    """Return what the model answer makes of a part's first example, which is its statement's."""
    exercise = find(f"own_agents.{name}")[0]
    case = exercise.parts[part].examples[0]
    return exercise.reference(**{key: copied(value) for key, value in case.items()})


def lists(arrays):
    return [array.round(6).tolist() for array in arrays]


def test_the_examples_on_paper_are_right():
    assert lists([on_paper("settled_weights", part) for part in (0, 1)]) == [[3], [4]]
    assert on_paper("active_tiles").tolist() == [1, 13]
    assert on_paper("tile_update").tolist() == [[2], [5], [4]]
    weights, returns = on_paper("tile_sarsa")
    assert (weights.tolist(), returns) == ([[-5, 0]], [-12])
    assert lists(on_paper("loss_gradient")) == [[[0, 0], [4, 8]], [0, 4], [[0, 6]], [2]]
    assert lists(on_paper("adam_step")) == [[0.5], [1], [0.1]]
    weights, returns = on_paper("train_dqn")
    assert (lists(weights), returns) == ([[[1.5]], [1.5], [[1.5]], [1.5]], [5])
    exploring, replaying = (find(f"own_agents.{f}")[0] for f in ("exploring_action", "replay_rows"))
    chances = exploring.expect(step=50, actions=2, epsilon=0.2, fade=100).probabilities
    assert chances == approx([0.4, 0.3, 0.3])
    batches = replaying.expect(stored=5, capacity=2, size=2).outcomes
    assert batches == [[3, 3], [3, 4], [4, 3], [4, 4]]


def test_the_gradient_is_the_slope_of_the_loss(answers):
    rng = np.random.default_rng(0)
    shapes = (5, 3), (5,), (2, 5), (2,)
    weights, frozen, way = ([rng.normal(size=shape) for shape in shapes] for _ in range(3))
    x, next_x, rewards = rng.normal(size=(4, 3)), rng.normal(size=(4, 3)), rng.normal(size=4)
    actions, ended = A([0, 1, 1, 0]), A([False, True, False, False])
    targets = rewards + 0.9 * ~ended * answers.q_values(next_x, frozen).max(axis=1)

    def loss(distance):
        values = answers.q_values(x, [w + distance * d for w, d in zip(weights, way)])
        return np.mean((targets - values[range(4), actions]) ** 2) / 2

    gradient = answers.dqn_gradient(
        (x, actions, rewards, next_x, ended), weights, frozen, gamma=0.9
    )
    assert sum(map(np.vdot, gradient, way)) == approx((loss(1e-6) - loss(-1e-6)) / 2e-6)


def test_adams_first_step_is_alpha_whatever_the_gradient(answers):
    zeros = np.zeros(3)
    moved = answers.adam_step(zeros, A([0.001, 1000, 0]), zeros, zeros, count=1, alpha=0.5)[0]
    assert moved == approx([-0.5, -0.5, 0], rel=1e-4)


def test_the_walks_learners_settle_where_the_equations_say(lesson):
    truth = mfrl.policy_values(gym.make("mfrl/RandomWalk-v0", states=9, left_reward=-1), gamma=1)
    assert truth[5:] == approx([0.2, 0.4, 0.6, 0.8])
    assert lesson.limits == approx({"mc": np.average(truth[6:], weights=[3, 2, 1]), "td": 0.25})
    assert lesson.limits["mc"] == approx(0.53, abs=0.005)
    staircases = aggregated_walk(group_sizes=[3, 3, 3])["values"]
    for (name, (mean, error)), limit in zip(lesson.learned.items(), lesson.limits.values()):
        assert staircases[name][-1] == approx(limit)
        assert abs(mean[-1] - limit) < 5 * error[-1] < 0.1


def test_more_tilings_refine_the_hill_and_do_not_narrow_it(lesson):
    for tilings, shares in lesson.spreads.items():
        assert shares.mean() == approx(0.25**2)
        assert len(np.unique(shares)) == tilings + 1
        raised = (np.argwhere(shares > 0) + 0.5) / len(shares)
        assert np.abs(raised - (0.45, 0.55)).max() < 0.25


def test_random_actions_leave_the_car_in_the_valley():
    env, rng = gym.make("MountainCar-v0"), np.random.default_rng(0)
    for seed in range(20):
        env.reset(seed=seed)
        assert not any(env.step(action)[2] for action in rng.integers(3, size=200))


def test_the_car_finds_the_flag_and_then_nearly_always_reaches_it(lesson):
    returns = A(lesson.car_returns)
    assert returns[0] == -200 < returns[:60].max()
    assert np.mean(returns[-50:] > -200) >= 0.9 and returns[-50:].mean() > -160
    assert lesson.drive[:, 1].min() < 0 < lesson.drive[:, 1].max()
    assert not lesson.car_values(A([-1.2, 0.07])).any()
    assert gym.spec("MountainCar-v0").reward_threshold == -110


def test_rewards_of_zero_teach_nothing_unless_the_weights_are_optimistic(answers):
    for start, actions in ((0.0, {0}), (1 / 8, {0, 1, 2})):
        env = Script(1, 3, [(0, [(0, 0.0, False, False)] * 9 + [(0, 0.0, False, True)])])
        settings = {"episodes": 1, "alpha": 0.5, "gamma": 0.99}
        weights = np.full((8, 3), start)
        answers.tile_sarsa(env, lambda _: np.arange(8), lambda _: None, weights, **settings)
        assert set(env.taken) == actions


def test_the_dqn_passes_every_probe(lesson):
    assert len(lesson.probe_errors) == 5 and max(lesson.probe_errors.values()) < 0.05


def runs_of(lesson, name):
    """Yield the lesson's runs, and then new ones, for a claim about what can happen."""
    more = (lesson.train_on_the_pole(seed, **lesson.variants[name]) for seed in range(2, 14))
    return chain(lesson.ablation[name], more)


@pytest.mark.parametrize("name", ["full DQN", "no replay", "no target network, α = 0.005"])
def test_each_variant_can_balance_the_pole(lesson, name):
    assert any(run["greedy"] >= 475 for run in runs_of(lesson, name))


def early_return(runs):
    return np.mean([A(run["returns"])[np.cumsum(run["returns"]) <= 8000].mean() for run in runs])


def test_the_full_agent_overestimates_and_starts_faster_than_one_without_replay(lesson):
    full, forgetful = lesson.ablation["full DQN"], lesson.ablation["no replay"]
    assert min(run["value"] for run in full) > 100
    assert early_return(full) > 1.5 * early_return(forgetful)


def test_without_a_target_network_only_large_steps_blow_the_values_up(lesson):
    assert any(run["value"] > 300 for run in runs_of(lesson, "no target network, α = 0.04"))
    assert all(run["value"] < 300 for run in lesson.ablation["no target network, α = 0.005"])
