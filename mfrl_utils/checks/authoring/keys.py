"""Turning an exercise into an answer key, by running its reference and mistakes on its cases."""

import inspect
import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from mfrl_utils.checks import recording
from mfrl_utils.checks.authoring.exercise import Exercise, Part, RecordedJudge, WrongAnswers
from mfrl_utils.checks.authoring.model import lesson_sources, model_answers, use_private_lessons
from mfrl_utils.checks.cases import Call, Case
from mfrl_utils.checks.comparison import Distribution, Indices, OneOf, difference
from mfrl_utils.checks.explanation.probes import add_probes
from mfrl_utils.checks.observation import Observation, observe, plain
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.verdict import Key, Trial

_private: dict[str, str] = {}


def use_private_modules(sources: dict[str, str]) -> None:
    """Take an instructor's modules of exercises, as source text by name, replacing any earlier.

    A name that ends in ".md" is that of a lesson, whose model answers their mistakes may edit.
    """
    if sources != _private:
        _private.clear()
        _private.update(sources)
        lessons = [text for name, text in sources.items() if name.endswith(".md")]
        use_private_lessons(sources, lessons)
        _private_exercises.cache_clear()
        _exact_trials.cache_clear()
        answer_key.cache_clear()


@cache
def _private_exercises(topic: str) -> list[Exercise]:
    namespace: dict[str, Any] = {"__name__": f"mfrl_utils.exercises.{topic}"}
    exec(compile(_private[topic], f"exercises/{topic}.py", "exec"), namespace)
    return list(namespace.get("EXERCISES", ()))


@cache
def _course_exercises(topic: str) -> list[Exercise]:
    module = f"mfrl_utils.exercises.{topic}"
    if topic.isidentifier() and find_spec(module):
        return list(getattr(import_module(module), "EXERCISES", ()))
    return []


def exercises_of(topic: str) -> list[Exercise]:
    """Return the exercises of a lesson's topic, or of an instructor's module of that name."""
    if topic in _private:
        return _private_exercises(topic)
    return _course_exercises(topic)


def find(exercise: str) -> tuple[Exercise, list[Exercise]]:
    """Return the exercise called "topic.function", and those before it."""
    topic, _, function = exercise.partition(".")
    exercises = exercises_of(topic)
    for k, candidate in enumerate(exercises):
        if candidate.name == function:
            return candidate, exercises[:k]
    raise LookupError(f"There is no exercise {exercise!r}. An example is 'control.q_learning'.")


def stand_ins(exercise: str) -> dict[str, Callable[..., Any]]:
    """Return right answers to the earlier exercises, so that one mistake costs points once."""
    if not recording.PATH.exists():
        return {spec.name: _taking_sequences(spec.reference) for spec in find(exercise)[1]}
    # A hand-out has none. The book has recorded keys too, but may bring the lesson's source.
    topic = exercise.partition(".")[0]
    if not any(path.stem[3:] == topic for path in lesson_sources()):
        return {}
    answers = model_answers(topic)
    return {name: _taking_sequences(answers[name]) for name in answer_key(exercise).earlier}


def _taking_sequences(reference: Callable[..., Any]) -> Callable[..., Any]:
    """Let a stand-in take a list or the like for an array, as the student's own function may."""
    parameters = inspect.signature(reference).parameters.values()
    arrays = {p.name for p in parameters if p.annotation == "np.ndarray"}
    positions = {k for k, p in enumerate(parameters) if p.name in arrays}

    @wraps(reference)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return reference(
            *[np.asarray(arg) if k in positions else arg for k, arg in enumerate(args)],
            **{name: np.asarray(arg) if name in arrays else arg for name, arg in kwargs.items()},
        )

    return stand_in


@lru_cache(maxsize=256)
def answer_key(exercise: str, seed: int | None = None) -> Key:
    """Return the key of the visible cases or, given a course's seed, of those that earn marks."""
    if recording.PATH.exists():
        return recording.answer_key(exercise, seed)
    spec, earlier = find(exercise)
    # Statistical cases are slow, so when there are hidden ones, those take their place.
    visible = [] if seed is not None and spec.draws else _exact_trials(exercise, None)
    trials = [replace(trial) for trial in visible]  # Copies, as every seed's key starts from these.
    if seed is not None:
        trials += _exact_trials(exercise, seed)
    trials += _judged_trials(exercise, seed, trials)
    key = Key(
        spec.name,
        spec.section,
        [part.name for part in spec.parts],
        trials,
        [mistake.diagnosis for mistake in spec.mistakes],
        [before.name for before in earlier],
        _heading_label(exercise, len(earlier) + 1),
    )
    if seed is None:
        right = spec.expect or spec.reference
        add_probes(key, spec.reference, lambda call: _outcome(right, Case(call.arguments)))
    return key


@lru_cache(maxsize=256)
def _exact_trials(exercise: str, seed: int | None) -> list[Trial]:
    """Return the trials of the parts with no judge, smallest first."""
    spec, trials, wrong_answers = find(exercise)[0], [], _wrong_answers(exercise)
    for part in spec.parts:
        for case in [] if part.judge else _cases(exercise, part, seed):
            expected = _outcome(spec.expect or spec.reference, case)
            if expected.error or expected.changed:
                raise RuntimeError(f"The reference of {spec.name} misbehaves: {expected}")
            mistaken = [_outcome(wrong, case) for _, wrong in wrong_answers]
            call = _call(spec, case)
            trials.append(Trial(part.name, call, seed is None, expected, mistaken=mistaken))
    return sorted(trials, key=lambda trial: _size(trial.call))


def _heading_label(exercise: str, position: int) -> str:
    """Return "Exercise 5.3" for one of the course's own. An instructor's has no fixed number."""
    topic = exercise.partition(".")[0]
    numbers = [int(path.stem[:2]) for path in lesson_sources() if path.stem[3:] == topic]
    return f"Exercise {numbers[0]}.{position}" if numbers and topic not in _private else ""


def _judged_trials(exercise: str, seed: int | None, exact: list[Trial]) -> list[Trial]:
    spec, trials = find(exercise)[0], []
    for part in spec.parts:
        for case in _cases(exercise, part, seed) if part.judge else []:
            judge = part.judge
            if isinstance(judge, RecordedJudge):
                judge = judge.record(case, _not_shown_by(exact, _wrong_answers(exercise)))
            trials.append(Trial(part.name, _call(spec, case), seed is None, judge=judge))
    return trials


def _wrong_answers(exercise: str) -> WrongAnswers:
    topic, _, name = exercise.partition(".")
    return [
        (mistake.diagnosis, mistake.act or model_answers(topic).wrong(name, [mistake])[0])
        for mistake in find(exercise)[0].mistakes
    ]


def _not_shown_by(trials: list[Trial], wrong_answers: WrongAnswers) -> WrongAnswers:
    def shows(trial: Trial, k: int) -> bool:
        return bool(trial.expected and difference(trial.expected.value, trial.mistaken[k].value))

    return [wrong for k, wrong in enumerate(wrong_answers) if not any(shows(t, k) for t in trials)]


def _cases(exercise: str, part: Part, seed: int | None) -> list[Case]:
    """Return a part's visible cases or, given a seed, its hidden ones."""
    spec = find(exercise)[0]
    label = [zlib.crc32(exercise.encode()), [other.name for other in spec.parts].index(part.name)]
    cases = list(part.cases(np.random.default_rng([*label, *([0] if seed is None else [1, seed])])))
    if spec.variations and not part.judge:
        largest = max(cases, key=_size)
        cases += [vary(largest) for vary in spec.variations]
    return [*part.examples, *cases] if seed is None else cases


def _call(spec: Exercise, case: Case) -> Call:
    bound = inspect.signature(spec.reference).bind(**case)
    return Call(dict(zip(bound.arguments, bound.args)), bound.kwargs, spec.draws)


def _size(value: Any) -> int:
    return len(json.dumps(pack(value)))


def _outcome(function: Callable[..., Any], case: Case) -> Observation:
    """Observe one of our own functions, whose result may hold `OneOf` and `Distribution`."""
    results = []
    seen = observe(lambda **named: results.append(function(**named)), Call({}, dict(case)))
    return replace(seen, value=_expectation(results[0])) if results else seen


def _expectation(value: Any) -> Any:
    if isinstance(value, Distribution):
        return replace(
            value, outcomes=plain(value.outcomes), probabilities=plain(value.probabilities)
        )
    if isinstance(value, OneOf):
        return OneOf(plain(value.options))
    if isinstance(value, Indices):
        return Indices(plain(value.values))
    if isinstance(value, tuple):
        return tuple(map(_expectation, value))
    if isinstance(value, list):
        return list(map(_expectation, value))
    return plain(value)
