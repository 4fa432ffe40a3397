"""Deciding when a Gymnasium environment is its transition table, and reading that table."""

import inspect
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from mfrl_utils.envs.spaces import action_range, require_env, table_shape
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.envs.trial import disagreement

_HARMLESS_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
_KNOWN = (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv, TableEnv)
_TRIAL_STEPS, _KNOWN_TRIAL_STEPS = 5000, 50
"""How long a table is tried against `step`: of any class, and of a known, unchanged one."""


def tabulate(env: gym.Env) -> gym.Env:
    """Return an array-backed copy of an environment of your own, which is compiled with a learner.

    It reads `env.unwrapped.P` and `env.unwrapped.initial_state_distrib`, and refuses them if they
    do not fit the spaces, or if 5,000 random steps of the environment contradict them. You vouch
    for what those steps do not reach. Gymnasium's toy-text tasks are recognised without it.
    """
    table, base = read_table(env), env.unwrapped
    if not isinstance(base, TableEnv) and not hasattr(base, "initial_state_distrib"):
        raise ValueError("env needs initial_state_distrib: the chance of starting in each state.")
    states, actions = _ranges(base)
    copy, limit = TableEnv(table, states.start, actions.start), time_limit(env)
    return copy if limit is None else TimeLimit(copy, limit)


def proven_table(env: gym.Env) -> Table | None:
    """Return the table if it is provably the environment, and otherwise None."""
    if not isinstance(env.unwrapped, _KNOWN):
        return None
    try:
        return read_table(env)
    except ValueError:
        return None


def read_table(env: gym.Env) -> Table:
    """Return the environment's table, once it is checked against the spaces and the real `step`."""
    require_env(env)
    base: Any = env.unwrapped
    known = next((kind for kind in _KNOWN if isinstance(base, kind)), None)
    if known is not TableEnv and not hasattr(base, "P"):
        raise _not_a_table("it has no P")
    if reason := interference(env, known):
        raise _not_a_table(reason)
    if getattr(base, "fickle_passenger", False):
        raise _not_a_table("the fickle passenger is not in P")
    states, actions = _ranges(base)
    if _ranges(env) != (states, actions):
        raise _not_a_table("a wrapper has other spaces than the environment")
    if known is TableEnv:
        own = base.first_state, base.table.states, base.first_action, base.table.actions
        if own != (states.start, len(states), actions.start, len(actions)):
            raise _not_a_table("its spaces have been changed")
        return base.table
    table = _from_lists(base, states, actions)
    if reason := disagreement(base, table, _KNOWN_TRIAL_STEPS if known else _TRIAL_STEPS):
        raise _not_a_table(reason)
    return table


def time_limit(env: gym.Env) -> int | None:
    """Return the tightest time limit among the wrappers."""
    limits = [layer._max_episode_steps for layer in _layers(env) if isinstance(layer, TimeLimit)]
    return min(limits, default=None)


def interference(env: gym.Env, known: type | None) -> str | None:
    """Say what may make `env` behave otherwise than the class `known` as it was written."""
    *wrappers, base = layers = _layers(env)
    for wrapper in wrappers:
        if type(wrapper) not in _HARMLESS_WRAPPERS:
            return f"the wrapper {type(wrapper).__name__} may change what P says"
    if any({"step", "reset"} & vars(layer).keys() for layer in layers):
        return "its step or reset has been replaced"
    originals = [(type(wrapper), type(wrapper)) for wrapper in wrappers]
    for kind, original in [*originals, *([(type(base), known)] if known else [])]:
        if not (_is_original(kind, original, "step") and _is_original(kind, original, "reset")):
            return f"{kind.__name__} has a step or reset other than {original.__name__}'s own"
    return None


def _is_original(kind: type, original: type, method: str) -> bool:
    """Say whether a method is the one in the class's source. A patch has other code."""
    function = getattr(kind, method)
    return (
        inspect.isfunction(function)
        and function.__code__.co_qualname == f"{original.__qualname__}.{method}"
        and function.__globals__["__name__"] == original.__module__
    )


def _not_a_table(reason: str) -> ValueError:
    return ValueError(f"env is not described by a transition table: {reason}.")


def _layers(env: gym.Env) -> list[gym.Env]:
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def _ranges(env: Any) -> tuple[range, range]:
    """Return the keys that `P` must have: by the spaces or, if there are none, by its own size."""
    if not (hasattr(env, "observation_space") and hasattr(env, "action_space")):
        return range(len(env.unwrapped.P)), range(len(env.unwrapped.P[0]))
    space = env.observation_space
    first = int(space.start) if isinstance(space, gym.spaces.Discrete) else 0
    return range(first, first + table_shape(env)[0]), action_range(env)


def _from_lists(base: Any, states: range, actions: range) -> Table:
    """Return `P` as a table, whose states and actions count from 0."""
    try:
        rows = [[base.P[state][action] for action in actions] for state in states]
    except LookupError:
        raise _not_a_table(
            f"P lacks some of the states {states.start} to {states[-1]} and the actions "
            f"{actions.start} to {actions[-1]}, which its spaces hold"
        ) from None
    if shift := states.start:
        rows = [[[(p, s - shift, *rest) for p, s, *rest in row] for row in own] for own in rows]
    uniform = np.full(len(states), 1 / len(states))  # The exact solvers need no start.
    return Table.of(rows, getattr(base, "initial_state_distrib", uniform))
