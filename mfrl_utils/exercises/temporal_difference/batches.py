"""Exercises on a fixed batch of steps."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case

REPLAYING = "Where do the two methods settle on a fixed batch?"
MODEL = "Which model does batch TD believe in?"

Model = tuple[np.ndarray, np.ndarray]

# Steps as (state, next state, terminated). They repeat, and states differ in how often they occur.
_SHORT = [(0, 1, False), (0, 1, False), (0, 1, True), (1, 0, True), (1, 0, False)]
_LONG = [*_SHORT, (0, 2, False), (2, 2, False), (2, 1, False), (2, 0, True), (1, 1, True)]
# No step starts from state 2 or 3, though one leads to state 2, as at a time limit.
_GAPPED = [*_SHORT, (1, 2, False), (0, 0, False)]

_ON_PAPER = Case(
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


def _ignores_termination(reference: Callable[..., Any], name: str) -> Mistake:
    return Mistake(
        name,
        "A step that terminates leads nowhere, whatever observation is recorded as its next state.",
        altered(reference, terminated=lambda case: np.zeros_like(case["terminated"])),
    )


def batch_td_sweep(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
    *,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    errors = rewards + gamma * np.where(terminated, 0.0, v[next_states]) - v[states]
    return v + alpha * np.bincount(states, errors, len(v))


def _sweep_cases(rng: np.random.Generator) -> Iterator[Case]:
    for steps, size in ((_SHORT, 2), (_LONG, 3), (_GAPPED, 4)):
        rates = inputs.rates(rng, "alpha", "gamma")
        yield Case(v=inputs.values(rng, size), **_batch(rng, steps, size), **rates)


def _sweep_step(case: dict[str, Any], k: int, v: np.ndarray) -> np.ndarray:
    """Return `v` after a sweep over step k alone."""
    step = (case[name][[k]] for name in _ON_PAPER)
    return batch_td_sweep(v, *step, alpha=case["alpha"], gamma=case["gamma"])


def _one_at_a_time(**case: Any) -> np.ndarray:
    v = case["v"]
    for k in range(len(case["states"])):
        v = _sweep_step(case, k, v)
    return v


def _last_step_wins(**case: Any) -> np.ndarray:
    v = case["v"].copy()
    for k, state in enumerate(case["states"]):
        v[state] = _sweep_step(case, k, case["v"])[state]
    return v


def _visits(case: dict[str, Any], n_states: int) -> np.ndarray:
    return np.bincount(case["states"], minlength=n_states)


SWEEP = Exercise(
    batch_td_sweep,
    REPLAYING,
    parts=[
        Part(
            "the sweep",
            _sweep_cases,
            [Case(v=np.array([1.0, 2.0]), **_ON_PAPER, alpha=0.1, gamma=0.5)],
        )
    ],
    mistakes=[
        slips.no_discount(batch_td_sweep),
        slips.no_step_size(batch_td_sweep),
        _ignores_termination(batch_td_sweep, "Bootstraps after termination"),
        Mistake(
            "Updates the table during the sweep",
            "The result then depends on the order of the steps. In a batch update every error "
            "comes from the table as it was before the sweep.",
            _one_at_a_time,
        ),
        Mistake(
            "Keeps only each state's last step",
            "Assigning through an index array writes to a repeated index once, so the other "
            "steps from that state are lost.",
            _last_step_wins,
        ),
        Mistake(
            "Averages each state's errors",
            "That settles on the same values in the end, but this sweep adds the errors up.",
            altered(
                batch_td_sweep,
                alpha=lambda case: case["alpha"] / _visits(case, len(case["v"])).clip(1),
            ),
        ),
    ],
)


def _totals(
    states: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
    n_states: int,
) -> Model:
    moves = np.zeros((n_states, n_states))
    np.add.at(moves, (states, next_states), np.logical_not(terminated))
    return moves, np.bincount(states, rewards, n_states)


def fit_model(
    states: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
    *,
    n_states: int,
) -> Model:
    moves, paid = _totals(states, rewards, next_states, terminated, n_states)
    visits = np.bincount(states, minlength=n_states).clip(1)
    return moves / visits[:, None], paid / visits


def _model_cases(
    rng: np.random.Generator, gaps: bool, rates: tuple[str, ...] = ()
) -> Iterator[Case]:
    for steps, size in ((_GAPPED, 3), (_GAPPED, 4)) if gaps else ((_SHORT, 2), (_LONG, 3)):
        yield Case(**_batch(rng, steps, size), n_states=size, **inputs.rates(rng, *rates))


def _model_parts(example: Case, *rates: str) -> list[Part]:
    cases = partial(_model_cases, rates=rates)
    return [
        Part("batches with steps from every state", partial(cases, gaps=False), [example]),
        Part("batches that miss some states", partial(cases, gaps=True)),
    ]


def _divided_by(divisor: Callable[[dict[str, Any]], np.ndarray]) -> Callable[..., Model]:
    def act(**case: Any) -> Model:
        moves, paid = _totals(**case)
        return moves / divisor(case)[:, None], paid / divisor(case)

    return act


def _rows_scaled_to_one(**case: Any) -> Model:
    onward, mean_rewards = fit_model(**case)
    return onward / onward.sum(axis=1, keepdims=True).clip(1e-9), mean_rewards


def _repeats_dropped(**case: Any) -> Model:
    moves = _totals(**case)[0].clip(max=1)
    return moves / _visits(case, len(moves)).clip(1)[:, None], fit_model(**case)[1]


FIT_MODEL = Exercise(
    fit_model,
    MODEL,
    parts=_model_parts(Case(**_ON_PAPER, n_states=2)),
    mistakes=[
        _ignores_termination(fit_model, "Counts a terminal step as a move"),
        Mistake(
            "Makes each row add up to 1",
            "What a row lacks is the chance of terminating. Without it the model never ends.",
            _rows_scaled_to_one,
        ),
        Mistake(
            "Divides by the size of the whole batch",
            "The model is conditional on the state, so only the steps from that state count.",
            _divided_by(lambda case: np.full(case["n_states"], len(case["states"]))),
        ),
        Mistake(
            "Divides by zero for a state with no steps",
            "The NaN would spread to every value solved from the model. Such a state gets zeros.",
            _divided_by(lambda case: _visits(case, case["n_states"])),
        ),
        Mistake(
            "Counts a repeated move once",
            "How often a move occurs is the evidence for its probability. A set, or an assignment "
            "through index arrays, drops the repeats.",
            _repeats_dropped,
        ),
    ],
)


def certainty_equivalence(
    states: np.ndarray,
    rewards: np.ndarray,
    next_states: np.ndarray,
    terminated: np.ndarray,
    *,
    n_states: int,
    gamma: float,
) -> np.ndarray:
    onward, mean_rewards = fit_model(states, rewards, next_states, terminated, n_states=n_states)
    return np.linalg.solve(np.eye(n_states) - gamma * onward, mean_rewards)


def _moves_reversed(gamma: float, **batch: Any) -> np.ndarray:
    onward, mean_rewards = fit_model(**batch)
    return np.linalg.solve(np.eye(len(onward)) - gamma * onward.T, mean_rewards)


CERTAINTY_EQUIVALENCE = Exercise(
    certainty_equivalence,
    MODEL,
    parts=_model_parts(Case(**_ON_PAPER, n_states=2, gamma=0.75), "gamma"),
    mistakes=[
        slips.no_discount(certainty_equivalence),
        Mistake(
            "Returns the mean rewards",
            "A value also holds everything that the model expects after the first step.",
            altered(certainty_equivalence, gamma=0.0),
        ),
        Mistake(
            "Subtracts the next value",
            "A term changes sign when it crosses to the other side of the Bellman equation.",
            altered(certainty_equivalence, gamma=lambda case: -case["gamma"]),
        ),
        Mistake(
            "Reads the model backwards",
            "A state's value depends on where it leads, which is its row, and not on the states "
            "that lead to it.",
            _moves_reversed,
        ),
    ],
)
