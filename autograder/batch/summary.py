"""What `mfrl grade` says when it has finished."""

from collections import Counter
from collections.abc import Iterable, Iterator

from autograder.batch.run import Summary
from autograder.gradebook.results import Result
from autograder.inert import printable

MAX_LISTED = 40
"""Past this many students, the terminal lists only those who need a person."""


def _listing(result: Result) -> Iterator[str]:
    """Yield a student's score, then each exercise that was tried and lost points."""
    score = "" if result.auto_score is None else f"{result.auto_score:g}/{result.auto_max:g}"
    yield printable(f"{result.student:<24} {result.record.lesson:<24} {score:>9}  {result.status}")
    scores = result.record.outcome.scores.values() if result.record.outcome else ()
    for verdict in (score.verdict for score in scores):
        if verdict.status not in ("passed", "blank"):
            cause = verdict.diagnosis.name if verdict.diagnosis else verdict.summary
            yield printable(f"    {verdict.function}: {cause}")
    yield from (printable(f"    Repaired: {repair}") for repair in result.record.repairs)


def closing_summary(results: Iterable[Result], run: Summary) -> Iterator[str]:
    """Yield a small class's scores, the counts, what a regrade moved, and what needs a person."""
    statuses: Counter[str] = Counter()
    moved, needs, unmarked, repaired = [], [], 0, 0
    for result in results:
        who = f"{result.student} ({result.record.lesson or 'unknown lesson'})"
        if len(run.rows) <= MAX_LISTED:
            yield from _listing(result)
        statuses[result.status] += 1
        unmarked += len(result.unmarked)
        repaired += bool(result.record.repairs)
        if result.key in run.graded:
            moved += [printable(f"  {who}: {change}") for change in result.record.changes]
        if result.status != "graded":
            needs.append(printable(f"  {who}: {result.status}. {' '.join(result.reasons)}"))
    counts = ", ".join(f"{n} {status}" for status, n in statuses.most_common())
    yield f"\n{counts}. {len(run.graded)} checked in this run; {repaired} needed repairs."
    if moved:
        yield from ["Scores that changed:", *moved]
    needs += [printable(f"  {notice}") for notice in run.notices]
    if unmarked:
        needs.append(f"  {unmarked} written answers wait for marks: run `mfrl mark`.")
    yield from ["Needs a person:", *needs] if needs else ["Nothing needs a person."]
