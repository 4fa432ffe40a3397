"""Exercises that update a table from episodes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Ending
from mfrl_utils.checks.cases import Case, Lookup, Script
from mfrl_utils.engine.rates import constant
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.envs.spaces import action_range
from mfrl_utils.exercises.temporal_difference.errors import TELESCOPING
from mfrl_utils.reference.returns import discounted_returns, one_step_target
from mfrl_utils.reference.temporal_difference import td_zero_episode

CONSTANT_STEP = "What does a constant step size do to an average?"
ONLINE = "Can we learn after every step?"


def _visit_cases(rng: np.random.Generator, per_step: str, *rates: str) -> Iterator[Case]:
    """Yield tables and routes, with revisits and an unvisited state, and one number per step."""
    for route in ([0], [0, 1, 0], [2, 0, 0, 1, 2, 0]):
        yield Case(
            v=inputs.values(rng, 4),
            states=rng.permutation(4)[route],
            **{per_step: inputs.values(rng, len(route))},
            **inputs.rates(rng, *rates),
        )


def constant_alpha_update(
    v: np.ndarray, states: np.ndarray, returns: np.ndarray, *, alpha: float
) -> np.ndarray:
    v = np.array(v, dtype=float)
    for state, target in zip(states, returns):
        v[state] += alpha * (target - v[state])
    return v


def _visiting(steps: Callable[[np.ndarray], Any]) -> Callable[..., np.ndarray]:
    """Return the update as it acts on those steps that `steps(states)` picks, in that order."""
    return altered(
        constant_alpha_update,
        states=lambda case: case["states"][steps(case["states"])],
        returns=lambda case: case["returns"][steps(case["states"])],
    )


def _first_visits(states: np.ndarray) -> np.ndarray:
    return np.unique(states, return_index=True)[1]


CONSTANT_ALPHA = Exercise(
    constant_alpha_update,
    CONSTANT_STEP,
    parts=[
        Part(
            "the update",
            lambda rng: _visit_cases(rng, "returns", "alpha"),
            [
                Case(
                    v=np.array([0.0, 4.0]),
                    states=np.array([0, 1, 0]),
                    returns=np.array([8.0, 0.0, 6.0]),
                    alpha=0.25,
                )
            ],
        )
    ],
    mistakes=[
        slips.no_step_size(constant_alpha_update),
        slips.wrong_direction(constant_alpha_update),
        Mistake(
            "Works backwards through the episode",
            "With a constant step size the latest update weighs most, so the order matters when a "
            "state is revisited. This exercise goes forwards in time.",
            _visiting(lambda states: np.arange(len(states))[::-1]),
        ),
        Mistake(
            "Uses first visits only",
            "This is the every-visit rule: a state that occurs twice is updated twice.",
            _visiting(_first_visits),
        ),
        Mistake(
            "Keeps only the last visit",
            "Assigning through an index array writes to a repeated index once, so the earlier "
            "visits are lost.",
            _visiting(lambda states: len(states) - 1 - _first_visits(states[::-1])),
        ),
        Mistake(
            "Adds the return, not the error",
            "Unless the estimate is subtracted, it grows with every visit and never settles.",
            lambda v, states, returns, alpha: v + alpha * np.bincount(states, returns, len(v)),
        ),
    ],
)


def mc_update_from_td_errors(
    v: np.ndarray, states: np.ndarray, td_errors: np.ndarray, *, alpha: float, gamma: float
) -> np.ndarray:
    return v + alpha * np.bincount(states, discounted_returns(td_errors, gamma), len(v))


MC_FROM_TD_ERRORS = Exercise(
    mc_update_from_td_errors,
    TELESCOPING,
    parts=[
        Part(
            "the update",
            lambda rng: _visit_cases(rng, "td_errors", "alpha", "gamma"),
            [
                Case(
                    v=np.zeros(3),
                    states=np.arange(3),
                    td_errors=np.ones(3),
                    alpha=1.0,
                    gamma=0.9,
                )
            ],
        )
    ],
    mistakes=[
        Mistake(
            "Counts the discount from the start of the episode",
            "A visit's own TD error counts in full, however late in the episode it comes. "
            "Otherwise the states that come late hardly learn.",
            altered(
                mc_update_from_td_errors,
                td_errors=lambda case: (
                    case["td_errors"] * case["gamma"] ** np.arange(len(case["states"]))
                ),
                gamma=1.0,
            ),
        ),
        Mistake(
            "Adds the TD errors without discounting",
            "The estimates in between cancel only if each later error is discounted once more.",
            altered(mc_update_from_td_errors, gamma=1.0),
        ),
        Mistake(
            "Uses each visit's own TD error only",
            "That is a one-step update. The Monte Carlo error holds all the later TD errors too.",
            altered(mc_update_from_td_errors, gamma=0.0),
        ),
        slips.no_step_size(mc_update_from_td_errors),
    ],
)


def td_prediction(
    env: gym.Env,
    policy: Callable[[int], int],
    v: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    v, stepper, rng = np.array(v, dtype=float), GymStepper(env), np.random.default_rng(0)
    table = np.eye(len(action_range(env)))[[policy(state) for state in range(len(v))]]
    for _ in range(episodes):
        td_zero_episode(stepper, rng, v, None, constant(alpha), constant(0.0), table, gamma)
    return v


def _learner_cases(
    rng: np.random.Generator, scripts: Sequence[Sequence[tuple[list[int], Ending]]]
) -> Iterator[Case]:
    """Yield a case for each list of (route, ending). Each state has an action of its own."""
    for script in scripts:
        names = rng.permutation(3)
        served = [inputs.along(rng, names[route], ending) for route, ending in script]
        yield Case(
            env=Script(3, 3, served),
            policy=Lookup(rng.permutation(3).tolist()),
            v=inputs.values(rng, 3),
            episodes=len(served),
            **inputs.rates(rng, "alpha", "gamma"),
        )


def _miswired(
    env: gym.Env,
    policy: Callable[[int], int],
    v: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    fault: str,
) -> np.ndarray:
    learned = v.copy()
    for _ in range(episodes):
        learned = v.copy() if fault == "forgets" else learned
        read = learned.copy() if fault == "offline" else learned
        (state, _), terminated, truncated = env.reset(), False, False
        while not (terminated or truncated):
            next_state, reward, terminated, truncated, _ = env.step(policy(state))
            target = one_step_target(float(reward), read[next_state], terminated, gamma)
            learned[next_state if fault == "ahead" else state] += alpha * (target - read[state])
            state = state if fault == "stuck" else next_state
    return learned


_TERMINATING = [
    [([0, 1, 2], TERMINATED)],
    [([0, 1, 1, 0, 2, 1], TERMINATED), ([2, 0, 1, 0], TERMINATED)],
]
_LIMITED = [
    [([0, 1], TRUNCATED)],
    [([0, 1, 0, 2], TRUNCATED), ([1, 2, 0], BOTH), ([2, 2, 1, 0], TRUNCATED)],
]

TD_PREDICTION = Exercise(
    td_prediction,
    ONLINE,
    parts=[
        Part("episodes that terminate", partial(_learner_cases, scripts=_TERMINATING)),
        Part("time limits", partial(_learner_cases, scripts=_LIMITED)),
    ],
    mistakes=[
        *slips.td_slips(td_prediction),
        Mistake(
            "Never moves on to the next state",
            "Every action is chosen for the start state, and every update lands on it.",
            partial(_miswired, fault="stuck"),
        ),
        Mistake(
            "Updates the next state",
            "A step is evidence about the state that it left, not the one that it reached.",
            partial(_miswired, fault="ahead"),
        ),
        Mistake(
            "Holds the estimates fixed during an episode",
            "TD(0) is online: each step's error uses the table as the step before it left it.",
            partial(_miswired, fault="offline"),
        ),
        Mistake(
            "Starts each episode from the first table",
            "Only the last episode leaves a mark. What is learned must carry over.",
            partial(_miswired, fault="forgets"),
        ),
    ],
)
