"""The exercises on n-step returns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes
from mfrl_utils.checks.cases import Case, Script
from mfrl_utils.engine.rates import Rate, constant
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.exercises.lambda_returns import episodes as recorded
from mfrl_utils.reference import lambda_returns as library
from mfrl_utils.reference.returns import discounted_returns, sample_episode


def n_step_return(
    v: np.ndarray,
    states: np.ndarray,
    rewards: np.ndarray,
    t: int,
    *,
    n: int,
    gamma: float,
    terminated: bool,
) -> float:
    next_values = [v[state] for state in states[1:]]
    return library.n_step_returns(rewards, next_values, terminated, gamma, n)[t]


def _windows(*shapes: tuple[int, int, int]) -> Cases:
    """Each shape is (T, t, n), and is tried with both endings."""
    return lambda rng: (
        recorded.episode(rng, length, terminated, t=t, n=n)
        for length, t, n in shapes
        for terminated in (True, False)
    )


def _recombined(name: str, why: str, combine: Callable[..., float]) -> Mistake:
    """Return a mistake that puts the window's rewards and its bootstrap together wrongly."""

    def act(**case: Any) -> float:
        window = case["rewards"][case["t"] :][: case["n"]]
        paid = discounted_returns(window, case["gamma"])[0]
        tail = n_step_return(**case) - paid
        return combine(paid=paid, tail=tail, window=window, k=len(window), **case)

    return Mistake(name, why, act)


_RETURN_MISTAKES = [
    *recorded.target_slips(n_step_return),
    recorded.bootstraps_early(n_step_return),
    recorded.gives_the_error(n_step_return),
    _recombined(
        "Discounts the bootstrap only once",
        "The estimate stands for rewards that lie a whole window away, so it needs one factor γ "
        "for every step in the window.",
        lambda paid, tail, k, gamma, **_: paid + tail / gamma ** (k - 1),
    ),
    _recombined(
        "Discounts a short window as if it were full",
        "When a time limit cuts the window short, the last state is fewer than n steps away.",
        lambda paid, tail, k, n, gamma, **_: paid + tail * gamma ** (n - k),
    ),
    _recombined(
        "Counts the discount from the episode's start",
        "A return is seen from step t, so its first reward counts in full however late it comes.",
        lambda paid, tail, t, gamma, **_: gamma**t * paid + tail,
    ),
    _recombined(
        "Discounts the first reward",
        "The powers of γ on the rewards start at 0, not at 1.",
        lambda paid, tail, gamma, **_: gamma * paid + tail,
    ),
    _recombined(
        "Adds the rewards undiscounted",
        "Only the bootstrap is discounted, so the target estimates no single discounted value.",
        lambda tail, window, **_: window.sum() + tail,
    ),
    _recombined(
        "Never bootstraps in an episode that terminates",
        "The flag describes the episode's last state. A window that stops before that state "
        "still has a future to estimate.",
        lambda paid, tail, terminated, **_: paid if terminated else paid + tail,
    ),
    Mistake(
        "Masks the last reward",
        "Termination removes the value of what follows, not the reward for the step itself. In "
        "many tasks that reward is the only one.",
        altered(
            n_step_return,
            rewards=lambda c: np.append(
                c["rewards"][:-1], c["rewards"][-1] * (not c["terminated"])
            ),
        ),
    ),
]


def expected_n_step_return(
    v: np.ndarray, transitions: np.ndarray, mean_rewards: np.ndarray, *, n: int, gamma: float
) -> np.ndarray:
    for _ in range(n):
        v = mean_rewards + gamma * (transitions @ v)
    return v


def _chain_cases(rng: np.random.Generator) -> Iterator[Case]:
    lopsided = np.array([[1, 6, 0, 2], [0, 2, 5, 0], [3, 0, 0, 7], [4, 1, 2, 1]]) / 10
    for size, n in [(2, 1), (2, 2), (3, 3), (4, 5)]:
        order = rng.permutation(size)
        yield Case(
            v=recorded.table(rng)[:size],
            transitions=lopsided[order][:, order],
            mean_rewards=inputs.values(rng, size),
            n=n,
            **recorded.rates(rng, "gamma"),
        )


def _first_reward_only(
    v: np.ndarray, transitions: np.ndarray, mean_rewards: np.ndarray, n: int, gamma: float
) -> np.ndarray:
    return mean_rewards + np.linalg.matrix_power(gamma * transitions, n) @ v


_OPERATOR_MISTAKES = [
    slips.no_discount(expected_n_step_return),
    Mistake(
        "Backs up only once",
        "Each backup must start from the result of the one before, or the look-ahead never gets "
        "past one step.",
        altered(expected_n_step_return, n=1),
    ),
    Mistake(
        "Reads the transitions backwards",
        "A row holds the chances of where a state leads. This averages over where it came from.",
        altered(expected_n_step_return, transitions=lambda case: case["transitions"].T),
    ),
    Mistake(
        "Counts only the first reward",
        "The estimate is carried n steps, but the rewards on the way there are missing.",
        _first_reward_only,
    ),
]


def n_step_td(
    env: gym.Env,
    policy: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    n: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    return _learn(library.n_step_td_update, **locals())


def _learn(update: Callable[..., None], **case: Any) -> np.ndarray:
    v, env = np.array(case["v"], dtype=float), GymStepper(case["env"])
    policy, rng = np.eye(max(case["policy"]) + 1)[case["policy"]], np.random.default_rng(0)
    for _ in range(case["episodes"]):
        states, _actions, rewards, terminated = sample_episode(env, policy, rng)
        update(v, states, rewards, terminated, constant(case["alpha"]), case["gamma"], case["n"])
    return v


def _faulty_learner(
    name: str,
    why: str,
    times: Callable[[int, int], range] = lambda length, n: range(length),
    frozen: bool = False,
) -> Mistake:
    """Return n-step TD that updates at `times(T, n)`, perhaps with targets from an old table."""

    def update(
        v: np.ndarray, states: Any, rewards: Any, ended: bool, alpha: Rate, gamma: float, n: int
    ) -> None:
        source = v.copy() if frozen else v
        for t in times(len(rewards), n):
            target = n_step_return(source, states, rewards, t, n=n, gamma=gamma, terminated=ended)
            v[states[t]] += alpha.scale * (target - v[states[t]])

    return Mistake(name, why, partial(_learn, update))


def _scripts(*shapes: tuple[int, Episodes]) -> Cases:
    """Each shape is n, and the length and ending of each episode."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for n, endings in shapes:
            served = [
                inputs.along(rng, rng.permutation(4)[recorded.ROUTE[: length + 1]], ending)
                for length, ending in endings
            ]
            yield Case(
                env=Script(4, 4, served),
                policy=rng.permutation(4),
                v=recorded.table(rng),
                episodes=len(served),
                n=n,
                **recorded.rates(rng, "alpha", "gamma"),
            )

    return cases


_LEARNER_MISTAKES = [
    slips.no_discount(n_step_td),
    slips.no_step_size(n_step_td),
    slips.wrong_direction(n_step_td),
    *slips.ending_slips(n_step_td),
    _faulty_learner(
        "Skips the short windows at the end",
        "The last n − 1 states never get a full window, but they still need their updates. They "
        "are the ones nearest to the final reward.",
        lambda length, n: range(length - n + 1),
    ),
    _faulty_learner(
        "Windows do not overlap",
        "Only every n-th step gets an update. The window should slide along one step at a time.",
        lambda length, n: range(0, length, n),
    ),
    _faulty_learner(
        "Updates from the last step backwards",
        "That is a different algorithm, and one that cannot learn until the episode is over.",
        lambda length, n: range(length - 1, -1, -1),
    ),
    _faulty_learner(
        "Bootstraps from an old table",
        "Each target should read the table as the updates before it have left it.",
        frozen=True,
    ),
]


def update_from_td_errors(
    estimate: float, td_errors: np.ndarray, *, n: int, alpha: float, gamma: float
) -> float:
    return estimate + alpha * discounted_returns(td_errors[:n], gamma)[0]


def _error_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, n in [(2, 1), (4, 3), (2, 2), (3, 5)]:
        estimate, errors = inputs.number(rng), inputs.values(rng, length)
        yield Case(
            estimate=estimate, td_errors=errors, n=n, **recorded.rates(rng, "alpha", "gamma")
        )


_ERROR_MISTAKES = [
    slips.no_discount(update_from_td_errors),
    slips.no_step_size(update_from_td_errors),
    Mistake(
        "Takes the error for a target",
        "The estimate is subtracted twice, so even a perfect one is pulled towards 0.",
        lambda **case: update_from_td_errors(**case) - case["alpha"] * case["estimate"],
    ),
    Mistake(
        "Returns the increment alone",
        "The increment is a correction to the estimate, and cannot take its place.",
        altered(update_from_td_errors, estimate=0.0),
    ),
]

EXERCISES = [
    Exercise(
        n_step_return,
        "What lies between TD and Monte Carlo?",
        [
            Part(
                "windows that stop before the end",
                _windows((2, 0, 1), (4, 1, 2), (7, 2, 4)),
                [Case(recorded.ON_PAPER, t=0, n=2, terminated=True)],
            ),
            Part(
                "windows that reach the end",
                _windows((1, 0, 1), (3, 1, 2), (3, 2, 3), (4, 0, 9)),
                [Case(recorded.ON_PAPER, t=1, n=5, terminated=False)],
            ),
        ],
        _RETURN_MISTAKES,
    ),
    Exercise(
        expected_n_step_return,
        "Why is a longer look-ahead less biased?",
        [Part("the expected return", _chain_cases)],
        _OPERATOR_MISTAKES,
    ),
    Exercise(
        n_step_td,
        "How do we learn from n-step returns?",
        [
            Part(
                "episodes that terminate",
                _scripts(
                    (1, [(2, TERMINATED)]),
                    (2, [(7, TERMINATED)]),
                    (3, [(6, TERMINATED), (2, TERMINATED), (3, TERMINATED)]),
                ),
            ),
            Part(
                "time limits",
                _scripts((2, [(3, TRUNCATED)]), (3, [(5, TRUNCATED), (4, BOTH), (1, TRUNCATED)])),
            ),
        ],
        _LEARNER_MISTAKES,
    ),
    Exercise(
        update_from_td_errors,
        "How is an n-step error made of TD errors?",
        [Part("the mended update", _error_cases)],
        _ERROR_MISTAKES,
    ),
]
