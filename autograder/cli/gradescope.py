"""The command that packs the grader for Gradescope."""

import sys
from pathlib import Path

import click

from autograder.cli.options import FILE, chosen_sandbox, course_option, sandbox_options
from autograder.sandbox import SandboxChoice


@click.command()
@click.argument("lesson")
@course_option
@click.option("--out", type=FILE, required=True, help="The zip to write.")
@click.option(
    "--minutes",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="The autograder's time-out, as it is set in Gradescope.",
)
@click.option(
    "--show-scores", is_flag=True, help="Show hidden-case scores at once, not after the due date."
)
@sandbox_options
def gradescope(
    lesson: str,
    root: Path,
    out: Path,
    minutes: int,
    show_scores: bool,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """Make a Gradescope autograder zip. It holds the answers, so keep it from students."""
    from autograder.batch.plans import plan_for
    from autograder.course import Course
    from autograder.files import write_atomically
    from autograder.gradescope.archive import gradescope_zip

    course = Course.create(root)
    sandbox = chosen_sandbox(sandbox, unconfined, remote=True)
    plan = plan_for(course, course.assignment(lesson).name, sandbox=sandbox)
    python = f"3.{sys.version_info.minor}"
    write_atomically(out, gradescope_zip(plan, python, minutes, show_scores))
    click.echo(f"Wrote {out}.")


COMMANDS = [gradescope]
