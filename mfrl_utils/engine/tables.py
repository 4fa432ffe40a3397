"""Stepping a transition table in compiled code, at a cost that no row's length affects."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.generator import FARTHEST_NORMAL, Stream, standard_normal
from mfrl_utils.engine.jit import jitable_methods, signed
from mfrl_utils.envs.table import Table

WHOLE = 2**32
"""A slot's probability, in the whole numbers that it is shared out in."""
# Indices are unsigned, so that compiled code need not allow for counting from the end.
_OUTCOME = np.dtype([("reward", "f8"), ("next_state", "u4"), ("terminated", "?")], align=True)
_ALIAS = np.dtype([("share", "u4"), ("outcome", "u4")])


@jitable_methods
class TableStepper(NamedTuple):
    """A `Table` prepared for Walker's alias method. It holds no state, so all runs can share it.

    A row has one slot for each outcome. Sampling picks a slot at random, and then either the slot's
    own outcome or, with the chance `share` / `WHOLE`, its alias.
    """

    first: np.ndarray
    outcomes: np.ndarray
    aliases: np.ndarray
    noise: np.ndarray
    """Empty if no reward is noisy."""
    actions: int
    deterministic: bool
    """Whether every pair has one outcome."""
    extremes: np.ndarray
    """The largest size of a reward: on a step that does not terminate, and on one that does."""

    def draw(self, row: int, rng: Stream) -> int:
        start, bits = signed(self.first[row]), rng.bits()
        length = signed(self.first[row + 1]) - start
        slot = np.uint32(start + (signed(bits >> np.uint64(32)) * length >> 32))
        alias = self.aliases[slot]
        share, other = alias["share"], alias["outcome"]
        return signed(other if np.uint32(bits) < share else slot)

    def reset(self, rng: Stream, first: bool) -> int:
        return signed(self.outcomes[self.draw(len(self.first) - 2, rng)]["next_state"])

    def move(self, state: int, action: int, rng: Stream) -> tuple[int, float, bool, bool]:
        row = signed(np.uint32(state * self.actions + action))
        chosen = row if self.deterministic else self.draw(row, rng)
        outcome = self.outcomes[chosen]
        reward = outcome["reward"]
        if len(self.noise):
            reward += self.noise[chosen] * standard_normal(rng)
        return signed(outcome["next_state"]), reward, outcome["terminated"], False


def table_stepper(table: Table) -> TableStepper:
    """Prepare a table for compiled code."""
    outcomes = np.empty(len(table.outcomes), _OUTCOME)
    for field in _OUTCOME.names or ():
        outcomes[field] = table.outcomes[field]
    noise, pairs = table.outcomes["noise"], table.states * table.actions
    sizes, ends = np.abs(outcomes["reward"]) + FARTHEST_NORMAL * noise, outcomes["terminated"]
    return TableStepper(
        first=table.first,
        outcomes=outcomes,
        aliases=_aliases(table),
        noise=noise.copy() if noise.any() else np.zeros(0),
        actions=table.actions,
        deterministic=bool(table.first[pairs] == pairs),
        extremes=np.array([sizes[~ends].max(initial=0), sizes[ends].max(initial=0)]),
    )


def _aliases(table: Table) -> np.ndarray:
    """Fill each light outcome's slot from a heavy one, sweeping all rows from left to right.

    A heavy outcome that gives too much is filled in turn from the next. The sums are exact, and
    what a row's light outcomes lack is what its heavy ones spare, so no alias leaves its row.
    """
    excess = _whole_weights(table) - WHOLE
    light, heavy = np.flatnonzero(excess < 0), np.flatnonzero(excess > 0)
    lacking, spare = np.cumsum(-excess[light]), np.cumsum(excess[heavy])
    aliases = np.zeros(len(excess), _ALIAS)
    aliases["share"][light] = np.minimum(-excess[light], WHOLE - 1)
    aliases["outcome"][light] = heavy[np.searchsorted(spare, lacking + excess[light], "right")]
    aliases["share"][heavy] = lacking[np.searchsorted(lacking, spare)] - spare
    aliases["outcome"][heavy] = np.roll(heavy, -1)
    return aliases


def _whole_weights(table: Table) -> np.ndarray:
    """Return whole numbers in proportion to the probabilities, whose mean in a row is `WHOLE`."""
    rows, lengths = table.rows, np.diff(table.first).astype(np.int64)
    chances = table.outcomes["probability"]
    scales = lengths * WHOLE / np.bincount(rows, chances)
    weights = np.rint(chances * scales[rows]).astype(np.int64)
    starts = table.first[:-1].astype(np.int64)
    # Rounding errors go to each row's likeliest outcome, which they cannot make negative.
    likeliest = np.flatnonzero(weights == np.maximum.reduceat(weights, starts)[rows])
    likeliest = likeliest[np.searchsorted(likeliest, starts)]
    weights[likeliest] += lengths * WHOLE - np.add.reduceat(weights, starts)
    return weights
