"""Commands that make a course and grade it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from autograder.cli.options import FILE, chosen_sandbox, course_option, sandbox_options
from autograder.errors import UserError
from autograder.sandbox import SandboxChoice


@click.command()
@click.argument("root", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(root: Path) -> None:
    """Make an nbgrader course, or bring one up to date with its course.toml."""
    from autograder.course import Course
    from autograder.gradebook.ledger import open_ledger

    course = Course.create(root)
    with open_ledger(course) as ledger:
        for assignment in course.assignments.values():
            ledger.register(assignment)
    click.echo(
        f"{root} has {len(course.assignments)} assignments. Its settings are in course.toml."
    )
    for cause in course.set_aside.values():
        click.echo(f"Left out: {cause}")


@contextmanager
def _uncollected() -> Iterator[None]:
    """Spare the garbage collector nbgrader's many objects, as they are made and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@course_option
@click.option("--csv", "table", type=FILE, help="Also write a row per student and lesson here.")
@click.option("--roster", type=FILE, help="A class list or gradebook CSV, to see who is missing.")
@click.option("--lesson", help="Grade only this assignment.  [default: told from the content]")
@click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@sandbox_options
def grade(
    paths: tuple[Path, ...],
    root: Path,
    table: Path | None,
    roster: Path | None,
    lesson: str | None,
    workers: int | None,
    scheduler: str | None,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """Grade notebooks, folders or a platform's zip. With no PATH, regrade what the course has."""
    from autograder.batch.pools import Pool
    from autograder.batch.run import Batch
    from autograder.course import Course
    from autograder.files import write_atomically
    from autograder.platforms import read_roster

    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist.")
    if table and table.resolve() in [path.resolve() for path in (*paths, roster) if path]:
        raise UserError(f"--csv would overwrite {table}. Give it another name.")
    people = read_roster(roster) if roster else None
    course = Course.create(root) if paths else Course.open(root)
    if course.root in map(Path.resolve, paths):
        raise UserError(f"{root} is the course itself. To grade what it has, give no PATH.")
    sandbox = chosen_sandbox(sandbox, unconfined, remote=bool(scheduler))
    batch = Batch(course, paths or [course.root / "submitted"], lesson=lesson, sandbox=sandbox)
    with Pool(workers, scheduler) as pool:
        batch.warm_up(pool)

        with _uncollected():
            from autograder.batch.summary import closing_summary
            from autograder.gradebook.ledger import open_ledger
            from autograder.gradebook.results import results_of
            from autograder.gradebook.table import as_csv

        with open_ledger(course) as ledger:
            summary = batch.run(ledger, pool)
            if people:
                batch.call_roll(people)
            if table:
                write_atomically(table, as_csv(results_of(ledger, summary.rows)))
            click.echo("\n".join(closing_summary(results_of(ledger, summary.rows), summary)))


@click.command()
@click.argument("student")
@click.argument("lesson")
@course_option
@click.option("--late-percent", type=click.FloatRange(0, 100), help="Set the late penalty by hand.")
def accept(student: str, lesson: str, root: Path, late_percent: float | None) -> None:
    """Settle a `review`: the marks in the gradebook stand."""
    from autograder.course import Course
    from autograder.gradebook.ledger import open_ledger
    from autograder.gradebook.results import results_of
    from autograder.inert import printable, safe_name

    course = Course.open(root)
    lesson = course.assignment(lesson).name
    with open_ledger(course) as ledger:
        ledger.accept(lesson, student, late_percent)
        (result,) = results_of(ledger, {(lesson, safe_name(student))})
    left = " ".join(result.reasons)
    if result.lateness.fraction is None:
        left += " Set the penalty with --late-percent."
    click.echo(printable(f"Still in review: {left}") if left else "Accepted.")


COMMANDS = [init, grade, accept]
