"""What a child may use, how its run can end, and the faults that are not the child's."""

from dataclasses import dataclass, fields
from typing import Literal

from autograder.errors import UserError

MB = 2**20
LARGEST_LIMIT = 1_000_000

Ending = Literal["finished", "time", "memory", "output", "disk", "crashed", "killed"]
"""How a run ended. "killed" is by a signal from outside, as when the machine is out of memory."""


@dataclass(frozen=True)
class Limits:
    """What one child may use, on top of what its imports took."""

    cpu_seconds: float = 10
    memory_mb: int = 1024
    output_mb: int = 16
    disk_mb: int = 32

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            noun = "number" if field.type is float else "whole number"
            if type(value) not in (int, field.type) or not 0 < value <= LARGEST_LIMIT:
                raise UserError(
                    f"The limit {field.name} must be a {noun} above 0 and at most "
                    f"{LARGEST_LIMIT:,}, not {value!r}."
                )


class SandboxError(RuntimeError):
    """The sandbox itself failed. The run says nothing about the student, and can be repeated."""


class ConfinementUnavailable(UserError):
    """This machine cannot confine students' code."""

    # The cause alone is the argument, so that the error survives a trip between processes.
    def __str__(self) -> str:
        return (
            f"The sandbox cannot confine students' code here: {self.args[0]}. `--sandbox auto` "
            "takes one that can, on any system. For work that you trust, --unconfined runs it "
            "with your own access to files and the network."
        )
