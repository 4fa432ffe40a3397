"""The command that makes exams for paper."""

from pathlib import Path

import click

from autograder.cli.options import course_option

MAX_VERSIONS = 100


@click.command(context_settings={"show_default": True})
@click.argument("lessons", nargs=-1, required=True)
@click.option(
    "--versions",
    type=click.IntRange(1, MAX_VERSIONS),
    default=2,
    help="How many versions to make.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="exam",
    help="The folder to write. Your own files in it are neither deleted nor replaced.",
)
@click.option(
    "--problems", type=click.IntRange(0), default=5, help="Short problems from each lesson."
)
@click.option(
    "--proofs", type=click.IntRange(0), default=1, help="Proofs or counter-examples from each."
)
@click.option(
    "--sitting",
    type=click.IntRange(1),
    default=1,
    help="Another number draws another exam, for a mock or a resit.",
)
@click.option("--title", default="Model-free reinforcement learning", help="The papers' heading.")
@course_option
def exam(
    lessons: tuple[str, ...],
    versions: int,
    out: Path,
    problems: int,
    proofs: int,
    sitting: int,
    title: str,
    root: Path,
) -> None:
    """Make versions of a paper on LESSONS, each with its key, from the course's secret seed."""
    from autograder.course import Course
    from autograder.lesson import lesson_name
    from autograder.publish.exam.printing import write_exam
    from autograder.publish.exam.versions import draw_versions

    names = sorted({lesson_name(lesson) for lesson in lessons})
    course = Course.create(root)
    drawn = draw_versions(
        names, count=versions, short=problems, proofs=proofs, seed=course.seed, sitting=sitting
    )
    others = write_exam(drawn, title, out)
    click.echo(
        f"Wrote a paper and a key for each version to {out}, from the seed of {course.root}.\n"
        f"Versions: {versions}. Problems in each: {len(drawn[0].problems)}. "
        f"Points: {drawn[0].points}.\nPrint the papers from a browser, and keep the keys private."
    )
    if others:
        listed = ", ".join(path.name for path in others)
        click.echo(f"These were there before, and may belong to another exam: {listed}", err=True)


COMMANDS = [exam]
