"""Testing edited functions on the visible cases: whether they pass, and how near they come."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mfrl_utils.checks.comparison import TOLERANCE, difference
from mfrl_utils.checks.explanation.probes import openings
from mfrl_utils.checks.explanation.runner import TICK_WORK, Function, Runner
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.verdict import Trial, fault

_SCREENING_DRAWS, _SCREENING_EPISODES = (60, 200), 12


def share_right(trial: Trial, seen: Observation) -> float:
    """Return how much of an exact trial's result is right, from 0 to 1. An error is -1."""
    assert trial.expected
    if seen.error:
        return -1.0
    share = _share(trial.expected.value, seen.value)
    return share if seen.actions == trial.expected.actions else share / 2


def _share(expected: Any, got: Any) -> float:
    if isinstance(expected, list | tuple):
        if not isinstance(got, list) or len(got) != len(expected):
            return 0.0
        return sum(map(_share, expected, got)) / len(expected) if expected else 1.0
    if isinstance(expected, int | float) and isinstance(got, int | float):
        margin = TOLERANCE * max(1, abs(expected))
        return float(expected - margin <= got <= expected + margin)
    return float(difference(expected, got) is None)


class Tests:
    """The visible trials, kept in the order that rejects a wrong edit soonest."""

    def __init__(self, runner: Runner, trials: list[Trial]) -> None:
        self.runner = runner
        self.exact = [trial for trial in trials if trial.is_exact]
        # Random trials are slow, so they come last. A little of one shows most faults.
        others = [trial for trial in trials if not trial.is_exact]
        screens = [
            replace(trial, call=replace(trial.call, draws=draws))
            for draws in _SCREENING_DRAWS
            for trial in others
            if trial.call.draws
        ]
        screens += [short for trial in others for short in openings(trial, _SCREENING_EPISODES)]
        self._quick, self._short, self._long = [*self.exact], screens + self.exact, others

    def share(self, function: Function, trial: Trial) -> float:
        return share_right(trial, self.runner.run(function, trial.call))

    def outputs_right(self, function: Function, trial: Trial) -> list[bool]:
        """Say whether the result is right or, if it is a tuple, whether each item is."""
        assert trial.expected
        expected, seen = trial.expected.value, self.runner.run(function, trial.call)
        if not isinstance(expected, tuple):
            return [share_right(trial, seen) == 1]
        if not isinstance(seen.value, list) or len(seen.value) != len(expected):
            return [False] * len(expected)
        return [_share(*pair) == 1 for pair in zip(expected, seen.value)]

    def passes(self, function: Function, *, thorough: bool) -> bool:
        """Say whether the check would pass it. Unless `thorough`, long trials are only screened."""

        def is_right(trial: Trial) -> bool:
            return self.share(function, trial) == 1

        def is_accepted(trial: Trial) -> bool:
            seen = self.runner.observe(function, trial.call)
            self.runner.spend(3 * TICK_WORK * len(seen.actions))
            return fault(trial, seen) is None

        if not (_all_pass(self._quick, is_right) and _all_pass(self._short, is_accepted)):
            return False
        return not thorough or _all_pass(self._long, is_accepted)


def _all_pass(trials: list[Trial], passes: Callable[[Trial], bool]) -> bool:
    for k, trial in enumerate(trials):
        if not passes(trial):
            trials.insert(k // 2, trials.pop(k))
            return False
    return True
