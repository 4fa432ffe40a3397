"""The fork server: `forked_main CONTROL RULESET FILTER ENTRY`. Linux only.

It imports the slow modules once and forks a child for each socket that the grader passes it.
It reads none of those sockets, so a child inherits nothing from the runs before it.

On the control socket, it first sends the verdict of its self-test. Then the grader alternates
two orders: one with a socket attached, to start a child, and one to end that child, which is
answered with the exit code, the processor time, and whether the child had ended by itself.
"""

import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from autograder.sandbox import scratch, serving
from autograder.sandbox.confine import Confinement
from autograder.sandbox.environment import Workspace

_ORPHAN_CHECK_SECONDS = 0.5


class Server:
    def __init__(self, control: socket.socket, confinement: Confinement, grader: int) -> None:
        self._control = control
        self._confinement = confinement
        self._grader = grader

    def self_test(self, canary: Path) -> str:
        """Return what is wrong with the confinement, or nothing."""
        reader, writer = os.pipe()

        def trial() -> None:
            try:
                self._confinement.enter(keep=writer)
                flaw = self._confinement.flaw(canary)
            except OSError as error:
                flaw = f"the kernel refused to confine a trial child ({error})"
            os.write(writer, flaw.encode())

        pid = _fork(trial)
        os.close(writer)
        with open(reader, encoding="utf-8") as report:
            flaw = report.read()
        return "a trial child crashed" if os.waitpid(pid, 0)[1] else flaw

    def serve(self, function: serving.Entry) -> None:
        """Run children until the grader goes, which raises ConnectionError."""
        while True:
            [descriptor] = self._next_order()
            pid = _fork(partial(self._become_child, function, descriptor))
            os.close(descriptor)
            try:
                self._next_order()
            finally:
                died_first = _is_dying(pid)
                os.kill(pid, signal.SIGKILL)
                _, status, usage = os.wait4(pid, 0)
            cpu_seconds = usage.ru_utime + usage.ru_stime
            self.report([os.waitstatus_to_exitcode(status), cpu_seconds, died_first])

    def report(self, value: object) -> None:
        self._control.send(json.dumps(value).encode())

    def _become_child(self, function: serving.Entry, descriptor: int) -> None:
        self._confinement.enter(keep=descriptor)
        serving.serve(function, socket.socket(fileno=descriptor), self._confinement.impose)

    def _next_order(self) -> list[int]:
        # A process that the grader forked can keep the control socket open after it has died.
        watcher = select.poll()
        watcher.register(self._control, select.POLLIN)
        while os.getppid() == self._grader:
            if watcher.poll(1000 * _ORPHAN_CHECK_SECONDS):
                order, descriptors, _, _ = socket.recv_fds(self._control, 1, 1)
                if order:
                    return descriptors
                break
        raise ConnectionError("the grader has gone")


def _is_dying(pid: int) -> bool:
    """A process closes its socket before it can be waited for, but has its exit code by then."""
    return Path(f"/proc/{pid}/stat").read_bytes().split()[-1] != b"0"


def _fork(task: Callable[[], None]) -> int:
    """Run `task` in a child, which never returns into the server's code."""
    if pid := os.fork():
        return pid
    try:
        task()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def main() -> None:
    grader = os.getppid()
    workspace = Workspace(Path.cwd().parent)
    control, ruleset, program, entry = sys.argv[1:]
    del sys.argv[1:]
    function = serving.load(entry)
    confinement = Confinement(int(ruleset), bytes.fromhex(program))
    server = Server(socket.socket(fileno=int(control)), confinement, grader)
    with suppress(ConnectionError):
        server.report(server.self_test(canary=workspace.log))
        server.serve(function)
    # Only a grader that died gets here; one that closes the sandbox tidies up itself.
    scratch.remove(workspace.root)


if __name__ == "__main__":
    main()
