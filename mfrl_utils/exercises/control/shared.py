"""The parts and the mistakes that the lesson's TD learners have in common."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED
from mfrl_utils.checks.authoring.learners import Learner, Loop
from mfrl_utils.checks.verdict import Diagnosis

STUCK = (
    "Never moves to the next state",
    "The agent goes on choosing and learning as if it were still where the episode began, so no "
    "other row is ever updated. Look at which way round the state is handed on.",
)
AFTER_TERMINATION = (
    "Bootstraps after termination",
    "Nothing follows a terminal step, so its target is the reward alone.",
)
ONLY_CURRENT = (
    "Updates only the current pair",
    "The traces are kept but pass nothing back. Each TD error belongs to every pair that has a "
    "trace, in proportion to it.",
)
NO_GAMMA_IN_DECAY = (
    "Traces fade by λ alone",
    "An error k steps later enters the λ-return with weight (γλ)^k, so both factors are needed.",
)
REPLACING = (
    "Replaces the trace",
    "This exercise asks for accumulating traces: a revisit adds to what is left of the last one.",
)
AVERAGES_INSTEAD = Diagnosis(
    "Bootstraps from the ε-greedy average",
    "That is the target of Expected Sarsa. It is a sound method, but not the one asked for here.",
)


def greedy_learner(*faults: str) -> Learner:
    """Return Sarsa(λ) as it acts at ε = 0, with some faults. A case without `lam` has λ = 0.

    With "redraws" it is Q-learning.
    """

    def act(
        env: gym.Env, q: Any, episodes: int, alpha: float, gamma: float, lam: float = 0, **_: Any
    ) -> np.ndarray:
        q = np.array(q, dtype=float)
        traces, ended = np.zeros_like(q), True
        decay = lam if "no γ" in faults else gamma * lam
        for _episode in range(episodes):
            if "never clears" not in faults and (ended or "clears if terminal" not in faults):
                traces[:] = 0
            state = env.reset()[0]
            action = q[state].argmax()
            while True:
                next_state, reward, ended, truncated, _info = env.step(action)
                next_action = q[state if "old row" in faults else next_state].argmax()
                value = q[
                    state if "old state" in faults else next_state,
                    action if "old action" in faults else next_action,
                ]
                tail = gamma - value if "minus" in faults else gamma * value
                error = (reward if ended else reward + tail) - q[state, action]
                traces[state, action] = 1 + traces[state, action] * ("replaces" not in faults)
                step = alpha * error * traces * (decay if "fades early" in faults else 1)
                reached = (state, action) if "only current" in faults else np.s_[:, :]
                q[reached] += step[reached]
                traces *= decay
                if ended or truncated:
                    break
                state = state if "keeps state" in faults else next_state
                action = action if "keeps action" in faults else next_action
                action = q[state].argmax() if "redraws" in faults else action
        return q

    return act


REDRAWS = Mistake(
    "Does not play the action that it bootstraps from",
    "The next action is chosen afresh after the update, so the one in the target was never played. "
    "Sarsa chooses it once, before the update, and uses it for both.",
    greedy_learner("redraws"),
)
STUCK_SARSA = [
    Mistake(*STUCK, greedy_learner("keeps state")),
    Mistake(*STUCK, greedy_learner("keeps state", "keeps action")),
]


def learner_parts(loop: Loop, unlike: Sequence[Learner], cut: Sequence[Learner] = ()) -> list[Part]:
    """Return the three parts of an ε-greedy learner.

    The first two each expose all of `unlike`, and the one with time limits also `cut`.
    """
    ends = [(2, TERMINATED)], [(7, TERMINATED), (6, TERMINATED)]
    limits = [(1, TRUNCATED)], [(5, TRUNCATED), (4, BOTH), (5, TRUNCATED)]
    return [
        Part("episodes that terminate", lambda rng: loop.greedy_cases(rng, *ends, unlike=unlike)),
        Part("time limits", lambda rng: loop.greedy_cases(rng, *limits, unlike=[*unlike, *cut])),
        Part("exploring", loop.exploring_cases, judge=loop.replay),
    ]
