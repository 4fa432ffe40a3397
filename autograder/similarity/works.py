"""Each piece of work in an assignment, reduced to what can be compared."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from autograder.course import Assignment
from autograder.gradebook.records import Report
from autograder.gradebook.result import Result
from autograder.lesson.model import Task, nbgrader_metadata
from autograder.prose import without_pictures
from autograder.similarity import features
from autograder.similarity.ranking import Aspect, Profile

SOLUTIONS = "solutions"


@dataclass(frozen=True)
class Work:
    student: str
    name: str
    answers: dict[str, str]
    """By the task's name. Code comes with the helpers that it calls."""
    wrong_results: dict[str, str] = field(default_factory=dict)


def works_of(results: Iterable[Result], tasks: Iterable[Task]) -> list[Work]:
    """Return one for each graded submission. A group has one, so partners are never a pair."""
    tasks, works = list(tasks), []
    for result in results:
        outcome = result.record.outcome
        if outcome is None or not result.is_owner:
            continue
        helpers = features.helper_definitions(outcome.extras)
        answers, wrong = {}, {}
        for task in tasks:
            answer = outcome.answers.get(task.name, "")
            helpers.pop(task.name, None)  # An earlier answer is compared in its own right.
            if task.written:
                answers[task.name] = without_pictures(answer)
            else:
                answers[task.name] = features.with_helpers(answer, helpers)
            if (score := outcome.scores.get(task.grade_id)) and score.report.status == "failed":
                wrong[task.name] = _wrong_result(score.report)
        works.append(Work(result.student, result.name, answers, wrong))
    return works


def solutions_of(tasks: Iterable[Task]) -> Work:
    answers = {task.name: task.model_answer for task in tasks}
    return Work(SOLUTIONS, "the model answers", answers)


def given_to_all(assignment: Assignment) -> Work:
    """Return what every student starts from: the stubs, the questions and any quoted code."""
    cells = assignment.released["cells"]
    stubs = {nbgrader_metadata(cell).get("grade_id"): cell["source"] for cell in cells}
    answers = {}
    for task in assignment.tasks.values():
        quoted = re.findall(r"(?s)```python\n(.*?)```", task.statement)
        pieces = [task.statement] if task.written else quoted
        answers[task.name] = "\n".join([stubs[task.name], *pieces])
    return Work("", "", answers)


def profile_of(work: Work, tasks: Mapping[str, Task], leave_out: Profile) -> Profile:
    profile = {}
    for name, answer in work.answers.items():
        if tasks[name].written:
            profile[Aspect(name, "wording")] = features.phrases(answer)
        else:
            profile[Aspect(name, "code")] = features.shapes(answer)
            profile[Aspect(name, "comments")] = features.comments(answer)
    for name, result in work.wrong_results.items():
        profile[Aspect(name, "wrong result")] = frozenset([hash(result)])
    return {aspect: found - leave_out.get(aspect, frozenset()) for aspect, found in profile.items()}


def _wrong_result(report: Report) -> str:
    """Return what tells one wrong result from another. A failure on a hidden case shows none."""
    got = (report.difference.text, report.difference.got) if report.difference else None
    return repr((report.parts, report.inputs, got))
