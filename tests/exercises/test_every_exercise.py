"""What must hold for each exercise of the course."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.answers import independent_verdicts, verdict_on
from mfrl_utils.checks.authoring.keys import answer_key, exercises_of, find
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.comparison import FALSE_ALARM
from mfrl_utils.checks.observation import observe
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.recording import recordable
from mfrl_utils.checks.report import as_text
from mfrl_utils.checks.verdict import decide
from tests.answers import cells_of, exercises, lesson_of, notebook, source_lesson

each_exercise = pytest.mark.parametrize("exercise", exercises())


def judge(key, function):
    return decide(key, [observe(function, trial.call) for trial in key.trials])


@each_exercise
def test_the_model_answer_and_independent_ones_get_full_marks(exercise):
    for seed in (None, 0, 1):
        independent = independent_verdicts(exercise, seed)
        assert independent
        for verdict in [verdict_on(exercise, seed=seed), *independent]:
            assert (verdict.credit, verdict.notes) == (1, []), as_text(verdict)


@each_exercise
def test_float32_arithmetic_gets_full_marks(exercise):
    model = find(exercise)[0].reference

    def single(value):
        is_double = isinstance(value, np.ndarray) and value.dtype == float
        return value.astype(np.float32) if is_double else value

    def in_float32(*args, **kwargs):
        return model(*map(single, args), **{k: single(v) for k, v in kwargs.items()})

    assert judge(answer_key(exercise, 0), in_float32).credit == 1


@each_exercise
def test_a_constant_a_memorised_output_or_an_echo_earns_nothing(exercise):
    reference = find(exercise)[0].reference
    calls = [trial.call for trial in answer_key(exercise).trials]
    known = [pack([list(call.positional.values()), call.keywords]) for call in calls]

    def memorised(*args, **kwargs):
        if pack([list(args), kwargs]) in known:
            return reference(*args, **kwargs)

    constants = [None, 0, 1, [], np.nan, observe(reference, calls[0]).value]
    shortcuts = [memorised, lambda *a, **k: a[0], lambda *a, **k: a[1]]
    shortcuts += [lambda *a, value=value, **k: value for value in constants]
    for shortcut in shortcuts:
        assert judge(answer_key(exercise, 0), shortcut).credit == 0


@each_exercise
def test_blank_earlier_answers_cost_nothing(exercise):
    blanks = [
        f"def {name}(*args, **kwargs): raise NotImplementedError()"
        for name in answer_key(exercise).earlier
    ]
    assert verdict_on(exercise, "\n".join(blanks)).credit == 1


@each_exercise
def test_false_alarms_add_up_to_at_most_one_in_a_million(exercise):
    statistical = [t for t in answer_key(exercise, 0).trials if t.judge or t.call.draws]
    assert len(statistical) * FALSE_ALARM <= 1e-6


@each_exercise
def test_the_cases_can_be_sent_to_another_process(exercise):
    calls = pack([trial.call for trial in answer_key(exercise, 0).trials])
    assert pack(unpack(calls)) == calls


@each_exercise
def test_each_section_to_reread_exists(exercise):
    spec = find(exercise)[0]
    text = "\n".join(cell.source for cell in notebook(lesson_of(exercise)).cells)
    headings = "\n".join(re.findall(r"(?m)^#+ (.+)$", text))
    for section in [spec.section, *(mistake.section for mistake in spec.mistakes)]:
        assert section in headings


@each_exercise
def test_each_mistake_loses_points_and_is_named_in_a_hand_out_and_at_grading(exercise):
    topic, name = exercise.split(".")
    recorded = unpack(json.loads(json.dumps(pack(recordable(answer_key(exercise))))))
    assert find(exercise)[0].mistakes
    for mistake in find(exercise)[0].mistakes:
        [typed] = model_answers(topic).wrong(name, [replace(mistake, act=None)])
        for verdict in (judge(recorded, typed), judge(answer_key(exercise, 0), typed)):
            assert verdict.credit < 1, mistake.name
            assert verdict.diagnosis, f"{mistake.name}\n{as_text(verdict)}"
            assert verdict.diagnosis.name == mistake.name


@pytest.mark.parametrize("exercise", [e for e in exercises() if "Find the bug" in cells_of(e)[0]])
def test_a_bug_handed_back_unmended_earns_nothing_and_is_named(exercise):
    verdict = verdict_on(exercise, re.search(r"(?s)```python\n(.*?)```", cells_of(exercise)[0])[1])
    assert (verdict.status, verdict.credit) == ("failed", 0)
    assert verdict.diagnosis


@pytest.mark.parametrize("lesson", sorted({lesson_of(exercise) for exercise in exercises()}))
def test_a_lesson_sets_its_exercises_in_the_order_of_their_module(lesson):
    topic = lesson[3:]
    assert exercises([lesson]) == [f"{topic}.{spec.name}" for spec in exercises_of(topic)]
    for task in source_lesson(lesson).tasks:
        assert not task.exercise or answer_key(task.exercise).label == task.label
