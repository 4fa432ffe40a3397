"""The command that makes the book."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def book(folder: Path) -> None:
    """Make the lessons into a static site, model answers included.

    Your own files in DIR are neither deleted nor replaced.
    """
    from autograder.publish.book.build import build_book

    build_book(folder)
    click.echo(f"Open {(folder / 'index.html').resolve().as_uri()}")


COMMANDS = [book]
