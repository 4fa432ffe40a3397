"""Mistakes that many exercises share.

Each constant edits the usual wording of a model answer; `dataclasses.replace` gives it another
edit. Each function makes the same mistake by changing a reference's input, whatever its wording.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gymnasium as gym

from mfrl_utils.checks.authoring.exercise import Mistake, altered

Reference = Callable[..., Any]

NO_DISCOUNT = Mistake(
    "Leaves out the discount",
    "The results are those for γ = 1, so a distant reward counts as much as the next one.",
    edit=("gamma * ", ""),
)
NO_STEP_SIZE = Mistake(
    "Leaves out the step size",
    "Each estimate is replaced by its latest target, so noise never averages out.",
    edit=("alpha * ", ""),
)
WRONG_DIRECTION = Mistake(
    "Steps away from the target",
    "The update has the wrong sign, so each error grows where it should shrink.",
    edit=("alpha * ", "-alpha * "),
)
IGNORES_TERMINATION = Mistake(
    "Bootstraps after termination",
    "Nothing follows a terminal step, whatever the table holds for its last observation. "
    "Adding that value invents rewards that never come.",
)
LIMIT_AS_TERMINAL = Mistake(
    "Treats a time limit as terminal",
    "A time limit stops the episode but not the task, so the next state still has value. "
    "Dropping it teaches that rewards dry up there.",
)
LIMIT_OVERRIDES = Mistake(
    "Lets a time limit override termination",
    "Both flags can be raised by one step. The task has then really ended, and there is "
    "nothing to bootstrap from.",
)
IGNORES_TIME_LIMIT = Mistake(
    "Plays on after a time limit",
    "A truncated episode is over, just as a terminated one is, and the next needs a reset.",
    edit=("if terminated or truncated", "if terminated"),
)
STEP_SIZE = (NO_STEP_SIZE, WRONG_DIRECTION)


def endings(use: str = "if terminated else") -> list[Mistake]:
    """Return the ways to confuse the two flags, given the text that decides on bootstrapping."""
    before, _, after = use.rpartition("terminated")
    return [
        replace(IGNORES_TERMINATION, edit=(use, f"{before}False{after}")),
        replace(LIMIT_AS_TERMINAL, edit=(use, f"{before}(terminated or truncated){after}")),
        replace(LIMIT_OVERRIDES, edit=(use, f"{before}(terminated and not truncated){after}")),
        IGNORES_TIME_LIMIT,
    ]


class _Misread(gym.Wrapper):
    """Shows a learner other flags than the environment gave."""

    def __init__(self, env: gym.Env, flags: Callable[[bool, bool], tuple[bool, bool]]) -> None:
        super().__init__(env)
        self.flags = flags

    def step(self, action: Any) -> Any:
        state, reward, terminated, truncated, info = self.env.step(action)
        return state, reward, *self.flags(terminated, truncated), info


def misreading(reference: Reference, flags: Callable[[bool, bool], tuple[bool, bool]]) -> Reference:
    """Return the reference as it acts when (terminated, truncated) is passed through `flags`."""
    return altered(reference, env=lambda case: _Misread(case["env"], flags))


def no_discount(reference: Reference) -> Mistake:
    return replace(NO_DISCOUNT, act=altered(reference, gamma=1.0))


def no_step_size(reference: Reference) -> Mistake:
    return replace(NO_STEP_SIZE, act=altered(reference, alpha=1.0))


def wrong_direction(reference: Reference) -> Mistake:
    return replace(WRONG_DIRECTION, act=altered(reference, alpha=lambda case: -case["alpha"]))


def ignores_time_limit(reference: Reference) -> Mistake:
    return replace(IGNORES_TIME_LIMIT, act=misreading(reference, lambda ended, _: (ended, False)))


def ignores_termination(reference: Reference, why: str = IGNORES_TERMINATION.why) -> Mistake:
    """For a function that is given one `terminated` flag."""
    return replace(IGNORES_TERMINATION, why=why, act=altered(reference, terminated=False))


def always_terminates(reference: Reference, why: str = LIMIT_AS_TERMINAL.why) -> Mistake:
    """For a function that is given one `terminated` flag."""
    return replace(LIMIT_AS_TERMINAL, why=why, act=altered(reference, terminated=True))


def ending_slips(reference: Reference) -> list[Mistake]:
    """Return the ways to confuse termination with truncation, for a learner that bootstraps."""
    readings = [
        (IGNORES_TERMINATION, lambda ended, truncated: (False, ended or truncated)),
        (LIMIT_AS_TERMINAL, lambda ended, truncated: (ended or truncated, False)),
        (LIMIT_OVERRIDES, lambda ended, truncated: (ended and not truncated, truncated)),
    ]
    misread = [replace(slip, act=misreading(reference, flags)) for slip, flags in readings]
    return [*misread, ignores_time_limit(reference)]


def td_slips(reference: Reference) -> list[Mistake]:
    """Return the mistakes open to any learner with a step size that bootstraps."""
    rates = [no_discount(reference), no_step_size(reference), wrong_direction(reference)]
    return [*rates, *ending_slips(reference)]
