"""Letting the compiled loop step an environment that has no table, by calling back to Python."""

import struct
from collections.abc import Callable, Generator
from ctypes import CFUNCTYPE, c_int64
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.jit import jitable_methods, signed
from mfrl_utils.engine.stepping import GymStepper, feature_count, vectoriser

_MAIL = np.dtype(
    [("state", "u4"), ("reward", "f8"), ("terminated", "?"), ("truncated", "?"), ("seed", "u8")]
)
_write_outcome = struct.Struct("=Id??").pack_into  # Quicker than assigning to the array.
_RESET, _SEEDED_RESET = -1, -2


@jitable_methods
class Relay(NamedTuple):
    """A `Stepper` whose moves are made in Python. `call` leaves each outcome in `mail`."""

    call: Callable[[int], None]
    mail: np.ndarray
    extremes: np.ndarray
    """As in `TableStepper`, of the rewards met so far."""
    vectors: np.ndarray | None = None
    """If given, states are 0 and 1 by turns, and say which row holds the observation."""

    def reset(self, rng: Stream, first: bool) -> int:
        if first:
            self.mail[0]["seed"] = rng.bits()
        self.call(_SEEDED_RESET if first else _RESET)
        return signed(self.mail[0]["state"])

    def move(self, state: int, action: int, rng: Stream) -> tuple[int, float, bool, bool]:
        self.call(action)
        mail = self.mail[0]
        reward, terminated = mail["reward"], mail["terminated"]
        if abs(reward) > self.extremes[int(terminated)]:
            self.extremes[int(terminated)] = abs(reward)
        return signed(mail["state"]), reward, terminated, mail["truncated"]


def relay(env: gym.Env, failures: list[BaseException]) -> Relay:
    """Return a relay to an environment with discrete observations.

    An exception cannot pass through compiled code. It is put in `failures` for the caller to raise,
    and `env` is not called again.
    """
    return Relay(*_connect(GymStepper(env), failures))


def vector_relay(env: gym.Env, failures: list[BaseException]) -> Relay:
    """Return a relay to an environment whose observations become vectors; see `relay`."""
    vectors, latest = np.zeros((2, feature_count(env)), np.float32), 0
    vector = vectoriser(env.observation_space)

    def store(observation: Any) -> int:
        nonlocal latest
        latest = 1 - latest
        vectors[latest] = vector(observation)
        return latest

    return Relay(*_connect(GymStepper(env, store), failures), vectors)


def _connect(env: GymStepper, failures: list[BaseException]) -> tuple[Any, np.ndarray, np.ndarray]:
    mail = np.zeros(1, _MAIL)
    server = _serve(env, mail, failures)
    next(server)
    return CFUNCTYPE(None, c_int64)(server.send), mail, np.zeros(2)


def _serve(
    env: GymStepper, mail: np.ndarray, failures: list[BaseException]
) -> Generator[None, int, None]:
    """Carry out each action that is sent.

    Ctrl-C strikes as soon as Python code runs again. A function would be struck before its `try`,
    and the interruption lost; a generator resumes inside it.
    """
    step, memory = env.step, mail.view(np.uint8).data
    try:
        while True:
            action = yield
            if action >= 0:
                state, reward, terminated, truncated = step(action)
                _write_outcome(memory, 0, state, reward, terminated, truncated)
                continue
            if action == _SEEDED_RESET:
                env.seed(mail["seed"][0])
            _write_outcome(memory, 0, env.reset(), 0.0, False, False)
    except GeneratorExit:
        raise
    except BaseException as error:
        failures.append(error)
    _write_outcome(memory, 0, 0, 0.0, True, False)
    while True:
        yield
