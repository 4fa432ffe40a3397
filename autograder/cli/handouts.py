"""The command that makes a hand-out."""

from pathlib import Path

import click

from autograder.cli.options import FILE, course_option
from autograder.errors import UserError


@click.command()
@click.argument("lesson")
@course_option
@click.option("--out", type=FILE, help="The zip to write.  [default: the assignment's name]")
def release(lesson: str, root: Path, out: Path | None) -> None:
    """Zip an assignment for students, with working checks and no answers."""
    if out and out.suffix.lower() != ".zip":
        raise UserError(f"--out must name a .zip file, not {out}.")

    from autograder.course import Course
    from autograder.publish.handout.release import release as write_handout

    course = Course.create(root)
    assignment = course.assignment(lesson)
    out = out or Path(f"{assignment.name}.zip")
    write_handout(course, assignment, out)
    points = sum(assignment.points.values())
    click.echo(f"Wrote {out} ({out.stat().st_size / 1000:,.0f} kB), worth {points:g} points.")


COMMANDS = [release]
