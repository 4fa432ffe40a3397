"""What `run_autograder` does: grade `submission/`, and keep `results/results.json` up to date."""

import os
import pickle
import threading
import time
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import click
import psutil

from autograder.batch.reading import Reader
from autograder.batch.selection import choose
from autograder.errors import UserError
from autograder.files import json_bytes, write_atomically
from autograder.gradescope.results import Json, Results, not_graded
from autograder.grading.grader import Grader, Outcome, Plan, best_of, code_version
from autograder.intake import Unreadable
from autograder.platforms import collect
from autograder.sandbox import resolve

MEMORY_MB = {"native": 400, "unconfined": 400, "wasm": 250}
"""What one exercise may take, so that the whole run fits Gradescope's default 768 MB."""
SHARE_OF_TIME = 0.9
"""Reaching Gradescope's own time-out would score 0, whatever has been written."""


@click.command()
@click.option("--minutes", type=float, default=10)
@click.option("--show-scores", is_flag=True)
@click.option("--prepare", is_flag=True, help="Fetch and build what a run may need, and stop.")
def main(minutes: float, show_scores: bool, prepare: bool) -> None:
    plan = pickle.loads(Path("source", "plan.pickle").read_bytes())
    plan = replace(plan, hidden=(os.getcwd(),), code=code_version())
    if prepare:
        # The machine that builds the image need not have the kernel of those that will run it.
        Grader(replace(plan, sandbox="wasm") if plan.sandbox == "auto" else plan).close()
        return
    results = Results(plan.assignment, show_scores)
    _write(results.as_json())
    _exit_after(SHARE_OF_TIME * 60 * minutes)
    try:
        _grade(_fitted(plan), results)
    except Unreadable as error:
        _write(not_graded(f"Your upload could not be graded. {error} Please submit again."))
    except Exception:
        traceback.print_exc()  # Only staff see it.
        results.notes.append("The grader failed, through no fault of yours. Tell the staff.")
        _write(results.as_json())


def _fitted(plan: Plan) -> Plan:
    """Return the plan with a sandbox and a memory limit that suit this container."""
    sandbox, line = resolve(plan.sandbox)
    print(line, flush=True)
    memory_mb = min(plan.limits.memory_mb, MEMORY_MB[sandbox])
    return replace(plan, sandbox=sandbox, limits=replace(plan.limits, memory_mb=memory_mb))


def _grade(plan: Plan, results: Results) -> None:
    try:
        uploads = collect([Path("submission")], timezone=ZoneInfo("UTC"))
    except UserError:
        raise Unreadable("It holds no notebook.") from None
    with closing(Reader()) as reader:
        (choice,) = choose(
            reader, [replace(each, student="") for each in uploads], [plan.assignment]
        )
    if choice.problem:
        raise Unreadable(choice.problem.text)
    results.notes += choice.notes
    results.doubts += choice.doubts
    documents = [file.document for file in choice.files]

    def keep_best(outcome: Outcome) -> None:
        if not results.scored or outcome.total >= results.scored.total:
            results.scored = outcome
            _write(results.as_json())

    with closing(Grader(plan)) as grader:
        outcomes = [grader.grade(document, on_score=keep_best) for document in documents]
    best = best_of(outcomes, [file.upload.filename for file in choice.files])
    keep_best(best)
    if results.show_scores:
        return

    def keep_visible(outcome: Outcome) -> None:
        results.visible = outcome
        _write(results.as_json())

    with closing(Grader(replace(plan, seed=None))) as grader:
        keep_visible(grader.grade(documents[outcomes.index(best)], on_score=keep_visible))


def _write(content: Json) -> None:
    write_atomically(Path("results", "results.json"), json_bytes(content))


def _exit_after(seconds: float) -> None:
    """Count from the start of this process. The sandbox's children end with it."""
    elapsed = time.time() - psutil.Process().create_time()
    timer = threading.Timer(seconds - elapsed, os._exit, [0])
    timer.daemon = True
    timer.start()


if __name__ == "__main__":
    main()
