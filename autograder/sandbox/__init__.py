"""Runs a function on untrusted input in a confined child process. See docs/security.md."""

from autograder.sandbox.executor import Runtime, Sandbox, SandboxChoice, resolve
from autograder.sandbox.outcomes import ConfinementUnavailable, Ending, Limits, SandboxError
from autograder.sandbox.protocol import Channel, Json

__all__ = [
    "Channel",
    "ConfinementUnavailable",
    "Ending",
    "Json",
    "Limits",
    "Runtime",
    "Sandbox",
    "SandboxChoice",
    "SandboxError",
    "resolve",
]
