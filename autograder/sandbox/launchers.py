"""What a launcher is, and the native two: forked and confined, or spawned and unconfined."""

import json
import os
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from autograder.sandbox import allowlist, landlock, scratch, seccomp
from autograder.sandbox.environment import Workspace
from autograder.sandbox.outcomes import ConfinementUnavailable
from autograder.sandbox.protocol import GREETING, Json
from autograder.sandbox.usage import ForkedUsage, SpawnedUsage, Usage

_REPORT_BYTES = 4096


class Child(NamedTuple):
    connection: socket.socket
    usage: Usage


class Exit(NamedTuple):
    code: int
    cpu_seconds: float = 0
    died_first: bool = True
    """False if the child was seen to live on, with its connection closed, until it was killed."""


class Launcher(ABC):
    """Starts and ends one child at a time."""

    slowdown = 1
    """How many times the processor time of a native child one of its children may use."""

    @abstractmethod
    def start(self) -> Child: ...

    @abstractmethod
    def stop(self) -> Exit:
        """End the child if it still runs."""

    def forget(self) -> None:  # noqa: B027
        """Drop all that the children so far could have left for later ones."""

    def close(self) -> None:  # noqa: B027
        """End whatever runs between children."""


def _greeting(connection: socket.socket) -> int | None:
    """Wait until the child is ready, and return its process id; None if it died first."""
    with suppress(ConnectionError):
        if greeting := connection.recv(GREETING.size):
            return int(GREETING.unpack(greeting)[0])
    return None


class ForkLauncher(Launcher):
    """Keeps a fork server running, and has it start and end one confined child at a time."""

    def __init__(
        self,
        workspace: Workspace,
        entry: str,
        readable: Sequence[Path],
        hidden: Sequence[Path | str],
    ) -> None:
        if sys.platform != "linux":
            raise ConfinementUnavailable(f"it needs Linux, and this is {sys.platform}")
        self._workspace = workspace
        self._entry = entry
        self._readable = readable
        self._hidden = [*hidden, workspace.root]
        self._server: subprocess.Popen[bytes] | None = None
        self._start_server()

    def start(self) -> Child:
        if child := self._fork():
            return child
        self.close()
        self._start_server()
        if child := self._fork():
            return child
        self.close()
        raise self._workspace.failure("The fork server could not start a child.")

    def stop(self) -> Exit:
        try:
            with suppress(ConnectionError):
                self._control.send(b"!")
            return Exit(*self._report())
        except BaseException:
            self.close()  # An answer left unread would be taken for the next child's.
            raise

    def close(self) -> None:
        if self._server:
            self._server.kill()
            self._server.wait()
            self._control.close()
            self._server = None

    def _start_server(self) -> None:
        program = seccomp.compile_filter()
        folder = self._workspace.scratch
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as passed_on:
            # Built here, so that the names of hidden files never enter a child's memory.
            ruleset = landlock.build_ruleset(allowlist.grants(folder, self._readable, self._hidden))
            passed_on.callback(os.close, ruleset)
            self._control, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self._control.setblocking(True)
            descriptors = [passed_on.enter_context(far_end).fileno(), ruleset]
            self._server = self._workspace.start_python(
                "forked_main",
                *map(str, descriptors),
                program.hex(),
                self._entry,
                pass_fds=descriptors,
            )
        try:
            if flaw := self._report():
                raise ConfinementUnavailable(flaw)
        except BaseException:
            self.close()
            raise

    def _fork(self) -> Child | None:
        if not self._server:
            return None
        scratch.empty(self._workspace.scratch)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            connection, far_end = socket_pair()
            on_failure.enter_context(connection)
            with far_end, suppress(ConnectionError):
                socket.send_fds(self._control, [b"+"], [far_end.fileno()])
            if not (pid := _greeting(connection)):
                return None
            on_failure.pop_all()
        return Child(connection, ForkedUsage(pid, self._workspace.scratch))

    def _report(self) -> Json:
        with suppress(ConnectionError):
            if report := self._control.recv(_REPORT_BYTES):
                return json.loads(report)
        raise self._workspace.failure("The fork server has died.")


class SpawnLauncher(Launcher):
    """Starts a new interpreter for each child, by means that every platform has."""

    def __init__(self, workspace: Workspace, entry: str) -> None:
        self._workspace = workspace
        self._entry = entry

    def start(self) -> Child:
        scratch.remove(self._workspace.scratch)
        with ExitStack() as on_failure:
            connection, far_end = socket_pair()
            on_failure.enter_context(connection)
            with _inherited(far_end) as options:
                self._process = self._workspace.start_python(
                    "spawned_main",
                    str(far_end.fileno()),
                    self._entry,
                    stdin=subprocess.PIPE,
                    **options,
                )
            on_failure.callback(self.stop)
            if not (pid := _greeting(connection)):
                self._process.wait()  # Lets it finish writing the reason.
                raise self._workspace.failure("A child could not start.")
            child = Child(connection, SpawnedUsage(pid, self._workspace.scratch))
            on_failure.pop_all()
        return child

    def stop(self) -> Exit:
        """Kill the child if it still runs, and what can be found of the processes it started."""
        with self._process as process:
            with suppress(psutil.Error):
                for descendant in psutil.Process(process.pid).children(recursive=True):
                    descendant.kill()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
        return Exit(process.returncode)


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """A pair that blocks, whatever default time-out some library has set."""
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)
        if sys.platform == "win32":  # There it is TCP, which would hold small messages back.
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return pair


@contextmanager
def _inherited(connection: socket.socket) -> Iterator[dict[str, Any]]:
    """Give the options of `Popen` that pass `connection` on, then close this process's copy."""
    with connection:
        if sys.platform == "win32":
            connection.set_inheritable(True)
            handles = {"handle_list": [connection.fileno()]}
            yield {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
        else:
            yield {"pass_fds": [connection.fileno()]}
