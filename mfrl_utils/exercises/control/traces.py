"""Exercises on control with eligibility traces."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.choices import near_ties
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import Cases
from mfrl_utils.checks.authoring.learners import Learner, Loop, exposes
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.control import shared
from mfrl_utils.exercises.control.shared import greedy_learner
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.trace_control import EXPECTED, SAMPLED, trace_episode
from mfrl_utils.reference.traces import empty_traces

SARSA_LAMBDA = "Can one reward teach a whole route?"
WATKINS = "How far back may off-policy credit go?"


def _trace_loop(bootstrap: int, **more: Any) -> Loop:
    return Loop(trace_episode, ("gamma", "lam"), (False, bootstrap), empty_traces, **more)


_SARSA_LAMBDA = _trace_loop(SAMPLED, lookalikes=[(shared.AVERAGES_INSTEAD, _trace_loop(EXPECTED))])


def sarsa_lambda(
    env: gym.Env,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    lam: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    return _SARSA_LAMBDA(**locals())


_SARSA_LAMBDA_MISTAKES = [
    shared.REDRAWS,
    Mistake(
        "Never clears the traces",
        "Pairs from a finished episode are credited with rewards that they had no part in.",
        greedy_learner("never clears"),
    ),
    Mistake(*shared.ONLY_CURRENT, greedy_learner("only current")),
    Mistake(*shared.NO_GAMMA_IN_DECAY, greedy_learner("no γ")),
    Mistake(*shared.REPLACING, greedy_learner("replaces")),
    Mistake(
        "Fades the traces before using them",
        "The pair just tried should get the whole of its own TD error, as in one-step Sarsa.",
        greedy_learner("fades early"),
    ),
    *shared.STUCK_SARSA,
]
_KEEPS_AFTER_LIMIT = Mistake(
    "Keeps the traces after a time limit",
    "The last step still bootstraps, but the next episode starts afresh and owes nothing to it.",
    greedy_learner("clears if terminal"),
)


def _watkins(
    fault: str,
    q: np.ndarray,
    states: Sequence[int],
    actions: Sequence[int],
    rewards: Sequence[float],
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
    ranked: list[np.ndarray] | None = None,
) -> np.ndarray:
    """Run Watkins's Q(λ) with a fault, or "" for none. `ranked` collects the rows that decide."""
    q = np.array(q, dtype=float)
    traces = np.zeros_like(q)
    for t, pair in enumerate(zip(states, actions)):
        last = t == len(actions) - 1
        row, next_action = q[states[t + 1]].copy(), actions[t if last else t + 1]
        if ranked is not None:
            ranked.append(row)
        greedy = row[next_action] == row.max()
        if fault == "first index":
            greedy = next_action == row.argmax()
        elif fault == "current action":
            greedy = q[pair] == q[states[t]].max()
        value = row[next_action] if fault == "sampled" and not last else row.max()
        error = one_step_target(rewards[t], value, terminated and last, gamma) - q[pair]
        if fault == "cuts early" and not greedy and not last:
            traces[:] = 0
        traces[pair] = 1 + traces[pair] * (fault != "replaces")
        reached = pair if fault == "only current" else np.s_[:, :]
        q[reached] += alpha * error * traces[reached]
        if fault == "judges late":
            greedy = q[states[t + 1], next_action] == q[states[t + 1]].max()
        traces *= (lam if fault == "no γ" else gamma * lam) * (greedy or fault == "never cuts")
    return q


def watkins_updates(
    q: np.ndarray,
    states: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    lam: float,
    terminated: bool,
) -> np.ndarray:
    return _watkins("", **locals())


_WRONG_CUTS = [
    Mistake(
        "Judges the next action after the update",
        "The action was chosen from the values before this update, and the target uses those "
        "too. They decide whether it was greedy.",
        partial(_watkins, "judges late"),
    ),
    Mistake(
        "Never cuts the traces",
        "What follows an exploring action is then credited to the greedy policy's values.",
        partial(_watkins, "never cuts"),
    ),
    Mistake(
        "Cuts on the wrong step's action",
        "The action being updated may be anything, since its value is conditional on it. It is the "
        "next action that must be greedy for later errors to count.",
        partial(_watkins, "current action"),
    ),
    Mistake(
        "Cuts before the update",
        "This step's error looks only at the best next value, so it is sound whatever is done "
        "next. Earlier pairs should still get it.",
        partial(_watkins, "cuts early"),
    ),
    Mistake(
        "Bootstraps from the action taken",
        "The target policy is greedy, so the error uses the best next value even when the "
        "behaviour explores.",
        partial(_watkins, "sampled"),
    ),
]
_WRONG_TRACES = [
    Mistake(*shared.REPLACING, partial(_watkins, "replaces")),
    Mistake(*shared.ONLY_CURRENT, partial(_watkins, "only current")),
    Mistake(*shared.NO_GAMMA_IN_DECAY, partial(_watkins, "no γ")),
]
_CUTS_AT_TIES = Mistake(
    "Cuts at a tied action",
    "Any action that shares the largest value is greedy, not only the first of them. On a fresh "
    "table this cuts most traces for no reason.",
    partial(_watkins, "first index"),
)


def _episode_cases(tied: bool, *kinds: tuple[bool, Sequence[Mistake]]) -> Cases:
    """Give one case per (terminated, mistakes that it must expose)."""

    def draw(rng: np.random.Generator, terminated: bool) -> Case:
        q, states = inputs.values(rng, 2, 2), rng.integers(2, size=8)
        if tied:
            patterns = rng.permuted(np.tile([0, 0, -1], (6, 1)), axis=1)
            q, states = inputs.values(rng, 6, 1) + patterns, rng.permutation(6)
        steps = len(states) - 1
        return Case(
            q=q,
            states=states,
            actions=rng.integers(q.shape[1], size=steps),
            rewards=inputs.values(rng, steps),
            **inputs.rates(rng, "alpha", "gamma", "lam"),
            terminated=terminated,
        )

    def is_clear(case: Case) -> bool:
        rows: list[np.ndarray] = []
        _watkins("", **case, ranked=rows)
        return not near_ties(np.array(rows)).any()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for terminated, mistakes in kinds:
            rivals: list[Learner] = [mistake.act for mistake in mistakes]
            case = draw(rng, terminated)
            # No state recurs in a tied case, so its ties are exact in any arithmetic.
            while not (exposes(case, watkins_updates, rivals) and (tied or is_clear(case))):
                case = draw(rng, terminated)
            yield case

    return cases


EXERCISES = [
    Exercise(
        sarsa_lambda,
        SARSA_LAMBDA,
        parts=shared.learner_parts(
            _SARSA_LAMBDA,
            [mistake.act for mistake in _SARSA_LAMBDA_MISTAKES],
            cut=[_KEEPS_AFTER_LIMIT.act],
        ),
        mistakes=[
            *_SARSA_LAMBDA_MISTAKES,
            _KEEPS_AFTER_LIMIT,
            Mistake(
                "Traces last only one step",
                "The results are those of one-step Sarsa. The traces must live through an episode.",
                altered(sarsa_lambda, lam=0.0),
            ),
            slips.no_step_size(sarsa_lambda),
            *slips.ending_slips(sarsa_lambda),
        ],
    ),
    Exercise(
        watkins_updates,
        WATKINS,
        parts=[
            Part(
                "one best action",
                _episode_cases(False, (True, _WRONG_CUTS), (False, _WRONG_TRACES)),
                [
                    Case(
                        q=np.array([[0.0, 0.0], [2.0, 0.0], [4.0, 0.0]]),
                        states=np.array([0, 1, 2, 0]),
                        actions=np.array([0, 0, 1]),
                        rewards=np.array([0.0, 0.0, 8.0]),
                        alpha=0.5,
                        gamma=1.0,
                        lam=0.5,
                        terminated=True,
                    )
                ],
            ),
            Part(
                "tied best actions",
                _episode_cases(True, (True, [_CUTS_AT_TIES]), (False, _WRONG_CUTS[1:])),
            ),
        ],
        mistakes=[
            *_WRONG_CUTS,
            *_WRONG_TRACES,
            _CUTS_AT_TIES,
            Mistake(*shared.AFTER_TERMINATION, altered(watkins_updates, terminated=False)),
            slips.always_terminates(
                watkins_updates, "If the episode did not terminate, its last state still has value."
            ),
        ],
    ),
]
