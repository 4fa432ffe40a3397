"""An instructor's own test cell, made of `assert` statements, scored as nbgrader would."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from autograder.grading.attempt import Attempt, Submission
from autograder.grading.checking import CUT_SHORT, Checked, prefix_may_help, redact
from autograder.intake import Program
from mfrl_utils.checks.verdict import REFERENCE, Verdict, blank

_INTROSPECTION = re.compile(
    r"\b(?:_getframe|f_back|f_locals|currentframe|inspect\.stack|gc\.get_\w+|settrace|setprofile"
    r"|ctypes|autograder)\b"
)
"""Ways to reach a test that runs in the same process. This catches the idle, not the determined."""


@dataclass
class PlainTest:
    name: str
    source: str
    maximum: float

    def check(
        self, submission: Submission, program: Program, earlier: Mapping[str, Verdict]
    ) -> Checked:
        sliced = self._run(submission, program, whole_prefix=False)
        if prefix_may_help(program, sliced):
            whole = self._run(submission, program, whole_prefix=True)
            # This test runs beside the student's code, whose other statements may have disarmed it.
            if whole.points > sliced.points:
                sliced.doubt = (
                    f"{self.name} gives {whole.points:g} if all the code above it is run. See "
                    "whether that code prepares the answer, or changes what the test uses."
                )
        code = "\n".join(s.source for s in program.statements if s.cell != "lesson")
        if sliced.points and (found := _INTROSPECTION.search(code)):
            sliced.doubt = f"The answer to {self.name} uses {found[0]}, which can reach its test."
        return sliced

    def _run(self, submission: Submission, program: Program, whole_prefix: bool) -> Checked:
        made = submission.attempt(program, {"test": self.source}, whole_prefix=whole_prefix)
        return Checked(*self._score(made, program), made)

    def _score(self, made: Attempt, program: Program) -> tuple[float, Verdict]:
        failed = Verdict(self.name, "failed", {self.name: False}, "a test failed")
        if made.cut_short in CUT_SHORT:
            return 0.0, replace(failed, status="error", summary=CUT_SHORT[made.cut_short])
        seen = redact(made.observations[0], program)
        if seen.error == "NotImplementedError":
            return 0.0, blank(self.name)
        if seen.error == "ReferenceUsed":
            return 0.0, replace(failed, status="reference", diagnosis=REFERENCE)
        if seen.error == "TimeUp":
            return 0.0, replace(failed, status="limit", summary="timed out")
        if seen.error not in ("", "AssertionError"):  # Its message could quote a hidden test.
            return 0.0, replace(failed, status="error", summary=f"raised {seen.error}")
        points = self.maximum if seen.value is None or seen.value is True else seen.value
        if seen.error or not isinstance(points, int | float) or not points > 0:
            return 0.0, failed
        if points < self.maximum:
            return float(points), replace(failed, summary="partly right")
        return self.maximum, Verdict(self.name, "passed", {self.name: True}, "passed")
