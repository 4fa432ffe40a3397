"""Carrying out one decision from the instructor's review page."""

from autograder.batch.attempts import choose_attempt
from autograder.gradebook.changes import accept
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.results import Result
from autograder.marking.formats import Decision
from autograder.marking.review import case_of
from autograder.marking.versions import Version, versions_of
from autograder.sandbox import SandboxChoice


def settle(
    ledger: Ledger, decision: Decision, result: Result | None, sandbox: SandboxChoice
) -> tuple[str, str]:
    """Return the outcome, in words to count by, and anything more to report."""
    if result is None or result.assignment is None:
        return "for work that no longer counts", ""
    record, versions = result.record, versions_of(ledger, result.record)
    case, present = case_of(decision.case.key, result, versions), Version(result.assignment, record)
    is_same_work = case.work == decision.case.work
    is_accepted = is_same_work and result.status != "review"
    agrees = not decision.version and decision.days_late in (None, record.late_days)
    if decision.version == present.id or (is_accepted and agrees):
        return "already settled", ""
    if is_accepted:
        note = f"Conflict: {result.student} has since been settled in another way, which stands."
        return "in conflict, left out", note
    chosen = {"": present} | {version.id: version for version in versions}
    version = chosen.get(decision.version)
    if not (version and is_same_work and set(case.reasons) <= set(decision.case.reasons)):
        note = f"Changed: {result.student} has other work or other doubts than the page showed."
        return "changed since, left out", note

    if version.attempt:
        choose_attempt(ledger, record, version.attempt, sandbox, decision.reason)
    else:
        accept(ledger, version.record, late_days=decision.days_late, reason=decision.reason)
    return "settled", ""
