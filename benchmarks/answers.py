"""Right answers to the exercises, each loaded as a student's notebook would hold it."""

from functools import cache
from pathlib import Path

from mfrl_utils.checks.authoring.keys import exercises_of
from mfrl_utils.checks.authoring.model import lesson_sources, model_answers
from mfrl_utils.checks.notebook import assess

INDEPENDENT = Path(__file__).with_name("independent")


def topics(lessons=()):
    """Return the topics of these lessons, given by number or by topic, or of all the lessons."""
    wanted = {text.zfill(2) for text in lessons}
    names = [path.stem for path in lesson_sources()]
    return [name[3:] for name in names if not wanted or wanted & {name, name[:2], name[3:]}]


def exercises(lessons=()):
    """Return ids such as "control.q_learning", in the order of the course."""
    return [f"{topic}.{spec.name}" for topic in topics(lessons) for spec in exercises_of(topic)]


@cache
def _compiled(source):
    return compile(source, "<answers>", "exec")


def _namespace(*sources):
    namespace = {"__name__": "__main__"}
    for source in sources:
        exec(_compiled(source), namespace)
    return namespace


def verdict_on(exercise, source="", seed=0):
    """Judge `source` in place of the model answer. A seed of None gives the visible check."""
    model = model_answers(exercise.partition(".")[0])
    return assess(exercise, _namespace(model.code, source), seed)


def independent_verdicts(exercise, seed):
    """Judge the answers that were written without sight of the model answer or the check."""
    paths = sorted(INDEPENDENT.glob(f"{exercise.partition('.')[0]}_*.py"))
    return [assess(exercise, _namespace(path.read_text("utf-8")), seed) for path in paths]
