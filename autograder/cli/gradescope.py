"""The command that packs the grader for Gradescope."""

import sys
from pathlib import Path

import click

from autograder.cli.options import FILE, course_option


@click.command()
@click.argument("lesson")
@course_option
@click.option("--out", type=FILE, required=True, help="The zip to write.")
@click.option(
    "--unconfined", is_flag=True, help="For containers without Landlock; students could cheat."
)
def gradescope(lesson: str, root: Path, out: Path, unconfined: bool) -> None:
    """Make a Gradescope autograder zip. It holds the answers, so keep it from students."""
    from autograder.batch.filing import plan_for
    from autograder.course import Course
    from autograder.files import write_atomically
    from autograder.gradescope.archive import gradescope_zip

    course = Course.create(root)
    plan = plan_for(
        course, course.assignment(lesson).name, sandbox="unconfined" if unconfined else "auto"
    )
    write_atomically(out, gradescope_zip(plan, f"3.{sys.version_info.minor}"))
    click.echo(f"Wrote {out}.")


COMMANDS = [gradescope]
