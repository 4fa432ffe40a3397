"""The command that makes a hand-out."""

from pathlib import Path

import click

from autograder.cli.options import FILE, course_option
from autograder.errors import UserError


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option(
    "--out",
    type=FILE,
    help="The .zip to write, or a new .ipynb for the notebook alone.  [default: ASSIGNMENT.zip]",
)
def release(name: str, root: Path, out: Path | None) -> None:
    """Make an assignment's hand-out, with working checks and no answers."""
    if out and out.suffix.lower() not in (".zip", ".ipynb"):
        raise UserError(f"--out must name a .zip or an .ipynb file, not {out}.")
    if out and out.suffix.lower() == ".ipynb" and out.exists():
        raise UserError(f"{out} exists, and may hold someone's work. Delete it, or name another.")

    from autograder.course import Course
    from autograder.publish.handout.release import release as write_handout

    course = Course.create(root)
    assignment = course.assignment(name)
    out = out or Path(f"{assignment.name}.zip")
    write_handout(course, assignment, out)
    points = sum(assignment.points.values())
    click.echo(f"Wrote {out} ({out.stat().st_size / 1000:,.0f} kB), worth {points:g} points.")


COMMANDS = [release]
