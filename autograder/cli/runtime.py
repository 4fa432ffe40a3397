"""The command that fetches Python in WebAssembly ahead of its first use."""

import click


@click.command()
def runtime() -> None:
    """Fetch Python in WebAssembly, and name its folder, which can be copied to offline machines."""
    from autograder import wasm_runtime

    click.echo(wasm_runtime.fetch())


COMMANDS = [runtime]
