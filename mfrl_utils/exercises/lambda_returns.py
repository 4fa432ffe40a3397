"""The exercises of the lesson on n-step returns and λ-returns."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Script
from mfrl_utils.engine.play import play, play_recorded
from mfrl_utils.reference import lambda_returns as library
from mfrl_utils.reference.returns import discounted_returns

MODEL = model_answers("lambda_returns")

_ROUTE = [0, 1, 0, 2, 1, 1, 0, 2]
"""Revisits states after one, two and three steps, and ends in states that were met earlier."""
_SMALL_EPISODE = Case(
    v=np.array([4.0, 8.0, 16.0]),
    states=np.array([0, 1, 2, 1]),
    rewards=np.array([1.0, 2.0, 4.0]),
    gamma=0.5,
)
# Powers of γ stay large enough for a slip in the last term to show, and no two rates coincide.
_PERCENTAGES = {"gamma": (70, 91), "lam": (53, 68), "alpha": (15, 30)}


def _rates(rng: np.random.Generator, *names: str) -> dict[str, float]:
    return {name: int(rng.integers(*_PERCENTAGES[name])) / 100 for name in names}


def _table(rng: np.random.Generator) -> np.ndarray:
    """Return values for four states, of both signs, and at least 0.5 from 0 and from each other."""
    return rng.permutation(np.array([-30, -15, 10, 25]) + rng.integers(11, size=4)) / 10


def _episode(
    rng: np.random.Generator, length: int, terminated: bool, *rates: str, **more: Any
) -> Case:
    states = rng.permutation(4)[_ROUTE[: length + 1]]
    case = Case(v=_table(rng), states=states, rewards=inputs.values(rng, length))
    return Case(case, **_rates(rng, "gamma", *rates), terminated=terminated, **more)


_LIMIT_AS_TERMINAL = replace(
    slips.LIMIT_AS_TERMINAL,
    why="When a time limit ends the episode, its last state still has value, and the target must "
    "include it.",
    edit=("terminated=terminated", "terminated=True"),
)
_PASSES_ON_WRONGLY = [
    replace(slips.NO_DISCOUNT, edit=("gamma=gamma", "gamma=1")),
    replace(slips.IGNORES_TERMINATION, edit=("terminated=terminated", "terminated=False")),
    _LIMIT_AS_TERMINAL,
]

_BOOTSTRAPS_EARLY = Mistake(
    "Bootstraps from one state too early",
    "The estimate must stand for what comes after the last reward used. The state before that "
    "reward already counts it.",
    edit=("states[t + k]", "states[t + k - 1]"),
)
_GIVES_THE_ERROR = Mistake(
    "Gives the error, not the return",
    "The result is the return minus the state's own estimate. An update that takes it for a target "
    "subtracts that estimate twice.",
    edit=("total = ", "total = -v[states[t]] + "),
)


def _window_cases(*shapes: tuple[int, int, int]) -> Cases:
    """Each shape is (T, t, n), and is tried with both endings."""
    return lambda rng: (
        _episode(rng, length, terminated, t=t, n=n)
        for length, t, n in shapes
        for terminated in (True, False)
    )


def _n_step_return(v: np.ndarray, states: np.ndarray, t: int, **episode: Any) -> float:
    return library.n_step_returns(next_values=v[states[1:]], **episode)[t]


N_STEP_RETURN = MODEL.exercise(
    "n_step_return",
    [
        Part(
            "windows that stop before the end",
            # In (4, 0, 1), the window stops in a state that shares the last one's number.
            _window_cases((2, 0, 1), (4, 0, 1), (4, 1, 2), (7, 2, 4)),
            [Case(_SMALL_EPISODE, t=0, n=2, terminated=True)],
        ),
        Part(
            "windows that reach the end",
            _window_cases((1, 0, 1), (3, 1, 2), (3, 2, 3), (4, 0, 9)),
            [Case(_SMALL_EPISODE, t=1, n=5, terminated=False)],
        ),
    ],
    [
        replace(slips.NO_DISCOUNT, edit=[("gamma**i * ", ""), ("gamma**k * ", "")]),
        replace(slips.IGNORES_TERMINATION, edit=("if terminated and", "if False and")),
        replace(_LIMIT_AS_TERMINAL, edit=("if terminated and", "if")),
        _BOOTSTRAPS_EARLY,
        _GIVES_THE_ERROR,
        Mistake(
            "Discounts the bootstrap only once",
            "The estimate stands for rewards that lie a whole window away, so it needs one factor "
            "γ for every step in the window.",
            edit=("gamma**k", "gamma"),
        ),
        Mistake(
            "Discounts a short window as if it were full",
            "When a time limit cuts the window short, the last state is fewer than n steps away.",
            edit=("gamma**k", "gamma**n"),
        ),
        Mistake(
            "Counts the discount from the episode's start",
            "A return is seen from step t, so its first reward counts in full however late it "
            "comes.",
            edit=("gamma**i", "gamma ** (t + i)"),
        ),
        Mistake(
            "Discounts the first reward",
            "The powers of γ on the rewards start at 0, not at 1.",
            edit=("gamma**i", "gamma ** (i + 1)"),
        ),
        Mistake(
            "Adds the rewards undiscounted",
            "Only the bootstrap is discounted, so the target estimates no single discounted value.",
            edit=("gamma**i * ", ""),
        ),
        Mistake(
            "Never bootstraps in an episode that terminates",
            "The flag describes the episode's last state. A window that stops before that state "
            "still has a future to estimate.",
            edit=(" and t + k == len(rewards)", ""),
        ),
        Mistake(
            "Masks the last reward",
            "Termination removes the value of what follows, not the reward for the step itself. In "
            "many tasks that reward is the only one.",
            edit=("return total\n", "return total - gamma ** (k - 1) * rewards[-1]\n"),
        ),
    ],
    expect=_n_step_return,
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _chain_cases(rng: np.random.Generator) -> Iterator[Case]:
    lopsided = np.array([[1, 6, 0, 2], [0, 2, 5, 0], [3, 0, 0, 7], [4, 1, 2, 1]]) / 10
    for size, n in [(2, 1), (2, 2), (3, 3), (4, 5)]:
        order = rng.permutation(size)
        yield Case(
            v=_table(rng)[:size],
            transitions=lopsided[order][:, order],
            mean_rewards=inputs.values(rng, size),
            n=n,
            **_rates(rng, "gamma"),
        )


EXPECTED_N_STEP_RETURN = MODEL.exercise(
    "expected_n_step_return",
    [Part("the expected return", _chain_cases)],
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Backs up only once",
            "Each backup must start from the result of the one before, or the look-ahead never "
            "gets past one step.",
            edit=("range(n)", "range(1)"),
        ),
        Mistake(
            "Reads the transitions backwards",
            "A row holds the chances of where a state leads. This averages over where it came "
            "from.",
            edit=("transitions @ v", "v @ transitions"),
        ),
        Mistake(
            "Counts only the first reward",
            "The estimate is carried n steps, but the rewards on the way there are missing.",
            edit=[("= mean_rewards +", "="), ("return v", "return mean_rewards + v")],
        ),
    ],
    variations=[at(gamma=1.0, n=16), at(transitions=np.eye(4, k=1))],
)


def _learner_cases(*shapes: tuple[int, Episodes]) -> Cases:
    """Each shape is n, and the length and ending of each episode."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for n, endings in shapes:
            served = [
                inputs.along(rng, rng.permutation(4)[_ROUTE[: length + 1]], ending)
                for length, ending in endings
            ]
            case = Case(env=Script(4, 4, served), policy=rng.permutation(4), v=_table(rng))
            yield Case(case, episodes=len(served), n=n, **_rates(rng, "alpha", "gamma"))

    return cases


_ENDED = [(6, TERMINATED), (2, TERMINATED), (3, TERMINATED)]
_LIMITED = [(5, TRUNCATED), (4, BOTH), (1, TRUNCATED)]

N_STEP_TD = MODEL.exercise(
    "n_step_td",
    [
        Part(
            "episodes that terminate",
            _learner_cases((1, [(2, TERMINATED)]), (2, [(7, TERMINATED)]), (3, _ENDED)),
        ),
        Part("time limits", _learner_cases((2, [(3, TRUNCATED)]), (3, _LIMITED))),
    ],
    [
        *slips.endings("=terminated"),
        replace(slips.NO_DISCOUNT, edit=("gamma=gamma", "gamma=1")),
        *slips.STEP_SIZE,
        Mistake(
            "Skips the short windows at the end",
            "The last n − 1 states never get a full window, but they still need their updates. "
            "They are the ones nearest to the final reward.",
            edit=("len(rewards)", "len(rewards) - n + 1"),
        ),
        Mistake(
            "Windows do not overlap",
            "Only every n-th step gets an update. The window should slide along one step at a "
            "time.",
            edit=("len(rewards)", "0, len(rewards), n"),
        ),
        Mistake(
            "Updates from the last step backwards",
            "That is a different algorithm, and one that cannot learn until the episode is over.",
            edit=("range(len(rewards))", "range(len(rewards))[::-1]"),
        ),
        Mistake(
            "Bootstraps from an old table",
            "Each target should read the table as the updates before it have left it.",
            edit=[
                ("        for t in", "        old = v.copy()\n        for t in"),
                ("n_step_return(v,", "n_step_return(old,"),
            ],
        ),
    ],
    expect=lambda env, v, **arguments: play(library.n_step_td, env, v, **arguments),
    variations=[at(gamma=1.0, n=20), inputs.whole_rewards],
)


def _error_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, n in [(2, 1), (4, 3), (2, 2), (3, 5)]:
        estimate, errors = inputs.number(rng), inputs.values(rng, length)
        yield Case(estimate=estimate, td_errors=errors, n=n, **_rates(rng, "alpha", "gamma"))


def _n_step_update(
    estimate: float, td_errors: np.ndarray, n: int, alpha: float, gamma: float
) -> float:
    return estimate + alpha * discounted_returns(td_errors[:n], gamma)[0]


UPDATE_FROM_TD_ERRORS = MODEL.exercise(
    "update_from_td_errors",
    [Part("the mended update", _error_cases)],
    [
        replace(slips.NO_DISCOUNT, edit=("gamma**i * ", "")),
        slips.NO_STEP_SIZE,
        Mistake(
            "Takes the error for a target",
            "The estimate is subtracted twice, so even a perfect one is pulled towards 0.",
            edit=("alpha * error", "alpha * (error - estimate)"),
        ),
        Mistake(
            "Returns the increment alone",
            "The increment is a correction to the estimate, and cannot take its place.",
            edit=("return estimate + ", "return "),
        ),
    ],
    expect=_n_step_update,
    variations=[at(gamma=1.0), at(estimate=0.0)],
)


def _weight_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps in (1, 2, 3, int(rng.integers(4, 9))):
        yield Case(steps=steps, lam=int(rng.integers(550, 950)) / 1000)
    yield from (Case(steps=int(rng.integers(2, 6)), lam=lam) for lam in (0.0, 0.2, 1.0))
    yield from (Case(steps=1, lam=lam) for lam in (0.0, 1.0))


_DROPS_LEFTOVER = Mistake(
    "Drops the leftover weight",
    "The weights add up to less than 1, which shrinks every target towards 0. All the returns that "
    "look beyond the episode's end are the last one, so it gets their weight.",
    edit=("weights[:-1] *=", "weights *="),
)
_DIVIDES = Mistake(
    "Divides by 1 − λ",
    "The powers of λ already add up to more than 1. Dividing makes the total larger still, where "
    "an average needs a total of 1.",
    edit=("*= 1 - lam", "/= 1 - lam"),
)

LAMBDA_WEIGHTS = MODEL.exercise(
    "lambda_weights",
    [Part("the weights", _weight_cases, [Case(steps=3, lam=0.9)])],
    [
        _DROPS_LEFTOVER,
        _DIVIDES,
        Mistake(
            "Starts the powers of λ at 1",
            "Every weight has one factor λ too many, so λ = 0 gives nothing and not TD's target.",
            edit=("np.arange(steps)", "np.arange(1, steps + 1)"),
        ),
        Mistake(
            "Rescales the weights",
            "They add up to 1, but the leftover weight has been shared among all the returns. It "
            "belongs to the last one alone, or λ = 1 is not Monte Carlo.",
            edit=("weights[:-1] *= 1 - lam", "weights /= weights.sum()"),
        ),
    ],
    expect=library.mixture_weights,
)


def _mixture_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, t in [(2, 1), (3, 0), (5, 1)]:
        for terminated in (True, False):
            yield _episode(rng, length, terminated, "lam", t=t)


def _lambda_returns(v: np.ndarray, states: np.ndarray, **episode: Any) -> np.ndarray:
    return library.lambda_returns(next_values=v[states[1:]], **episode)


LAMBDA_RETURN = MODEL.exercise(
    "lambda_return",
    [Part("the λ-return", _mixture_cases, [Case(_SMALL_EPISODE, t=0, lam=0.25, terminated=True)])],
    [
        *_PASSES_ON_WRONGLY,
        replace(_GIVES_THE_ERROR, edit=("@ returns", "@ returns - v[states[t]]")),
        _DROPS_LEFTOVER,
        _DIVIDES,
    ],
    expect=lambda t, **episode: _lambda_returns(**episode)[t],
    variations=[at(lam=0.0), at(lam=1.0), at(gamma=1.0), inputs.whole_rewards],
)


def _share_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shares in ([20], [6, 14], [3, 0, 12, 5], [1, 2, 3, 5, 9]):
        yield Case(weights=rng.permutation(shares) / 20, **_rates(rng, "gamma"))


TD_ERROR_WEIGHTS = MODEL.exercise(
    "td_error_weights",
    [Part("the weights", _share_cases, [Case(weights=np.array([0.5, 0.3, 0.2]), gamma=0.5)])],
    [
        replace(slips.NO_DISCOUNT, edit=("gamma**i * ", "")),
        Mistake(
            "Sums over the wrong triangle",
            "A TD error belongs to the returns that are long enough to reach it, not to those that "
            "stop at or before it.",
            edit=("weights[i:]", "weights[: i + 1]"),
        ),
        Mistake(
            "Leaves out the diagonal",
            "The return that ends with a TD error contains it too. The first TD error is in every "
            "return, so its weight must be 1.",
            edit=("weights[i:]", "weights[i + 1 :]"),
        ),
    ],
    variations=[at(gamma=1.0), at(weights=np.array([0.0, 0.0, 1.0, 0.0]))],
)


def _episode_cases(terminated: bool) -> Cases:
    return lambda rng: (_episode(rng, length, terminated, "lam") for length in (1, 3, 7))


ALL_LAMBDA_RETURNS = MODEL.exercise(
    "all_lambda_returns",
    [
        Part(
            "episodes that terminate",
            _episode_cases(True),
            [Case(_SMALL_EPISODE, lam=0.25, terminated=True)],
        ),
        Part("time limits", _episode_cases(False)),
    ],
    [
        slips.NO_DISCOUNT,
        replace(slips.IGNORES_TERMINATION, edit=("0.0 if terminated else ", "")),
        replace(_LIMIT_AS_TERMINAL, edit=("if terminated", "if True")),
        replace(
            _BOOTSTRAPS_EARLY,
            edit=[("v[states[-1]]", "v[states[-2]]"), ("v[states[t]]", "v[states[t - 1]]")],
        ),
        replace(_GIVES_THE_ERROR, edit=("return np.array", "return -v[states[:-1]] + np.array")),
        Mistake(
            "Swaps λ and 1 − λ",
            "λ is the share of the sampled future, so λ = 0 must give TD's target.",
            edit=[("(1 - lam) * v", "lam * v"), ("+ lam * ", "+ (1 - lam) * ")],
        ),
        Mistake(
            "Drops the leftover weight at a time limit",
            "The last step has only a one-step return, which must get all of the weight. Here the "
            "last state's estimate gets only the share 1 − λ.",
            edit=("else v[", "else (1 - lam) * v["),
        ),
    ],
    expect=_lambda_returns,
    variations=LAMBDA_RETURN.variations,
)


def _update_part(name: str, summed: bool) -> Part:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for length, terminated in [(1, False), (3, True), (6, False), (7, True)]:
            yield _episode(rng, length, terminated, "alpha", "lam", summed=summed)

    example = Case(v=np.zeros(1), states=np.zeros(4, int), rewards=np.ones(3), alpha=0.5)
    return Part(name, cases, [Case(example, gamma=1.0, lam=1.0, terminated=True, summed=summed)])


def _offline_update(summed: bool, **episode: Any) -> np.ndarray:
    update = "summed" if summed else "sequential"
    return play_recorded(library.offline_lambda_return, **episode, update=update)


OFFLINE_LAMBDA_UPDATE = MODEL.exercise(
    "offline_lambda_update",
    [_update_part("sequential updates", False), _update_part("summed updates", True)],
    [
        *_PASSES_ON_WRONGLY,
        *slips.STEP_SIZE,
        Mistake(
            "Always updates sequentially",
            "A summed update measures every error against the table from before the episode.",
            edit=("if summed", "if False"),
        ),
        Mistake(
            "Always sums the updates",
            "A sequential update measures each error against the latest estimate, which is what "
            "stops it overshooting.",
            edit=("if summed", "if True"),
        ),
        Mistake(
            "Recomputes the targets as it goes",
            "That is a third algorithm. Here all targets come from the table as it was before the "
            "episode.",
            edit=(
                "targets[t]",
                "lambda_return(new, states, rewards, t, gamma=gamma, lam=lam, "
                "terminated=terminated)",
            ),
        ),
        Mistake(
            "Keeps one increment per state",
            "Every visit should add its increment. Assigning through an array of indices keeps "
            "only the last one for a state that is repeated.",
            edit=("new[state] += ", "new[state] = estimate + "),
        ),
    ],
    expect=_offline_update,
    variations=[at(lam=0.0), at(lam=1.0), inputs.whole_rewards],
)

EXERCISES = [
    N_STEP_RETURN,
    EXPECTED_N_STEP_RETURN,
    N_STEP_TD,
    UPDATE_FROM_TD_ERRORS,
    LAMBDA_WEIGHTS,
    LAMBDA_RETURN,
    TD_ERROR_WEIGHTS,
    ALL_LAMBDA_RETURNS,
    OFFLINE_LAMBDA_UPDATE,
]
