"""From a submitted file to its answers. Nothing here runs a student's code.

    reading, scripts            bytes into cells
    helpers, pictures           the other files that a notebook names
    layout                      which of the assignment's cells each one is, by its `template_index`
    dialect, parsing, chunks    a code cell into top-level statements, or chunks
    code_cells, timeline        all the chunks in order; a `position` is an index among them
    code_answers, written       which chunks or text answer each task
    names, slicing              the statements that an answer needs

`docs/submissions.md` follows an example through.
"""

from autograder.intake.extraction import extract
from autograder.intake.helpers import read_file, with_helpers
from autograder.intake.model import Cell, CodeAnswer, Document, Program, Statement, Unreadable, Work
from autograder.intake.reading import MAX_BYTES, read_document
from autograder.intake.recognition import recognise
from autograder.intake.template import Template

__all__ = [
    "MAX_BYTES",
    "Cell",
    "CodeAnswer",
    "Document",
    "Program",
    "Statement",
    "Template",
    "Unreadable",
    "Work",
    "extract",
    "read_document",
    "read_file",
    "recognise",
    "with_helpers",
]
