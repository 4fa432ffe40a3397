"""The grader's side of one run: it passes messages on, and watches the limits while it waits."""

import random
import selectors
import time
from collections.abc import Callable
from dataclasses import asdict

from autograder.sandbox.launchers import Child
from autograder.sandbox.outcomes import MB, Ending, Limits
from autograder.sandbox.pauser import Pauser
from autograder.sandbox.protocol import HEADER, Json, Kind, decode, encode

POLL_SECONDS = 0.02
# Even an empty message costs the grader time, so none counts for less than this.
SMALLEST_MESSAGE = 64
_CHUNK = 2**16
_ENDINGS: dict[Kind, Ending] = {
    Kind.FINISHED: "finished",
    Kind.OUT_OF_MEMORY: "memory",
    Kind.FAILED: "crashed",
}
# select() cannot take a high descriptor, and epoll would cost a descriptor of its own.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Supervisor:
    def __init__(self, child: Child, limits: Limits, on_message: Callable[[Json], Json]) -> None:
        self._connection, self._usage = child
        self._connection.setblocking(False)
        self._selector = _Selector()
        self._selector.register(self._connection, selectors.EVENT_READ)
        self._limits = limits
        self._pauser = Pauser(self._usage, POLL_SECONDS)
        self._on_message = on_message
        self._incoming = bytearray()
        self._output_left = limits.output_mb * MB
        self._next_check = time.monotonic() + POLL_SECONDS
        self._until_sleep_check = POLL_SECONDS
        self._asleep_seconds = 0.0
        self._watching = True
        self._ending: Ending | None = None

    def converse(self, request: Json) -> None:
        """Send the request, and pass on messages until the child ends or has to be stopped."""
        self._write([asdict(self._limits), request])
        with self._pauser:
            while self._check_usage():
                if self._deliver():
                    continue
                if not (self._wait_for(selectors.EVENT_READ) and self._receive()):
                    return

    def finish(self) -> Ending | None:
        """Pass on what the now dead child had sent. None means that it died without a word."""
        self._watching = False
        while self._deliver() or self._receive():
            pass
        return self._ending

    def _end(self, ending: Ending) -> None:
        self._watching = False
        self._ending = self._ending or ending

    def _stop_listening(self, ending: Ending) -> None:
        self._end(ending)
        self._output_left = -1

    def _receive(self) -> bool:
        if self._output_left < 0:
            return False
        try:
            chunk = self._connection.recv(_CHUNK)
        except OSError:
            return False
        self._incoming += chunk
        return bool(chunk)

    def _deliver(self) -> bool:
        """Pass on the next message if it is whole. Just one, so that no backlog delays a check."""
        if self._output_left < 0 or len(self._incoming) < HEADER.size:
            return False
        number, size = HEADER.unpack_from(self._incoming)
        cost = max(size, SMALLEST_MESSAGE)
        end = HEADER.size + size
        try:
            kind = Kind(number)
            if cost > self._output_left:
                self._stop_listening("output")
                return False
            if len(self._incoming) < end:
                return False
            message = decode(bytes(self._incoming[HEADER.size : end]))
        except ValueError:
            self._stop_listening("crashed")
            return False
        del self._incoming[:end]
        self._output_left -= cost
        self._handle(kind, message)
        return True

    def _handle(self, kind: Kind, message: Json) -> None:
        if kind in _ENDINGS:
            self._stop_listening(_ENDINGS[kind])
        else:
            with self._pauser.unwatched():
                reply = self._on_message(message)
            if kind is Kind.ASK:
                self._write(reply)

    def _write(self, value: Json) -> None:
        unsent = memoryview(encode(Kind.TELL, value))
        while unsent and self._watching:
            try:
                unsent = unsent[self._connection.send(unsent) :]
            except BlockingIOError:
                self._wait_for(selectors.EVENT_WRITE)
            except OSError:
                self._watching = False

    def _wait_for(self, event: int) -> bool:
        """Wait until the socket is ready. False means that the child is to be stopped instead."""
        self._selector.modify(self._connection, event)
        while self._check_usage():
            started = time.monotonic()
            ready = self._selector.select(self._until_sleep_check)
            self._until_sleep_check -= time.monotonic() - started
            if ready:
                return True
            self._check_sleep()
        return False

    def _check_usage(self) -> bool:
        """Measure the child if that is due, and return whether it may go on."""
        if self._watching and time.monotonic() >= self._next_check:
            if self._usage.has_ended():
                self._watching = False
            elif ending := self._usage.excess(self._limits):
                self._end(ending)
            self._next_check = time.monotonic() + POLL_SECONDS
        return self._watching

    def _check_sleep(self) -> None:
        # At fixed intervals, a child that naps in step with them would always be found awake.
        self._until_sleep_check = POLL_SECONDS * random.SystemRandom().uniform(0.5, 1.5)
        # If the socket is ready by now, the child is waiting for the grader, through no fault.
        if self._usage.is_asleep() and not self._selector.select(0):
            self._asleep_seconds += POLL_SECONDS
        if self._asleep_seconds > self._limits.cpu_seconds:
            self._end("time")
