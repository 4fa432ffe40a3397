"""Our hand-written gradients and Adam against PyTorch's, and the page that shows its update."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mfrl_utils.engine import layers
from mfrl_utils.engine.jit import compiled
from mfrl_utils.reference.deep import network
from tests.answers import namespace_with, run

torch = pytest.importorskip("torch")

PAGE = Path(__file__).parents[2] / "docs" / "pytorch.md"


def torch_outputs(weights, sizes, inputs):
    """Evaluate our flat vector of weights with PyTorch's own layers, on rows of inputs."""
    parts = weights.split([int((before + 1) * after) for before, after in pairwise(sizes)])
    for layer, (part, width) in enumerate(zip(parts, sizes[1:])):
        matrix = part.reshape(width, -1)
        inputs = torch.relu(inputs) if layer else inputs
        inputs = torch.nn.functional.linear(inputs, matrix[:, :-1], matrix[:, -1])
    return inputs


# Batches of 32 and 64 take our own matrix product, and the others take BLAS's.
@pytest.mark.parametrize("batch", [1, 7, 32, 64])
@pytest.mark.parametrize("hidden", [(), (5,), (64, 64), (9, 130, 3)])
def test_outputs_and_gradients_equal_those_of_autograd(hidden, batch):
    rng, sizes = np.random.default_rng(0), layers.layer_sizes(4, hidden, 3)
    ours, start = layers.new_network(sizes, batch), network.initial_weights(sizes, rng)
    ours.inputs[:], labels = rng.normal(size=(4, batch)), rng.normal(size=(3, batch))
    compiled(network.forward, _nrt=False)(ours, start)
    ours.output_errors[:], gradient = (ours.outputs - labels) / batch, np.zeros_like(start)
    compiled(network.backward, _nrt=False)(ours, start, gradient)

    weights = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    outputs = torch_outputs(weights, sizes, torch.tensor(ours.inputs.T, dtype=torch.float64))
    ((outputs - torch.tensor(labels.T)).square().sum() / (2 * batch)).backward()
    assert_allclose(ours.outputs.T, outputs.detach(), atol=1e-6)
    assert_allclose(gradient, weights.grad, atol=1e-6)
    assert np.abs(gradient).max() > 1e-2


def test_adam_follows_pytorchs_for_gradients_of_every_size():
    rng, scales = np.random.default_rng(0), np.append(10.0 ** np.arange(-12, 5), 0)
    ours, moments = np.zeros(len(scales), np.float32), np.zeros((2, len(scales)), np.float32)
    theirs = torch.zeros(len(scales), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Adam([theirs], lr=0.01)
    for updates in range(1, 1001):
        # After step 300 the gradient is 0, as a dead unit's is, and our moments get flushed.
        gradient = (scales * rng.normal(0.5, size=len(scales)) * (updates <= 300)).astype("f4")
        compiled(network.adam_step)(ours, gradient, moments, 0.01, updates)
        theirs.grad = torch.tensor(gradient, dtype=torch.float64)
        optimiser.step()
        assert_allclose(ours, theirs.detach(), rtol=1e-4, atol=1e-7)
    assert ours.min() < -1


def test_the_pages_update_is_the_lessons():
    torch.manual_seed(0)
    page = run(re.search("```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], {})
    lesson, rng = namespace_with("07_deep_q"), np.random.default_rng(0)
    values, gradient = lesson["network_values"], lesson["network_gradient"]
    weights = frozen = [np.array(part.tolist()) for part in page["online"].parameters()]
    for step in range(1, 7):
        states, next_states = rng.normal(size=(2, 16, 4)).astype("f4")
        actions, rewards = rng.integers(2, size=16), rng.normal(size=16).astype("f4")
        terminated, predicted = rng.random(16) < 0.3, values(states, weights)
        batch = rewards, values(next_states, frozen), actions, terminated
        targets = lesson["batch_targets"](*batch, rule="q_learning", gamma=0.99, epsilon=0)
        errors = targets - predicted[np.arange(16), actions]
        slopes = zip(*(gradient(x, action, weights) for x, action in zip(states, actions)))
        weights = [w + 0.01 / 16 * np.tensordot(errors, g, 1) for w, g in zip(weights, slopes)]

        tensors = map(torch.as_tensor, (states, actions, rewards, next_states, terminated))
        loss = page["update"](*tensors)
        assert loss == pytest.approx(lesson["batch_loss"](predicted, actions, targets), rel=1e-5)
        for ours, theirs in zip(weights, page["online"].parameters()):
            assert_allclose(ours, theirs.detach(), atol=1e-6)
        if step % 3 == 0:
            page["refresh_target"]()
            frozen = weights
