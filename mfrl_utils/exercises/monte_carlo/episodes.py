"""Playing one episode, and adding up its rewards."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending
from mfrl_utils.checks.cases import Case, Lookup, Script
from mfrl_utils.reference.returns import discounted_returns

Policy = Callable[[int], int]
Episode = tuple[np.ndarray, np.ndarray]
STATES, ACTIONS = 5, 3


def returns_to_go(rewards: np.ndarray, *, gamma: float) -> np.ndarray:
    return discounted_returns(rewards, gamma)


def episode_return(rewards: np.ndarray, *, gamma: float) -> float:
    return float(discounted_returns(rewards, gamma)[:1].sum())


def _reward_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length in (1, 3, 4, 7):
        yield Case(rewards=inputs.values(rng, length), **inputs.rates(rng, "gamma"))
    for gamma in (0.0, 1.0):
        yield Case(rewards=inputs.values(rng, 4), gamma=gamma)


def _return_slips(reference: Callable[..., Any]) -> list[Mistake]:
    return [
        slips.no_discount(reference),
        Mistake(
            "Discounts the first reward",
            "Every power of γ is one too high. The reward that comes next counts in full.",
            altered(reference, rewards=lambda case: case["gamma"] * case["rewards"]),
        ),
        Mistake(
            "Drops the last reward",
            "The step that ends an episode also pays, and in many games it is the only one to.",
            altered(reference, rewards=lambda case: np.append(case["rewards"][:-1], 0)),
        ),
    ]


_ON_PAPER = [Case(rewards=np.array([1.0, 2.0, 8.0]), gamma=0.5)]

EPISODE_RETURN = Exercise(
    episode_return,
    "What is a state worth?",
    parts=[Part("the return", _reward_cases, _ON_PAPER)],
    mistakes=[
        *_return_slips(episode_return),
        Mistake(
            "Discounts in the wrong direction",
            "The last reward counts in full and the first counts least. It is the distant "
            "rewards that should fade.",
            altered(episode_return, rewards=lambda case: case["rewards"][::-1]),
        ),
        Mistake(
            "Discounts every reward once",
            "The weight must shrink by a further factor γ with each step of delay.",
            lambda rewards, gamma: gamma * rewards.sum(),
        ),
    ],
)

RETURNS_TO_GO = Exercise(
    returns_to_go,
    "How can one episode teach us about many states?",
    parts=[Part("the returns", _reward_cases, _ON_PAPER)],
    mistakes=[
        *_return_slips(returns_to_go),
        Mistake(
            "Adds up past rewards",
            "Each entry holds the rewards up to its step. A state's value is about what follows.",
            lambda rewards, gamma: discounted_returns(rewards[::-1], gamma)[::-1],
        ),
        Mistake(
            "Lists the returns backwards",
            "The numbers are right, but the last step's comes first, so each would be credited "
            "to the wrong state.",
            lambda rewards, gamma: discounted_returns(rewards, gamma)[::-1],
        ),
        Mistake(
            "Counts the discount from the start of the episode",
            "The powers of γ restart at each step. Otherwise a state would seem to be worth less "
            "merely because it was reached late.",
            lambda rewards, gamma: discounted_returns(
                rewards * gamma ** np.arange(len(rewards)), 1
            ),
        ),
        Mistake(
            "Starts one reward late",
            "Entry t of the rewards is already R_{t+1}, the first reward of G_t.",
            altered(returns_to_go, rewards=lambda case: np.append(case["rewards"][1:], 0)),
        ),
    ],
)


def _play(
    env: gym.Env, policy: Policy, moves: bool = True, swapped: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return S_0..S_T and R_1..R_T, or what a mistaken loop would record for them."""
    states: list[Any] = [env.reset()[0]]
    rewards: list[Any] = []
    while True:
        state, reward, terminated, truncated, _ = env.step(policy(states[-1]))
        if swapped:
            state, reward = reward, state
        states.append(state if moves else states[0])
        rewards.append(reward)
        if terminated or truncated:
            return np.array(states), np.array(rewards)


def play_episode(env: gym.Env, policy: Policy) -> Episode:
    return _recording(slice(-1))(env, policy)


def _recording(kept: slice, **faults: bool) -> Callable[..., Episode]:
    def act(env: gym.Env, policy: Policy) -> Episode:
        states, rewards = _play(env, policy, **faults)
        return states[kept], rewards

    return act


def routes(rng: np.random.Generator, *episodes: tuple[Sequence[int], Ending]) -> Case:
    """Return an `env` that follows the routes S_0..S_T, with states renamed, and a `policy`."""
    names = rng.permutation(STATES)
    served = [inputs.along(rng, names[list(route)], ending) for route, ending in episodes]
    # The routes' states 0, 1 and 2 get different actions, so acting on a stale state shows.
    actions = rng.permutation(ACTIONS)[np.argsort(names) % ACTIONS]
    return Case(env=Script(STATES, ACTIONS, served), policy=Lookup(actions))


def _play_cases(*endings: Ending) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for ending in endings:
            yield routes(rng, ([0, 1], ending))
            yield routes(rng, ([0, 1, 1, 2, 0, 3], ending))

    return cases


PLAY_EPISODE = Exercise(
    play_episode,
    "How do we collect experience?",
    parts=[
        Part("episodes that terminate", _play_cases(TERMINATED)),
        Part("time limits", _play_cases(TRUNCATED, BOTH)),
    ],
    mistakes=[
        slips.ignores_time_limit(play_episode),
        Mistake(
            "Plays on after termination",
            "Either flag ends the episode, and the environment must not be stepped again.",
            slips.misreading(play_episode, lambda terminated, truncated: (False, truncated)),
        ),
        Mistake(
            "Keeps the last observation",
            "No action is taken there and no reward follows, so it has no place in the states.",
            _recording(slice(None)),
        ),
        Mistake(
            "Records the state after each step",
            "The start is lost, and each reward is paired with the state that it led to. It "
            "belongs with the state in which the action was chosen.",
            _recording(slice(1, None)),
        ),
        Mistake(
            "Never moves to the next state",
            "Every action is chosen for the start state. The observation that a step returns "
            "must become the current state.",
            _recording(slice(-1), moves=False),
        ),
        Mistake(
            "Swaps the observation and the reward",
            "A Gymnasium step returns the observation first and the reward second.",
            _recording(slice(-1), swapped=True),
        ),
    ],
)
