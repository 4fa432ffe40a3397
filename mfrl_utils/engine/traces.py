"""Eligibility traces that cost what was visited, not the size of the table."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable_methods

NEGLIGIBLE = 1e-17
"""A trace below this could add only rounding error, so it is dropped."""
FAINTEST_SCALE = 1e-3
"""Traces fade this far between sweeps that look for negligible ones."""


@jitable_methods
class Traces(NamedTuple):
    """The live traces, packed at the front of `entries` and `weights`.

    An entry is an index into the flattened table: a state, or state * actions + action. Its
    trace is its weight times `scale`, so that one product fades them all.
    """

    entries: np.ndarray
    weights: np.ndarray
    slots: np.ndarray  # Where each entry is packed, plus 1; 0 if it has no trace.
    live: np.ndarray  # One number: how many there are.
    scale: np.ndarray  # One number.

    def weight(self, entry: int) -> float:
        slot = self.slots[entry]
        return self.weights[slot - 1] * self.scale[0] if slot else 0.0

    def assign(self, entry: int, weight: float) -> None:
        if not self.slots[entry]:
            self.entries[self.live[0]] = entry
            self.live[0] += 1
            self.slots[entry] = self.live[0]
        self.weights[self.slots[entry] - 1] = weight / self.scale[0]

    def credit(self, table: np.ndarray, step: float, decay: float) -> None:
        """Add step · e to the table, then multiply e by `decay`."""
        if step != 0:
            step, flat = step * self.scale[0], table.flat
            for k in range(self.live[0]):
                flat[self.entries[k]] += step * self.weights[k]
        self.scale[0] *= decay
        if self.scale[0] < FAINTEST_SCALE:
            self.sweep()

    def erase(self) -> None:
        for k in range(self.live[0]):
            self.slots[self.entries[k]] = 0
        self.live[0], self.scale[0] = 0, 1.0

    def sweep(self) -> None:
        """Fold the scale into the weights, and drop the negligible traces."""
        kept = 0
        for k in range(self.live[0]):
            entry, weight = self.entries[k], self.weights[k] * self.scale[0]
            self.slots[entry] = 0
            if abs(weight) >= NEGLIGIBLE:
                self.entries[kept], self.weights[kept] = entry, weight
                kept += 1
                self.slots[entry] = kept
        self.live[0], self.scale[0] = kept, 1.0


def empty_traces(table: np.ndarray) -> Traces:
    """Return traces, all zero, for a table of state or action values."""
    size = table.size
    entries, slots, live = np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.zeros(1, int)
    return Traces(entries, np.zeros(size), slots, live, scale=np.ones(1))
