"""Exercises on learners whose target is not the policy that they follow."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes
from mfrl_utils.checks.authoring.learners import Learner, Loop, exposes
from mfrl_utils.checks.cases import Case, Lookup
from mfrl_utils.checks.comparison import OneOf
from mfrl_utils.exercises.control import shared
from mfrl_utils.reference import control
from mfrl_utils.reference.off_policy_td import off_policy_td_episode
from mfrl_utils.reference.policies import greatest
from mfrl_utils.reference.returns import one_step_target

OFF_POLICY = "Can we learn about one policy while following another?"
DOUBLE = "Why is the largest estimate too large?"

_OFF_POLICY_TD = Loop(off_policy_td_episode, ("gamma", "target", "behaviour"))


def _as_table(behaviour: Callable[[int], int], q: np.ndarray) -> np.ndarray:
    return np.eye(q.shape[1])[[behaviour(state) for state in range(len(q))]]


def off_policy_td(
    env: gym.Env,
    q: np.ndarray,
    behaviour: Callable[[int], int],
    target: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    case = locals() | {"behaviour": _as_table(behaviour, q)}
    return _OFF_POLICY_TD(**case, epsilon=0.0, rng=np.random.default_rng(0))


def _faulty_td(fault: str) -> Learner:
    def act(env: gym.Env, q: Any, behaviour: Lookup, target: np.ndarray, **rates: Any) -> Any:
        q = np.array(q, dtype=float)
        for _ in range(rates["episodes"]):
            state, over = env.reset()[0], False
            while not over:
                action = behaviour(state)
                next_state, reward, terminated, truncated, _info = env.step(action)
                weights = target[state if fault == "old row" else next_state]
                value = q[next_state].max() if fault == "max" else weights @ q[next_state]
                goal = one_step_target(float(reward), value, terminated, rates["gamma"])
                q[state, action] += rates["alpha"] * (goal - q[state, action])
                state, over = state if fault == "stuck" else next_state, terminated or truncated
        return q

    return act


_TD_MISTAKES = [
    Mistake(
        "Bootstraps from the behaviour's action",
        "That is Sarsa for the behaviour policy: it learns the values of b, and never consults π.",
        altered(off_policy_td, target=lambda case: _as_table(case["behaviour"], case["q"])),
    ),
    Mistake(
        "Bootstraps from the best action",
        "That is Q-learning, whose target policy is greedy. Here the target policy is given.",
        _faulty_td("max"),
    ),
    Mistake(
        "Averages the next values equally",
        "Each next action counts in proportion to the chance that the target policy takes it.",
        altered(off_policy_td, target=lambda case: np.full_like(case["q"], 1 / 3)),
    ),
    Mistake(
        "Weights by the old state's policy",
        "The average is over the action taken in the next state, so it needs that state's policy.",
        _faulty_td("old row"),
    ),
    Mistake(*shared.STUCK, _faulty_td("stuck")),
]


def _td_cases(short: Episodes, long: Episodes) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for shape, mistakes in ((short, []), (long, _TD_MISTAKES)):
            while True:
                case = Case(
                    env=inputs.script(rng, shape, actions=3),
                    q=inputs.values(rng, 3, 3),
                    behaviour=Lookup(rng.permutation(3).tolist()),
                    target=rng.permutation([[0.1, 0.2, 0.7], [0.6, 0.4, 0.0], [0.2, 0.5, 0.3]]),
                    episodes=len(shape),
                    **inputs.rates(rng, "alpha", "gamma"),
                )
                if exposes(case, off_policy_td, [mistake.act for mistake in mistakes]):
                    yield case
                    break

    return cases


def q_learning_target(
    reward: float, next_values: np.ndarray, *, gamma: float, terminated: bool
) -> float:
    return one_step_target(reward, greatest(next_values), terminated, gamma)


def _target_cases(rng: np.random.Generator) -> Iterator[Case]:
    for actions, terminated in ((2, False), (3, False), (5, False), (2, True), (3, True)):
        ordered = np.sort(rng.choice(np.arange(5, 51), actions, replace=False)) / 10
        # The best value comes last, first and in the middle, and is once negative.
        next_values = {2: ordered, 3: -ordered, 5: np.roll(ordered, 3)}[actions]
        yield Case(
            reward=inputs.number(rng),
            next_values=next_values,
            **inputs.rates(rng, "gamma"),
            terminated=terminated,
        )


def _target_with(summary: Callable[[np.ndarray], Any]) -> Learner:
    return altered(q_learning_target, next_values=lambda case: [summary(case["next_values"])])


_Q_LEARNING = Loop(
    control.q_learning_episode,
    lookalikes=[(shared.AVERAGES_INSTEAD, Loop(control.expected_sarsa_episode))],
)


def q_learning(
    env: gym.Env,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    return _Q_LEARNING(**locals())


_Q_LEARNING_MISTAKES = [
    Mistake(*shared.STUCK, shared.greedy_learner("redraws", "keeps state")),
    Mistake(
        "Chooses the next action before the update",
        "Sarsa must, because its target needs that action. Q-learning's target does not, so it "
        "acts on the freshest values. The two differ when a step returns to the same state.",
        shared.greedy_learner(),
    ),
    Mistake(
        "Bootstraps from the old state",
        "The target never looks at where the step led, so no value passes back along an episode.",
        shared.greedy_learner("redraws", "old state", "old row"),
    ),
]


def double_q_target(
    reward: float, selector: np.ndarray, evaluator: np.ndarray, *, gamma: float, terminated: bool
) -> float:
    value = control.double_q_value(selector, evaluator, np.random.default_rng(0))
    return one_step_target(reward, value, terminated, gamma)


def _double_targets(
    reward: float, selector: np.ndarray, evaluator: np.ndarray, gamma: float, terminated: bool
) -> OneOf:
    values = evaluator[selector == selector.max()]
    return OneOf(sorted({one_step_target(reward, value, terminated, gamma) for value in values}))


def _double_cases(rng: np.random.Generator) -> Iterator[Case]:
    ranks = [
        ([1, 0], [0, 1], False),
        ([0, 1, 2], [2, 0, 1], False),
        ([0, 3, 1, 2], [3, 1, 0, 2], False),
        ([2, 0, 2], [0, 2, 1], False),
        ([0, 1], [1, 0], True),
    ]
    for selector, evaluator, terminated in ranks:
        yield Case(
            reward=inputs.number(rng),
            selector=np.array(selector) - rng.integers(35, 50) / 10,
            evaluator=np.array(evaluator) + rng.integers(5, 30) / 10,
            **inputs.rates(rng, "gamma"),
            terminated=terminated,
        )


def _double_with(selector: str, evaluator: str) -> Learner:
    def act(reward: float, gamma: float, terminated: bool, **rows: np.ndarray) -> float:
        value = rows[evaluator][rows[selector].argmax()]
        return one_step_target(reward, value, terminated, gamma)

    return act


EXERCISES = [
    Exercise(
        off_policy_td,
        OFF_POLICY,
        parts=[
            Part(
                "episodes that terminate",
                _td_cases([(2, TERMINATED)], [(5, TERMINATED), (4, TERMINATED)]),
            ),
            Part(
                "time limits",
                _td_cases([(1, TRUNCATED)], [(3, TRUNCATED), (3, TRUNCATED), (3, BOTH)]),
            ),
        ],
        mistakes=[*_TD_MISTAKES, *slips.td_slips(off_policy_td)],
    ),
    Exercise(
        q_learning_target,
        OFF_POLICY,
        parts=[
            Part(
                "the target",
                _target_cases,
                [Case(reward=1.0, next_values=np.array([2.0, 6.0]), gamma=0.5, terminated=False)],
            )
        ],
        mistakes=[
            slips.no_discount(q_learning_target),
            Mistake(*shared.AFTER_TERMINATION, altered(q_learning_target, terminated=False)),
            Mistake(
                "Uses the best action's number",
                "The target needs the largest value, not the position at which it stands.",
                _target_with(np.argmax),
            ),
            Mistake(
                "Averages the next values equally",
                "That evaluates the uniform policy. The target policy here is greedy.",
                _target_with(np.mean),
            ),
        ],
    ),
    Exercise(
        q_learning,
        OFF_POLICY,
        parts=shared.learner_parts(_Q_LEARNING, [mistake.act for mistake in _Q_LEARNING_MISTAKES]),
        mistakes=[*_Q_LEARNING_MISTAKES, *slips.td_slips(q_learning)],
    ),
    Exercise(
        double_q_target,
        DOUBLE,
        parts=[Part("the target", _double_cases)],
        mistakes=[
            Mistake(
                "One table both selects and evaluates",
                "An action that was picked for its lucky estimate is then valued by that same "
                "estimate, so the bias remains.",
                _double_with(table, table),
            )
            for table in ("selector", "evaluator")
        ]
        + [
            Mistake(
                "Swaps the two tables",
                "The selector ranks the actions and the evaluator supplies the value.",
                _double_with("evaluator", "selector"),
            ),
            slips.no_discount(_double_targets),
            Mistake(*shared.AFTER_TERMINATION, altered(_double_targets, terminated=False)),
        ],
        expect=_double_targets,
    ),
]
