"""The command that makes the book."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--without-answers",
    is_flag=True,
    help="Leave out the model answers and the library, to publish during term.",
)
@click.option(
    "--repository",
    metavar="URL",
    default="",
    envvar="MFRL_REPOSITORY",
    help="Where the first page tells readers to clone the course from.",
)
def book(folder: Path, without_answers: bool, repository: str) -> None:
    """Make the lessons into a static site, in which readers solve and check the exercises.

    Your own files in DIR are neither deleted nor replaced.
    """
    from autograder.publish.book.build import build_book

    build_book(folder, with_answers=not without_answers, repository=repository)
    serve = f'python -m http.server --bind 127.0.0.1 --directory "{folder.resolve()}"'
    click.echo(f"To open the book, run this and go to http://127.0.0.1:8000\n\n    {serve}\n")
    click.echo(f"To read it without the editors, open {(folder / 'index.html').resolve().as_uri()}")


COMMANDS = [book]
