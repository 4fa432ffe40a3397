"""Exercises that learn a whole table from logged episodes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.choices import near_ties
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.off_policy import common
from mfrl_utils.exercises.off_policy.products import tail_weights
from mfrl_utils.reference.returns import discounted_returns

Episodes = Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]


def off_policy_values(
    episodes: Episodes, target: np.ndarray, behaviour: np.ndarray, *, gamma: float, weighted: bool
) -> np.ndarray:
    return _values(**locals())


def _values(
    episodes: Episodes, target: Any, behaviour: Any, gamma: float, weighted: bool, slip: str = ""
) -> np.ndarray:
    totals, divisors = np.zeros((2, len(target)))
    for states, actions, rewards in episodes:
        weights = tail_weights(states, actions, target, behaviour)
        returns = discounted_returns(rewards, gamma)
        for t, state in enumerate(states):
            if slip != "every" and state in (states[t + 1 :] if slip == "last" else states[:t]):
                continue
            weight = {"whole": weights[0], "next": np.append(weights, 1)[t + 1]}.get(
                slip, weights[t]
            )
            totals[state] += weight * returns[t] * (gamma**t if slip == "clock" else 1)
            divisors[state] += weight if weighted else (weight > 0 or slip != "zeros")
    if slip == "all" and not weighted:
        divisors[:] = len(episodes)
    return totals / (divisors if slip == "nan" else np.where(divisors > 0, divisors, 1))


def _log_cases(rng: np.random.Generator, weighted: bool) -> Iterator[Case]:
    # Each episode is its states, and the steps at which it takes the forbidden action. The long
    # log has revisits, a state whose every weight is 0, and a state that is never seen.
    short: list[Any] = [([0, 1], []), ([1, 0, 1], [])]
    long: list[Any] = [([0, 1, 0, 2], []), ([3, 1, 2], [0]), ([1, 0, 1], [1]), ([2, 0], [])]
    for size, log in ((2, short), (5, long), (5, long[::-1] + short)):
        target, behaviour = common.policies(rng, size)
        names, labels, episodes = rng.permutation(size), rng.permutation(3), []
        for route, forbidden_steps in log:
            actions = rng.integers(2, size=len(route))
            actions[forbidden_steps] = common.FORBIDDEN
            rewards = inputs.values(rng, len(route))
            episodes.append((names[route], labels.argsort()[actions], rewards))
        yield Case(
            episodes=episodes,
            target=target[:, labels],
            behaviour=behaviour[:, labels],
            **inputs.rates(rng, "gamma"),
            weighted=weighted,
        )


OFF_POLICY_VALUES = Exercise(
    off_policy_values,
    "How do we evaluate a policy from a log?",
    [
        Part("ordinary estimates", partial(_log_cases, weighted=False)),
        Part("weighted estimates", partial(_log_cases, weighted=True)),
    ],
    [
        slips.no_discount(off_policy_values),
        common.no_correction(off_policy_values),
        common.always(off_policy_values, weighted=True),
        common.always(off_policy_values, weighted=False),
        common.drops_zero_weights(partial(_values, slip="zeros")),
        common.divides_by_zero(partial(_values, slip="nan")),
        Mistake(
            "Divides by the number of all episodes",
            "An episode that never reaches a state says nothing about it. Counting it shrinks the "
            "values of seldom-visited states towards 0.",
            partial(_values, slip="all"),
        ),
        Mistake(
            "Uses every visit",
            "Only a state's earliest occurrence in an episode gives a first-visit sample.",
            partial(_values, slip="every"),
        ),
        Mistake(
            "Uses the last visit",
            "Going backwards, the first occurrence that you meet is the episode's last. Its return "
            "is biased, because it is known never to come back to the state.",
            partial(_values, slip="last"),
        ),
        Mistake(
            "Discounts from the episode's start",
            "The power of γ counts from the visit, so the reward just after it is not discounted.",
            partial(_values, slip="clock"),
        ),
        Mistake(
            "Weights every visit by the whole episode",
            "A product starts at that state's own first visit. Earlier ratios add noise, and one "
            "zero among them throws away a usable tail.",
            partial(_values, slip="whole"),
            common.DYNAMICS,
        ),
        Mistake(
            "Leaves out the visit's own ratio",
            "A state value averages over the action taken at the visit too, and the behaviour "
            "chose it.",
            partial(_values, slip="next"),
            common.DYNAMICS,
        ),
    ],
)


def greedy_action_values(
    episodes: Episodes, q: np.ndarray, behaviour: np.ndarray, *, gamma: float
) -> np.ndarray:
    return _control(episodes, q, behaviour, gamma)


def _control(
    episodes: Episodes, q: Any, behaviour: Any, gamma: float, slip: str = "", rows: Any = None
) -> np.ndarray:
    """Learn Q. A list given as `rows` collects each row in which a greedy action is sought."""
    q, totals = np.array(q, dtype=float), np.zeros(np.shape(q))
    for states, actions, rewards in episodes:
        weight, totals = 1.0, totals * (slip != "forgets")
        steps = list(zip(states, actions, discounted_returns(rewards, gamma)))
        for state, action, sample in reversed(steps):
            was_greedy = action == q[state].argmax()
            if slip == "early" and not was_greedy:
                break
            totals[state, action] += weight
            q[state, action] += weight / totals[state, action] * (sample - q[state, action])
            if rows is not None:
                rows.append(q[state].copy())
            is_greedy = action == q[state].argmax()
            if not {"never": True, "early": True, "stale": was_greedy}.get(slip, is_greedy):
                break
            weight *= behaviour[state][action] ** {"times": 1, "flat": 0}.get(slip, -1)
    return q


_CONTROL_SLIPS = {
    "never": (
        "Carries on past a non-greedy action",
        "The greedy policy would never take it, so every earlier step has weight 0. Using those "
        "steps mixes the behaviour's blunders into the values.",
    ),
    "early": (
        "Stops before updating the non-greedy action",
        "An action value takes its own action as given, so that pair's return is a fair sample. "
        "Without it, an action that looks bad can never recover.",
    ),
    "stale": (
        "Judges the action by the values before the update",
        "The update can change which action is greedy, and the target is the latest greedy policy.",
    ),
    "times": (
        "Multiplies by the behaviour's probability",
        "A tail that the behaviour seldom produces must count for more, not less.",
    ),
    "flat": (
        "Keeps the weight at 1",
        "Greedy tails then count in the proportions in which the behaviour produces them, which "
        "favours short ones.",
    ),
    "forgets": (
        "Resets the total weights for each episode",
        "Each episode's return then overwrites all that earlier episodes taught.",
    ),
}


def _control_cases(
    rng: np.random.Generator, *logs: Sequence[int], shown: Sequence[str]
) -> Iterator[Case]:
    """Yield a case per list of episode lengths, with no close call, that tells `shown` apart."""
    for lengths in logs:
        while True:
            episodes = [
                (rng.integers(3, size=n), rng.integers(2, size=n), inputs.values(rng, n))
                for n in lengths
            ]
            case = Case(
                episodes=episodes,
                q=inputs.values(rng, 3, 2),
                behaviour=rng.permuted([[0.3, 0.7], [0.4, 0.6], [0.45, 0.55]], axis=1),
                **inputs.rates(rng, "gamma"),
            )
            rows: list[np.ndarray] = []
            tables = [_control(**case, rows=rows), altered(_control, gamma=1.0)(**case)]
            tables += [_control(**case, slip=slip) for slip in shown]
            apart = all(np.abs(a - b).max() > 0.01 for a, b in combinations(tables, 2))
            if apart and not near_ties(np.array(rows)).any():
                yield case
                break


GREEDY_ACTION_VALUES = Exercise(
    greedy_action_values,
    "Can we find the best policy from a log?",
    [
        Part(
            "one episode",
            lambda rng: _control_cases(rng, [3], [5], shown=["never", "early", "stale"]),
        ),
        Part(
            "several episodes",
            lambda rng: _control_cases(rng, [4, 3, 4], [4, 5, 1, 4, 5], shown=list(_CONTROL_SLIPS)),
        ),
    ],
    [
        slips.no_discount(greedy_action_values),
        *(Mistake(*text, partial(_control, slip=slip)) for slip, text in _CONTROL_SLIPS.items()),
    ],
)
