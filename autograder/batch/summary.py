"""What `mfrl grade` says when it has finished."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from autograder.batch.run import Summary
from autograder.gradebook.result import Remedy, Result
from autograder.inert import printable, safe_name, some

MAX_LISTED = 40
"""Past this many students, the terminal lists only those who need a person."""

_COMMANDS: dict[Remedy, str] = {
    "accept": "mfrl accept {student} {assignment}",
    "choose": "mfrl choose {student} {assignment}",
    "late": "mfrl accept {student} {assignment} --late-days N (or --late-percent N)",
    "set-mark": "mfrl set-mark {student} {assignment} QUESTION POINTS --reason TEXT",
    "grade": "mfrl grade",
}


def closing_summary(results: Iterable[Result], run: Summary) -> Iterator[str]:
    """Yield a small class's scores, the counts, what a regrade moved, and what needs a person."""
    statuses: Counter[str] = Counter()
    repairs: dict[str, dict[str, str]] = defaultdict(dict)
    unmarked: Counter[str] = Counter()
    moved, needs = [], []
    for result in results:
        record = result.record
        who = f"{result.student} ({record.assignment or 'unknown assignment'})"
        if len(run.rows) <= MAX_LISTED:
            yield from map(printable, _listing(result))
        statuses[result.status] += 1
        if result.is_owner:
            unmarked[record.assignment] += len(result.unmarked)
            for kind, sentence in result.repairs.items():
                repairs[kind][result.student] = sentence
        if (record.assignment, safe_name(record.student)) in run.graded:
            moved += [f"{who}: {change}" for change in record.changes]
        if result.status != "graded":
            needs.append(f"{who}: {result.status}. {what_to_do(result)}")

    counts = ", ".join(f"{n} {status}" for status, n in statuses.most_common()) or "No results"
    repaired = len({student for students in repairs.values() for student in students})
    yield ""
    yield f"{counts}. {len(run.graded)} checked in this run; {repaired} needed repairs."
    yield from _section("Repaired:", [_repair(sentences) for sentences in repairs.values()])
    yield from _section("Scores that changed:", moved)
    needs += run.notices
    needs += [
        f"{count} written answers wait for marks: run `mfrl mark {name}`."
        for name, count in (+unmarked).items()
    ]
    yield from _section("Needs a person:", needs)
    if not (needs or run.refusals):
        yield "Nothing needs a person."


def standing(result: Result) -> str:
    """Return a student's total, or what it waits for."""
    who = f"{result.student} ({result.record.assignment})"
    if result.total is not None:
        return f"{who} has {result.total:g} of {result.maximum:g}."
    if result.status == "graded":
        return f"{who} still needs marks for {', '.join(result.unmarked)}."
    return f"{who} is still in {result.status}: {what_to_do(result)}"


def what_to_do(result: Result) -> str:
    """Return why a result needs a person, and the commands that settle it."""
    names = {"student": shlex.quote(result.student), "assignment": result.record.assignment}
    commands = " or ".join(f"`{_COMMANDS[each].format(**names)}`" for each in result.remedies)
    if result.status == "missing":
        return f"If they have left, use `mfrl drop {names['student']}`."
    advice = f"Use {commands}." if commands else ""
    if result.status == "unreadable" and result.record.at_fault == "file":
        advice = "Ask for the file again."
    return " ".join([*result.reasons, advice]).strip()


def _listing(result: Result) -> Iterator[str]:
    """Yield a student's score, then each exercise that was tried and lost points."""
    record = result.record
    score = "" if result.auto_score is None else f"{result.auto_score:g}/{result.auto_max or 0:g}"
    yield f"{result.student:<24} {record.assignment:<24} {score:>9}  {result.status}"
    scores = record.outcome.scores.values() if record.outcome else ()
    for report in (each.report for each in scores):
        if report.status not in ("passed", "blank"):
            cause = report.diagnosis.name if report.diagnosis else report.summary
            yield f"    {report.function}: {cause}"


def _repair(sentences: dict[str, str]) -> str:
    first, *others = sentences.values()
    alike = " The others are alike." if set(others) - {first} else ""
    return f"{some(list(sentences), 5)}: {first}{alike}"


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(printable(f"  {line}") for line in lines)] if lines else []
