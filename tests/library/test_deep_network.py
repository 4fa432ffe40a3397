"""The compiled network and its update, against NumPy in double precision."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from mfrl_utils.engine.jit import compiled
from mfrl_utils.engine.products import multiply
from mfrl_utils.reference.deep import network, targets
from mfrl_utils.reference.deep.agent import Learner
from mfrl_utils.reference.deep.replay import Replay, empty_replay
from mfrl_utils.reference.deep.results import outputs
from mfrl_utils.reference.deep.training import new_learner


@settings(deadline=None, max_examples=60)
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, 7, 16, 32, 96]), st.booleans())
def test_a_product_is_numpys_and_writes_nothing_else(rows, depth, columns, transposed):
    rng = np.random.default_rng(0)
    left = rng.normal(size=(rows, depth)).astype(np.float32, order="F" if transposed else "C")
    right = rng.normal(size=(depth, columns)).astype(np.float32)
    room = np.full((rows + 8, columns), 7, np.float32)
    compiled(multiply)(left, right, room[4:-4])
    np.testing.assert_allclose(room[4:-4], left.astype(float) @ right, atol=1e-4)
    assert (room[:4] == 7).all()
    assert (room[-4:] == 7).all()


def filled_learner(hidden, batch, rule):
    rng = np.random.default_rng(0)
    sizes, replay = network.layer_sizes(3, hidden, 4), empty_replay(20, 3, 1, 0.7)
    for t in range(20):
        state, next_state = rng.normal(size=(2, 3))
        replay.remember(t, t, state, t % 4, rng.normal(), next_state, t // 5, t % 3 == 0)
    weights, frozen = (network.initial_weights(sizes, rng) for _ in range(2))
    learner = new_learner(
        sizes, weights, replay, rule=rule, batch=batch, frozen=True, seed=np.uint64(1)
    )
    learner.target.weights[:] = frozen
    return learner


def values(learner, weights, states):
    return outputs(network.matrices(learner.online.sizes, weights.astype(float)), states)


@pytest.mark.parametrize("rule", ["Q_LEARNING", "DOUBLE", "SARSA", "EXPECTED_SARSA"])
def test_targets_come_from_the_frozen_weights_which_an_update_leaves_alone(rule):
    learner = filled_learner((8,), 32, getattr(targets, rule))
    online, frozen = learner.online.weights.copy(), learner.target.weights.copy()
    compiled(Learner.learn)(learner, 20, 1, 0.01, 0.2)

    windows, after = (
        learner.replay.windows[learner.slots],
        learner.replay.next_states[learner.slots],
    )
    q, rows = values(learner, frozen, after), np.arange(32)
    next_values = {
        "Q_LEARNING": q.max(1),
        "DOUBLE": q[rows, values(learner, online, after).argmax(1)],
        "SARSA": q[rows, learner.slots // 5],
        "EXPECTED_SARSA": 0.8 * q.max(1) + 0.2 * q.mean(1),
    }[rule]
    expected = windows["reward"] + 0.7 * (learner.slots % 3 != 0) * next_values
    assert learner.targets == approx(expected, abs=1e-5)
    assert np.array_equal(learner.target.weights, frozen)
    assert not np.array_equal(learner.online.weights, online)


@pytest.mark.parametrize(("hidden", "batch"), [((), 5), ((6,), 32), ((7, 5), 64), ((4, 4, 4), 3)])
def test_the_gradient_is_that_of_the_loss_with_its_targets_held_fixed(hidden, batch):
    learner = filled_learner(hidden, batch, targets.Q_LEARNING)
    start = learner.online.weights.astype(float)
    compiled(Learner.learn)(learner, 20, 1, 0.01, 0.0)

    def loss(weights):
        q = values(learner, weights, learner.replay.states[learner.slots])
        return np.mean((q[np.arange(batch), learner.slots % 4] - learner.targets) ** 2) / 2

    slopes = [(loss(start + h) - loss(start - h)) / 2e-7 for h in 1e-7 * np.eye(len(start))]
    assert learner.gradient == approx(slopes, abs=1e-5)


def test_batches_are_uniform_over_what_has_been_stored():
    learner = filled_learner((), 6400, targets.Q_LEARNING)
    compiled(Learner.learn)(learner, 8, 1, 0.01, 0.0)
    assert np.bincount(learner.slots) == approx([800] * 8, abs=5 * 800**0.5)


def test_adam_follows_its_published_formulas():
    rng = np.random.default_rng(0)
    weights, moments = np.zeros(37, np.float32), np.zeros((2, 37), np.float32)
    expected = mean = square = 0
    for t in range(1, 30):
        gradient = rng.normal(size=37).astype(np.float32)
        compiled(network.adam_step)(weights, gradient, moments, 0.01, t)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
    assert weights == approx(expected, abs=1e-6)


def test_a_dead_units_moments_never_become_denormal():
    weights, moments = np.zeros(1, np.float32), np.full((2, 1), [[1e-20], [2e-30]], np.float32)
    for t in range(1, 1000):
        compiled(network.adam_step)(weights, np.zeros(1, np.float32), moments, 0.01, t)
        assert ((moments == 0) | (moments >= np.finfo(np.float32).tiny)).all()
    assert not moments.any()


@settings(deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(1, 7), st.booleans()), min_size=1, max_size=4),
    st.integers(1, 9),
    st.integers(1, 12),
)
def test_the_buffer_holds_the_latest_windows_and_none_crosses_an_episode(episodes, n, capacity):
    replay, expected, step = empty_replay(capacity, 1, n, 0.5), [], 0
    for length, terminated in episodes:
        for age in range(length):
            k = min(n, length - age)
            discount = 0 if terminated and age + k == length else 0.5**k
            expected.append((step, sum(0.5**i * (step + i) for i in range(k)), discount, step + k))
            state, ends = np.float32([step]), terminated and age == length - 1
            compiled(Replay.remember)(replay, step, age, state, 0, float(step), state + 1, 0, ends)
            step += 1
    windows = replay.windows[:step]
    last_states = replay.next_states[windows["last"], 0]
    held = zip(replay.states[:, 0], windows["reward"], windows["discount"], last_states)
    assert sorted(held) == expected[-capacity:]
