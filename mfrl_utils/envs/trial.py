"""Trying a transition table against what an environment's `reset` and `step` really do."""

import copy
import math
import random
from collections import Counter, defaultdict
from typing import Any

import gymnasium as gym

from mfrl_utils.envs.spaces import action_range, numbering
from mfrl_utils.envs.table import Table

FALSE_ALARM = 1e-9
"""The most that the chance of refusing a true table can be."""
_LONGEST_EPISODE = 200

Outcome = tuple[int, float, bool]


def disagreement(env: Any, table: Table, steps: int) -> str | None:
    """Take random actions in an unwrapped environment, and say what contradicts the table."""
    if type(env).step is gym.Env.step or not hasattr(env, "observation_space"):
        return None  # It cannot be stepped, so the table is all that there is of it.
    seen = _play(_spare_copy(env), table, steps)
    starts = table.states * table.actions
    if not hasattr(env, "initial_state_distrib"):
        del seen[starts]
    alarm = FALSE_ALARM / (len(table.outcomes) * steps)  # For any outcome, after any tries.
    for row, counts in seen.items():
        if problem := _misfit(counts, table.row(row).tolist(), alarm):
            state, action = divmod(row, table.actions)
            where = "reset" if row == starts else f"step, for action {action} in state {state},"
            return f"its {where} {problem} (states and actions count from 0)"
    return None


def _spare_copy(env: Any) -> Any:
    """Return a copy, so that the user's episode and generator are left alone."""
    try:
        spare = copy.deepcopy(env, {id(env.P): env.P})
    except Exception:  # It holds a file, a connection or a window, which the copy has to share.
        spare = copy.copy(env)
    spare.render_mode = None
    return spare


def _play(env: gym.Env, table: Table, steps: int) -> dict[int, Counter[Outcome]]:
    """Count the outcomes met in each row of the table."""
    seen: dict[int, Counter[Outcome]] = defaultdict(Counter)
    number, actions, rng = numbering(env.observation_space)[1], action_range(env), random.Random(0)
    state, left = 0, 0
    for step in range(steps):
        if not left:
            state, left = number(env.reset(seed=None if step else 0)[0]), _LONGEST_EPISODE
            seen[table.states * table.actions][state, 0.0, False] += 1
        action = rng.randrange(table.actions)
        observation, reward, terminated, truncated, _ = env.step(actions[action])
        row, state = state * table.actions + action, number(observation)
        seen[row][state, float(reward), bool(terminated)] += 1
        left = 0 if terminated or truncated else left - 1
    return seen


def _misfit(counts: Counter[Outcome], listed: list[Any], alarm: float) -> str | None:
    """Say how the outcomes met in one row differ from those that it lists, if they do."""
    times = counts.total()
    # By Hoeffding's inequality, a true chance is farther than this from its share at most so often.
    allowance = math.sqrt(math.log(2 / alarm) / (2 * times))
    for (state, reward, terminated), met in counts.items():
        matches = [
            (chance, noise)
            for chance, next_state, paid, ends, noise in listed
            if (next_state, ends) == (state, terminated)
            and (noise or math.isclose(reward, paid, rel_tol=1e-6, abs_tol=1e-9))
        ]
        chance, noisy = sum(chance for chance, _ in matches), any(noise for _, noise in matches)
        if not chance or (not noisy and abs(met / times - chance) > allowance):
            return (
                f"gave the state {state}, the reward {reward:g} and terminated={terminated} in "
                f"{met} of {times} tries, where the table gives that a chance of {chance:.3g}"
            )
    return None
