"""The student's notebook, made from a source notebook by nbgrader's own preprocessors."""

from copy import deepcopy
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors

STEPS = (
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
    return preprocessed(source, [step() for step in STEPS], {"nbgrader": {}})


def preprocessed(source: NotebookNode, steps: list[Any], resources: dict[str, Any]) -> NotebookNode:
    notebook = deepcopy(source)
    for step in steps:
        notebook, resources = step.preprocess(notebook, resources)
    return notebook
