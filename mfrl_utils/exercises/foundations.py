"""The exercises of the lesson on foundations.

The model answers give the right results, since `exact` needs SciPy and a check must not. The
lesson's tests hold them to `exact` on these same cases.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case
from mfrl_utils.checks.comparison import Indices, OneOf

MODEL = model_answers("foundations")

_SIZES = (1, 2), (2, 1), (2, 2), (2, 3), (3, 3), (4, 2)
"""Numbers of states and of actions."""
_FIELD = Case(
    rewards=np.array([[4.0, 0.0], [1.0, 0.0]]),
    onward=np.array([[[0.5, 0.5], [1.0, 0.0]], [[0.0, 1.0], [1.0, 0.0]]]),
    gamma=0.5,
)


def _chances(rng: np.random.Generator, outcomes: int, *shape: int) -> np.ndarray:
    """Return rows of twentieths that add up to 1, none of them 0."""
    leanings = rng.dirichlet(np.full(outcomes, 0.5), shape)
    return (1 + rng.multinomial(20 - outcomes, leanings)) / 20


def _task(rng: np.random.Generator, states: int, actions: int) -> Case:
    """Return a model in which every step may terminate."""
    onward = _chances(rng, states + 1, states, actions)[:, :, :states]
    rewards = inputs.values(rng, states, actions)
    return Case(rewards=rewards, onward=onward, **inputs.rates(rng, "gamma"))


def _endless(case: Case) -> Case:
    """Send to state 0 whatever terminated, and look far ahead."""
    onward = case["onward"].copy()
    onward[:, :, 0] += 1 - onward.sum(axis=2)
    return Case(case, onward=onward.round(2), gamma=0.99)


def _dead_end(case: Case) -> Case:
    """Let every action of state 0 terminate, as in one of the lake's holes."""
    onward = case["onward"].copy()
    onward[0] = 0
    return Case(case, onward=onward)


_EDGES = [_endless, _dead_end, at(gamma=0.0), inputs.negative("rewards")]


def _joint_cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, columns in ((1, 3), (2, 1), (2, 2), (3, 3), (3, 4)):
        joint = _chances(rng, rows * columns).reshape(rows, columns)
        yield Case(joint=joint, outcomes=inputs.values(rng, columns))


def _rare_row(case: Case) -> Case:
    """Make the first row very unlikely, and one of its outcomes impossible."""
    joint = case["joint"].copy()
    joint[0] *= 1e-3 * (np.arange(joint.shape[1]) > 0)
    return Case(case, joint=joint / joint.sum())


_CROP = Case(joint=np.array([[0.3, 0.1], [0.15, 0.45]]), outcomes=np.array([0.0, 8.0]))

CONDITIONAL_MEANS = MODEL.exercise(
    "conditional_means",
    [Part("the means", _joint_cases, [_CROP])],
    [
        Mistake(
            "Never divides by the row's chance",
            "Once X is known, only its row is possible, and the row's chances must add up to 1.",
            edit=(" / joint.sum(axis=1)", ""),
        ),
        Mistake(
            "Divides by the number of outcomes",
            "The chances are the weights of this average, so the divisor is their total.",
            edit=("joint.sum(axis=1)", "len(outcomes)"),
        ),
        Mistake(
            "Divides by the chances of Y",
            "A column's total is the chance of one outcome of Y. We are given X, which is a row.",
            edit=("joint @ outcomes / joint.sum(axis=1)", "joint / joint.sum(axis=0) @ outcomes"),
        ),
    ],
    variations=[_rare_row],
)


def _dynamics_cases(rng: np.random.Generator, ending: bool) -> Iterator[Case]:
    def outcomes(states: int, count: int) -> list[tuple]:
        chances, rewards = _chances(rng, count).tolist(), inputs.values(rng, count).tolist()
        next_states = rng.integers(states, size=count).tolist()
        ends = [ending and k == count // 2 for k in range(count)]
        return list(zip(chances, next_states, rewards, ends))

    for states, actions in ((1, 1), (1, 2), (2, 1), (3, 2)):
        # The first list is long enough to repeat a next state, and the others have 1 to 3 items.
        counts = 1 + np.arange(states * actions).reshape(states, actions) % 3
        counts[0, 0] = states + 2
        yield Case(dynamics=[[outcomes(states, n) for n in row] for row in counts.tolist()])


_THREE_ITEMS = Case(dynamics=[[[(0.25, 0, 4, False), (0.25, 0, 0, False), (0.5, 0, 2, True)]]])

MODEL_ARRAYS = MODEL.exercise(
    "model_arrays",
    [
        Part("tasks that never end", partial(_dynamics_cases, ending=False)),
        Part("steps that terminate", partial(_dynamics_cases, ending=True), [_THREE_ITEMS]),
    ],
    [
        Mistake(
            "Keeps only the last way to reach a state",
            "Several items can lead to the same next state, and their chances add up.",
            edit=("next_state] += chance", "next_state] = chance"),
        ),
        Mistake(
            "Keeps only the last item's reward",
            "The mean reward is a sum, with one term for each item.",
            edit=("rewards[s, a] +=", "rewards[s, a] ="),
        ),
        Mistake(
            "Adds the rewards without their chances",
            "In a mean, each reward counts in proportion to how likely it is.",
            edit=("chance * reward", "reward"),
        ),
        Mistake(
            "Goes on after termination",
            "An item that terminates still names a next state, but nothing follows from there.",
            edit=("if not terminated", "if True"),
        ),
        Mistake(
            "Drops the reward of a step that terminates",
            "The last step is paid like any other. On the lake it is the only one that pays.",
            edit=("chance * reward", "chance * reward * (not terminated)"),
        ),
    ],
)


def _table_cases(rng: np.random.Generator) -> Iterator[Case]:
    for states, actions in _SIZES:
        yield Case(_task(rng, states, actions), v=inputs.values(rng, states))


LOOK_AHEAD = MODEL.exercise(
    "look_ahead",
    [Part("the action values", _table_cases, [Case(_FIELD, v=np.array([6.0, 2.0]))])],
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Discounts the reward too",
            "The first reward comes at once. Only what follows it has to wait a step.",
            edit=("rewards + gamma * (onward @ v)", "gamma * (rewards + onward @ v)"),
        ),
        Mistake(
            "Uses the value of the state that it leaves",
            "The sum runs over the states that the action can lead to, each with its own value.",
            edit=("onward @ v", "onward.sum(axis=2) * v[:, None]"),
        ),
        Mistake(
            "Weights the reward by the chance of going on",
            "The array already holds the mean reward, which is paid even if the step terminates.",
            edit=("return rewards", "return onward.sum(axis=2) * rewards"),
        ),
    ],
    variations=_EDGES,
)


def _policy_cases(rng: np.random.Generator, sure: bool) -> Iterator[Case]:
    for states, actions in _SIZES:
        chosen = np.eye(actions)[(1 + rng.permutation(states)) % actions]
        policy = chosen if sure else _chances(rng, actions, states)
        yield Case(_task(rng, states, actions), policy=policy)


_ALWAYS_HARVEST = Case(_FIELD, policy=np.array([[1.0, 0.0], [1.0, 0.0]]))

SOLVE_BELLMAN = MODEL.exercise(
    "solve_bellman",
    [
        Part("deterministic policies", partial(_policy_cases, sure=True), [_ALWAYS_HARVEST]),
        Part("policies that choose at random", partial(_policy_cases, sure=False)),
    ],
    [
        replace(slips.NO_DISCOUNT, edit=("gamma * moves", "moves")),
        Mistake(
            "Transposes the matrix of moves",
            "A state's value depends on where it leads, so each row belongs to the state left.",
            edit=("gamma * moves", "gamma * moves.T"),
        ),
        Mistake(
            "Subtracts from 1, not from the identity matrix",
            "NumPy takes the number 1 for a matrix full of ones, which mixes all the states.",
            edit=("np.eye(len(moves))", "1"),
        ),
        Mistake(
            "Moves a term across without changing its sign",
            "The next state's value then counts against a state, where it should add to it.",
            edit=("- gamma", "+ gamma"),
        ),
        Mistake(
            "Gives all actions the same weight",
            "That evaluates the uniform policy. Each action counts as often as π takes it.",
            edit=[
                ("(policy * rewards).sum", "rewards.mean"),
                ("(policy[:, :, None] * onward).sum", "onward.mean"),
            ],
        ),
    ],
    variations=_EDGES,
)


def _improvement_cases(rng: np.random.Generator) -> Iterator[Case]:
    for states, actions in (*_SIZES, (6, 4)):
        q = inputs.values(rng, states, actions)
        yield Case(q=q, policy=(q.argmax(axis=1) + rng.permutation(states) + 1) % actions)
    # Rivals that tie with the present action, lead by a rounding error, and lead by a little.
    for lead in (0.0, 1e-12, 2e-6):
        value = inputs.number(rng)
        yield Case(q=np.array([[value + lead, value - 1, value]]), policy=np.array([2]))
    yield Case(q=np.array([[value - 1, value, value]]), policy=np.array([0]))


def _improved(**case: Any) -> Indices:
    return Indices(MODEL["improved_policy"](**case).tolist())


_THREE_ROWS = Case(q=np.array([[6.0, 3.0], [2.0, 3.0], [5.0, 5.0]]), policy=np.array([0, 0, 1]))

IMPROVED_POLICY = MODEL.exercise(
    "improved_policy",
    [Part("the new policy", _improvement_cases, [_THREE_ROWS])],
    [
        Mistake(
            "Switches between actions that tie",
            "A change should mean a real gain. That is how policy iteration knows when to stop.",
            edit=("gains > 1e-9", "gains >= 0"),
        ),
        Mistake(
            "Switches for a rounding error",
            "Equally good actions can differ in their last digits, and take turns for ever.",
            edit=("gains > 1e-9", "gains > 0"),
        ),
        Mistake(
            "Returns the best value, not the best action",
            "A policy holds the numbers of actions. Their values only decide which.",
            edit=("q.argmax(axis=1)", "q.max(axis=1)"),
        ),
    ],
    expect=_improved,
    variations=[inputs.negative("q")],
)

_STOP = "(improved == policy).all()"
_STOPPING_EARLY = [
    Mistake(
        "Improves only once",
        "The new policy has new values, for which other actions may be better still.",
        edit=[
            ("while True", "for again in (True, False)"),
            (_STOP, "not again"),
        ],
    ),
    Mistake(
        "Stops as soon as one state keeps its action",
        "The policy is optimal only when no state at all can be improved.",
        edit=(_STOP, "(improved == policy).any()"),
    ),
]


def _iteration_cases(rng: np.random.Generator) -> Iterator[Case]:
    def draw(states: int, actions: int) -> Case:
        return Case(_task(rng, states, actions), policy=rng.integers(actions, size=states))

    def needs_several_rounds(case: Case) -> bool:
        answers = [MODEL["policy_iteration"], *MODEL.wrong("policy_iteration", _STOPPING_EARLY)]
        totals = [answer(**case)[1].sum() for answer in answers]
        return bool(np.diff(np.sort(totals)).min() > 0.05)

    for size in _SIZES:
        yield draw(*size)
    yield inputs.first(lambda: Case(draw(4, 3), gamma=0.9), needs_several_rounds)
    # Along a corridor that pays at its far end, each round teaches only one more state.
    onward, rewards = np.zeros((6, 2, 6)), np.zeros((6, 2))
    onward[:, 1], rewards[:, 0], rewards[-1, 1] = np.eye(6, k=1), 0.5, rng.integers(5, 10)
    yield Case(policy=np.zeros(6, int), rewards=rewards, onward=onward, gamma=0.9)


def _twin_actions(case: Case) -> Case:
    """Make the first two actions the same, so that they tie."""
    twins = [0, 0, *range(2, case["rewards"].shape[1])]
    return Case(case, rewards=case["rewards"][:, twins], onward=case["onward"][:, twins])


def _optimum(policy: np.ndarray, **task: Any) -> tuple[list[OneOf], np.ndarray]:
    v = MODEL["policy_iteration"](policy, **task)[1]
    q = MODEL["look_ahead"](v, **task)
    return [OneOf(np.flatnonzero(row > row.max() - 1e-4).tolist()) for row in q], v


POLICY_ITERATION = MODEL.exercise(
    "policy_iteration",
    [Part("the optimum", _iteration_cases, [Case(_FIELD, policy=np.array([0, 0]))])],
    [
        *_STOPPING_EARLY,
        Mistake(
            "Is greedy for the rewards alone",
            "An action is worth its reward plus the value of where it leads.",
            edit=("look_ahead(v, rewards, onward, gamma=gamma)", "rewards"),
        ),
    ],
    expect=_optimum,
    variations=[*_EDGES, _twin_actions],
)


def _sweep_cases(rng: np.random.Generator) -> Iterator[Case]:
    for case, sweeps in zip(_table_cases(rng), (1, 2, 0, 1, 2, 5)):
        yield Case(case, sweeps=sweeps)


_SWEEP = "look_ahead(v, rewards, onward, gamma=gamma).max(axis=1)"

VALUE_ITERATION = MODEL.exercise(
    "value_iteration",
    [Part("the table", _sweep_cases, [Case(_FIELD, v=np.zeros(2), sweeps=2)])],
    [
        Mistake(
            "Takes two separate maxima",
            "That collects the reward of one action and the future of another. One action must "
            "earn both.",
            edit=(_SWEEP, "rewards.max(axis=1) + gamma * (onward @ v).max(axis=1)"),
        ),
        Mistake(
            "Averages over the actions",
            "That evaluates the uniform policy. Value iteration takes the best action.",
            edit=(".max(", ".mean("),
        ),
        Mistake(
            "Uses new values within a sweep",
            "That converges too, but here every state is updated from the same old table.",
            edit=(
                f"v = {_SWEEP}",
                f"v = v.copy()\n        for s in range(len(v)):\n            v[s] = {_SWEEP}[s]",
            ),
        ),
        Mistake(
            "Starts from zeros",
            "The limit is the same, but after a few sweeps the starting table still matters.",
            edit=("    for _ in", "    v = np.zeros(len(v))\n    for _ in"),
        ),
    ],
    variations=[*_EDGES, at(gamma=0.9, sweeps=40)],
)

EXERCISES = [
    CONDITIONAL_MEANS,
    MODEL_ARRAYS,
    LOOK_AHEAD,
    SOLVE_BELLMAN,
    IMPROVED_POLICY,
    POLICY_ITERATION,
    VALUE_ITERATION,
]
