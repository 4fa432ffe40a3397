"""Exercises on learners that evaluate the policy which they follow."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.learners import Learner, Loop, exposes
from mfrl_utils.checks.cases import Case
from mfrl_utils.checks.verdict import Diagnosis
from mfrl_utils.exercises.control import shared
from mfrl_utils.exercises.control.shared import greedy_learner
from mfrl_utils.reference.control import sarsa_episode
from mfrl_utils.reference.monte_carlo import nothing_seen
from mfrl_utils.reference.policies import epsilon_greedy_policy, epsilon_greedy_value
from mfrl_utils.reference.policy_iteration import mc_control_episode
from mfrl_utils.reference.returns import discounted_returns, one_step_target
from mfrl_utils.reference.trace_control import EXPECTED, GREEDY, trace_episode
from mfrl_utils.reference.traces import empty_traces

MONTE_CARLO = "Can whole episodes do the evaluating?"
SARSA = "Can we learn to act from a single step?"
EXPECTED_SARSA = "Why sample an action whose probabilities we know?"

Steps = Sequence[tuple[int, int, float, int, bool]]

_MC_CONTROL = Loop(mc_control_episode, workspace=nothing_seen)


def mc_control(
    env: gym.Env,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    return _MC_CONTROL(**locals())


def _faulty_mc(fault: str) -> Learner:
    def act(env: gym.Env, q: Any, episodes: int, alpha: float, gamma: float, **_: Any) -> Any:
        q = np.array(q, dtype=float)
        for _episode in range(episodes):
            state, pairs, rewards, over = env.reset()[0], [], [], False
            while not over:
                pairs.append((state, int(q[state].argmax())))
                next_state, reward, terminated, truncated, _info = env.step(pairs[-1][1])
                rewards.append(float(reward))
                state, over = state if fault == "stuck" else next_state, terminated or truncated
            returns = discounted_returns(rewards, gamma) * (gamma if fault == "late" else 1)
            if fault == "past":
                returns = discounted_returns(rewards[::-1], gamma)[::-1]
            visits = list(zip(pairs, returns))
            for pair, sampled in visits[::-1] if fault == "every, backwards" else visits:
                if fault.startswith("every"):
                    q[pair] += alpha * (sampled - q[pair])
            if not fault.startswith("every"):
                for pair, sampled in dict(visits if fault == "last" else visits[::-1]).items():
                    q[pair] += alpha * (sampled - q[pair])
        return q

    return act


_EVERY_VISIT = (
    "Uses every visit",
    "That is a sound method too, but this one uses a single return per pair from each episode.",
)
_MC_MISTAKES = [
    Mistake(*_EVERY_VISIT, _faulty_mc("every, backwards")),
    Mistake(*_EVERY_VISIT, _faulty_mc("every, forwards")),
    Mistake(
        "Uses the last visit",
        "Going backwards, the first time you meet a pair is its last visit. That return is biased: "
        "it comes only from futures that never return to the pair.",
        _faulty_mc("last"),
    ),
    Mistake(
        "Adds up past rewards",
        "An action's value is about what follows it, not what came before.",
        _faulty_mc("past"),
    ),
    Mistake(
        "Discounts the first reward",
        "The reward that directly follows an action counts in full.",
        _faulty_mc("late"),
    ),
    Mistake(*shared.STUCK, _faulty_mc("stuck")),
]

_SARSA = Loop(
    sarsa_episode,
    lookalikes=[
        (
            shared.AVERAGES_INSTEAD,
            Loop(trace_episode, fixed=(0.0, False, EXPECTED), workspace=empty_traces),
        ),
        (
            Diagnosis(
                "Bootstraps from the best action",
                "The target must use the action chosen next, even when that choice explores. "
                "Otherwise the values leave out the cost of exploring.",
            ),
            Loop(trace_episode, fixed=(0.0, False, GREEDY), workspace=empty_traces),
        ),
    ],
)


def sarsa(
    env: gym.Env,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    return _SARSA(**locals())


_SARSA_MISTAKES = [
    shared.REDRAWS,
    *shared.STUCK_SARSA,
    Mistake(
        "Repeats its first action",
        "The next action is chosen and used in the target, but never handed on to the next step.",
        greedy_learner("keeps action"),
    ),
    Mistake(
        "Chooses the next action in the old state",
        "The next action will be played in the next state, so it must be chosen from that row.",
        greedy_learner("old row"),
    ),
    Mistake(
        "Bootstraps from the old state",
        "The target never looks at where the step led, so no value passes back along an episode.",
        greedy_learner("old state"),
    ),
    Mistake(
        "Bootstraps from the old action",
        "The target values repeating the same action in the next state, which is not the policy.",
        greedy_learner("old action"),
    ),
    Mistake(
        "Subtracts the next value from γ",
        "The discount should multiply the next value. Look for a mistyped operator.",
        greedy_learner("minus"),
    ),
]


def expected_sarsa_updates(
    q: np.ndarray, steps: Steps, *, alpha: float, gamma: float, epsilon: float
) -> np.ndarray:
    q = np.array(q, dtype=float)
    for state, action, reward, next_state, terminated in steps:
        value = epsilon_greedy_value(q[next_state], epsilon)
        target = one_step_target(reward, value, terminated, gamma)
        q[state, action] += alpha * (target - q[state, action])
    return q


def _faulty_expectation(fault: str) -> Learner:
    def act(q: Any, steps: Steps, alpha: float, gamma: float, epsilon: float) -> np.ndarray:
        q = np.array(q, dtype=float)
        policy = epsilon_greedy_policy(q, epsilon=epsilon)
        for state, action, reward, next_state, terminated in steps:
            if fault != "frozen":
                policy[state] = epsilon_greedy_policy(q[state], epsilon=epsilon)
            value = policy[state if fault == "old row" else next_state] @ q[next_state]
            if fault == "undivided":
                value = (1 - epsilon) * q[next_state].max() + epsilon * q[next_state].sum()
            target = one_step_target(reward, value, terminated, gamma)
            q[state, action] += alpha * (target - q[state, action])
        return q

    return act


_EXPECTATION_MISTAKES = [
    Mistake(
        "Reads a stale row of the policy",
        "A row is refreshed before its state's values change, and read at the next state. By then "
        "it can favour an action that is no longer the best.",
        _faulty_expectation("stale"),
    ),
    Mistake(
        "Never refreshes the policy",
        "The weights are those of the initial table, so this evaluates the first policy for ever.",
        _faulty_expectation("frozen"),
    ),
    Mistake(
        "Weights by the old state's policy",
        "The average is over the action taken in the next state, so it needs that state's policy.",
        _faulty_expectation("old row"),
    ),
    Mistake(
        "Gives every action the whole of ε",
        "The weights add up to more than 1, so the values are inflated at every step.",
        _faulty_expectation("undivided"),
    ),
    Mistake(
        "Bootstraps from the best action",
        "That is Q-learning's target. Expected Sarsa also counts the exploring actions.",
        altered(expected_sarsa_updates, epsilon=0.0),
    ),
]


def _recorded_cases(rng: np.random.Generator) -> Iterator[Case]:
    rivals = [mistake.act for mistake in _EXPECTATION_MISTAKES]
    for lengths, actions in (([5], 2), ([6, 5], 3)):
        while True:
            env = inputs.script(rng, [(n, inputs.TERMINATED) for n in lengths], actions=actions)
            steps = [step[:5] for step in env.steps(rng.integers(actions, size=11).tolist())]
            rates = inputs.rates(rng, "alpha", "gamma", "epsilon")
            case = Case(q=inputs.values(rng, 3, actions), steps=steps, **rates)
            if exposes(case, expected_sarsa_updates, rivals):
                yield case
                break


EXERCISES = [
    Exercise(
        mc_control,
        MONTE_CARLO,
        parts=shared.learner_parts(_MC_CONTROL, [mistake.act for mistake in _MC_MISTAKES]),
        mistakes=[
            *_MC_MISTAKES,
            slips.no_discount(mc_control),
            slips.no_step_size(mc_control),
            slips.wrong_direction(mc_control),
            slips.ignores_time_limit(mc_control),
        ],
    ),
    Exercise(
        sarsa,
        SARSA,
        parts=shared.learner_parts(_SARSA, [mistake.act for mistake in _SARSA_MISTAKES]),
        mistakes=[*_SARSA_MISTAKES, *slips.td_slips(sarsa)],
    ),
    Exercise(
        expected_sarsa_updates,
        EXPECTED_SARSA,
        parts=[
            Part(
                "the updates",
                _recorded_cases,
                [
                    Case(
                        q=np.array([[0.0, 0.0], [1.0, 0.0]]),
                        steps=[(1, 1, 5.0, 0, True), (0, 0, 0.0, 1, False)],
                        alpha=1.0,
                        gamma=1.0,
                        epsilon=0.5,
                    )
                ],
            )
        ],
        mistakes=[
            *_EXPECTATION_MISTAKES,
            slips.no_discount(expected_sarsa_updates),
            Mistake(
                *shared.AFTER_TERMINATION,
                altered(
                    expected_sarsa_updates,
                    steps=lambda case: [(*step[:4], False) for step in case["steps"]],
                ),
            ),
        ],
    ),
]
