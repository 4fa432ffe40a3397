"""Exercises on the targets and the loss of a replayed batch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.reference.deep import targets
from mfrl_utils.reference.deep.replay import empty_replay
from mfrl_utils.reference.returns import one_step_target

BATCHES = "What should a replayed batch be fitted to?"
N_STEPS = "Can a reward travel more than one step at a time?"
OVERESTIMATES = "Why does a maximum overestimate?"

_RULES = {
    "q_learning": targets.Q_LEARNING,
    "sarsa": targets.SARSA,
    "expected_sarsa": targets.EXPECTED_SARSA,
}


def _bootstrapped(rewards: Any, values: Any, terminated: Any, gamma: float) -> np.ndarray:
    return np.array([one_step_target(*row, gamma) for row in zip(rewards, values, terminated)])


def _distinct_rows(rng: np.random.Generator, batch: int, actions: int) -> np.ndarray:
    """Return values with no ties in a row, and with the best action changing from row to row."""
    pool = np.concatenate([-np.arange(5, 51), np.arange(5, 51)]) / 10
    rows = np.sort(rng.choice(pool, (batch, actions), replace=False), axis=1)
    return np.array([np.roll(row, b) for b, row in enumerate(rows)])


def _flags(batch: int) -> np.ndarray:
    return np.arange(batch) % 3 == 1


def _flag_slips(reference: Callable[..., Any]) -> list[Mistake]:
    return [
        slips.no_discount(reference),
        Mistake(
            "Bootstraps after termination",
            "The network gives a terminal observation some value, but nothing follows it.",
            altered(reference, terminated=lambda case: case["terminated"] & False),
        ),
        Mistake(
            "Bootstraps only after termination",
            "The mask is the wrong way round: it should keep the rows that did not terminate.",
            altered(reference, terminated=lambda case: ~case["terminated"]),
        ),
        Mistake(
            "Masks the reward as well",
            "The last step's reward is still paid. Often it is the only one that there is.",
            altered(reference, rewards=lambda case: case["rewards"] * ~case["terminated"]),
        ),
    ]


def batch_targets(
    rewards: np.ndarray,
    next_values: np.ndarray,
    next_actions: np.ndarray,
    terminated: np.ndarray,
    *,
    rule: str,
    gamma: float,
    epsilon: float,
) -> np.ndarray:
    values = [
        targets.next_value(_RULES[rule], row, row, taken, epsilon)
        for row, taken in zip(next_values, next_actions)
    ]
    return _bootstrapped(rewards, values, terminated, gamma)


def _batch_cases(rule: str, rng: np.random.Generator) -> Iterator[Case]:
    for batch, actions in ((2, 2), (4, 3), (6, 4)):
        next_values = _distinct_rows(rng, batch, actions)
        # Only the fourth stored action is greedy.
        offsets = rng.integers(1, actions, batch) * (np.arange(batch) != 3)
        yield Case(
            rewards=inputs.values(rng, batch),
            next_values=next_values,
            next_actions=(next_values.argmax(axis=1) + offsets) % actions,
            terminated=_flags(batch),
            rule=rule,
            **inputs.rates(rng, "gamma", "epsilon"),
        )


def _only_for(rule: str, value: Callable[[np.ndarray, float], Any]) -> Callable[..., np.ndarray]:
    """Return the reference, except that one rule values the next states with `value`."""

    def act(**case: Any) -> np.ndarray:
        if case["rule"] != rule:
            return batch_targets(**case)
        values = value(case["next_values"], case["epsilon"]) + np.zeros(len(case["rewards"]))
        return _bootstrapped(case["rewards"], values, case["terminated"], case["gamma"])

    return act


def _among_the_others(q: np.ndarray, epsilon: float) -> np.ndarray:
    return (1 - epsilon) * q.max(1) + epsilon * (q.sum(1) - q.max(1)) / (q.shape[1] - 1)


BATCH = Exercise(
    batch_targets,
    BATCHES,
    [
        Part(name, partial(_batch_cases, rule))
        for name, rule in zip(("Q-learning", "Sarsa", "Expected Sarsa"), _RULES)
    ],
    [
        *_flag_slips(batch_targets),
        Mistake(
            "Takes one maximum over the whole batch",
            "Each transition has a next state of its own, so each row needs its own maximum.",
            _only_for("q_learning", lambda q, epsilon: q.max()),
        ),
        Mistake(
            "Gives Sarsa the greedy action",
            "Sarsa values the action that was stored, even when another looks better.",
            _only_for("sarsa", lambda q, epsilon: q.max(1)),
        ),
        Mistake(
            "Weights each action by ε",
            "The actions share ε between them. Otherwise the weights add up to more than 1.",
            _only_for("expected_sarsa", lambda q, e: (1 - e) * q.max(1) + e * q.sum(1)),
        ),
        Mistake(
            "Spreads ε over the other actions only",
            "In this course an exploring step draws from all actions, the greedy one included.",
            _only_for("expected_sarsa", _among_the_others),
        ),
    ],
)


def batch_loss(values: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean((targets - values[np.arange(len(values)), actions]) ** 2) / 2)


def _loss_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, width in ((2, 2), (3, 2), (5, 3)):
        values, actions = _distinct_rows(rng, batch, width), (np.arange(batch) + 1) % width
        # Targets rise with the predictions, so pairing them wrongly always raises the loss.
        ranks = values[np.arange(batch), actions].argsort().argsort()
        yield Case(values=values, actions=actions, targets=2.0 * ranks + inputs.number(rng) + 0.05)


def _all_pairs(values: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean([batch_loss(values, actions, target) for target in targets]))


_PAPER_LOSS = Case(values=np.array([[1.0, 5.0], [2.0, 0.0]]), actions=np.array([1, 0]))
_PAPER_LOSS["targets"] = np.array([7.0, 2.0])

LOSS = Exercise(
    batch_loss,
    BATCHES,
    [Part("the loss", _loss_cases, [_PAPER_LOSS])],
    [
        Mistake(
            "Compares every prediction with every target",
            "Shapes (B, 1) and (B,) broadcast to (B, B). The loss is then least when every "
            "prediction is the batch's mean target, so states cannot be told apart.",
            _all_pairs,
        ),
        Mistake(
            "Sums over the batch",
            "The loss is a mean, so that the size of a step does not grow with the batch.",
            lambda **case: batch_loss(**case) * len(case["targets"]),
        ),
        Mistake(
            "Drops the half",
            "The half belongs to the definition: it cancels the 2 that differentiation brings.",
            lambda **case: 2 * batch_loss(**case),
        ),
    ],
)

Windows = tuple[np.ndarray, np.ndarray, np.ndarray]


def sliding_windows(rewards: np.ndarray, *, n: int, gamma: float, terminated: bool) -> Windows:
    steps, blank = len(rewards), np.zeros(0)
    replay = empty_replay(steps, 0, n, gamma)
    for t, reward in enumerate(rewards):
        replay.remember(t, t, blank, 0, reward, blank, 0, terminated and t == steps - 1)
    return replay.windows["reward"], replay.windows["discount"], replay.windows["last"] + 1


def _window_cases(terminated: bool, rng: np.random.Generator) -> Iterator[Case]:
    for steps, n in ((3, 2), (2, 4), (4, 1), (7, 3)):
        rewards = inputs.values(rng, steps)
        yield Case(rewards=rewards, n=n, **inputs.rates(rng, "gamma"), terminated=terminated)


def _discounting(how: Callable[[Case, np.ndarray], Any]) -> Callable[..., Windows]:
    def act(**case: Any) -> Windows:
        sums, discounts, ends = sliding_windows(**case)
        return sums, how(Case(case), discounts), ends

    return act


def _keeping(which: Callable[[int, int], slice]) -> Callable[..., list[np.ndarray]]:
    return lambda **c: [part[which(len(c["rewards"]), c["n"])] for part in sliding_windows(**c)]


WINDOWS = Exercise(
    sliding_windows,
    N_STEPS,
    [
        Part(
            "episodes that terminate",
            partial(_window_cases, True),
            [Case(rewards=np.array([1.0, 2.0, 4.0]), n=2, gamma=0.5, terminated=True)],
        ),
        Part("time limits", partial(_window_cases, False)),
    ],
    [
        Mistake(
            "Windows do not overlap",
            "Only one step in n then starts a window, and the others are never updated.",
            _keeping(lambda steps, n: slice(None, None, n)),
        ),
        Mistake(
            "Drops the short windows at the end",
            "The last steps before a fall or a goal are those with the most to teach.",
            _keeping(lambda steps, n: slice(max(steps - n + 1, 0))),
        ),
        Mistake(
            "Discounts a short window by γⁿ",
            "A window cut short after k steps ends in a state that is k steps away, not n.",
            _discounting(lambda case, right: (right > 0) * case["gamma"] ** case["n"]),
        ),
        Mistake(
            "Discounts the bootstrap only once",
            "The state at the end of a window is as many steps away as the window has rewards.",
            _discounting(lambda case, right: (right > 0) * case["gamma"]),
        ),
        slips.ignores_termination(
            sliding_windows,
            "Every window that reaches the terminal state holds all of the return that is left.",
        ),
        slips.always_terminates(
            sliding_windows, "The last state of a truncated episode still has value."
        ),
        Mistake(
            "Masks every window of an episode that terminates",
            "Windows that end before the last step end in ordinary states, which have value.",
            _discounting(lambda case, right: right * (not case["terminated"])),
        ),
        Mistake(
            "Adds up the rewards undiscounted",
            "Inside a window, too, each reward counts γ times as much as the one before.",
            lambda **c: (altered(sliding_windows, gamma=1)(**c)[0], *sliding_windows(**c)[1:]),
        ),
    ],
)


def double_dqn_targets(
    rewards: np.ndarray,
    online_values: np.ndarray,
    frozen_values: np.ndarray,
    terminated: np.ndarray,
    *,
    gamma: float,
) -> np.ndarray:
    values = [
        targets.next_value(targets.DOUBLE, frozen, online, 0, 0.0)
        for frozen, online in zip(frozen_values, online_values)
    ]
    return _bootstrapped(rewards, values, terminated, gamma)


def _double_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, actions in ((2, 2), (4, 3), (6, 4)):
        yield Case(
            rewards=inputs.values(rng, batch),
            online_values=_distinct_rows(rng, batch, actions),
            frozen_values=np.roll(_distinct_rows(rng, batch, actions), -1, axis=1),
            terminated=_flags(batch),
            **inputs.rates(rng, "gamma"),
        )


_ONLINE, _FROZEN = (lambda case: case["online_values"]), (lambda case: case["frozen_values"])

DOUBLE_DQN = Exercise(
    double_dqn_targets,
    OVERESTIMATES,
    [Part("the targets", _double_cases)],
    [
        *_flag_slips(double_dqn_targets),
        Mistake(
            "Lets the target network choose",
            "One network then both chooses and values, which is ordinary DQN with its bias.",
            altered(double_dqn_targets, online_values=_FROZEN),
        ),
        Mistake(
            "Never uses the target network",
            "The online network then values its own choice, and the target moves at every update.",
            altered(double_dqn_targets, frozen_values=_ONLINE),
        ),
        Mistake(
            "Swaps the two networks",
            "The online network chooses. The value must come from the frozen one, to hold still.",
            altered(double_dqn_targets, online_values=_FROZEN, frozen_values=_ONLINE),
        ),
    ],
)
