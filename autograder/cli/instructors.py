"""Commands that make a course and grade it."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli.options import FILE, chosen_sandbox, course_option, sandbox_options
from autograder.errors import UserError
from autograder.inert import printable
from autograder.sandbox import SandboxChoice

if TYPE_CHECKING:
    from autograder.batch.run import Summary
    from autograder.gradebook.ledger import Ledger

FOLDER = click.Path(file_okay=False, path_type=Path)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


@contextmanager
def opened(root: Path, *, create: bool = False) -> Iterator["Ledger"]:
    """Open a course's gradebook."""
    gc.disable()  # nbgrader's import makes so many objects that collecting them takes a second.
    try:
        from autograder.course import Course
        from autograder.gradebook.ledger import open_ledger
    finally:
        gc.freeze()
        gc.enable()
    with open_ledger(Course.create(root) if create else Course.open(root)) as ledger:
        yield ledger


def report(ledger: "Ledger", summary: "Summary", table: Path | None = None) -> None:
    from autograder.batch.summary import closing_summary
    from autograder.files import write_atomically
    from autograder.gradebook.results import results_of
    from autograder.gradebook.table import as_csv

    show(closing_summary(results_of(ledger, summary.rows), summary))
    if table:
        write_atomically(table, as_csv(results_of(ledger, summary.rows)))
    if summary.refusals:
        raise UserError("\n".join(summary.refusals))


@click.command()
@click.argument("root", metavar="DIR", type=FOLDER)
def init(root: Path) -> None:
    """Make an nbgrader course, or bring one up to date with its course.toml."""
    with opened(root, create=True) as ledger:
        course, faults = ledger.course, ledger.register_all()
    click.echo(
        f"{root} has {len(course.assignments)} assignments. Its settings are in course.toml."
    )
    show(course.catalogue.notices)
    show(f"Left out: {fault}" for fault in faults.values())
    if faults.keys() & course.settings.assignments.keys():
        raise SystemExit(1)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@course_option
@click.option("--csv", "table", type=FILE, help="Also write a row per student and assignment here.")
@click.option("--roster", type=FILE, help="A class list or gradebook, to see who is missing.")
@click.option(
    "--assignment",
    "--lesson",
    help="Grade only this assignment.  [default: told from the content]",
)
@click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@sandbox_options
def grade(
    paths: tuple[Path, ...],
    root: Path,
    table: Path | None,
    roster: Path | None,
    assignment: str | None,
    workers: int | None,
    scheduler: str | None,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """Grade notebooks, folders or a platform's zip. With no PATH, regrade what the course has."""
    from autograder.batch.pools import Cluster, Pool
    from autograder.platforms import read_roster

    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist.")
    if table and table.resolve() in [path.resolve() for path in (*paths, roster) if path]:
        raise UserError(f"--csv would overwrite {table}. Give it another name.")
    people = read_roster(roster) if roster else None
    sandbox = chosen_sandbox(sandbox, unconfined, remote=bool(scheduler))
    with Cluster(scheduler) if scheduler else Pool(workers) as pool:
        pool.preload("autograder.grading.grader")
        with opened(root, create=bool(paths)) as ledger:
            from autograder.batch import run

            request = run.Request(paths, assignment, people, sandbox)
            report(ledger, run.grade(ledger, pool, request), table)


@click.command("next-term")
@click.argument("new_root", metavar="DIR", type=FOLDER)
@course_option
def next_term(new_root: Path, root: Path) -> None:
    """Start a course with this one's assignments and edits, a new seed and no students."""
    from autograder.course import Course
    from autograder.course.next_term import next_term as start

    show(start(Course.open(root), new_root))
    with opened(new_root) as ledger:
        ledger.register_all()


COMMANDS = [init, grade, next_term]
