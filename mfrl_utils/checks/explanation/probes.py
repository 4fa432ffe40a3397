"""Unscored variants of the visible cases, made with the key so that a hand-out has them too.

Shorter cases give the student less to work through. Simpler ones, such as γ = 1 or a table of
zeros, hide some faults and not others, which lets the search mend two faults one at a time.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from mfrl_utils.checks.branches import Branches
from mfrl_utils.checks.cases import Call, Script
from mfrl_utils.checks.explanation.updates import tables_after_each_step
from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.verdict import Key, Trial

_PER_STEP = {
    *("states", "actions", "rewards", "next_states", "next_actions", "terminated", "truncated"),
    *("td_errors", "returns", "ratios", "targets", "steps", "episodes", "trials"),
}
"""The course's names for a row with an entry per step or episode, which may be cut short."""
_ROW_PER_STEP = {"values", "next_values", "online_values", "frozen_values"}
_SHORT_LENGTHS = (1, 2, 3)
_SHORTENED_PER_PART = 3

Changes = dict[str, Any]
Expectation = Callable[[Call], Observation]


def add_probes(key: Key, right: Callable[..., Any], expect: Expectation) -> None:
    """Give a key of visible cases what its explanations need. `right` is a right answer."""
    exact = [trial for trial in key.trials if trial.is_exact]
    parts = [[trial for trial in exact if trial.part == part] for part in key.parts]
    shortened = [trial for trials in parts for trial in spread(trials, _SHORTENED_PER_PART)]
    key.shorter = sorted(_variants(shortened, _shortenings, expect), key=lambda t: size(t.call))
    # The very largest cases of a part are often copies with extreme rates.
    modest = [trial for trials in parts for trial in spread(trials, 4)[:3]]
    key.simpler = _variants(modest, _simplifications, expect)
    for trial in exact + key.shorter:
        trial.tables = tables_after_each_step(right, trial.call)


def size(call: Call) -> int:
    return len(json.dumps(pack(call)))


def _changed(call: Call, changes: Changes) -> Call:
    """Return the call with some arguments replaced."""
    positional, keywords = (
        {name: changes.get(name, value) for name, value in arguments.items()}
        for arguments in (call.positional, call.keywords)
    )
    return replace(call, positional=positional, keywords=keywords)


def openings(trial: Trial, *lengths: int) -> Iterator[Trial]:
    """Yield the first episodes of a long judged trial, if each has states of its own."""
    if not isinstance(trial.judge, Branches):
        return
    env, q = trial.call.arguments["env"], trial.call.arguments["q"]
    states_each, left_over = divmod(env.states, len(env.episodes))
    for episodes in () if left_over else lengths:
        states = episodes * states_each
        script = Script(states, env.actions, env.episodes[:episodes])
        changes = {"env": script, "q": q[:states], "episodes": episodes}
        yield replace(trial, call=_changed(trial.call, changes))


def _first_episodes(arguments: dict[str, Any], count: int, steps: int | None = None) -> Changes:
    """Keep a script's first episodes, and of the last of them perhaps just the first steps."""
    name, script = next(item for item in arguments.items() if isinstance(item[1], Script))
    *whole, (start, outcomes) = script.episodes[:count]
    *early, last = outcomes[:steps]
    ending = (*last[:2], *outcomes[-1][2:])
    episodes = [*whole, (start, [*early, ending])]
    return {name: replace(script, episodes=episodes, taken=[]), "episodes": count}


def spread(trials: list[Trial], count: int) -> list[Trial]:
    """Return up to `count` trials, evenly spaced from the first to the last."""
    picks = np.unique(np.linspace(0, len(trials) - 1, min(count, len(trials))).round())
    return [trials[int(k)] for k in picks]


def _variants(
    trials: Iterable[Trial],
    vary: Callable[[dict[str, Any]], Iterator[Changes]],
    expect: Expectation,
) -> list[Trial]:
    variants = []
    for trial in trials:
        for changes in vary(trial.call.arguments):
            call = _changed(trial.call, changes)
            expected = expect(call)
            if not expected.error and _is_finite(expected.value):
                variants.append(Trial(trial.part, call, visible=True, expected=expected))
    return variants


def _shortenings(arguments: dict[str, Any]) -> Iterator[Changes]:
    if script := Script.among(arguments):
        # Only the start of a script is sure to hold no tie between actions.
        for count, (_, outcomes) in enumerate(script.episodes[:2], 1):
            lengths = [steps for steps in _SHORT_LENGTHS if steps < len(outcomes)]
            yield from (_first_episodes(arguments, count, steps) for steps in lengths)
            if count < len(script.episodes):
                yield _first_episodes(arguments, count)
        return
    rows = {name: value for name, value in arguments.items() if _is_per_step(name, arguments)}
    steps = min(map(len, rows.values()), default=0)
    for length in _SHORT_LENGTHS:
        if arguments.get("t", 0) < length < steps:
            cut = steps - length
            yield {name: row[:-cut] for name, row in rows.items()}
            yield {name: row[cut:] for name, row in rows.items()}


def _is_per_step(name: str, arguments: dict[str, Any]) -> bool:
    value = arguments[name]
    if not isinstance(value, list | np.ndarray):
        return False
    if getattr(value, "ndim", 1) > 1:
        return name in _ROW_PER_STEP
    return name in _PER_STEP or (name == "weights" and "returns" in arguments)


def _simplifications(arguments: dict[str, Any]) -> Iterator[Changes]:
    if "rng" in arguments:  # Other values or another ε could leave its actions to chance.
        arguments = {name: arguments[name] for name in arguments if name in ("gamma", "lam")}
    for name, value in arguments.items():
        if isinstance(value, float):
            yield from ({name: plain} for plain in (0.0, 1.0) if (name, plain) != ("alpha", 0))
        elif isinstance(value, np.ndarray) and value.dtype.kind in "fb":
            yield from ({name: np.zeros_like(value)}, {name: np.ones_like(value)})
    # Two tables that are equal cannot be mixed up.
    tables = {name: value for name, value in arguments.items() if _is_table(value)}
    for one, other in combinations(tables, 2):
        if tables[one].shape == tables[other].shape:
            yield {one: tables[other]}


def _is_table(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _is_finite(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)
