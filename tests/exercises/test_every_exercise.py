"""What must hold for each exercise of the course."""

import inspect
import re

import numpy as np
import pytest

from mfrl_utils.checks.authoring.keys import answer_key, exercises_of, find
from mfrl_utils.checks.comparison import FALSE_ALARM
from mfrl_utils.checks.notebook import assess
from mfrl_utils.checks.observation import observe
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.report import as_text
from mfrl_utils.checks.verdict import decide
from tests.answers import cells_of, exercises, lesson_of, namespace_with, notebook, verdict_on
from tests.sample_class import answer, edits_of

each_exercise = pytest.mark.parametrize("exercise", exercises())


def judge(exercise, function, seed=0):
    key = answer_key(exercise, seed)
    return decide(key, [observe(function, trial.call) for trial in key.trials])


@each_exercise
@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_the_model_answer_gets_full_marks(exercise, seed):
    verdict = verdict_on(exercise, seed=seed)
    assert verdict.credit == 1, as_text(verdict)


@each_exercise
def test_the_reference_is_a_right_answer_with_the_model_answers_signature(exercise):
    spec = find(exercise)[0]
    model = namespace_with(lesson_of(exercise))[spec.name]

    def shape(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert shape(spec.reference) == shape(model)
    assert judge(exercise, spec.reference).credit == 1


@each_exercise
def test_float32_arithmetic_gets_full_marks(exercise):
    model = namespace_with(lesson_of(exercise))[find(exercise)[0].name]

    def single(value):
        is_double = isinstance(value, np.ndarray) and value.dtype == float
        return value.astype(np.float32) if is_double else value

    def in_float32(*args, **kwargs):
        return model(*map(single, args), **{k: single(v) for k, v in kwargs.items()})

    assert judge(exercise, in_float32).credit == 1


@each_exercise
def test_a_constant_a_memorised_output_or_an_echo_earns_nothing(exercise):
    reference = find(exercise)[0].reference
    calls = [trial.call for trial in answer_key(exercise).trials]

    def memorised(*args, **kwargs):
        for call in calls:
            if pack([list(call.positional.values()), call.keywords]) == pack([list(args), kwargs]):
                return reference(*args, **kwargs)

    constants = [None, 0, 1, [], np.nan, observe(reference, calls[0]).value]
    shortcuts = [memorised, lambda *a, **k: a[0], lambda *a, **k: a[1]]
    shortcuts += [lambda *a, value=value, **k: value for value in constants]
    assert [judge(exercise, shortcut).credit for shortcut in shortcuts] == [0] * len(shortcuts)


@each_exercise
def test_blank_earlier_answers_cost_nothing(exercise):
    blanks = [
        f"def {name}(*args, **kwargs): raise NotImplementedError()"
        for name in answer_key(exercise).earlier
    ]
    assert assess(exercise, namespace_with(lesson_of(exercise), *blanks), 0).credit == 1


@each_exercise
def test_false_alarms_add_up_to_at_most_one_in_a_million(exercise):
    statistical = [t for t in answer_key(exercise, 0).trials if t.judge or t.call.draws]
    assert len(statistical) * FALSE_ALARM <= 1e-6


@each_exercise
def test_the_cases_can_be_sent_to_another_process(exercise):
    calls = pack([trial.call for trial in answer_key(exercise, 0).trials])
    assert pack(unpack(calls)) == calls


@each_exercise
def test_each_section_to_reread_exists_and_each_mistake_has_an_edit(exercise):
    spec = find(exercise)[0]
    text = "\n".join(cell.source for cell in notebook(lesson_of(exercise)).cells)
    sections = {spec.section, *(mistake.section for mistake in spec.mistakes)} - {""}
    assert sections <= set(re.findall(r"(?m)^#+ (.+)$", text))
    assert spec.mistakes
    assert {mistake.name for mistake in spec.mistakes} <= edits_of(exercise).keys()


@pytest.mark.parametrize(
    ("exercise", "mistake"), [(e, mistake) for e in exercises() for mistake in edits_of(e)]
)
def test_a_mistake_made_as_a_small_edit_loses_points_and_is_named(exercise, mistake):
    source = answer(exercise, mistake)
    for seed in (None, 0, 1):
        verdict = verdict_on(exercise, source, seed)
        assert verdict.credit < 1
        assert verdict.diagnosis, as_text(verdict)
        assert verdict.diagnosis.name == mistake


@pytest.mark.parametrize("exercise", [e for e in exercises() if "Find the bug" in cells_of(e)[0]])
def test_a_bug_handed_back_unmended_earns_nothing_and_is_named(exercise):
    verdict = verdict_on(exercise, re.search(r"(?s)```python\n(.*?)```", cells_of(exercise)[0])[1])
    assert (verdict.status, verdict.credit) == ("failed", 0)
    assert verdict.diagnosis


@pytest.mark.parametrize("lesson", sorted({lesson_of(exercise) for exercise in exercises()}))
def test_a_lesson_sets_its_exercises_in_the_order_of_their_module(lesson):
    topic = lesson[3:]
    assert exercises([lesson]) == [f"{topic}.{spec.name}" for spec in exercises_of(topic)]
