"""What a worker needs to grade one of a course's assignments, and whether that is sound."""

from pathlib import Path

from autograder.batch.pools import InProcess
from autograder.course import Course
from autograder.errors import UserError
from autograder.gradebook.ledger import Ledger
from autograder.grading.grader import Plan, grade_documents
from autograder.intake import read_document
from autograder.sandbox import SandboxChoice


def plan_for(course: Course, name: str, *hidden: Path, sandbox: SandboxChoice = "auto") -> Plan:
    assignment = course.assignment(name)
    return Plan(
        assignment,
        course.seed,
        course.settings.limits,
        course.private_modules,
        tuple(str(path.resolve()) for path in (course.root, *hidden)),
        sandbox,
        course.given_files(assignment),
    )


def verify(ledger: Ledger, plan: Plan, pool: InProcess) -> None:
    """Refuse checks that the assignment's own answers fail: right students would fail them too."""
    name = plan.assignment.name
    if ledger.state(name).verified == plan.fingerprint:
        return
    source = read_document(plan.assignment.source_text.encode(), f"{name}.ipynb")
    for _ in range(pool.workers - 1):  # The others get ready meanwhile.
        pool.start(grade_documents, plan, [])
    ((_, result),) = pool.run(grade_documents, [(name, (plan, [source]))])
    if isinstance(result, BaseException):
        raise UserError(str(result) if isinstance(result, UserError) else repr(result))
    # A plain test cell may hold more points than even its author's answer earns.
    verdicts = [
        score.verdict
        for test, score in result[0].scores.items()
        if plan.assignment.tasks[test].exercise or not score.points
    ]
    if failed := [v for v in verdicts if v.status in ("failed", "error", "limit")]:
        causes = "; ".join(f"{verdict.function}: {verdict.summary}" for verdict in failed)
        raise UserError(
            f"Its own model answers fail their checks ({causes}). Mend the check, the model answer "
            "or the limits, and run this again."
        )
    with ledger.editing_state(name) as state:
        state.verified = plan.fingerprint
    ledger.db.commit()
