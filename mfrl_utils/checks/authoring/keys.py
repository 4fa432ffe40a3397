"""Turning an exercise into an answer key, by running its reference and mistakes on its cases."""

import inspect
import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring.exercise import Exercise, Part
from mfrl_utils.checks.cases import Call, Case
from mfrl_utils.checks.comparison import Distribution, OneOf
from mfrl_utils.checks.observation import Observation, observe, plain
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.verdict import Key, Trial

_private: dict[str, str] = {}


def use_private_modules(sources: dict[str, str]) -> None:
    """Take an instructor's modules of exercises, as source text by name, replacing any earlier."""
    if sources != _private:
        _private.clear()
        _private.update(sources)
        _private_exercises.cache_clear()
        answer_key.cache_clear()


@cache
def _private_exercises(topic: str) -> list[Exercise]:
    namespace: dict[str, Any] = {"__name__": f"mfrl_utils.exercises.{topic}"}
    exec(compile(_private[topic], f"exercises/{topic}.py", "exec"), namespace)
    return list(namespace.get("EXERCISES", ()))


def exercises_of(topic: str) -> list[Exercise]:
    """Return the exercises of a lesson's topic, or of an instructor's module of that name."""
    if topic in _private:
        return _private_exercises(topic)
    for module in (f"mfrl_utils.exercises.{topic}", topic):
        if topic.isidentifier() and find_spec(module):
            return list(getattr(import_module(module), "EXERCISES", ()))
    return []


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
    return {earlier.name: earlier.reference for earlier in find(exercise)[1]}


@lru_cache(maxsize=256)
def answer_key(exercise: str, seed: int | None = None) -> Key:
    """Return the key of the visible cases or, given a course's seed, of those that earn marks."""
    spec, earlier = find(exercise)
    trials = []
    for k, part in enumerate(spec.parts):
        label = [zlib.crc32(exercise.encode()), k]
        # Statistical cases are slow, and their hidden twins test the same thing.
        if seed is None or not (part.judge or spec.draws):
            public = [*part.examples, *part.cases(np.random.default_rng([*label, 0]))]
            trials += _trials(spec, part, public, visible=True)
        if seed is not None:
            private = part.cases(np.random.default_rng([*label, 1, seed]))
            trials += _trials(spec, part, private, visible=False)
    trials.sort(key=lambda t: (not t.visible, bool(t.judge), len(json.dumps(pack(t.call)))))
    return Key(
        spec.name,
        spec.section,
        [part.name for part in spec.parts],
        trials,
        [mistake.diagnosis for mistake in spec.mistakes],
        [before.name for before in earlier],
    )


def _trials(spec: Exercise, part: Part, cases: Iterable[Case], visible: bool) -> list[Trial]:
    trials = []
    for case in cases:
        bound = inspect.signature(spec.reference).bind(**case)
        positional = dict(zip(bound.arguments, bound.args))
        trial = Trial(
            part.name, Call(positional, bound.kwargs, spec.draws), visible, judge=part.judge
        )
        if not part.judge:
            trial.expected = _outcome(spec.expect or spec.reference, case)
            if trial.expected.error or trial.expected.changed:
                raise RuntimeError(f"The reference of {spec.name} misbehaves: {trial.expected}")
            trial.mistaken = [_outcome(mistake.act, case) for mistake in spec.mistakes]
        trials.append(trial)
    return trials


def _outcome(function: Callable[..., Any], case: Case) -> Observation:
    """Observe one of our own functions, whose result may hold `OneOf` and `Distribution`."""
    results = []
    seen = observe(lambda **named: results.append(function(**named)), Call({}, dict(case)))
    return replace(seen, value=_expectation(results[0])) if results else seen


def _expectation(value: Any) -> Any:
    if isinstance(value, Distribution):
        return Distribution(plain(value.outcomes), plain(value.probabilities))
    if isinstance(value, OneOf):
        return OneOf(plain(value.options))
    if isinstance(value, list | tuple):
        return [_expectation(item) for item in value]
    return plain(value)
