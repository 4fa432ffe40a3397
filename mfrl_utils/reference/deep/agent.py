"""A deep learner's step: remember it, and now and then sample a batch, find its targets and fit.

The agent's table is the online network's weights θ, and its memory is one number: the largest size
that a batch's mean target has had.
"""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.generator import random_word, scale_word
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.layers import Network, copy_into, new_network, set_column
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.reference.deep.network import adam_step, backward, forward
from mfrl_utils.reference.deep.replay import Replay, empty_replay
from mfrl_utils.reference.deep.targets import DOUBLE, next_value
from mfrl_utils.reference.policies import epsilon_greedy_action


class Timetable(NamedTuple):
    """What to do when. All times count environment steps; `dqn` describes them."""

    rule: int
    steps: int
    alpha: float
    epsilon: float
    explore_steps: int
    warm_up: int
    update_every: int
    target_every: int
    """0 if there is no target network."""


class Workspace(NamedTuple):
    replay: Replay
    frozen: np.ndarray
    """The target network's weights θ⁻."""
    actor: Network
    """For one state."""
    network: Network
    """For a batch."""
    slots: np.ndarray
    """The batch's places in the buffer."""
    online_values: np.ndarray
    targets: np.ndarray
    gradient: np.ndarray
    moments: np.ndarray


@allocation_free
def present_epsilon(agent: Agent[Timetable]) -> float:
    """Return ε, which falls linearly from 1 to its final value."""
    steps, timetable = agent.workspace.replay.steps_seen(), agent.settings
    if steps >= timetable.explore_steps:
        return timetable.epsilon
    return 1 - (1 - timetable.epsilon) * steps / timetable.explore_steps


@allocation_free
def act_by_network(agent: Agent[Timetable], state: np.ndarray) -> int:
    """Act ε-greedily on Q(S, ·; θ)."""
    actor = agent.workspace.actor
    set_column(actor.inputs, 0, state)
    forward(actor, agent.table)
    return epsilon_greedy_action(actor.outputs[:, 0], present_epsilon(agent), agent.rng)


@allocation_free
def deep_step(agent: Agent[Timetable], step: Step) -> None:
    """Store the step, then update θ and copy it to θ⁻ if those are due."""
    work, timetable = agent.workspace, agent.settings
    work.replay.remember(step)
    steps = work.replay.steps_seen()
    updates, since_update = divmod(steps - timetable.warm_up, timetable.update_every)
    if updates > 0 and since_update == 0:
        sample_batch(agent)
        find_targets(agent)
        find_gradient(agent)
        alpha = timetable.alpha * (1 - (steps - 1) / timetable.steps)
        adam_step(agent.table, work.gradient, work.moments, alpha, updates)
    if timetable.target_every and steps % timetable.target_every == 0:
        copy_into(work.frozen, agent.table)


@allocation_free
def sample_batch(agent: Agent[Timetable]) -> None:
    """Draw windows uniformly, with replacement."""
    replay, slots = agent.workspace.replay, agent.workspace.slots
    stored = min(replay.steps_seen(), len(replay.windows))
    for b in range(len(slots)):
        slots[b] = scale_word(stored, random_word(agent.rng))


@allocation_free
def find_targets(agent: Agent[Timetable]) -> None:
    """Set each target to the window's rewards, plus the discounted value of where it ends."""
    work, rule, epsilon = agent.workspace, agent.settings.rule, present_epsilon(agent)
    replay, network, batch = work.replay, work.network, len(work.slots)
    for b in range(batch):
        set_column(network.inputs, b, replay.next_states[replay.windows[work.slots[b]]["last"]])
    if rule == DOUBLE:
        forward(network, agent.table)
        copy_into(work.online_values, network.outputs)
    forward(network, work.frozen if agent.settings.target_every else agent.table)
    mean = 0.0
    for b in range(batch):
        window = replay.windows[work.slots[b]]
        taken = replay.windows[window["last"]]["next_action"]
        value = next_value(rule, network.outputs[:, b], work.online_values[:, b], taken, epsilon)
        work.targets[b] = window["reward"] + window["discount"] * value
        mean += work.targets[b] / batch
    agent.memory[0] = max(agent.memory[0], abs(mean))


@allocation_free
def find_gradient(agent: Agent[Timetable]) -> None:
    """Differentiate half the mean squared error of Q(S, A; θ), with the targets held fixed."""
    work = agent.workspace
    replay, network, batch = work.replay, work.network, len(work.slots)
    for b in range(batch):
        set_column(network.inputs, b, replay.states[work.slots[b]])
    forward(network, agent.table)
    for b in range(batch):
        taken = replay.windows[work.slots[b]]["action"]
        error = (network.outputs[taken, b] - work.targets[b]) / batch
        for action in range(len(network.outputs)):
            network.output_errors[action, b] = error if action == taken else 0.0
    backward(network, agent.table, work.gradient)


def deep_learner(
    timetable: Timetable, sizes: np.ndarray, *, batch: int, capacity: int, n: int, gamma: float
) -> Learner[Timetable]:
    """Return the learner for networks with these layers. Each run needs a workspace of its own."""

    def workspace(weights: np.ndarray) -> Workspace:
        return Workspace(
            replay=empty_replay(capacity, sizes[0], n, gamma),
            frozen=weights.copy(),
            actor=new_network(sizes, 1),
            network=new_network(sizes, batch),
            slots=np.zeros(batch, np.int64),
            online_values=np.zeros((sizes[-1], batch), np.float32),
            targets=np.zeros(batch),
            gradient=np.zeros_like(weights),
            moments=np.zeros((2, len(weights)), np.float32),
        )

    return Learner(
        act_by_network,
        deep_step,
        chooses_ahead=True,
        settings=timetable,
        memory=lambda weights: np.zeros(1),
        workspace=workspace,
    )
