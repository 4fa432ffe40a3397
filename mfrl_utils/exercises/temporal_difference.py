"""The exercises of the temporal-difference lesson."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Lookup, Script
from mfrl_utils.engine.play import play
from mfrl_utils.reference.temporal_difference import td_errors, td_zero

MODEL = model_answers("temporal_difference")


def _visit_cases(per_step: str, *rates: str) -> Cases:
    """Give tables and routes, with revisits and an unvisited state, and one number per step."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for route in ([0], [0, 1, 0], [2, 0, 0, 1, 2, 0]):
            case = Case(v=inputs.values(rng, 4), states=rng.permutation(4)[route])
            case[per_step] = inputs.values(rng, len(route))
            yield Case(case, **inputs.rates(rng, *rates))

    return cases


_THREE_VISITS = Case(
    v=np.array([0.0, 4.0]),
    states=np.array([0, 1, 0]),
    returns=np.array([8.0, 0.0, 6.0]),
    alpha=0.25,
)

CONSTANT_ALPHA_UPDATE = MODEL.exercise(
    "constant_alpha_update",
    [Part("the update", _visit_cases("returns", "alpha"), [_THREE_VISITS])],
    [
        *slips.STEP_SIZE,
        Mistake(
            "Works backwards through the episode",
            "With a constant step size the latest update weighs most, so the order matters when a "
            "state is revisited. This exercise goes forwards in time.",
            edit=("states, returns)", "states[::-1], returns[::-1])"),
        ),
        Mistake(
            "Uses first visits only",
            "This is the every-visit rule: a state that occurs twice is updated twice.",
            edit=("zip(states, returns)", "dict(zip(states[::-1], returns[::-1])).items()"),
        ),
        Mistake(
            "Keeps only the last visit",
            "Assigning through an index array writes to a repeated index once, so the earlier "
            "visits are lost.",
            edit=("zip(states, returns)", "[(states, returns)]"),
        ),
        Mistake(
            "Adds the return, not the error",
            "Unless the estimate is subtracted, it grows with every visit and never settles.",
            edit=(" - v[state]", ""),
        ),
    ],
    variations=[at(alpha=1.0), inputs.whole("returns")],
)


def _episode_part(name: str, terminated: bool) -> Part:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        # The longer routes end on a state that they have already met.
        for route in ([0, 1], [0, 1, 2, 1], [2, 0, 0, 3, 1, 3, 2]):
            yield Case(
                v=inputs.values(rng, 4),
                states=rng.permutation(4)[route],
                rewards=inputs.values(rng, len(route) - 1),
                **inputs.rates(rng, "gamma"),
                terminated=terminated,
            )

    v, states, rewards = np.array([2.0, 4.0]), np.array([0, 1, 1]), np.array([1.0, 3.0])
    example = Case(v=v, states=states, rewards=rewards, gamma=0.5, terminated=terminated)
    return Part(name, cases, [example])


EPISODE_TD_ERRORS = MODEL.exercise(
    "episode_td_errors",
    [
        _episode_part("episodes that terminate", True),
        _episode_part("episodes cut off by a time limit", False),
    ],
    [
        slips.NO_DISCOUNT,
        replace(slips.IGNORES_TERMINATION, edit=("if terminated", "if False")),
        replace(
            slips.LIMIT_AS_TERMINAL,
            why="An episode that was only cut off still had rewards to come, and the estimate of "
            "its last state stands for them.",
            edit=("if terminated", "if True"),
        ),
        Mistake(
            "Drops the next value on every step",
            "The flag describes the last step alone. Every earlier step has a next state.",
            edit=("next_values[-1]", "next_values[:]"),
        ),
        Mistake(
            "Erases the last observation's entry",
            "The last observation can also be an ordinary state earlier in the episode, and there "
            "its estimate counts.",
            edit=(
                "next_values[-1] = 0",
                "v = v.copy(); v[states[-1]] = 0; next_values = v[states[1:]]",
            ),
        ),
        Mistake(
            "Returns the targets",
            "An error is a target measured against the estimate of the state that was left.",
            edit=(" - v[states[:-1]]", ""),
        ),
        Mistake(
            "Subtracts the wrong way round",
            "A TD error is positive when the step turned out better than the estimate foresaw.",
            edit=(
                "rewards + gamma * next_values - v[states[:-1]]",
                "v[states[:-1]] - rewards - gamma * next_values",
            ),
        ),
    ],
    expect=td_errors,
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _sum_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps in (1, 3, 7):
        yield Case(td_errors=inputs.values(rng, steps), **inputs.rates(rng, "gamma"))


PARTIAL_TD_SUMS = MODEL.exercise(
    "partial_td_sums",
    [Part("the sums", _sum_cases, [Case(td_errors=np.array([1.0, -1.0, 4.0]), gamma=0.5)])],
    [
        replace(slips.NO_DISCOUNT, edit=("weights * ", "")),
        Mistake(
            "Discounts the first error",
            "Every power of γ is one too high. The first step's error counts in full.",
            edit=("weights * ", "gamma * weights * "),
        ),
        Mistake(
            "Returns the terms, not their sums",
            "Each entry should include all the terms before it.",
            edit=("np.cumsum", ""),
        ),
        Mistake(
            "Discounts the earlier errors",
            "Shrinking the running total gives the newest error full weight. Seen from the start "
            "of the episode, it is the later errors that count for less.",
            edit=("np.cumsum(weights * td_errors)", "np.cumsum(td_errors / weights) * weights"),
        ),
    ],
    variations=[at(gamma=1.0)],
)

_THREE_ERRORS = Case(v=np.zeros(3), states=np.arange(3), td_errors=np.ones(3), alpha=1.0, gamma=0.9)

MC_UPDATE_FROM_TD_ERRORS = MODEL.exercise(
    "mc_update_from_td_errors",
    [Part("the update", _visit_cases("td_errors", "alpha", "gamma"), [_THREE_ERRORS])],
    [
        Mistake(
            "Counts the discount from the start of the episode",
            "A visit's own TD error counts in full, however late in the episode it comes. "
            "Otherwise the states that come late hardly learn.",
            edit=("(j - t)", "j"),
        ),
        Mistake(
            "Adds the TD errors without discounting",
            "The estimates in between cancel only if each later error is discounted once more.",
            edit=("gamma ** (j - t) * ", ""),
        ),
        Mistake(
            "Uses each visit's own TD error only",
            "That is a one-step update. The Monte Carlo error holds all the later TD errors too.",
            edit=("len(td_errors)", "t + 1"),
        ),
        slips.NO_STEP_SIZE,
    ],
    variations=[at(gamma=1.0)],
)


def _mdp_cases(rng: np.random.Generator) -> Iterator[Case]:
    for states, actions in ((2, 2), (3, 2), (2, 3), (3, 3)):
        # No row is uniform, and every action has a chance of terminating.
        shares = [0.2, 0.8] if actions == 2 else [0.1, 0.3, 0.6]
        yield Case(
            v=inputs.values(rng, states),
            policy=rng.permuted(np.tile(shares, (states, 1)), axis=1),
            onward=rng.integers(1, 7, (states, actions, states)) / 20,
            rewards=inputs.values(rng, states, actions),
            **inputs.rates(rng, "gamma"),
        )


def _deterministic(case: Case) -> Case:
    """Make the policy and every move certain."""
    policy, onward = (np.eye(3)[case[name].argmax(axis=-1)] for name in ("policy", "onward"))
    return Case(case, policy=policy, onward=onward)


_ONE_STATE = Case(
    v=np.array([4.0]),
    policy=np.array([[0.25, 0.75]]),
    onward=np.array([[[0.5], [0.0]]]),
    rewards=np.array([[1.0, 6.0]]),
    gamma=0.5,
)

BELLMAN_ERRORS = MODEL.exercise(
    "bellman_errors",
    [Part("the errors", _mdp_cases, [_ONE_STATE])],
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Ignores the policy",
            "The actions were averaged equally. Each counts as often as the policy takes it.",
            edit=("(policy * expected_targets).sum", "expected_targets.mean"),
        ),
        Mistake(
            "Adds up the actions without weights",
            "An expectation weights each action by its probability, so the weights add up to 1.",
            edit=("policy * ", ""),
        ),
        Mistake(
            "Leaves out the next state's value",
            "The expected target holds the reward and the discounted estimate of what follows it.",
            edit=(" + gamma * (onward @ v)", ""),
        ),
        Mistake(
            "Returns the backup, not the error",
            "The error is the gap between the expected target and the present estimate.",
            edit=(" - v", ""),
        ),
        Mistake(
            "Weights the reward by the chance of going on",
            "A step that terminates is paid too, and the expected rewards already include it.",
            edit=(
                "rewards + gamma * (onward @ v)",
                "(onward * (rewards[..., None] + gamma * v)).sum(axis=2)",
            ),
        ),
    ],
    variations=[at(gamma=1.0), _deterministic, inputs.whole_rewards],
)


def _learner_cases(*scripts: Sequence[tuple[list[int], Ending]]) -> Cases:
    """Give a case for each list of (route, ending). Each state has an action of its own."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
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

    return cases


def _td_zero(env: Script, policy: Lookup, v: np.ndarray, **arguments: Any) -> np.ndarray:
    return play(td_zero, env, v, policy=policy.table, **arguments)


_ENDED = [([0, 1, 1, 0, 2, 1], TERMINATED), ([2, 0, 1, 0], TERMINATED)]
_LIMITED = [([0, 1, 0, 2], TRUNCATED), ([1, 2, 0], BOTH), ([2, 2, 1, 0], TRUNCATED)]

TD_PREDICTION = MODEL.exercise(
    "td_prediction",
    [
        Part("episodes that terminate", _learner_cases([([0, 1, 2], TERMINATED)], _ENDED)),
        Part("time limits", _learner_cases([([0, 1], TRUNCATED)], _LIMITED)),
    ],
    [
        *slips.endings(),
        slips.NO_DISCOUNT,
        *slips.STEP_SIZE,
        Mistake(
            "Never moves on to the next state",
            "Every action is chosen for the start state, and every update lands on it.",
            edit=("state = next_state", "next_state = state"),
        ),
        Mistake(
            "Updates the next state",
            "A step is evidence about the state that it left, not the one that it reached.",
            edit=("v[state] +=", "v[next_state] +="),
        ),
        Mistake(
            "Holds the estimates fixed during an episode",
            "TD(0) is online: each step's error uses the table as the step before it left it.",
            edit=[
                ("env.reset()", "env.reset(); old = v.copy()"),
                ("* v[next_state]", "* old[next_state]"),
                ("- v[state]", "- old[state]"),
            ],
        ),
        Mistake(
            "Starts each episode from the first table",
            "Only the last episode leaves a mark. What is learned must carry over.",
            edit=[("v = v.copy()", "first = v"), ("env.reset()", "env.reset(); v = first.copy()")],
        ),
    ],
    expect=_td_zero,
    variations=[at(gamma=1.0), inputs.whole_rewards],
)

# Steps as (state, next state, terminated). They repeat, and states differ in how often they occur.
_SHORT = [(0, 1, False), (0, 1, False), (0, 1, True), (1, 0, True), (1, 0, False)]
_LONG = [*_SHORT, (0, 2, False), (2, 2, False), (2, 1, False), (2, 0, True), (1, 1, True)]
# No step starts from state 2 or 3, though one leads to state 2, as at a time limit.
_GAPPED = [*_SHORT, (1, 2, False), (0, 0, False)]
# It terminates so seldom that a hundred sweeps do not reach its values.
_SLOW = [*[(0, 0, False)] * 20, (0, 1, False), (1, 0, False), (1, 1, True)]

_FOUR_STEPS = Case(
    states=np.array([0, 0, 1, 0]),
    rewards=np.array([1.0, 3.0, 4.0, 2.0]),
    next_states=np.array([1, 1, 1, 0]),
    terminated=np.array([False, False, True, True]),
)


def _batch(rng: np.random.Generator, steps: list[tuple[int, int, bool]], n_states: int) -> Case:
    """Return these steps in a random order, with states renamed and rewards drawn."""
    names, (states, next_states, ends) = rng.permutation(n_states), rng.permutation(steps).T
    return Case(
        states=names[states],
        rewards=inputs.values(rng, len(steps)),
        next_states=names[next_states],
        terminated=ends.astype(bool),
    )


def _sweep_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps, size in ((_SHORT, 2), (_LONG, 3), (_GAPPED, 4)):
        rates = inputs.rates(rng, "alpha", "gamma")
        yield Case(v=inputs.values(rng, size), **_batch(rng, steps, size), **rates)


BATCH_TD_SWEEP = MODEL.exercise(
    "batch_td_sweep",
    [
        Part(
            "the sweep",
            _sweep_cases,
            [Case(_FOUR_STEPS, v=np.array([1.0, 2.0]), alpha=0.1, gamma=0.5)],
        )
    ],
    [
        slips.NO_DISCOUNT,
        slips.NO_STEP_SIZE,
        replace(
            slips.IGNORES_TERMINATION,
            why="A step that terminates leads nowhere, whatever observation is recorded as its "
            "next state.",
            edit=("reward if ended else ", ""),
        ),
        Mistake(
            "Updates the table during the sweep",
            "The result then depends on the order of the steps. In a batch update every error "
            "comes from the table as it was before the sweep.",
            edit=("updated = v.copy()", "updated = v = v.copy()"),
        ),
        Mistake(
            "Keeps only each state's last step",
            "Assigning through an index array writes to a repeated index once, so the other steps "
            "from that state are lost.",
            edit=("+= alpha", "= v[state] + alpha"),
        ),
        Mistake(
            "Averages each state's errors",
            "That settles on the same values in the end, but this sweep adds the errors up.",
            edit=("alpha * ", "alpha / np.sum(states == state) * "),
        ),
    ],
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _model_parts(example: Case, *rates: str) -> list[Part]:
    def cases(rng: np.random.Generator, batches: list[tuple[list, int]]) -> Iterator[Case]:
        for steps, size in batches:
            case = Case(_batch(rng, steps, size), n_states=size, **inputs.rates(rng, *rates))
            # Rewards of one sign cannot cancel, and so hide an iteration that stopped early.
            yield inputs.with_rewards(case, np.abs) if steps is _SLOW else case

    full, gapped = [(_SHORT, 2), (_LONG, 3), (_SLOW, 2)], [(_GAPPED, 3), (_GAPPED, 4)]
    return [
        Part("batches with steps from every state", partial(cases, batches=full), [example]),
        Part("batches that miss some states", partial(cases, batches=gapped)),
    ]


FIT_MODEL = MODEL.exercise(
    "fit_model",
    _model_parts(Case(_FOUR_STEPS, n_states=2)),
    [
        Mistake(
            "Counts a terminal step as a move",
            "A step that terminates leads nowhere, whatever observation is recorded as its next "
            "state.",
            edit=("if not ended", "if True"),
        ),
        Mistake(
            "Makes each row add up to 1",
            "What a row lacks is the chance of terminating. Without it the model never ends.",
            edit=("counts[:, None]", "moves.sum(axis=1)[:, None].clip(1)"),
        ),
        Mistake(
            "Divides by the size of the whole batch",
            "The model is conditional on the state, so only the steps from that state count.",
            edit=("counts[state] += 1", "counts += 1"),
        ),
        Mistake(
            "Divides by zero for a state with no steps",
            "The NaN would spread to every value solved from the model. Such a state gets zeros.",
            edit=("np.maximum(counts, 1)", "counts"),
        ),
        Mistake(
            "Counts a repeated move once",
            "How often a move occurs is the evidence for its probability. A set, or an assignment "
            "through index arrays, drops the repeats.",
            edit=("next_state] += 1", "next_state] = 1"),
        ),
    ],
    variations=[inputs.whole_rewards],
)

CERTAINTY_EQUIVALENCE = MODEL.exercise(
    "certainty_equivalence",
    _model_parts(Case(_FOUR_STEPS, n_states=2, gamma=0.75), "gamma"),
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Returns the mean rewards",
            "A value also holds everything that the model expects after the first step.",
            edit=(" - gamma * onward", ""),
        ),
        Mistake(
            "Subtracts the next value",
            "A term changes sign when it crosses to the other side of the Bellman equation.",
            edit=("- gamma", "+ gamma"),
        ),
        Mistake(
            "Reads the model backwards",
            "A state's value depends on where it leads, which is its row, and not on the states "
            "that lead to it.",
            edit=("* onward", "* onward.T"),
        ),
    ],
    variations=[at(gamma=1.0), inputs.whole_rewards],
)

EXERCISES = [
    CONSTANT_ALPHA_UPDATE,
    EPISODE_TD_ERRORS,
    PARTIAL_TD_SUMS,
    MC_UPDATE_FROM_TD_ERRORS,
    BELLMAN_ERRORS,
    TD_PREDICTION,
    BATCH_TD_SWEEP,
    FIT_MODEL,
    CERTAINTY_EQUIVALENCE,
]
