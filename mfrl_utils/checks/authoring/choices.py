"""Wrong ways to choose an action, as rivals of the ε-greedy policy."""

import numpy as np

from mfrl_utils.checks.authoring.exercise import Mistake
from mfrl_utils.checks.verdict import Diagnosis
from mfrl_utils.reference.policies import epsilon_greedy_policy

STAGES = 8
"""A run is cut into this many stages, within each of which a rival's ε is constant."""

NEVER_EXPLORES = Mistake(
    "Never explores",
    "Every action was greedy, so one that looks bad by chance is never tried again.",
)
FIRST_TIE = Mistake(
    "Ties go to the first action",
    "A fresh table is all ties, so the agent heads the same way everywhere and may never find "
    "the reward. Actions that share the maximum must be equally likely.",
)
FULL_TIES_ONLY = Mistake(
    "Breaks a tie only when all actions tie",
    "When just some actions share the maximum, the first of them always wins.",
)
SKIPS_GREEDY = Mistake(
    "Explores among the other actions only",
    "In this course the exploring draw is over all actions, the greedy one included, so each "
    "gets ε divided by their number.",
)
SWAPPED = Mistake(
    "Explores with probability 1 − ε", "ε is the chance of exploring, not of being greedy."
)
DECAYS = Mistake(
    "Lets ε decay",
    "It explores less and less as the run goes on. That can be a sound method, but here ε is the "
    "same in every episode.",
)


def rivals(rows: np.ndarray, epsilon: float) -> list[tuple[Mistake | None, np.ndarray]]:
    """Return wrong policies for rows of action values. Those too vague to name have None."""
    actions = np.arange(rows.shape[1])
    greedy = epsilon_greedy_policy(rows) > 0
    first = actions == rows.argmax(axis=1, keepdims=True)
    last = actions[::-1] == rows[:, ::-1].argmax(axis=1, keepdims=True)
    all_tied = greedy.all(axis=1, keepdims=True)

    def exploring_among(allowed: np.ndarray) -> np.ndarray:
        exploits, explores = epsilon_greedy_policy(rows), epsilon_greedy_policy(allowed)
        return np.average([explores, exploits], axis=0, weights=[epsilon, 1 - epsilon])

    other_rates = (1, min(2 * epsilon, 1), epsilon / 1.3, epsilon / 1.7, epsilon / 3)
    return [
        (NEVER_EXPLORES, epsilon_greedy_policy(first)),
        (NEVER_EXPLORES, epsilon_greedy_policy(rows)),
        (FIRST_TIE, epsilon_greedy_policy(first, epsilon=epsilon)),
        (FULL_TIES_ONLY, epsilon_greedy_policy(first | all_tied, epsilon=epsilon)),
        (SKIPS_GREEDY, exploring_among(~greedy)),
        (SWAPPED, epsilon_greedy_policy(rows, epsilon=1 - epsilon)),
        (None, epsilon_greedy_policy(last, epsilon=epsilon)),
        (None, epsilon_greedy_policy(-rows, epsilon=epsilon)),
        *((None, epsilon_greedy_policy(rows, epsilon=rate)) for rate in other_rates),
        *((None, exploring_among(np.broadcast_to(actions != a, rows.shape))) for a in actions),
    ]


def over_a_run(
    rows: np.ndarray, epsilon: float, episodes: int
) -> tuple[np.ndarray, list[Diagnosis | None]]:
    """Return ε-greedy and its rivals at each stage of a run, with their diagnoses."""
    steady = [(None, epsilon_greedy_policy(rows, epsilon=epsilon)), *rivals(rows, epsilon)]
    diagnoses = [mistake.diagnosis if mistake else None for mistake, _ in steady]
    policies = [[policy] * STAGES for _, policy in steady]
    for decay in (0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995):
        stages = np.array_split(epsilon * decay ** np.arange(episodes), STAGES)
        policies.append([epsilon_greedy_policy(rows, epsilon=stage.mean()) for stage in stages])
        diagnoses.append(DECAYS.diagnosis)
    return np.array(policies), diagnoses
