"""The compiled network and its update, against NumPy in double precision."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from mfrl_utils.engine import layers
from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.jit import compiled
from mfrl_utils.engine.learner import Agent, Step
from mfrl_utils.engine.products import multiply, multiply_transposed
from mfrl_utils.reference.deep import agent as deep
from mfrl_utils.reference.deep import network, targets
from mfrl_utils.reference.deep.replay import empty_replay
from mfrl_utils.reference.deep.results import outputs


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


@settings(deadline=None, max_examples=60)
@given(st.integers(1, 70), st.sampled_from([1, 7, 32, 64]), st.sampled_from([1, 5, 32, 65, 96]))
def test_a_product_with_a_transpose_is_numpys_and_writes_nothing_else(rows, depth, columns):
    rng = np.random.default_rng(0)
    left, right = (rng.normal(size=(size, depth)).astype(np.float32) for size in (rows, columns))
    room = np.full((rows + 8, columns), 7, np.float32)
    compiled(multiply_transposed)(left, right, room[4:-4])
    np.testing.assert_allclose(room[4:-4], left.astype(float) @ right.T, atol=1e-4)
    assert (room[:4] == 7).all()
    assert (room[-4:] == 7).all()


def prepare_update(agent):
    deep.sample_batch(agent)
    deep.find_targets(agent)
    deep.find_gradient(agent)


def prepared(hidden, batch, rule, epsilon=0.0):
    """Return an agent that has 20 steps stored and is about to update, and its layers' sizes."""
    rng, sizes = np.random.default_rng(0), layers.layer_sizes(3, hidden, 4)
    timetable = deep.Timetable(rule, 100, 0.01, epsilon, 0, 0, 1, target_every=50)
    learner = deep.deep_learner(timetable, sizes, batch=batch, capacity=30, n=1, gamma=0.7)
    weights, frozen = (network.initial_weights(sizes, rng) for _ in range(2))
    work, stream = learner.workspace(frozen), Stream(np.ones(1, np.uint64), 0)
    for t in range(20):
        state, next_state = rng.normal(size=(2, 3))
        work.replay.remember(Step(state, t % 4, rng.normal(), next_state, t % 3 == 0, t // 5, t))
    agent = Agent(weights, None, None, 0.7, stream, 0, timetable, np.zeros(1), work)
    compiled(prepare_update, _nrt=False)(agent)
    return agent, sizes


def values(sizes, weights, states):
    return outputs(layers.matrices(sizes, weights.astype(float)), states)


@pytest.mark.parametrize("rule", ["Q_LEARNING", "DOUBLE", "SARSA", "EXPECTED_SARSA"])
def test_targets_come_from_the_frozen_weights(rule):
    agent, sizes = prepared((8,), 32, getattr(targets, rule), epsilon=0.2)
    work, slots = agent.workspace, agent.workspace.slots
    after, rows = work.replay.next_states[slots], np.arange(32)
    q = values(sizes, work.frozen, after)
    next_values = {
        "Q_LEARNING": q.max(1),
        "DOUBLE": q[rows, values(sizes, agent.table, after).argmax(1)],
        "SARSA": q[rows, slots // 5],
        "EXPECTED_SARSA": 0.8 * q.max(1) + 0.2 * q.mean(1),
    }[rule]
    expected = work.replay.windows[slots]["reward"] + 0.7 * (slots % 3 != 0) * next_values
    assert work.targets == approx(expected, abs=1e-5)


@pytest.mark.parametrize(("hidden", "batch"), [((), 5), ((6,), 32), ((7, 5), 64), ((4, 4, 4), 3)])
def test_the_gradient_is_that_of_the_loss_with_its_targets_held_fixed(hidden, batch):
    agent, sizes = prepared(hidden, batch, targets.Q_LEARNING)
    work, start = agent.workspace, agent.table.astype(float)

    def loss(weights):
        q = values(sizes, weights, work.replay.states[work.slots])
        return np.mean((q[np.arange(batch), work.slots % 4] - work.targets) ** 2) / 2

    slopes = [(loss(start + h) - loss(start - h)) / 2e-7 for h in 1e-7 * np.eye(len(start))]
    assert work.gradient == approx(slopes, abs=1e-5)


def test_batches_are_uniform_over_what_has_been_stored():
    slots = prepared((), 16_000, targets.Q_LEARNING)[0].workspace.slots
    assert np.bincount(slots) == approx([800] * 20, abs=5 * 800**0.5)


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
            replay.remember(Step(state, 0, float(step), state + 1, ends, 0, age))
            step += 1
    windows = replay.windows[:step]
    last_states = replay.next_states[windows["last"], 0]
    held = zip(replay.states[:, 0], windows["reward"], windows["discount"], last_states)
    assert sorted(held) == expected[-capacity:]
