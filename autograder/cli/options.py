"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from autograder.sandbox import SandboxChoice, resolve

FILE = click.Path(dir_okay=False, path_type=Path)


def _nearest_course() -> Path:
    """A course that has lost `.mfrl/` is still this folder, or a new one would start inside it."""
    has_settings = Path("course.toml").exists() and Path("nbgrader_config.py").exists()
    return Path("." if has_settings or Path(".mfrl", "seed").exists() else "course")


course_option = click.option(
    "--course",
    "root",
    type=click.Path(file_okay=False, path_type=Path),
    default=_nearest_course,
    help="The course folder.  [default: this folder if it is one, or else ./course]",
)


def sandbox_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the arguments `sandbox` and `unconfined`, for `chosen_sandbox`."""
    sandbox = click.option(
        "--sandbox",
        type=click.Choice(["auto", "native", "wasm"]),
        default="auto",
        help="What confines students' code: Linux's kernel, or Python in WebAssembly.  "
        "[default: auto, which is native where that works]",
    )
    unconfined = click.option(
        "--unconfined", is_flag=True, help="Run students' code with all your own rights."
    )
    return sandbox(unconfined(command))


def chosen_sandbox(
    sandbox: SandboxChoice, unconfined: bool, *, remote: bool = False
) -> SandboxChoice:
    """Return the sandbox to use, and say which it is. Other machines choose for themselves."""
    if unconfined and sandbox != "auto":
        raise click.UsageError(f"Give either --sandbox {sandbox} or --unconfined.")
    if unconfined:
        return "unconfined"
    if sandbox != "auto":
        return sandbox
    if remote:
        click.echo("Sandbox: native on each machine where that works, or else wasm.", err=True)
        return "auto"
    runtime, line = resolve(sandbox)
    click.echo(line, err=True)
    return runtime
