"""The command that looks for copied work."""

from pathlib import Path

import click

from autograder.cli.instructors import opened, show
from autograder.cli.options import FILE, course_option
from autograder.errors import UserError


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option("--csv", "table", type=FILE, help="Also write the pairs to this file.")
@click.option("--out", type=FILE, help="The page.  [default: COURSE/similar/ASSIGNMENT.html]")
@click.option(
    "--top",
    type=click.IntRange(0, 10_000),
    default=0,
    help="List at least this many pairs, flagged or not.",
)
def similar(name: str, root: Path, table: Path | None, out: Path | None, top: int) -> None:
    """Rank the pairs that share rare code, wording or wrong results. No grade is changed."""
    with opened(root) as ledger:
        from autograder.files import write_atomically
        from autograder.gradebook.results import results
        from autograder.similarity import report
        from autograder.similarity.works import works_of

        assignment = ledger.course.assignment(name)
        works = works_of(results(ledger, assignment.name), assignment.tasks.values())
    if not works:
        raise UserError(f"Nothing has been graded for {assignment.name}. Run `mfrl grade` first.")
    found = report.matches(assignment, works, at_least=top)
    page = out or root / "similar" / f"{assignment.name}.html"
    write_atomically(page, report.as_page(assignment, found))
    if table:
        write_atomically(table, report.as_csv(found))
    show([*report.as_lines(found, len(works)), f"Side by side: {page.resolve().as_uri()}"])


COMMANDS = [similar]
