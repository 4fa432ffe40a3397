"""The files of learning platforms: downloads in; grades and feedback out."""

from .filling import fill_gradebook
from .interface import Mark
from .known import reports_lateness
from .layouts import feedback_path
from .people import Person, Roster
from .roster import ClassList, read_class_list, read_roster
from .table import plain_csv, squash
from .uploads import Upload, collect, collect_student, identity_doubts

__all__ = [
    "ClassList",
    "Mark",
    "Person",
    "Roster",
    "Upload",
    "collect",
    "collect_student",
    "feedback_path",
    "fill_gradebook",
    "identity_doubts",
    "plain_csv",
    "read_class_list",
    "read_roster",
    "reports_lateness",
    "squash",
]
