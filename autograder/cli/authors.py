"""Commands for those who edit the lessons."""

import click


@click.command()
@click.argument("lessons", nargs=-1)
@click.option("--check", is_flag=True, help="Write nothing, and fail if a notebook is out of date.")
def build(lessons: tuple[str, ...], check: bool) -> None:
    """Make the student notebooks and executed solutions from their sources."""
    from autograder.lesson import ROOT, lesson_name, lesson_names
    from autograder.publish.build import build as build_lesson
    from autograder.publish.build import build_pages

    stale = [] if lessons else build_pages(check=check)
    for lesson in map(lesson_name, lessons or lesson_names()):
        changed = build_lesson(lesson, check=check)
        click.echo(
            f"{lesson}: {('out of date' if check else 'built') if changed else 'up to date'}"
        )
        stale += changed
    if check and stale:
        names = ", ".join(str(path.relative_to(ROOT)) for path in stale)
        raise click.ClickException(f"Run `mfrl build` to bring up to date: {names}")


COMMANDS = [build]
