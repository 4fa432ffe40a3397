"""The two halves of a deep learner: choosing an action, and one update from a replayed batch."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable_methods
from mfrl_utils.engine.stepping import Stream
from mfrl_utils.reference.deep.network import Network, adam_step, backward, forward
from mfrl_utils.reference.deep.replay import Replay
from mfrl_utils.reference.deep.targets import DOUBLE, next_value
from mfrl_utils.reference.policies import epsilon_greedy_action


@jitable_methods
class Actor(NamedTuple):
    """The online weights, with a batch of one."""

    network: Network
    rng: Stream

    def act(self, state: np.ndarray, epsilon: float) -> int:
        units = self.network.units
        for k in range(len(state)):
            units[k, 0] = state[k]
        return epsilon_greedy_action(units[forward(self.network) :, 0], epsilon, self.rng)


@jitable_methods
class Learner(NamedTuple):
    """With no target network, `target` shares the weights of `online`."""

    online: Network
    target: Network
    replay: Replay
    rule: int
    slots: np.ndarray
    """The batch's places in the buffer."""
    targets: np.ndarray
    errors: np.ndarray
    gradient: np.ndarray
    moments: np.ndarray
    rng: Stream

    def learn(self, steps: int, updates: int, alpha: float, epsilon: float) -> None:
        """Take one Adam step on half the mean squared error of a batch, its targets held fixed."""
        online, target, replay, slots = self.online, self.target, self.replay, self.slots
        batch, stored = len(slots), min(steps, len(replay.windows))
        for b in range(batch):
            slots[b] = int(self.rng.random() * stored)
            last = replay.windows[slots[b]]["last"]
            for k in range(online.sizes[0]):
                online.units[k, b] = target.units[k, b] = replay.next_states[last, k]
        row = forward(target)
        if self.rule == DOUBLE:
            forward(online)
        for b in range(batch):
            window = replay.windows[slots[b]]
            taken = replay.windows[window["last"]]["next_action"]
            value = next_value(
                self.rule, target.units[row:, b], online.units[row:, b], taken, epsilon
            )
            self.targets[b] = window["reward"] + window["discount"] * value
            for k in range(online.sizes[0]):
                online.units[k, b] = replay.states[slots[b], k]

        forward(online)
        for b in range(batch):
            for k in range(row, len(online.units)):
                self.errors[k, b] = 0
            chosen = row + replay.windows[slots[b]]["action"]
            self.errors[chosen, b] = (online.units[chosen, b] - self.targets[b]) / batch
        backward(online, self.errors, self.gradient)
        adam_step(online.weights, self.gradient, self.moments, alpha, updates)

    def copy_to_target(self) -> None:
        for k in range(len(self.online.weights)):
            self.target.weights[k] = self.online.weights[k]
