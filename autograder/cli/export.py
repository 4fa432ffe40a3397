"""The command that returns grades and feedback."""

from pathlib import Path

import click

from autograder.cli.options import FILE, course_option, sandbox_options
from autograder.errors import UserError
from autograder.sandbox import SandboxChoice


@click.command()
@click.argument("lesson")
@course_option
@click.option("--gradebook", type=FILE, help="Your platform's gradebook, to make an upload for.")
@click.option(
    "--column", help="The gradebook's column for it, if its title is not the assignment's."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="[default: COURSE/export/LESSON]",
)
@click.option("--no-explain", is_flag=True, help="Run no wrong answer to find the line at fault.")
@sandbox_options
def export(
    lesson: str,
    root: Path,
    gradebook: Path | None,
    column: str | None,
    out: Path | None,
    no_explain: bool,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """Write the grades, each student's feedback page and the class report."""
    from autograder.course import Course
    from autograder.feedback.export import export as write
    from autograder.gradebook.ledger import open_ledger
    from autograder.inert import printable

    course = Course.open(root)
    assignment = course.assignment(lesson)
    with open_ledger(course) as ledger:
        if not ledger.has_records(assignment.name):
            raise UserError(
                f"Nothing has been graded for {assignment.name}. Run `mfrl grade` first."
            )
        folder = out or root / "export" / assignment.name
        sandbox = "unconfined" if unconfined else sandbox
        lines = write(
            ledger, assignment, folder, gradebook, column, None if no_explain else sandbox
        )
        for line in lines:
            click.echo(printable(line))


COMMANDS = [export]
