"""Exercises on greedy learning, and on the ε-greedy policy that mends it."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import choices, inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes
from mfrl_utils.checks.authoring.learners import Learner, Loop, exposes
from mfrl_utils.checks.cases import Case, Script
from mfrl_utils.checks.comparison import Distribution
from mfrl_utils.checks.verdict import Diagnosis
from mfrl_utils.exercises.control.shared import STUCK
from mfrl_utils.reference import policies
from mfrl_utils.reference.policy_iteration import optimistic_episode, stored_policy

OPTIMISM = "Can we improve a policy before we have finished evaluating it?"
EXPLORING = "How can a learner keep exploring?"


_OPTIMISTIC = Loop(optimistic_episode, ("gamma", "improve_every"), workspace=stored_policy)


def _overwriting(case: dict[str, Any]) -> dict[str, Any]:
    return case | {"alpha": 1.0, "epsilon": 0.0, "rng": np.random.default_rng(0)}


def optimistic_iteration(
    env: gym.Env, q: np.ndarray, *, episodes: int, improve_every: int, gamma: float
) -> np.ndarray:
    return _OPTIMISTIC(**_overwriting(locals()))


def _faulty_iteration(fault: str) -> Learner:
    def act(env: gym.Env, q: Any, episodes: int, improve_every: int, gamma: float) -> np.ndarray:
        q = np.array(q, dtype=float)
        for episode in range(episodes):
            if episode == 0 or (episode - (fault == "early")) % improve_every == 0:
                policy = q.argmax(axis=1)
            state, over = env.reset()[0], False
            while not over:
                next_state, reward, terminated, truncated, _ = env.step(policy[state])
                ahead = next_state, policy[next_state]
                value = q[next_state].max() if fault == "max" else q[ahead]
                entry = ahead if fault == "writes ahead" else (state, policy[state])
                q[entry] = reward if terminated else reward + gamma * value
                state, over = state if fault == "stuck" else next_state, terminated or truncated
        return q

    return act


# A wrong answer can meet ties that the reference does not, and will most likely take the first.
_FIRST_TIES = _faulty_iteration("")
_ITERATION_MISTAKES = [
    Mistake(
        "Never improves the policy",
        "The first policy is evaluated for ever, so what is learned never changes what is done.",
        altered(_FIRST_TIES, improve_every=10**6),
    ),
    Mistake(
        "Improves after every episode",
        "The policy is meant to stay fixed for a whole round of episodes.",
        altered(_FIRST_TIES, improve_every=1),
    ),
    Mistake(
        "Improves after the first episode",
        "The rounds are out of step: the first one is a single episode long. Episodes counted "
        "from 0 complete a round one later than their number suggests.",
        _faulty_iteration("early"),
    ),
    Mistake(
        "Bootstraps from the best action",
        "Within a round Q changes but the policy does not, so the policy's action in the next "
        "state need not be the best there. Evaluation must follow the policy.",
        _faulty_iteration("max"),
    ),
    Mistake(
        "Writes to the next pair",
        "A step's reward is evidence about the pair that was just tried, not the one after it.",
        _faulty_iteration("writes ahead"),
    ),
    Mistake(*STUCK, _faulty_iteration("stuck")),
]


def _iteration_cases(*rounds: tuple[int, Episodes]) -> Cases:
    rivals = [mistake.act for mistake in _ITERATION_MISTAKES]

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for improve_every, shape in rounds:
            while True:
                env, q = inputs.script(rng, shape), inputs.values(rng, 3, 2)
                case = Case(env=env, q=q, episodes=len(shape), improve_every=improve_every)
                case |= inputs.rates(rng, "gamma")
                sharp = exposes(case, optimistic_iteration, rivals if improve_every > 1 else ())
                if sharp and _OPTIMISTIC.is_clear(_overwriting(case)):
                    yield case
                    break

    return cases


def epsilon_greedy_probabilities(values: np.ndarray, *, epsilon: float) -> np.ndarray:
    return policies.epsilon_greedy_policy(values, epsilon=epsilon)


def _rival(diagnosis: Diagnosis, values: np.ndarray, epsilon: float) -> np.ndarray:
    return dict(choices.rivals(values[None], epsilon))[diagnosis][0]


def _probability_mistake(diagnosis: Diagnosis) -> Mistake:
    return Mistake(diagnosis.name, diagnosis.why, lambda **case: _rival(diagnosis, **case))


def _unshared(values: np.ndarray, epsilon: float) -> np.ndarray:
    return epsilon / len(values) + (1 - epsilon) * (values == values.max())


def _undivided(values: np.ndarray, epsilon: float) -> np.ndarray:
    return epsilon + (1 - epsilon) * policies.epsilon_greedy_policy(values)


def _probability_cases(*patterns: list[float]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern in patterns:
            values = rng.permutation(pattern) + inputs.number(rng)
            yield Case(
                values=values, epsilon=float(rng.choice([*range(5, 45), *range(56, 96)]) / 100)
            )

    return cases


def epsilon_greedy(values: np.ndarray, *, epsilon: float, rng: np.random.Generator) -> int:
    return policies.epsilon_greedy_action(np.asarray(values), epsilon, rng)


def _choice_distribution(values: np.ndarray, epsilon: float, rng: Any) -> Distribution:
    return Distribution.over_indices(policies.epsilon_greedy_policy(values, epsilon=epsilon))


def _choice_cases(*patterns: list[int]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern, epsilon in zip(patterns, (0.3, 0.7)):
            values = rng.permutation(pattern) + inputs.number(rng)
            yield Case(values=values, epsilon=epsilon, rng=inputs.generator(rng))

    return cases


def _choice_mistake(diagnosis: Diagnosis) -> Mistake:
    def act(values: np.ndarray, epsilon: float, rng: Any) -> Distribution:
        return Distribution.over_indices(_rival(diagnosis, values, epsilon))

    return Mistake(diagnosis.name, diagnosis.why, act)


_WRONG_POLICIES = [
    choices.NEVER_EXPLORES,
    choices.FIRST_TIE,
    choices.FULL_TIES_ONLY,
    choices.SKIPS_GREEDY,
    choices.SWAPPED,
]
_TWO_STEPS = Script(2, 2, [(0, [(1, 1.0, False, False), (0, 3.0, True, False)])] * 2)

EXERCISES = [
    Exercise(
        optimistic_iteration,
        OPTIMISM,
        parts=[
            Part(
                "episodes that terminate",
                _iteration_cases((1, [(3, TERMINATED)] * 2), (2, [(3, TERMINATED)] * 5)),
                [
                    Case(
                        env=_TWO_STEPS,
                        q=np.array([[0.0, -1.0], [-1.0, 2.0]]),
                        episodes=2,
                        improve_every=2,
                        gamma=0.5,
                    )
                ],
            ),
            Part(
                "time limits",
                # Later steps overwrite earlier ones, so each kind of ending also comes last.
                _iteration_cases(
                    (1, [(2, TRUNCATED), (1, BOTH)]),
                    (3, [(3, TRUNCATED), (3, BOTH), (3, TERMINATED), (3, TRUNCATED)]),
                ),
            ),
        ],
        mistakes=[
            *_ITERATION_MISTAKES,
            slips.no_discount(_FIRST_TIES),
            *slips.ending_slips(_FIRST_TIES),
        ],
    ),
    Exercise(
        epsilon_greedy_probabilities,
        EXPLORING,
        parts=[
            Part("one best action", _probability_cases([0, 1], [0, 0, 1], [-9, 0, 1, 1.9, 2])),
            Part(
                "tied best actions",
                _probability_cases([0, 1, 1], [1, 1, 1, 1], [-9, 1, 2, 2, 2]),
                [Case(values=np.array([3.0, 1.0, 3.0, 0.0]), epsilon=0.2)],
            ),
        ],
        mistakes=[
            *map(_probability_mistake, _WRONG_POLICIES),
            Mistake(
                "Gives every tied action the whole of 1 − ε",
                "The probabilities then add up to more than 1. Tied actions have to share.",
                _unshared,
            ),
            Mistake(
                "Gives every action the whole of ε",
                "The exploring draw has probability ε in all, which the actions have to share.",
                _undivided,
            ),
        ],
    ),
    Exercise(
        epsilon_greedy,
        EXPLORING,
        parts=[
            Part("one best action", _choice_cases([0, 1], [0, 1, 2])),
            Part("tied best actions", _choice_cases([1, 1], [0, 1, 1])),
        ],
        mistakes=[*map(_choice_mistake, _WRONG_POLICIES)],
        expect=_choice_distribution,
        draws=1000,
    ),
]
