"""Cases: the arguments of one call, as plain data."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.packing import pack, packable, unpack

_EPISODES_SHOWN = 6


class Case(dict[str, Any]):
    """Arguments by name. The function under test gets its own copy of each."""


@packable
@dataclass
class Call:
    """A case, split by the exercise's signature. With `draws`, it is repeated that many times."""

    positional: dict[str, Any]
    keywords: dict[str, Any]
    draws: int = 0

    @property
    def arguments(self) -> dict[str, Any]:
        return self.positional | self.keywords

    def fresh_arguments(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return copies of the positional and the keyword arguments."""
        positional = {name: copied(value) for name, value in self.positional.items()}
        return positional, {name: copied(value) for name, value in self.keywords.items()}


@packable
@dataclass(repr=False)
class Lookup:
    """A function given as a table, such as a deterministic policy: `policy(state)`."""

    table: Any

    def __call__(self, index: Any) -> Any:
        return self.table[index]

    def __repr__(self) -> str:
        pairs = self.table.items() if isinstance(self.table, dict) else enumerate(self.table)
        return "a function that returns " + ", ".join(f"{y} for {x}" for x, y in pairs)


class Step(NamedTuple):
    """One transition that a `Script` served."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool

    @property
    def ending(self) -> str:
        """The flags that it raised, in words."""
        return " and ".join(flag for flag in ("terminated", "truncated") if getattr(self, flag))


class MisusedEnvError(Exception):
    """The function under test broke Gymnasium's rules for episodes."""


@packable
@dataclass(eq=False, repr=False)
class Script(gym.Env):
    """An environment that serves fixed episodes whatever is done, and records the actions.

    An episode is (start state, [(next_state, reward, terminated, truncated), ...]).
    """

    states: int
    actions: int
    episodes: list[Any]
    taken: list[int] = field(default_factory=list)
    episode: int = -1
    t: int = 0

    # Making the spaces takes longer than most cases do, and few answers read them.
    @cached_property
    def observation_space(self) -> gym.spaces.Discrete:  # type: ignore[override]
        return gym.spaces.Discrete(self.states)

    @cached_property
    def action_space(self) -> gym.spaces.Discrete:  # type: ignore[override]
        return gym.spaces.Discrete(self.actions, seed=0)

    @staticmethod
    def among(arguments: dict[str, Any]) -> "Script | None":
        return next((value for value in arguments.values() if isinstance(value, Script)), None)

    @property
    def running(self) -> bool:
        """Whether an episode has begun and not ended."""
        return 0 <= self.episode < len(self.episodes) and self.t < len(self._outcomes())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        if self.running and self.t:
            raise MisusedEnvError("env.reset() was called before the episode had ended.")
        # A spare reset, before the first step or after the last, is harmless.
        if not self.running:
            self.episode, self.t = min(self.episode + 1, len(self.episodes)), 0
        return self.episodes[self.episode % len(self.episodes)][0], {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self.running:
            raise MisusedEnvError(f"env.step() was called {self._when()}.")
        if (type(action) is not int and np.ndim(action)) or action not in range(self.actions):
            raise MisusedEnvError(f"The action must be a whole number below {self.actions}.")
        self.taken.append(int(action))
        self.t += 1
        next_state, reward, terminated, truncated = self._outcomes()[self.t - 1]
        return next_state, reward, terminated, truncated, {}

    def steps(self, actions: list[int]) -> list[Step]:
        """Return the transitions that these actions would be served."""
        served = []
        for state, outcomes in self.episodes:
            for next_state, reward, terminated, truncated in outcomes:
                served.append((state, reward, next_state, terminated, truncated))
                state = next_state
        return [Step(state, action, *rest) for action, (state, *rest) in zip(actions, served)]

    def __repr__(self) -> str:
        lines = ["a scripted environment, which serves these steps whatever the actions:"]
        for number, (start, outcomes) in enumerate(self.episodes[:_EPISODES_SHOWN], 1):
            moves = "".join(f"; reward {reward:g}, state {s}" for s, reward, _, _ in outcomes)
            ending = Step(0, 0, 0, 0, *outcomes[-1][2:]).ending
            lines.append(f"episode {number}: starts in state {start}{moves} ({ending})")
        if len(self.episodes) > _EPISODES_SHOWN:
            lines.append(f"and {len(self.episodes) - _EPISODES_SHOWN} more episodes")
        return "\n".join(lines)

    def _outcomes(self) -> list[Any]:
        return self.episodes[self.episode][1]

    def _when(self) -> str:
        if self.episode < 0:
            return "before env.reset()"
        if self.episode == len(self.episodes):
            return "in one episode more than was asked for"
        return "after the episode had " + (
            "terminated" if self._outcomes()[-1][2] else "been truncated"
        )


def copied(value: Any) -> Any:
    """Return the copy of an argument that another process would unpack, only sooner."""
    kind = type(value)
    if kind in (int, float, bool, str):
        return value
    if kind is np.ndarray:
        return value.copy()
    if kind in (list, tuple):
        return kind(map(copied, value))
    if kind is Script:
        return replace(value, episodes=copied(value.episodes), taken=[*value.taken])
    return unpack(pack(value))
