"""The command for marking by hand."""

from pathlib import Path

import click

from autograder.cli.options import course_option


@click.command(context_settings={"ignore_unknown_options": True})
@course_option
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def mark(root: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab in the course, to mark written answers in nbgrader's Formgrader."""
    from autograder.course import Course
    from autograder.jupyterlab import open_jupyterlab

    course = Course.open(root)
    click.echo("In JupyterLab, choose Nbgrader > Formgrader, then Manual Grading.")
    open_jupyterlab(course.root, jupyter_options)


COMMANDS = [mark]
