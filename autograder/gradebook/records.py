"""What the gradebook keeps beyond nbgrader's scores.

These classes are a stored format, and no other class is. Adding a field with a default is safe.
Any other change needs a new `FORMAT`, and a step in `migrations.py`.
"""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, convert

from mfrl_utils.checks.verdict import Verdict

FORMAT = 2


class Difference(Struct):
    text: str
    expected: list[list[float]] = []
    got: list[list[float]] = []
    wrong: list[list[bool]] = []


class Diagnosis(Struct):
    name: str
    why: str
    section: str = ""


class Report(Struct):
    """The stored form of a `Verdict`."""

    function: str
    status: str
    parts: dict[str, bool] = {}
    summary: str = ""
    code: str = ""
    inputs: dict[str, str] = {}
    difference: Difference | None = None
    diagnosis: Diagnosis | None = None
    notes: list[str] = []


class Score(Struct, rename={"report": "verdict"}):
    points: float
    report: Report

    @property
    def verdict(self) -> Verdict:
        return convert(self.report, Verdict, from_attributes=True)


class Grading(Struct):
    """The stored form of the grader's `Outcome`."""

    scores: dict[str, Score]
    """By the test cell's grade id."""
    answers: dict[str, str]
    """By the solution cell's grade id. Pictures are in the text, as data URIs."""
    extras: list[str] = []
    repairs: list[str] = []
    doubts: list[str] = []
    provisional: bool = False
    """A failure may have been this machine's, so the next run grades it again."""

    @classmethod
    def of(cls, outcome: Any) -> "Grading":
        # The way through JSON turns NumPy's floats into Python's.
        return convert(json.loads(json.dumps(asdict(outcome))), cls)

    @property
    def total(self) -> float:
        return round(sum(score.points for score in self.scores.values()), 6)


class HandIn(Struct):
    """Who handed in what, and when: the stored form of a platform's `Upload`."""

    student: str
    name: str = ""
    platform: str = "folder"
    origin: str = ""
    filename: str = ""
    submitted: datetime | None = None
    late: bool = False
    file_id: int = 0
    content: str = ""
    """A fingerprint of the notebooks or scripts."""
    helpers: str = ""
    """A fingerprint of the other files that they use."""
    notes: list[str] = []
    doubts: list[str] = []
    versions: list[str] = []
    """The names of the files that were graded, in the order of their content."""


class Marking(Struct):
    """How a manual mark came about. The points and the comment are in nbgrader's tables."""

    points: float | None
    """The mark that this explains. It is void if the Formgrader has changed the mark since."""
    marker: str = ""
    reason: str = ""
    rubric: list[str] = []
    """The ids of the ticked rubric items."""
    adjustment: float = 0
    """The points beyond those of the rubric items."""
    comment: str = ""
    edited: int = 0
    """The comment as the marker sent it, and when they last changed anything, in milliseconds."""


class Record(Struct):
    """One student and assignment. With no outcome, the file was unreadable or is missing."""

    assignment: str
    hand_in: HandIn
    outcome: Grading | None = None
    problem: str = ""
    """Why the latest file has no result. Any outcome is then that of an earlier file."""
    at_fault: Literal["file", "grader"] = "file"
    """Where the problem lies. The next run clears one that lay with the grader."""

    plan: str = ""
    """A fingerprint of all that went into the result, this package's code too."""
    checks: str = ""
    """A fingerprint of the instructor's part alone. If it changes, the total is held back."""
    folder: str = ""
    """A fingerprint of the student's folder in `submitted/`, as it was graded."""
    changes: list[str] = []
    """How and why its score moved when it was last regraded."""

    markings: dict[str, Marking] = {}
    stale_marks: list[str] = []
    """The cells that were marked by hand before their answer changed."""

    attempts: list[HandIn] = []
    """Every file that has been handed in, each by itself."""
    passed_over: list[str] = []
    """The content of the hand-ins that a person has set aside for this one."""
    yields: bool = False
    """A person has chosen work under another id, such as a partner's, in place of this."""

    late_percent: float | None = None
    late_days: int | None = None
    """What a person has set, in place of the course's policy or of the platform's time."""
    roster_time: datetime | None = None
    roster_extension: datetime | None = None
    """What a platform's worksheet says, where its download gives no time."""

    @property
    def student(self) -> str:
        return self.hand_in.student

    @property
    def time(self) -> datetime | None:
        return self.hand_in.submitted or self.roster_time

    @property
    def is_missing(self) -> bool:
        return not (self.outcome or self.problem)

    @property
    def doubts(self) -> list[str]:
        """The reasons for a person to look."""
        if self.outcome is None:
            return [self.problem] if self.problem else []
        doubts = [*self.hand_in.doubts, *self.outcome.doubts]
        if self.problem:
            kept = f"The latest file is unreadable, so the earlier work counts: {self.problem}"
            doubts.insert(0, kept)
        stale = [f"The answer to {name} changed after it was marked." for name in self.stale_marks]
        return doubts + stale

    @property
    def repairs(self) -> list[str]:
        return self.hand_in.notes + (self.outcome.repairs if self.outcome else [])


class RubricItem(Struct):
    id: str
    text: str
    points: float
    marker: str = ""
    edited: int = 0


class Void(Struct):
    reason: str
    full_marks: bool = False
    """Everyone gets its points. Otherwise it counts in neither the total nor the maximum."""


class AssignmentState(Struct):
    """What has been decided about an assignment as a whole."""

    rubrics: dict[str, list[RubricItem]] = {}
    voided: dict[str, Void] = {}
    """Both by grade id."""
    roster_groups: dict[str, list[str]] = {}
    """The members of each group in the roster's column of groups."""
    group_uploads: dict[str, list[str]] = {}
    """The members behind each id that is a group's and not a student's."""
    due_is_ours: bool = False
    """nbgrader's due date was copied from `course.toml`, and goes when it goes from there."""
    verified: str = ""
    """The plan under which the model answers last passed."""


class Student(Struct):
    """One person, under all the ids by which the course has met them."""

    id: str
    name: str = ""
    first_name: str = ""
    last_name: str = ""
    ids: list[str] = []
    """Those under which records are filed. Moodle gives a new one for each assignment."""
    aliases: list[str] = []
    """A roster's other ids, such as a login or an email address."""
    name_is_corrected: bool = False
    """It was typed in the Formgrader, so no roster changes it."""
    dropped: bool = False


class Change(Struct):
    """One line of the log."""

    time: datetime
    user: str
    assignment: str
    student: str
    what: str
    reason: str = ""
