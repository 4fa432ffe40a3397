"""Letting a compiled learner step an environment that has no table, by calling back to Python."""

import struct
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_int64, c_uint64
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.jit import jitable_methods
from mfrl_utils.engine.stepping import GymStepper, advance, begin, new_progress

_REPLY = np.dtype([("state", "u4"), ("reward", "f8"), ("terminated", "?"), ("truncated", "?")])
_write_reply = struct.Struct("=Id??").pack_into  # Quicker than assigning to the array.
_RESET = -1


@jitable_methods
class Relay(NamedTuple):
    """An `Env` whose moves are made in Python. `move` leaves each outcome in `reply`."""

    reseed: Callable[[Any], None]
    move: Callable[[int], None]
    reply: np.ndarray
    progress: np.ndarray

    def seed(self, value: np.uint64) -> None:
        self.reseed(value)

    def reset(self) -> int:
        self.move(_RESET)
        return begin(self.progress[0], self.reply[0]["state"])

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        self.move(action)
        reply = self.reply[0]
        time_up = advance(self.progress[0], reply["state"], reply["reward"])
        return reply["state"], reply["reward"], reply["terminated"], reply["truncated"] or time_up


def relay(env: gym.Env, limit: int, failures: list[BaseException]) -> Relay:
    """Return a relay to `env`.

    An exception cannot pass through compiled code. It is put in `failures` for the caller to raise,
    and play ends without another call to `env`.
    """
    stepper, reply, progress = GymStepper(env), np.zeros(1, _REPLY), new_progress(limit)
    step, memory = stepper.step, reply.view(np.uint8).data

    def move(action: int) -> None:
        if failures:
            return
        try:
            if action == _RESET:
                reply["state"] = stepper.reset()
            else:
                state, reward, terminated, truncated = step(action)
                _write_reply(memory, 0, state, reward, terminated, truncated)
        except BaseException as error:
            failures.append(error)
            progress["limit"] = 0

    reseed = CFUNCTYPE(None, c_uint64)(stepper.seed)
    return Relay(reseed, CFUNCTYPE(None, c_int64)(move), reply, progress)
