"""Runs a function on untrusted input in a confined child process. See docs/security.md."""

from autograder.sandbox.executor import Runtime, Sandbox, SandboxChoice, why_not_native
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
    "why_not_native",
]
