"""Sparse linear equations of the kind that a Markov chain gives, and their solution."""

from typing import NamedTuple

import numpy as np

from mfrl_utils.engine.jit import jitable_methods, jitable_with, signed

MAX_LINKS = 12_500_000
"""The most pairs of states that solving may link. They take 200 MB, and fit any 5,000 states."""
_TOO_LINKED = f"env is too large for batch_td: it links over {MAX_LINKS:,} pairs. Use td_zero."
_LINK = np.dtype([("weight", "f8"), ("target", "u4"), ("next", "u4")])
_CHAINS = 32


@jitable_methods
class Equations(NamedTuple):
    """For each state s, (exits[s] + Σ_j w[s, j]) V(s) = paid[s] + Σ_j w[s, j] V(j).

    The weights w[s, ·] are kept in a few linked lists, picked by j, so that one is quick to find.
    """

    exits: np.ndarray
    paid: np.ndarray
    fallback: np.ndarray
    """The values of states that the equations leave open."""
    heads: np.ndarray
    """The first link of each list, shape (states, lists). Link 0 ends a list."""
    links: np.ndarray
    used: np.ndarray
    """One number: the last link in use."""
    filled: np.ndarray
    """Room for the links that elimination leaves."""

    def restart(self, fallback: np.ndarray) -> None:
        self.used[0] = 0
        for state in range(len(fallback)):
            self.exits[state], self.paid[state], self.fallback[state] = 0.0, 0.0, fallback[state]
            for chain in range(self.heads.shape[1]):
                self.heads[state, chain] = 0

    def link(self, state: int, target: int, weight: float) -> None:
        """Add `weight` to w[state, target]."""
        chain = target % _CHAINS
        place = signed(self.heads[state, chain])
        while place and self.links[place]["target"] != target:
            place = signed(self.links[place]["next"])
        if not place:
            place = self.used[0] = self.used[0] + 1
            if place == len(self.links):
                raise ValueError(_TOO_LINKED)
            new = self.links[place]
            new["weight"], new["target"], new["next"] = 0.0, target, self.heads[state, chain]
            self.heads[state, chain] = place
        self.links[place]["weight"] += weight


def empty_equations(v: np.ndarray) -> Equations:
    """Return room for the equations of a table. Memory that is never touched costs nothing."""
    size = len(v)
    return Equations(
        exits=np.zeros(size),
        paid=np.zeros(size),
        fallback=np.zeros(size),
        heads=np.zeros((size, min(size, _CHAINS)), np.uint32),
        links=np.zeros(1 + min(size * size, 2 * MAX_LINKS), _LINK),
        used=np.zeros(1, np.int64),
        filled=np.zeros(min(size * size // 2, MAX_LINKS), _LINK),
    )


@jitable_with(_nrt=True)
def solve(equations: Equations, v: np.ndarray) -> None:
    """Write the solution into `v`, by eliminating one state at a time.

    Weights are only ever added, so they lose nothing to cancellation however long the episodes
    are, and a state whose value the equations leave open has a total weight of exactly 0.
    """
    size, filled = len(v), equations.filled
    exits, paid, totals, row = np.empty(size), np.empty(size), np.empty(size), np.zeros(size)
    # Once the states before k are eliminated, filled[first[k]:first[k + 1]] are its links.
    first, used = np.empty(size + 1, np.int64), 0
    first[0] = 0
    for i in range(size):
        exits[i], paid[i] = equations.exits[i], equations.paid[i]
        low, high = _spread_out(equations, i, row)
        for k in range(low, i):
            if row[k] > 0:
                share, row[k] = row[k] / totals[k], 0.0
                exits[i] += share * exits[k]
                paid[i] += share * paid[k]
                for place in range(first[k], first[k + 1]):
                    row[filled[place]["target"]] += share * filled[place]["weight"]
                    high = max(high, filled[place]["target"])
        totals[i], row[i] = exits[i], 0.0
        for j in range(i + 1, high + 1):
            if row[j] > 0:
                if used == len(filled):
                    raise ValueError(_TOO_LINKED)
                filled[used]["target"], filled[used]["weight"] = j, row[j]
                totals[i], row[j], used = totals[i] + row[j], 0.0, used + 1
        first[i + 1] = used
        if totals[i] == 0:  # The chain never leaves i, or always comes back to it.
            totals[i] = exits[i] = 1.0
            paid[i] = equations.fallback[i] if abs(paid[i]) < 1e-9 else paid[i] * np.inf
    for k in range(size - 1, -1, -1):
        for place in range(first[k], first[k + 1]):
            paid[k] += filled[place]["weight"] * v[filled[place]["target"]]
        v[k] = paid[k] / totals[k]


@jitable_with(_nrt=False)
def _spread_out(equations: Equations, state: int, row: np.ndarray) -> tuple[int, int]:
    """Write w[state, ·] into `row`, and return the least and greatest of it and its targets."""
    low = high = state
    for chain in range(equations.heads.shape[1]):
        place = equations.heads[state, chain]
        while place:
            link = equations.links[place]
            row[link["target"]], place = link["weight"], link["next"]
            low, high = min(low, link["target"]), max(high, link["target"])
    return low, high
