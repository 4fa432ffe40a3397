"""Starting JupyterLab on a work folder."""

from collections.abc import Sequence
from pathlib import Path

from autograder.jupyterlab import open_jupyterlab
from autograder.lesson import WELCOME


def launch(folder: Path, extra: Sequence[str]) -> None:
    """Open the welcome page, without nbgrader's menus, which a lone learner has no use for."""
    arguments = [f"--LabApp.default_url=/lab/tree/{WELCOME}.ipynb", *extra]
    open_jupyterlab(folder, arguments, Path(__file__).with_name("jupyter"))
