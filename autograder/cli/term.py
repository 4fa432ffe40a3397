"""Commands that look at the term's grades, and change them. Every change is logged."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli.instructors import opened, report, show
from autograder.cli.options import FILE, chosen_sandbox, course_option, sandbox_options
from autograder.errors import UserError
from autograder.sandbox import SandboxChoice

if TYPE_CHECKING:
    from autograder.gradebook.ledger import Ledger
    from autograder.gradebook.result import Result

reason_option = click.option("--reason", default="", help="Why, for the log.")


def _result(ledger: "Ledger", student: str, assignment: str) -> "Result":
    from autograder.gradebook.changes import result_for

    name = ledger.course.assignment(assignment).name
    return result_for(ledger, name, ledger.students.find(student))


def _commit(ledger: "Ledger", student: str, assignment: str, done: str) -> None:
    """Finish a change to one student's work, and say where that leaves it."""
    from autograder.batch.summary import standing
    from autograder.gradebook.results import store_penalties

    result = _result(ledger, student, assignment)
    store_penalties(ledger, result.record.assignment)
    ledger.db.commit()
    show([f"{done} {standing(result)}"])


@click.command()
@click.argument("student")
@click.argument("assignment")
@course_option
@click.option("--late-percent", type=click.FloatRange(0, 100), help="Set the late penalty by hand.")
@click.option(
    "--late-days", type=click.IntRange(0, 365), help="Say how late it was, for the policy to judge."
)
@reason_option
def accept(
    student: str,
    assignment: str,
    root: Path,
    late_percent: float | None,
    late_days: int | None,
    reason: str,
) -> None:
    """Settle a `review`: this student's work and its marks stand."""
    if late_percent is not None and late_days is not None:
        raise click.UsageError("Give either --late-percent or --late-days.")
    with opened(root) as ledger:
        from autograder.gradebook import changes

        record = changes.own_record(ledger, _result(ledger, student, assignment), student)
        changes.accept(
            ledger, record, late_percent=late_percent, late_days=late_days, reason=reason
        )
        _commit(ledger, student, assignment, "Accepted.")


@click.command("set-mark")
@click.argument("student")
@click.argument("assignment")
@click.argument("question")
@click.argument("points", type=float, required=False)
@course_option
@click.option("--reason", required=True, help="Why, for the log. The student does not see it.")
@click.option("--comment", help="What the student reads in their feedback.")
@click.option("--undo", is_flag=True, help="Take the manual mark away.")
def set_mark(
    student: str,
    assignment: str,
    question: str,
    points: float | None,
    root: Path,
    reason: str,
    comment: str | None,
    undo: bool,
) -> None:
    """Mark a written answer, or override the grader's score for an exercise."""
    if undo != (points is None):
        raise click.UsageError("Give either POINTS or --undo.")
    with opened(root) as ledger:
        from autograder.gradebook import changes
        from autograder.gradebook.records import Marking

        record = _result(ledger, student, assignment).record
        grade_id = changes.question_id(ledger.course.assignment(assignment), question)
        changes.set_mark(ledger, record, grade_id, Marking(points, reason=reason), comment=comment)
        _commit(ledger, student, assignment, "Mark removed." if undo else "Marked.")


@click.command()
@click.argument("assignment")
@click.argument("question")
@course_option
@click.option("--reason", default="", help="Why. Students see it in their feedback.")
@click.option("--full-marks", is_flag=True, help="Give everyone its points, and keep the maximum.")
@click.option("--undo", is_flag=True, help="Let it count again, with the marks that it had.")
def void(
    assignment: str, question: str, root: Path, reason: str, full_marks: bool, undo: bool
) -> None:
    """Leave a question out of everyone's total and out of the maximum."""
    with opened(root) as ledger:
        from autograder.gradebook import changes
        from autograder.gradebook.records import Void

        found = ledger.course.assignment(assignment)
        how = None if undo else Void(reason, full_marks)
        done = changes.void(ledger, found, changes.question_id(found, question), how)
    show([f"{done}. Run `mfrl export {found.name}` for the new totals."])


@click.command()
@click.argument("student")
@click.argument("assignment")
@click.argument("number", type=click.IntRange(1), required=False)
@course_option
@reason_option
@sandbox_options
def choose(
    student: str,
    assignment: str,
    number: int | None,
    root: Path,
    reason: str,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """List a student's attempts or, given a NUMBER from that list, make that one count."""
    with opened(root) as ledger:
        from autograder.batch.attempts import attempts_of, choose_attempt, listing
        from autograder.gradebook.changes import own_record

        record = own_record(ledger, _result(ledger, student, assignment), student)
        attempts = attempts_of(ledger, record)
        if number is None:
            show(listing(attempts))
        elif number > len(attempts):
            raise UserError("\n".join([f"There is no attempt {number}.", *listing(attempts)]))
        else:
            sandbox = chosen_sandbox(sandbox, unconfined)
            choose_attempt(ledger, record, attempts[number - 1], sandbox, reason)
            _commit(ledger, student, assignment, "Chosen.")


@click.command()
@click.argument("assignment")
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@course_option
@reason_option
@sandbox_options
def regrade(
    assignment: str,
    students: tuple[str, ...],
    root: Path,
    reason: str,
    sandbox: SandboxChoice,
    unconfined: bool,
) -> None:
    """Grade an assignment again although nothing has changed: for these students, or for all."""
    sandbox = chosen_sandbox(sandbox, unconfined)
    with opened(root) as ledger:
        from autograder.batch import run
        from autograder.batch.pools import InProcess, Pool

        records = [_result(ledger, student, assignment).record for student in students]
        with InProcess() if students else Pool() as pool:
            report(ledger, run.regrade(ledger, pool, assignment, records, sandbox, reason))


@click.command()
@click.argument("student")
@course_option
@reason_option
@click.option("--undo", is_flag=True, help="Take the student back.")
def drop(student: str, root: Path, reason: str, undo: bool) -> None:
    """Leave a student out of every table, report and export. Their work is kept."""
    with opened(root) as ledger:
        from autograder.gradebook import changes
        from autograder.gradebook.students import label

        found = ledger.students.find(student)
        changes.drop(ledger, found, dropped=not undo, reason=reason)
    show([f"{label(found)} is back in the course." if undo else f"Dropped {label(found)}."])


@click.command()
@course_option
@click.option("--csv", "path", type=FILE, help="Also write the table here.")
def table(root: Path, path: Path | None) -> None:
    """Show every student's total in every homework."""
    with opened(root) as ledger:
        from autograder.files import write_atomically
        from autograder.gradebook.term import term_table

        totals = term_table(ledger)
    show(totals.lines())
    if path:
        write_atomically(path, totals.csv())


@click.command()
@click.argument("who", metavar="STUDENT")
@course_option
def student(who: str, root: Path) -> None:
    """Show one student's whole record. STUDENT is any of their ids, or a unique name."""
    with opened(root) as ledger:
        from autograder.gradebook.term import student_record

        show(student_record(ledger, ledger.students.find(who)))


@click.command()
@course_option
def log(root: Path) -> None:
    """Show who changed what, when and why."""
    with opened(root) as ledger:
        from autograder.gradebook.term import describe

        show([describe(change) for change in ledger.changes()] or ["Nothing has been changed."])


COMMANDS = [accept, set_mark, void, choose, regrade, drop, table, student, log]
