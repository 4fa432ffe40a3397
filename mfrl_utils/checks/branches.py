"""Judging a learner that explores, from recorded results alone.

Its case is one tiny episode, served many times, each time on states of its own. The episode has
only a few sequences of actions, or branches, so the right table after each can be recorded.

The choices are tested too. Each rival policy gives a likelihood ratio against the right one. If the
actions follow the right one, that ratio is a non-negative martingale with mean 1, so by Ville's
inequality it reaches c with probability at most 1/c. With m rivals, c = m / FALSE_ALARM.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mfrl_utils.checks.comparison import FALSE_ALARM, Difference, difference, show
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.packing import packable
from mfrl_utils.checks.verdict import Diagnosis, Finding

Tables = dict[tuple[int, ...], list[list[float]]]
"""The rows of an episode's states once it is over, by the actions taken in it."""


@packable
@dataclass
class Branches:
    """A `Judge` that is plain data, and so works in a hand-out."""

    greedy: np.ndarray
    """Marks the greedy actions at each step. Shape (steps, actions)."""
    policies: np.ndarray
    """The right policy, then its rivals. Shape (policies, stages of the run, steps, actions)."""
    diagnoses: list[Diagnosis | None]
    """What each policy's mistake is called."""
    tables: Tables = field(default_factory=dict)
    """What a right answer learns. Empty for a case that tests only the choices."""
    mistaken: list[tuple[Diagnosis, Tables]] = field(default_factory=list)
    """What the mistakes that show only in exploring learn, on some of the branches."""

    def __call__(self, case: dict[str, Any], seen: Observation) -> Finding | None:
        steps, width = self.greedy.shape
        total = case["episodes"] * steps
        if len(seen.actions) != total or not set(seen.actions) <= set(range(width)):
            return Finding(Difference(f"Expected {total} steps, but it took {len(seen.actions)}."))
        if self.tables and (found := self._judge_table(case, seen)):
            return found
        return self._judge_choices(np.reshape(seen.actions, (-1, steps)))

    def _judge_table(self, case: dict[str, Any], seen: Observation) -> Finding | None:
        branches = list(map(tuple, np.reshape(seen.actions, (case["episodes"], -1)).tolist()))
        right = [row for branch in branches for row in self.tables[branch]]
        if not (found := difference(right, seen.value)):
            return None
        if not isinstance(seen.value, list) or len(seen.value) != len(right):
            return Finding(found)

        played = by_episode(seen, len(branches))
        k = next(k for k, (b, rows) in enumerate(played) if difference(self.tables[b], rows))
        branch, rows = played[k]
        states = slice(k * len(rows), (k + 1) * len(rows))
        place = f"the rows of states {states.start} to {states.stop - 1}"
        found = difference(self.tables[branch], rows, place) or found
        start, outcomes = case["env"].episodes[k]
        found.text = (
            f"Episode {k + 1} went through the states {[start, *(o[0] for o in outcomes)]} and "
            f"paid {show([o[1] for o in outcomes])}. Their rows began as "
            f"{show(case['q'][states])}, and it took the actions {list(branch)}. {found.text}"
        )
        matches = [named for named, tables in self.mistaken if self._explains(tables, played)]
        return Finding(found, matches[0] if len(matches) == 1 else None)

    def _explains(self, tables: Tables, played: list[tuple[tuple[int, ...], Any]]) -> bool:
        known = [(branch, rows) for branch, rows in dict(played).items() if branch in tables]
        alike = not any(difference(tables[branch], rows) for branch, rows in known)
        return alike and any(difference(self.tables[branch], rows) for branch, rows in known)

    def _judge_choices(self, actions: np.ndarray) -> Finding | None:
        """Judge `actions[episode, step]`."""
        episodes, steps = actions.shape
        stages = np.arange(episodes) * self.policies.shape[1] // episodes
        with np.errstate(divide="ignore"):
            chances = np.log(self.policies[:, stages[:, None], np.arange(steps), actions])
        likelihoods = chances.sum(axis=(1, 2))
        best = likelihoods.argmax()
        if likelihoods[best] - likelihoods[0] < np.log((len(likelihoods) - 1) / FALSE_ALARM):
            return None
        others = [diagnosis != self.diagnoses[best] for diagnosis in self.diagnoses]
        clear = likelihoods[best] - likelihoods[others].max() > np.log(100)
        return Finding(Difference(self._describe(actions)), self.diagnoses[best] if clear else None)

    def _describe(self, actions: np.ndarray) -> str:
        """Describe the step whose choices are furthest from the right policy, late in the run."""
        late, right = actions[len(actions) // 2 :], self.policies[0, 0]
        shares = np.eye(right.shape[1])[late].mean(axis=0)
        step = np.abs(shares - right).max(axis=1).argmax()
        best = np.flatnonzero(self.greedy[step]).tolist()
        state = f"actions {best} tie for best" if len(best) > 1 else f"action {best[0]} is best"
        return (
            f"Its choices were not ε-greedy with fair ties. At step {step + 1} of each episode, "
            f"{state}. In the last {len(late)} episodes it took the actions there with frequencies "
            f"{show(shares[step].round(2))}, where about {show(right[step].round(2))} is expected."
        )


def by_episode(seen: Observation, episodes: int) -> list[tuple[tuple[int, ...], Any]]:
    """Split a learner's actions, and the rows of its table, among the episodes."""
    steps, states = len(seen.actions) // episodes, len(seen.value) // episodes
    return [
        (
            tuple(seen.actions[k * steps : (k + 1) * steps]),
            seen.value[k * states : (k + 1) * states],
        )
        for k in range(episodes)
    ]
