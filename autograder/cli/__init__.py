"""The `mfrl` command. Each command imports what it needs, so that `--help` is quick."""

import sys
from typing import Any

import click

from autograder.cli import (
    authors,
    book,
    exam,
    export,
    gradescope,
    handouts,
    instructors,
    learners,
    marking,
    runtime,
    similar,
    slides,
    term,
)
from autograder.cli.streams import in_notebook, write_utf8
from autograder.errors import UserError

# nbformat imports jsonschema, which spends over a second building this optional grammar for
# checking URLs. No notebook schema uses it, and an entry of None makes jsonschema do without.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        write_utf8()
        try:
            return super().main(*args, **kwargs)
        except SystemExit:
            if not in_notebook():  # There it would add a traceback to the message.
                raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


main = _Commands(
    "mfrl",
    commands=[
        *learners.COMMANDS,
        *instructors.COMMANDS,
        *term.COMMANDS,
        *handouts.COMMANDS,
        *marking.COMMANDS,
        *similar.COMMANDS,
        *export.COMMANDS,
        *gradescope.COMMANDS,
        *book.COMMANDS,
        *slides.COMMANDS,
        *exam.COMMANDS,
        *runtime.COMMANDS,
        *authors.COMMANDS,
    ],
    help="A course on model-free reinforcement learning, with its grader.",
)
click.version_option(package_name="mfrl")(main)
