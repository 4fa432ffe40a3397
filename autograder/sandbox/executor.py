"""The sandbox as its callers see it, and the one place where a launcher is chosen."""

import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from autograder.sandbox import scratch
from autograder.sandbox.environment import Workspace
from autograder.sandbox.launchers import Exit, ForkLauncher, Launcher, SpawnLauncher
from autograder.sandbox.outcomes import LARGEST_LIMIT, MB, ConfinementUnavailable, Ending, Limits
from autograder.sandbox.protocol import Json
from autograder.sandbox.supervisor import Supervisor

Runtime = Literal["native", "wasm", "unconfined"]
SandboxChoice = Literal["auto"] | Runtime

_SIGNALS_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP")


class Sandbox:
    """Calls `entry`, a "module:function", in a new child for each request. Not thread-safe.

    Children can import Python's library, third-party packages and `readable`, and cannot read
    `hidden`. "auto" is "native" where that passes its self-test, and "wasm" elsewhere; `runtime`
    says which it is. Raises ConfinementUnavailable if the choice cannot confine.
    """

    def __init__(
        self,
        entry: str,
        *,
        readable: Sequence[Path] = (),
        hidden: Sequence[Path | str] = (),
        choice: SandboxChoice = "auto",
    ) -> None:
        self._workspace = Workspace(Path(tempfile.mkdtemp(prefix="mfrl-sandbox-")).resolve())
        self._is_one_student = False
        self.runtime: Runtime = "native" if choice == "auto" else choice
        try:
            try:
                self._launcher = self._open(entry, readable, hidden)
            except ConfinementUnavailable:
                if choice != "auto":
                    raise
                self.runtime = "wasm"
                self._launcher = self._open(entry, readable, hidden)
        except BaseException:
            scratch.remove(self._workspace.root)
            raise

    def _open(self, entry: str, readable: Sequence[Path], hidden: Sequence[Path | str]) -> Launcher:
        if self.runtime == "unconfined":
            return SpawnLauncher(self._workspace, entry)
        if self.runtime == "native":
            return ForkLauncher(self._workspace, entry, readable, hidden)
        from autograder.sandbox.wasm.launcher import WasmLauncher

        return WasmLauncher(self._workspace, entry, readable, hidden)

    @contextmanager
    def one_student(self) -> Iterator[None]:
        """Let the children in this block, each still a new Python, share a process for speed."""
        self._is_one_student = True
        try:
            yield
        finally:
            self._is_one_student = False
            self._launcher.forget()

    def run(self, request: Json, limits: Limits, on_message: Callable[[Json], Json]) -> Ending:
        """Call `function(request, channel)` in a child, and `on_message` for all that it sends.

        Nothing that the child does raises here. SandboxError means that the sandbox broke, and
        that the run may be repeated.
        """
        cpu_seconds = min(limits.cpu_seconds * self._launcher.slowdown, LARGEST_LIMIT)
        limits = replace(limits, cpu_seconds=cpu_seconds)
        child = self._launcher.start()
        with child.connection:
            try:
                supervisor = Supervisor(child, limits, on_message)
                supervisor.converse(request)
            finally:
                status = self._launcher.stop()
                if not self._is_one_student:
                    self._launcher.forget()
            ending = supervisor.finish() or _cause_of_death(status, limits)
        # A quick child can fill its folder between two looks at it.
        if ending in ("finished", "crashed") and scratch.exceeds(
            self._workspace.scratch, limits.disk_mb * MB
        ):
            return "disk"
        return ending

    def close(self) -> None:
        self._launcher.close()
        scratch.remove(self._workspace.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def resolve(choice: SandboxChoice) -> tuple[Runtime, str]:
    """Return what `choice` means on this machine, and a line that tells the user."""
    if choice != "auto":
        return choice, f"Sandbox: {choice}."
    try:
        Sandbox("builtins:print", choice="native").close()  # Opening it runs its self-test.
    except ConfinementUnavailable as error:
        return "wasm", f"Sandbox: wasm. The native one cannot be used: {error.args[0]}."
    return resolve("native")


def _cause_of_death(status: Exit, limits: Limits) -> Ending:
    signal_name = {-number: number.name for number in signal.Signals}.get(status.code)
    if status.cpu_seconds > limits.cpu_seconds:
        return "time"
    if signal_name == "SIGXFSZ":
        return "disk"
    return "killed" if status.died_first and signal_name in _SIGNALS_FROM_OUTSIDE else "crashed"
