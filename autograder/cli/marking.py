"""The command for marking by hand."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.cli.instructors import opened, show
from autograder.cli.options import course_option, sandbox_options
from autograder.errors import UserError
from autograder.sandbox import SandboxChoice

if TYPE_CHECKING:
    from autograder.gradebook.ledger import Ledger


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ASSIGNMENT | FILE...]")
@course_option
@click.option("--markers", metavar="A,B,C", help="Write an offline page for each of these.")
@click.option(
    "--split",
    type=click.Choice(["question", "evenly"]),
    help="[default: question, unless there are fewer questions than markers]",
)
@click.option("--all", "include_marked", is_flag=True, help="Include answers that have a mark.")
@click.option("--review", is_flag=True, help="Write a page in which to settle each review.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for pages.  [default: COURSE/marking/ASSIGNMENT]",
)
@click.option("--import", "importing", is_flag=True, help="Merge the files saved from pages.")
@sandbox_options
def mark(
    arguments: tuple[str, ...],
    root: Path,
    markers: str | None,
    review: bool,
    importing: bool,
    sandbox: SandboxChoice,
    unconfined: bool,
    **page_options: Any,
) -> None:
    """Mark written answers, in offline pages or in nbgrader's Formgrader.

    \b
    mfrl mark ASSIGNMENT                   a page for yourself
    mfrl mark ASSIGNMENT --markers A,B,C   a page for each marker
    mfrl mark ASSIGNMENT --review          a page in which to settle reviews
    mfrl mark --import FILE...             merge what was saved from those pages
    mfrl mark [JUPYTER OPTIONS]            open the Formgrader
    """
    modes = [mode for mode in (markers is not None, review, importing) if mode]
    if len(modes) > 1:
        raise click.UsageError("Give only one of --markers, --review and --import.")
    is_for_jupyter = not arguments or arguments[0].startswith("-") or ".ipynb" in arguments[0]
    if is_for_jupyter and not modes and not any(page_options.values()):
        return _open_formgrader(root, arguments)
    if unknown := [argument for argument in arguments if argument.startswith("-")]:
        raise click.NoSuchOption(unknown[0])
    if not arguments or (len(arguments) > 1 and not importing):
        raise click.UsageError("Name the files to import." if importing else "Name one assignment.")

    with opened(root) as ledger:
        if importing:
            from autograder.marking.importing import import_files

            paths = [Path(argument) for argument in arguments]
            show(import_files(ledger, paths, "unconfined" if unconfined else sandbox))
        else:
            show(_write_pages(ledger, root, arguments[0], markers, review, **page_options))


def _open_formgrader(root: Path, arguments: tuple[str, ...]) -> None:
    from autograder.course import Course
    from autograder.jupyterlab import open_jupyterlab

    course = Course.open(root)
    click.echo("In JupyterLab, choose Nbgrader > Formgrader, then Manual Grading.")
    open_jupyterlab(course.root, arguments)


def _write_pages(
    ledger: "Ledger",
    root: Path,
    name: str,
    markers: str | None,
    review: bool,
    out: Path | None,
    split: Any,
    include_marked: bool,
) -> Iterator[str]:
    from autograder.marking.marks import INSTRUCTOR
    from autograder.marking.review import write_review_page
    from autograder.marking.sharing import write_pages

    assignment = ledger.course.assignment(name)
    if not ledger.has_records(assignment.name):
        raise UserError(f"Nothing has been graded for {assignment.name}. Run `mfrl grade` first.")
    if review:  # Apart from the markers' pages, whose whole folder may be shared.
        return write_review_page(ledger, assignment, out or root / "marking")
    names = [INSTRUCTOR] if markers is None else [name.strip() for name in markers.split(",")]
    folder = out or root / "marking" / assignment.name
    return write_pages(
        ledger, assignment, names, folder, split=split or "question", include_marked=include_marked
    )


COMMANDS = [mark]
