"""Runs children in Deno: one process for a student, and in it a new Python for each child."""

import socket
import struct
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from autograder.sandbox import scratch
from autograder.sandbox.environment import Workspace
from autograder.sandbox.launchers import Child, Exit, Launcher, socket_pair
from autograder.sandbox.outcomes import ConfinementUnavailable
from autograder.sandbox.usage import DenoUsage
from autograder.sandbox.wasm import deno, image

_RECORD_HEADER = struct.Struct("!BI")
_LENGTH = struct.Struct("!I")
_CHUNK = 2**16


class _Record(IntEnum):
    """What host.js writes."""

    READY = 1
    WRITE = 2
    READ = 3
    LAST_WRITE = 4


class WasmLauncher(Launcher):
    slowdown = 4

    def __init__(
        self,
        workspace: Workspace,
        entry: str,
        readable: Sequence[Path],
        hidden: Sequence[Path | str],
    ) -> None:
        self._workspace = workspace
        self._host: _Host | None = None
        image.provide(workspace, entry, readable, hidden)
        self._reaper = workspace.start_python(
            "wasm.reaper",
            str(workspace.root),
            stdin=subprocess.PIPE,
            # Windows cannot delete an open file, or a process's working folder.
            stderr=subprocess.DEVNULL,
            cwd=workspace.root.parent,
        )
        try:
            self._host = self._start_host()
        except BaseException:
            self.close()
            raise

    def start(self) -> Child:
        # A second try replaces a process that has died since its last child.
        for _ in range(2):
            self._host = self._host or self._start_host()
            if child := self._host.start_child():
                return child
            self.forget()
        raise self._workspace.failure("Python in WebAssembly could not start a child.")

    def stop(self) -> Exit:
        """Kill the process, unless the child has returned and left it free for the next."""
        host = self._host
        assert host
        if host.is_idle:
            return Exit(0)
        self.forget()
        return Exit(host.process.returncode)

    def forget(self) -> None:
        """End the process, and with it all that its children could have left."""
        if self._host:
            self._host.kill()
            self._host = None

    def close(self) -> None:
        self.forget()
        self._reaper.communicate()

    def _start_host(self) -> "_Host":
        scratch.remove(self._workspace.scratch)
        host = _Host(self._workspace)
        try:
            assert self._reaper.stdin
            with suppress(OSError):
                self._reaper.stdin.write(b"%d\n" % host.process.pid)
                self._reaper.stdin.flush()
            flaw = host.wait_until_ready()
            if flaw is None:
                raise self._workspace.failure("Deno could not start.")
            if flaw:
                raise ConfinementUnavailable(f"a trial process of Deno's could still {flaw}")
        except BaseException:
            host.kill()
            raise
        return host


class _Host:
    """One Deno process. Windows cannot wait on a pipe, so a thread relays to a socket."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.process = deno.start(
            workspace,
            ["read"],
            *(deno.HOST, "serve", deno.IMAGE, workspace.log),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self.is_idle = True

    def wait_until_ready(self) -> str | None:
        """Return the text of the next record, which must be READY; None if Deno has died."""
        header = self._output.read(_RECORD_HEADER.size)
        if len(header) < _RECORD_HEADER.size or header[0] != _Record.READY:
            return None
        return self._output.read(_RECORD_HEADER.unpack(header)[1]).decode("latin-1")

    def start_child(self) -> Child | None:
        self.is_idle = False
        with suppress(OSError):
            self._write(b"+")
        if self.wait_until_ready() is None:
            return None
        usage = DenoUsage(self.process.pid, self._workspace.scratch)
        connection, far_end = socket_pair()
        threading.Thread(target=self._relay, args=[far_end], daemon=True).start()
        return Child(connection, usage)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in self._input, self._output:
            with suppress(OSError):
                pipe.close()

    def _relay(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, struct.error):
            while True:
                kind, size = _RECORD_HEADER.unpack(self._output.read(_RECORD_HEADER.size))
                if kind == _Record.READ:
                    if not (data := connection.recv(_CHUNK)):
                        return
                    self._write(_LENGTH.pack(len(data)) + data)
                elif kind == _Record.LAST_WRITE and size <= _CHUNK:
                    data = self._output.read(size)
                    # Set first, so that it is known by the time that the supervisor has the frame.
                    self.is_idle = True
                    connection.sendall(data)
                    return
                else:
                    for start in range(0, size, _CHUNK):
                        connection.sendall(self._output.read(min(_CHUNK, size - start)))

    def _write(self, data: bytes) -> None:
        self._input.write(data)
        self._input.flush()
