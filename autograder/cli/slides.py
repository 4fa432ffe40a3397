"""The command that makes lecture slides."""

from pathlib import Path

import click


@click.command()
@click.argument("lessons", nargs=-1)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="slides",
    show_default=True,
    help="The folder to write. Your own files in it are neither deleted nor replaced.",
)
def slides(lessons: tuple[str, ...], out: Path) -> None:
    """Make a deck for each of LESSONS, or for all. The decks work offline, and hold no answers."""
    from autograder.lesson import lesson_name, lesson_names
    from autograder.lesson.model import installed_lesson
    from autograder.publish.slides.build import build_slides

    names = sorted({lesson_name(lesson) for lesson in lessons}) or lesson_names()
    build_slides([installed_lesson(name) for name in names], out)
    click.echo(f"Open {(out / 'index.html').resolve().as_uri()}")


COMMANDS = [slides]
