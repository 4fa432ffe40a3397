"""The exercises of the lesson on deep Q-learning."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Lookup
from mfrl_utils.reference.deep.targets import DOUBLE, EXPECTED_SARSA, Q_LEARNING, SARSA, next_value
from mfrl_utils.reference.lambda_returns import reward_windows
from mfrl_utils.reference.returns import one_step_target

MODEL = model_answers("deep_q")

_SMALL_NETWORK = (
    np.array([[1.0, -1.0], [2.0, 1.0]]),
    np.array([0.0, -1.0]),
    np.array([[3.0, 2.0]]),
    np.array([0.5]),
)


def _network(rng: np.random.Generator, batch: int, *sizes: int) -> tuple[np.ndarray, tuple]:
    """Return features and weights. For the first row, units are on and off in turn, but never 0."""
    d, h, m = sizes
    features, w1 = inputs.values(rng, batch, d), inputs.values(rng, h, d) / 2
    totals = np.abs(inputs.values(rng, h)) * (-1) ** np.arange(h)
    b1 = np.round(totals - w1 @ features[0], 3)
    # The first output is negative for the first row, which exposes a ReLU on the outputs.
    w2, b2 = inputs.values(rng, m, h), inputs.values(rng, m)
    sign = -1 if w2[0] @ np.maximum(totals, 0) + b2[0] > 0 else 1
    return features, (w1, b1, sign * w2, sign * b2)


def _values_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in ((1, 2, 2, 1), (2, 2, 2, 2), (1, 1, 3, 2), (3, 2, 1, 1), (4, 3, 5, 2)):
        features, weights = _network(rng, *shape)
        yield Case(features=features, weights=weights)


NETWORK_VALUES = MODEL.exercise(
    "network_values",
    [
        Part(
            "the values",
            _values_cases,
            [Case(features=np.array([[1.0, 2.0]]), weights=_SMALL_NETWORK)],
        )
    ],
    [
        Mistake(
            "Leaves out the ReLU",
            "Two linear layers in a row are one linear layer, so the hidden units add nothing.",
            edit=("np.maximum(features @ w1.T + b1, 0)", "features @ w1.T + b1"),
        ),
        Mistake(
            "Clips the outputs at zero",
            "Only the hidden layer has a ReLU. Values are negative wherever rewards are.",
            edit=("hidden @ w2.T + b2", "np.maximum(hidden @ w2.T + b2, 0)"),
        ),
        Mistake(
            "Leaves out the hidden biases",
            "Every hidden unit would then switch on at a plane through the origin.",
            edit=(" + b1", ""),
        ),
        Mistake(
            "Leaves out the output biases",
            "Each action has a bias of its own, which is added last.",
            edit=(" + b2", ""),
        ),
    ],
)


def _gradient_cases(*shapes: tuple[int, int, int]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for k, sizes in enumerate(shapes):
            features, weights = _network(rng, 1, *sizes)
            yield Case(x=features[0], action=(k + 1) % sizes[2], weights=weights)

    return cases


# The second puts a unit's total at exactly 0, and the third just above it.
_SMALL_GRADIENTS = [
    Case(x=np.array([1.0, last]), action=0, weights=_SMALL_NETWORK) for last in (2.0, 1.0, 0.999)
]

NETWORK_GRADIENT = MODEL.exercise(
    "network_gradient",
    [
        Part("one output", _gradient_cases((2, 2, 1), (1, 3, 1), (3, 5, 1)), _SMALL_GRADIENTS),
        Part("several outputs", _gradient_cases((2, 2, 2), (2, 4, 3), (4, 3, 3))),
    ],
    [
        Mistake(
            "Passes the gradient through units that are off",
            "A unit with a negative total outputs 0, and still does after a small change to its "
            "weights. Their derivatives are 0.",
            edit=(" * (totals > 0)", ""),
        ),
        Mistake(
            "Counts a total of exactly 0 as on",
            "The ReLU has a corner there, and the exercise takes its slope to be 0.",
            edit=("totals > 0", "totals >= 0"),
        ),
        Mistake(
            "Uses the ReLU's height as its slope",
            "The slope of a unit that is on is 1, however large its output.",
            edit=("(totals > 0)", "np.maximum(totals, 0)"),
        ),
        Mistake(
            "Takes the hidden layer before its ReLU",
            "An output weight multiplies what the hidden unit puts out, which is never negative.",
            edit=("np.maximum(totals, 0)", "totals"),
        ),
        Mistake(
            "Gives every action's output weights a gradient",
            "The value of one action does not depend on the output weights of the others.",
            edit=("by_b2[action]", "by_b2[:]"),
        ),
    ],
)


def _step_cases(rng: np.random.Generator, terminated: bool) -> Iterator[Case]:
    for size in (1, 2, 3, 4):
        weights, x, next_x = inputs.values(rng, 3, size)
        case = Case(weights=weights, x=x, reward=inputs.number(rng), next_x=next_x)
        yield Case(case, **inputs.rates(rng, "alpha", "gamma"), terminated=terminated)


_ONE_STEP = Case(weights=np.array([1.0, 2.0]), x=np.array([1.0, 0.5]), reward=1.0)
_ONE_STEP.update(next_x=np.array([0.0, 3.0]), alpha=0.1, gamma=0.5, terminated=False)

SEMI_GRADIENT_STEP = MODEL.exercise(
    "semi_gradient_step",
    [
        Part("steps that go on", partial(_step_cases, terminated=False), [_ONE_STEP]),
        Part("steps that terminate", partial(_step_cases, terminated=True)),
    ],
    [
        slips.NO_DISCOUNT,
        *slips.STEP_SIZE,
        replace(
            slips.IGNORES_TERMINATION,
            why="A terminal observation has features like any other, but its value is 0 whatever "
            "the weights make of them.",
            edit=("reward if terminated else ", ""),
        ),
        Mistake(
            "Differentiates through the target",
            "That is the residual gradient. It also drags the next state's value towards this "
            "one's, and settles on other values when transitions are random.",
            edit=(") * x", ") * (x - gamma * (1 - terminated) * next_x)"),
        ),
        Mistake(
            "Leaves out the gradient",
            "Every weight moves by the same amount, whatever it contributed to the estimate.",
            edit=(") * x", ")"),
        ),
    ],
    variations=[at(reward=0, gamma=1.0)],
)


def _buffer_cases(rng: np.random.Generator) -> Iterator[Case]:
    # The last number is the place of the new transition among the steps, so some are repeats.
    shapes = (0, 1, 0), (0, 2, 0), (1, 1, 1), (2, 3, 1), (3, 3, 3), (4, 4, 1), (3, 4, 0), (2, 5, 2)
    for stored, capacity, new in shapes:
        states = rng.permutation(9).tolist()
        steps = [(s, s % 2, inputs.number(rng), (s + 1) % 9, s % 3 == 0) for s in states]
        yield Case(buffer=steps[:stored], transition=steps[new], capacity=capacity)


REPLAY_APPEND = MODEL.exercise(
    "replay_append",
    [Part("the buffer", _buffer_cases)],
    [
        Mistake(
            "Drops repeated transitions",
            "A buffer is a list, not a set. How often an outcome appears is all that tells the "
            "learner how likely it is.",
            edit=("[*buffer, transition]", "list(dict.fromkeys([*buffer, transition]))"),
        ),
        Mistake(
            "Keeps the oldest transitions",
            "A full buffer then never changes, so the learner sees only its first attempts.",
            edit=("[-capacity:]", "[:capacity]"),
        ),
        Mistake(
            "Goes over its capacity",
            "The new transition counts too. When the buffer is full, the oldest must make way.",
            edit=("[-capacity:]", ""),
        ),
    ],
)

_SHAPES = (1, 3), (2, 2), (4, 3), (6, 4)
"""The sizes of batches, with their numbers of actions."""


def _rows(rng: np.random.Generator, best: np.ndarray, actions: int) -> np.ndarray:
    """Return rows with no ties, in random order except that row i is largest at `best[i]`."""
    pool = np.concatenate([-np.arange(5, 51), np.arange(5, 51)]) / 10
    rows = rng.choice(pool, (len(best), actions), replace=False)
    for row, place in zip(rows, best):
        row[[place, row.argmax()]] = row[[row.argmax(), place]]
    return rows


def _transitions(rng: np.random.Generator, batch: int) -> Case:
    """A third of them terminate, though never the first."""
    terminated = np.append(False, rng.permutation(np.arange(batch - 1) % 3 == 0))
    return Case(
        rewards=inputs.values(rng, batch), terminated=terminated, **inputs.rates(rng, "gamma")
    )


def _batch_cases(rng: np.random.Generator, rule: str) -> Iterator[Case]:
    for batch, actions in _SHAPES:
        best = rng.permutation(batch) % actions
        offsets = rng.integers(1, actions, batch)
        offsets[3:4] = 0  # Only the fourth stored action is greedy.
        values, taken = _rows(rng, best, actions), (best + offsets) % actions
        case = Case(_transitions(rng, batch), next_values=values, next_actions=taken, rule=rule)
        yield Case(case, **inputs.rates(rng, "epsilon"))


def _bootstrapped(values: list[float], rewards: Any, terminated: Any, gamma: float) -> list[float]:
    return [one_step_target(*row, gamma) for row in zip(rewards, values, terminated)]


def _batch_targets(
    next_values: Any, next_actions: Any, rule: str, epsilon: float, **batch: Any
) -> list[float]:
    code = {"q_learning": Q_LEARNING, "sarsa": SARSA, "expected_sarsa": EXPECTED_SARSA}[rule]
    pairs = zip(next_values, next_actions)
    return _bootstrapped([next_value(code, row, row, a, epsilon) for row, a in pairs], **batch)


def _tied(name: str) -> inputs.Variation:
    """Lower each row's best value to its second best."""
    return lambda case: Case(case, **{name: case[name].clip(max=np.sort(case[name])[:, [-2]])})


_ALL_TERMINATE, _NONE_TERMINATE = at(terminated=np.ones(6, bool)), at(terminated=np.zeros(6, bool))
_MASKING_MISTAKES = [
    slips.NO_DISCOUNT,
    replace(
        slips.IGNORES_TERMINATION,
        why="The network gives a terminal observation some value, but nothing follows it.",
        edit=("np.where(terminated, 0, values)", "values"),
    ),
    Mistake(
        "Bootstraps only after termination",
        "The mask is the wrong way round: it should keep the rows that did not terminate.",
        edit=("0, values)", "values, 0)"),
    ),
    Mistake(
        "Masks the reward as well",
        "The last step's reward is still paid. Often it is the only one that there is.",
        edit=(
            "rewards + gamma * np.where(terminated, 0, values)",
            "(rewards + gamma * values) * (1 - terminated)",
        ),
    ),
]

BATCH_TARGETS = MODEL.exercise(
    "batch_targets",
    [
        Part("Q-learning", partial(_batch_cases, rule="q_learning")),
        Part("Sarsa", partial(_batch_cases, rule="sarsa")),
        Part("Expected Sarsa", partial(_batch_cases, rule="expected_sarsa")),
    ],
    [
        *_MASKING_MISTAKES,
        Mistake(
            "Takes one maximum over the whole batch",
            "Each transition has a next state of its own, so each row needs its own maximum.",
            edit=("= next_values.max(axis=1)", "= next_values.max()"),
        ),
        Mistake(
            "Gives Sarsa the greedy action",
            "Sarsa values the action that was stored, even when another looks better.",
            edit=(", next_actions]", ", next_values.argmax(axis=1)]"),
        ),
        Mistake(
            "Weights each action by ε",
            "The actions share ε between them. Otherwise the weights add up to more than 1.",
            edit=(".mean(", ".sum("),
        ),
        Mistake(
            "Spreads ε over the other actions only",
            "In this course an exploring step draws from all actions, the greedy one included.",
            edit=("next_values.mean(axis=1)", "np.sort(next_values)[:, :-1].mean(axis=1)"),
        ),
    ],
    expect=_batch_targets,
    variations=[
        inputs.negative("next_values"),
        _tied("next_values"),
        inputs.whole_rewards,
        at(epsilon=0.0, gamma=1.0),
        _ALL_TERMINATE,
        _NONE_TERMINATE,
    ],
)


def _loss_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, width in _SHAPES:
        values = _rows(rng, rng.integers(width, size=batch), width)
        actions = rng.permutation(batch) % width
        # Targets rise with the predictions, so pairing them wrongly always raises the loss.
        ranks = values[np.arange(batch), actions].argsort().argsort()
        yield Case(values=values, actions=actions, targets=2.0 * ranks + inputs.number(rng) + 0.05)


_TWO_ROWS = Case(
    values=np.array([[1.0, 5.0], [2.0, 0.0]]),
    actions=np.array([1, 0]),
    targets=np.array([7.0, 2.0]),
)

BATCH_LOSS = MODEL.exercise(
    "batch_loss",
    [Part("the loss", _loss_cases, [_TWO_ROWS])],
    [
        Mistake(
            "Compares every prediction with every target",
            "Shapes (B, 1) and (B,) broadcast to (B, B). The loss is then least when every "
            "prediction is the batch's mean target, so states cannot be told apart.",
            edit=("- predictions", "- predictions[:, None]"),
        ),
        Mistake(
            "Sums over the batch",
            "The loss is a mean, so that the size of a step does not grow with the batch.",
            edit=("np.mean", "np.sum"),
        ),
        Mistake(
            "Drops the half",
            "The half belongs to the definition: it cancels the 2 that differentiation brings.",
            edit=("0.5 * ", ""),
        ),
    ],
    variations=[inputs.scaled("targets", 100)],
)


def _learner_cases(*settings: tuple[Episodes, int, int]) -> Cases:
    """Each setting is the episodes, the capacity and `target_every`, and has one more action."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for actions, (episodes, capacity, target_every) in enumerate(settings, 2):
            yield Case(
                env=inputs.script(rng, episodes, states=4, actions=actions),
                policy=Lookup((rng.permutation(4) % actions).tolist()),
                # Short feature vectors keep every step size stable.
                features=rng.integers(2, 8, (4, 3)) * rng.choice([-1, 1], (4, 3)) / 10,
                weights=inputs.values(rng, actions, 3),
                episodes=len(episodes),
                **inputs.rates(rng, "alpha", "gamma"),
                capacity=capacity,
                target_every=target_every,
            )

    return cases


def _costly(case: Case) -> Case:
    """Make every value negative, the rewards whole and the discount 1."""
    case = Case(case, features=np.abs(case["features"]), weights=-np.abs(case["weights"]))
    return Case(inputs.whole_rewards(case), gamma=1.0)


_TWO = [(4, TERMINATED), (5, TERMINATED)]
_LIMITED = [(3, TRUNCATED), (2, BOTH), (3, TRUNCATED)]

LINEAR_DQN = MODEL.exercise(
    "linear_dqn",
    [
        Part("a buffer of one", _learner_cases(([(2, TERMINATED)], 1, 1), (_TWO, 1, 1))),
        Part("a longer buffer", _learner_cases(([(3, TERMINATED)], 2, 1), (_TWO, 4, 1))),
        Part("a frozen copy", _learner_cases(([(5, TERMINATED)], 1, 2), (_TWO * 2, 3, 5))),
        Part("time limits", _learner_cases(([(1, TRUNCATED)], 1, 1), (_LIMITED, 1, 1))),
    ],
    [
        *slips.endings("next_state, terminated)"),
        slips.NO_DISCOUNT,
        *slips.STEP_SIZE,
        Mistake(
            "Takes its targets from the online weights",
            "The frozen copy is unused, or is the same array as the weights, or is refreshed at "
            "every step. The targets then move with each update.",
            edit=("(target_weights @", "(weights @"),
        ),
        Mistake(
            "Never refreshes the frozen copy",
            "The targets then bootstrap from the starting weights for ever.",
            edit=("steps % target_every == 0", "False"),
        ),
        Mistake(
            "Shares the weights after the first refresh",
            "Assignment gives one array a second name. From then on, an update in place changes "
            "the target network too.",
            edit=("    target_weights = weights.copy()", "    target_weights = weights"),
        ),
        Mistake(
            "Counts steps afresh in each episode",
            "The count runs on across episodes. Otherwise short episodes never reach a refresh.",
            edit=("env.reset()", "env.reset(); steps = 0"),
        ),
        Mistake(
            "Empties the buffer between episodes",
            "Mixing transitions from many episodes is what the buffer is for.",
            edit=("env.reset()", "env.reset(); buffer = []"),
        ),
        Mistake(
            "Learns from the newest transition only",
            "Every transition in the buffer takes part in each update.",
            edit=("capacity=capacity", "capacity=1"),
        ),
        Mistake(
            "Sums over the batch",
            "The step follows the mean over the buffer, or it would grow as the buffer fills.",
            edit=(" / len(buffer)", ""),
        ),
    ],
    variations=[_costly],
)


def _window_cases(rng: np.random.Generator, terminated: bool) -> Iterator[Case]:
    for steps, n in ((1, 1), (3, 2), (2, 4), (3, 3), (4, 1), (7, 3)):
        rewards = inputs.values(rng, steps)
        yield Case(rewards=rewards, n=n, **inputs.rates(rng, "gamma"), terminated=terminated)


def _windows(rewards: np.ndarray, n: int, gamma: float, terminated: bool) -> tuple:
    sums, discounts = reward_windows(rewards, gamma, n)
    ends = np.minimum(np.arange(len(rewards)) + n, len(rewards))
    return sums, np.where(terminated & (ends == len(rewards)), 0, discounts), ends


_THREE_REWARDS = Case(rewards=np.array([1.0, 2.0, 4.0]), n=2, gamma=0.5, terminated=True)

SLIDING_WINDOWS = MODEL.exercise(
    "sliding_windows",
    [
        Part("episodes that terminate", partial(_window_cases, terminated=True), [_THREE_REWARDS]),
        Part("time limits", partial(_window_cases, terminated=False)),
    ],
    [
        Mistake(
            "Windows do not overlap",
            "Only one step in n then starts a window, and the others are never updated.",
            edit=("range(len(rewards))", "range(0, len(rewards), n)"),
        ),
        Mistake(
            "Drops the short windows at the end",
            "The last steps before a fall or a goal are those with the most to teach.",
            edit=("range(len(rewards))", "range(len(rewards) - n + 1)"),
        ),
        Mistake(
            "Discounts a short window by γⁿ",
            "A window cut short after k steps ends in a state that is k steps away, not n.",
            edit=("gamma ** (end - t)", "gamma**n"),
        ),
        Mistake(
            "Discounts the bootstrap only once",
            "The state at the end of a window is as many steps away as the window has rewards.",
            edit=("gamma ** (end - t)", "gamma"),
        ),
        replace(
            slips.IGNORES_TERMINATION,
            why="Every window that reaches the terminal state holds all of the return that is "
            "left.",
            edit=("if terminated and", "if False and"),
        ),
        replace(
            slips.LIMIT_AS_TERMINAL,
            why="The last state of a truncated episode still has value.",
            edit=("if terminated and", "if"),
        ),
        Mistake(
            "Masks every window of an episode that terminates",
            "Windows that end before the last step end in ordinary states, which have value.",
            edit=(" and end == len(rewards)", ""),
        ),
        Mistake(
            "Adds up the rewards undiscounted",
            "Inside a window, too, each reward counts γ times as much as the one before.",
            edit=(" @ gamma ** np.arange(end - t)", ".sum()"),
        ),
    ],
    expect=_windows,
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _double_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, actions in _SHAPES:
        best = rng.permutation(batch) % actions
        online, frozen = _rows(rng, best, actions), _rows(rng, best, actions)
        # In the first row, the online network's choice is the frozen one's second best.
        frozen[0] = np.roll(np.sort(frozen[0]), best[0] + 2)
        frozen[1:] = rng.permuted(frozen[1:], axis=1)
        yield Case(_transitions(rng, batch), online_values=online, frozen_values=frozen)


def _double_targets(online_values: Any, frozen_values: Any, **batch: Any) -> list[float]:
    pairs = zip(frozen_values, online_values)
    return _bootstrapped([next_value(DOUBLE, *pair, 0, 0.0) for pair in pairs], **batch)


_ONLINE_VALUES = ("= frozen_values[", "= online_values[")
_FROZEN_CHOOSES = ("online_values.argmax", "frozen_values.argmax")

DOUBLE_DQN_TARGETS = MODEL.exercise(
    "double_dqn_targets",
    [Part("the targets", _double_cases)],
    [
        *_MASKING_MISTAKES,
        Mistake(
            "Lets the target network choose",
            "One network then both chooses and values, which is ordinary DQN with its bias.",
            edit=_FROZEN_CHOOSES,
        ),
        Mistake(
            "Never uses the target network",
            "The online network then values its own choice, and the target moves at every update.",
            edit=_ONLINE_VALUES,
        ),
        Mistake(
            "Swaps the two networks",
            "The online network chooses. The value must come from the frozen one, to hold still.",
            edit=[_ONLINE_VALUES, _FROZEN_CHOOSES],
        ),
    ],
    expect=_double_targets,
    variations=[
        inputs.negative("online_values", "frozen_values"),
        _tied("online_values"),
        inputs.whole_rewards,
        _ALL_TERMINATE,
        _NONE_TERMINATE,
    ],
)

EXERCISES = [
    NETWORK_VALUES,
    NETWORK_GRADIENT,
    SEMI_GRADIENT_STEP,
    REPLAY_APPEND,
    BATCH_TARGETS,
    BATCH_LOSS,
    LINEAR_DQN,
    SLIDING_WINDOWS,
    DOUBLE_DQN_TARGETS,
]
