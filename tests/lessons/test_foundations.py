"""The numbers and rankings in the prose of the lesson on foundations."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import mfrl_utils as mfrl
from mfrl_utils.checks.authoring.keys import answer_key
from mfrl_utils.envs.table import Table, TableEnv

A = np.array
HARVEST, REST = 0, -1


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return SimpleNamespace(**run_lesson("00_foundations"))


@pytest.fixture(scope="module")
def field(lesson):
    return {"rewards": lesson.field_rewards, "onward": lesson.field_onward, "gamma": 0.5}


def env_of(rewards, onward):
    def outcomes(reward, chances):
        going_on = [(p, s, reward, False) for s, p in enumerate(chances)]
        return [*going_on, (max(1 - chances.sum(), 0), 0, reward, True)]

    rows = [list(map(outcomes, *pair)) for pair in zip(rewards, onward)]
    return TableEnv(Table.of(rows, start=np.eye(len(rows))[0]))


@pytest.mark.parametrize("name", ["solve_bellman", "policy_iteration"])
def test_the_checks_expect_what_the_library_finds(name):
    for trial in answer_key(f"foundations.{name}", 0).trials:
        case = SimpleNamespace(**trial.call.arguments)
        env = env_of(case.rewards, case.onward)
        if name == "solve_bellman":
            exact = mfrl.policy_values(env, case.policy, gamma=case.gamma)
            assert trial.expected.value == approx(exact)
        else:
            assert trial.expected.value[1] == approx(mfrl.optimal_values(env, gamma=case.gamma))


def test_the_crop_obeys_the_tower_rule(lesson):
    joint, crops = A([[0.3, 0.1], [0.15, 0.45]]), A([0, 8])
    assert lesson.conditional_means(joint, crops) == approx([2, 6])
    assert joint.sum(axis=1) @ [2, 6] == approx(4.4) == joint.sum(axis=0) @ crops


def test_the_examples_on_paper_are_right(lesson, field):
    items = [(0.25, 0, 4, False), (0.25, 0, 0, False), (0.5, 0, 2, True)]
    assert [part.tolist() for part in lesson.model_arrays([[items]])] == [[[2]], [[[0.5]]]]
    assert lesson.solve_bellman(A([[1, 0], [1, 0]]), **field) == approx([6, 2])
    assert lesson.look_ahead(A([6, 2]), **field).tolist() == [[6, 3], [2, 3]]
    assert lesson.improved_policy(A([[6, 3], [2, 3], [5, 5]]), A([0, 0, 1])).tolist() == [0, 1, 1]
    policy, v = lesson.policy_iteration(A([0, 0]), **field)
    assert (policy.tolist(), v) == ([0, 1], approx([6.4, 3.2]))
    assert lesson.look_ahead(v, **field) == approx(A([[6.4, 3.2], [2.6, 3.2]]))
    assert lesson.value_iteration(np.zeros(2), **field, sweeps=1).tolist() == [4, 1]
    assert lesson.value_iteration(np.zeros(2), **field, sweeps=2).tolist() == [5.25, 2]


def test_farming_agrees_with_the_algebra(lesson):
    assert (lesson.returns.min(), lesson.returns.max()) == approx((5, 8), abs=0.01)
    assert lesson.returns.mean() == approx(6, abs=0.02)


def test_one_deterministic_policy_is_best_in_both_states(lesson):
    for gamma, values in lesson.field_values.items():
        best = values[HARVEST, HARVEST if gamma <= 0.2 else REST]
        assert best == approx(values.max(axis=(0, 1)))
    assert lesson.field_values[0.5][HARVEST, REST] == approx([6.4, 3.2])


def test_switching_for_good_gains_at_least_as_much_as_switching_once(lesson):
    uniform, states = np.full((16, 4), 0.25), np.arange(16)
    v = lesson.solve_bellman(uniform, *lesson.lake_model, gamma=0.95)
    q = lesson.look_ahead(v, *lesson.lake_model, gamma=0.95)
    greedy = q.argmax(axis=1)
    once, for_good = q.max(axis=1) - v, mfrl.policy_values(lesson.lake, greedy, gamma=0.95) - v
    assert for_good == approx(once + 0.95 * lesson.lake_model[1][states, greedy] @ for_good)
    assert (for_good >= once - 1e-12).all() and once.max() > 0


def test_the_optimal_policy_aims_away_from_the_hole(lesson):
    assert lesson.lake_values == approx(lesson.best)
    assert lesson.lake_values[[0, 14]] == approx([0.18, 0.72], abs=0.005)
    assert lesson.lake_policy[4] == lesson.experiments.solved_lake(gamma=0.95)[0][4] == 0
    onward = lesson.lake_model[1][4]
    assert onward.sum(axis=1) == approx([1, 2 / 3, 2 / 3, 2 / 3])
    assert onward[0, 8] == approx(1 / 3)
    assert lesson.lake_policy[14] == 1 and lesson.lake_values[13] > lesson.lake_values[10]


def test_value_iteration_beats_its_bound(lesson):
    assert (np.diff(lesson.distances / lesson.bound) < 0).all()


def test_longer_rounds_are_fewer_but_take_more_sweeps(lesson):
    rounds = {k: len(distances) - 1 for k, distances in lesson.by_round.items()}
    sweeps = [k * n for k, n in rounds.items()]
    assert (np.diff(list(rounds.values())) < 0).all() and (np.diff(sweeps) > 0).all()
    assert sweeps[-1] > 3 * sweeps[0]
    assert lesson.by_round[1] == approx(lesson.distances[: rounds[1] + 1])


def test_a_constant_added_to_every_reward_shifts_every_value(lesson, field):
    policy, v = lesson.policy_iteration(A([0, 0]), **field | {"rewards": field["rewards"] + 3})
    assert (policy.tolist(), v - 3 / (1 - 0.5)) == ([0, 1], approx([6.4, 3.2]))
