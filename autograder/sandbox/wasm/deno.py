"""How Deno is started: with no configuration, no network, and only the permissions named."""

import subprocess
from pathlib import Path
from typing import Any

from autograder import wasm_runtime
from autograder.sandbox.environment import Workspace

HOST = Path(__file__).with_name("host.js")
IMAGE = "../image"
"""From the scratch folder. Deno would split an absolute path that has a comma in it."""
_OPTIONS = (
    "--quiet",
    "--no-prompt",
    "--no-config",
    "--no-lock",
    "--no-remote",
    "--no-npm",
    "--no-code-cache",
    # Without this, Deno lets a program import from a few well-known hosts.
    "--deny-import",
)
_V8_FLAGS = (
    "--disallow-code-generation-from-strings",
    "--expose-gc",
    # Optimising costs more than it saves unless an answer computes for about a second.
    "--wasm-tiering-budget=2000000000",
)


def start(
    workspace: Workspace, rights: list[str], *program: str | Path, **options: Any
) -> subprocess.Popen[bytes]:
    """Run a script and its arguments, with `rights` such as "read" on the image and nothing else.

    What Deno stores without asking, such as `localStorage`, goes to the scratch folder.
    """
    permissions = [f"--allow-{right}={IMAGE}" for right in rights]
    v8_flags = f"--v8-flags={','.join(_V8_FLAGS)}"
    command = [wasm_runtime.deno(), "run", *_OPTIONS, v8_flags, *permissions, *map(str, program)]
    variables = {"DENO_DIR": str(workspace.scratch), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    return workspace.start(command, variables, **options)
