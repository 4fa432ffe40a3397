"""Commands for those who take the course alone."""

import json
from pathlib import Path

import click

from autograder.cli.options import chosen_sandbox, sandbox_options
from autograder.cli.streams import in_notebook
from autograder.errors import UserError
from autograder.sandbox import SandboxChoice


def _usual_folder() -> Path:
    from autograder.study.workspace import RECORD

    return Path("." if Path(RECORD).exists() else "my-lessons")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="[DIR] [JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--precompile/--no-precompile",
    default=True,
    help="Compile the lessons' experiments in the background, once, at the lowest priority.",
)
def lab(words: tuple[str, ...], precompile: bool) -> None:
    """Copy the lessons to a work folder and open JupyterLab.

    DIR is my-lessons unless given. A notebook that you have edited is never written over.
    """
    from autograder.study.lab import launch
    from autograder.study.workspace import fill

    named = bool(words) and not words[0].startswith("-")
    folder = Path(words[0]) if named else _usual_folder()
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name a folder for the lessons.")
    click.echo("\n".join([f"Your lessons are in {folder.resolve()}.", *fill(folder)]))
    launch(folder, words[1:] if named else words, precompile=precompile)


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default=_usual_folder)
def progress(folder: Path) -> None:
    """Show what is passed, failed and untouched, and what to do next."""
    from autograder.study.progress import progress as report

    for line in report(folder):
        click.echo(line)


@click.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print a record for each coding exercise.")
@sandbox_options
def check(notebook: Path, as_json: bool, sandbox: SandboxChoice, unconfined: bool) -> None:
    """Run the full checks, hidden cases too, on your own notebook, and explain what fails."""
    from autograder.study.checking import check_notebook

    checked = check_notebook(notebook, chosen_sandbox(sandbox, unconfined), explained=True)
    click.echo(json.dumps(checked.as_json(), indent=2) if as_json else checked.report())


@click.command()
@click.argument("words", metavar="NUMBER", nargs=-1, required=True)
def reveal(words: tuple[str, ...]) -> None:
    """Show one model answer: 5.3 is an exercise, q5.1 a question."""
    from autograder.study.reveal import as_text, show_in_notebook

    if in_notebook():
        show_in_notebook(" ".join(words))
    else:
        click.echo(as_text(" ".join(words)))


COMMANDS = [lab, progress, check, reveal]
