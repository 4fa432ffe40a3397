"""A hand-out's notebook, which carries its own copy of `mfrl_utils` and so needs no other file."""

import base64
from collections.abc import Iterable
from typing import Any

from autograder.lesson import markup
from autograder.lesson.model import Cell, passage_of
from autograder.lesson.notebook import new_cell
from autograder.publish.handout.instructions import SCIENCE, Cover, requirements

# Colab has a front end of its own, so only the scientific packages are installed there.
_SETUP = '''\
{first_line}
def set_up(package):
    """Unpack the course's helpers, `mfrl_utils`, for as long as this kernel runs."""
    import atexit, base64, io, shutil, subprocess, sys, tempfile, zipfile

    if "google.colab" in sys.modules:
        needed = {requirements}
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", *needed], check=True)
    folder = tempfile.mkdtemp(prefix="mfrl-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(package))).extractall(folder)
    sys.path.insert(0, folder)
    print("Ready.")


set_up("{package}")
{last_line}'''


def cells_for_students(cells: Iterable[Cell]) -> list[Cell]:
    """Leave out what needs the full course: its library, its commands and its other lessons."""
    return [cell for cell in cells if not passage_of(cell).needs_the_course]


def setup_code(zipped_package: bytes) -> str:
    return _SETUP.format(
        first_line=markup.SETUP_FIRST_LINE,
        requirements=requirements(SCIENCE),
        package=base64.b64encode(zipped_package).decode(),
        last_line=markup.SETUP_LAST_LINE,
    )


def handout_notebook(released: dict[str, Any], cover: Cover, setup: str) -> dict[str, Any]:
    """Return the released notebook, under its set-up and its cover."""
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}  # For Colab; for the others.
    opening = [
        new_cell(setup, is_code=True, editable=False, **folded),
        new_cell(f"# {cover.title}\n\n{cover.facts}", is_code=False),
    ]
    if released["nbformat_minor"] < 5:  # Cells have ids only from then on.
        opening = [{key: cell[key] for key in cell.keys() - {"id"}} for cell in opening]
    return released | {"cells": [*opening, *cells_for_students(released["cells"])]}
