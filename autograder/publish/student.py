"""The student's notebook, made from a source notebook by nbgrader's own preprocessors."""

from copy import deepcopy

from nbformat import NotebookNode
from nbgrader import preprocessors

_STEPS = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
    preprocessors.CheckCellMetadata,
)


def student_notebook(source: NotebookNode) -> NotebookNode:
    """Return a copy with no answers, hidden tests, rubrics or outputs."""
    notebook, resources = deepcopy(source), {"nbgrader": {}}  # type: ignore[var-annotated]
    for step in _STEPS:
        notebook, resources = step().preprocess(notebook, resources)
    return notebook
