"""Running a notebook of ours in a real kernel, and keeping only the outputs that repeat."""

import tempfile
import textwrap
from copy import deepcopy

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from autograder.errors import UserError

CELL_SECONDS = 600


def run_cells(notebook: NotebookNode, problem: str) -> None:
    """Fill in the outputs, in a new kernel and an empty folder. An error starts with `problem`."""
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",
        extra_arguments=["--log-level=ERROR"],
    )
    client.reset_execution_trackers()
    # `client.execute` would take over Ctrl-C, and then end in a traceback.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        client.setup_kernel(cwd=folder),
    ):
        for index, cell in enumerate(notebook.cells):
            try:
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
            except CellExecutionError as error:
                code = textwrap.indent(cell.source, "    ")
                raise UserError(f"{problem}:\n\n{code}\n\n{error.ename}: {error.evalue}") from None
            except (CellTimeoutError, DeadKernelError) as error:
                raise UserError(f"{problem}: {error}") from None


def executed(source: NotebookNode) -> NotebookNode:
    """Return a copy with outputs, less the empty lines that progress bars leave."""
    notebook, name = deepcopy(source), source.metadata["mfrl"]["assignment"]
    run_cells(notebook, f"{name} does not run")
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
