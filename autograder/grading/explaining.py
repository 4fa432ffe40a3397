"""Explaining the answers that lost points, when feedback is made.

The search runs the student's code, so it is confined. It sees the visible cases only, and is
given the verdicts to read: nothing here can change a score.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from autograder.grading import child, explaining_child
from autograder.grading.attempt import Submission
from autograder.grading.grader import Plan
from autograder.intake import Document, Program, extract
from autograder.lesson.model import checked_exercise
from autograder.sandbox import Sandbox
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.result import Explanation
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.recording import recordable
from mfrl_utils.checks.verdict import Verdict

MAX_CHARACTERS = 100_000
"""Of an explanation as JSON. Only a forged one is longer."""
_SECONDS = 15.0
"""Of computing: several times what a search takes in WebAssembly."""

Verdicts = Mapping[str, Verdict]


def explain_submissions(
    plan: Plan, submissions: Iterable[tuple[Document, Verdicts]]
) -> list[dict[str, Explanation]]:
    """Return, for each file with its verdicts by grade id, the explanations by grade id."""
    keys.use_private_modules(plan.private_modules)
    with closing(_Explainer(plan)) as explainer:
        return [explainer.explain(document, verdicts) for document, verdicts in submissions]


class _Explainer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._sandbox: Sandbox | None = None
        self._known: dict[str, Explanation | None] = {}
        self._packed_key = cache(lambda exercise: pack(recordable(keys.answer_key(exercise))))

    def explain(self, document: Document, verdicts: Verdicts) -> dict[str, Explanation]:
        assignment, explanations = self.plan.assignment, {}
        wrong = {
            test: exercise
            for test, verdict in verdicts.items()
            if verdict.status in ("failed", "error", "limit") and test in assignment.cells
            if (exercise := checked_exercise(assignment.cells[test]))
        }
        if not wrong:
            return {}
        answers, sandbox = extract(document, assignment.template).code_answers, self._started()
        submission = Submission(sandbox, self.plan.limits, self.plan.files_for(document))
        passed = {verdict.function for verdict in verdicts.values() if verdict.status == "passed"}
        with sandbox.one_student():
            for test, exercise in wrong.items():
                for program in answers[test].candidates[:1]:
                    stand_ins = [name for name in keys.stand_ins(exercise) if name not in passed]
                    status = verdicts[test].status
                    code = [(statement.source, statement.line) for statement in program.prefix]
                    # A student's helper files are their own, and so is what the answer prints.
                    identity = repr((exercise, status, stand_ins, code, document.helpers))
                    if identity not in self._known:
                        found = self._search(submission, program, exercise, status, stand_ins)
                        self._known[identity] = found
                    if explanation := self._known[identity]:
                        explanations[test] = explanation
        return explanations

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def _started(self) -> Sandbox:
        self._sandbox = self._sandbox or Sandbox(
            f"{explaining_child.__name__}:main",
            readable=[*child.files(), Path(explaining_child.__file__)],
            hidden=self.plan.hidden,
            choice=self.plan.sandbox,
        )
        return self._sandbox

    def _search(
        self,
        submission: Submission,
        program: Program,
        exercise: str,
        status: str,
        stand_ins: list[str],
    ) -> Explanation | None:
        """Run the answer's slice or, if it was not graded by that, all the code above its check."""
        right = keys.stand_ins(exercise)
        for whole_prefix in (False, True):
            attempt = submission.attempt(
                program,
                {"key": self._packed_key(exercise), "status": status},
                whole_prefix=whole_prefix,
                stand_ins={name: right[name] for name in stand_ins},
                seconds=_SECONDS,
            )
            if attempt.cut_short:
                return None
            if (sent := attempt.observations[0].value) is not None:
                return _validated(sent)
        return None


def _validated(sent: Any) -> Explanation | None:
    """Accept only an explanation's shape. Its texts are still the student's, to be escaped."""
    try:
        explanation = msgspec.convert(sent, Explanation)
    except msgspec.ValidationError:
        return None
    is_ours = all(clue.slip in list(Slip) for clue in explanation.clues)
    if not is_ours or len(json.dumps(sent)) > MAX_CHARACTERS or explanation == Explanation():
        return None
    return explanation
