"""Eligibility traces that cost what was visited, not the size of the table."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable, jitable_methods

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

    def mark(self, entry: int, replacing: bool) -> None:
        """Record a visit: set the entry's trace to 1, or add 1 to it."""
        self.assign(entry, 1.0 if replacing else self.weight(entry) + 1)

    def credit(self, flat_table: np.ndarray, step: float, decay: float) -> None:
        """Add step · e to the table, then multiply e by `decay`."""
        if step != 0:
            step *= self.scale[0]
            for k in range(self.live[0]):
                flat_table[self.entries[k]] += step * self.weights[k]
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


@jitable
def empty_traces(table: np.ndarray) -> Traces:
    """Return traces, all zero, for a table of state or action values."""
    size, live, scale = table.size, np.zeros(1, np.int64), np.zeros(1)
    scale[0] = 1.0
    return Traces(np.zeros(size, np.uint32), np.zeros(size), np.zeros(size, np.int64), live, scale)
