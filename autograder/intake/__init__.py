"""From a submitted file to its answers. Nothing here runs a student's code."""

from autograder.intake.extraction import extract
from autograder.intake.helpers import read_file, with_helpers
from autograder.intake.model import Cell, Document, Program, Statement, Task, Unreadable, Work
from autograder.intake.reading import MAX_BYTES, read_document
from autograder.intake.recognition import recognise
from autograder.intake.template import Template

__all__ = [
    "MAX_BYTES",
    "Cell",
    "Document",
    "Program",
    "Statement",
    "Task",
    "Template",
    "Unreadable",
    "Work",
    "extract",
    "read_document",
    "read_file",
    "recognise",
    "with_helpers",
]
