"""Running a notebook of ours in a real kernel, and keeping only the outputs that repeat."""

import tempfile
from copy import deepcopy

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from autograder.errors import UserError


def executed(source: NotebookNode) -> NotebookNode:
    """Return a copy with outputs, less the empty lines that progress bars leave."""
    notebook, name = deepcopy(source), source.metadata["mfrl"]["assignment"]
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook,
            timeout=600,
            record_timing=False,
            coalesce_streams=True,
            extra_arguments=["--log-level=ERROR"],
        )
        try:
            client.execute(cwd=folder)
        except CellExecutionError as error:
            raise UserError(f"{name} does not run:\n{error}") from None
    notebook.metadata = source.metadata
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _keep(output, name)]
    return notebook


def _keep(output: NotebookNode, name: str) -> bool:
    if output.get("name") == "stderr":
        raise UserError(f"{name} writes a warning, which would puzzle a reader:\n{output.text}")
    data = output.get("data", {})
    if "image/png" in data and data.get("text/html", "").startswith("<img "):
        del data["text/html"]  # It is the same picture again. A slider's HTML holds its frames.
    return data != {"text/plain": ""}
