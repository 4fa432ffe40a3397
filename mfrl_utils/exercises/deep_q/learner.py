"""Exercises on the replay buffer, and on a whole learner that uses one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes
from mfrl_utils.checks.cases import Case, Lookup
from mfrl_utils.reference.policies import greatest
from mfrl_utils.reference.returns import one_step_target

REPLAY = "Why keep old transitions?"
TARGET_NETWORK = "How can we hold the target still?"


def replay_append(buffer: list[Any], transition: Any, *, capacity: int) -> list[Any]:
    return [*buffer, transition][-capacity:]


def _buffer_cases(rng: np.random.Generator) -> Iterator[Case]:
    shapes = (0, 2, 0), (1, 1, 0), (2, 3, 1), (3, 3, 0), (4, 4, 1), (2, 5, 0)
    for stored, capacity, repeats in shapes:
        states = rng.permutation(9).tolist()
        steps = [(s, s % 2, inputs.number(rng), (s + 1) % 9, s % 3 == 0) for s in states]
        transition = steps[1 if repeats else stored]
        yield Case(buffer=steps[:stored], transition=transition, capacity=capacity)


BUFFER = Exercise(
    replay_append,
    REPLAY,
    [Part("the buffer", _buffer_cases)],
    [
        Mistake(
            "Drops repeated transitions",
            "A buffer is a list, not a set. How often an outcome appears is all that tells the "
            "learner how likely it is.",
            lambda **c: c["buffer"] if c["transition"] in c["buffer"] else replay_append(**c),
        ),
        Mistake(
            "Keeps the oldest transitions",
            "A full buffer then never changes, so the learner sees only its first attempts.",
            lambda buffer, transition, capacity: [*buffer, transition][:capacity],
        ),
        Mistake(
            "Goes over its capacity",
            "The new transition counts too. When the buffer is full, the oldest must make way.",
            altered(replay_append, capacity=10**6),
        ),
    ],
)


def linear_dqn(
    env: gym.Env,
    policy: Callable[[int], int],
    features: np.ndarray,
    weights: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    capacity: int,
    target_every: int,
) -> np.ndarray:
    return _learn(**locals())


def _learn(
    env: gym.Env,
    policy: Callable[[int], int],
    features: np.ndarray,
    weights: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    capacity: int,
    target_every: int,
    slip: str = "",
) -> np.ndarray:
    frozen, steps = weights, 0
    buffer: list[Any] = []
    for _ in range(episodes):
        state, ended = env.reset()[0], False
        steps = 0 if slip == "recounts" else steps
        buffer = [] if slip == "empties" else buffer
        while not ended:
            action = policy(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            transition = state, action, reward, next_state, terminated
            buffer, change = replay_append(buffer, transition, capacity=capacity), 0.0 * weights
            for s, a, r, after, terminal in buffer:
                target = one_step_target(r, greatest(frozen @ features[after]), terminal, gamma)
                change[a] += (target - weights[a] @ features[s]) * features[s]
            weights = weights + alpha * change / (1 if slip == "sums" else len(buffer))
            steps += 1
            if steps % target_every == 0 or (slip == "shares" and steps > target_every):
                frozen = weights
            state, ended = next_state, terminated or truncated
    return weights


def _learner_cases(*settings: tuple[Episodes, int, int]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for episodes, capacity, target_every in settings:
            yield Case(
                env=inputs.script(rng, episodes, states=4),
                policy=Lookup(rng.permutation([0, 1, 0, 1]).tolist()),
                # Short feature vectors keep every step size stable.
                features=rng.integers(2, 8, (4, 3)) * rng.choice([-1, 1], (4, 3)) / 10,
                weights=inputs.values(rng, 2, 3),
                episodes=len(episodes),
                **inputs.rates(rng, "alpha", "gamma"),
                capacity=capacity,
                target_every=target_every,
            )

    return cases


_TWO = [(4, TERMINATED), (5, TERMINATED)]

WHOLE = Exercise(
    linear_dqn,
    TARGET_NETWORK,
    [
        Part("a buffer of one", _learner_cases(([(2, TERMINATED)], 1, 1), (_TWO, 1, 1))),
        Part("a longer buffer", _learner_cases(([(3, TERMINATED)], 2, 1), (_TWO, 4, 1))),
        Part("a frozen copy", _learner_cases(([(5, TERMINATED)], 1, 2), (_TWO * 2, 3, 5))),
        Part(
            "time limits",
            _learner_cases(
                ([(1, TRUNCATED)], 1, 1), ([(3, TRUNCATED), (2, BOTH), (3, TRUNCATED)], 1, 1)
            ),
        ),
    ],
    [
        slips.no_discount(linear_dqn),
        slips.no_step_size(linear_dqn),
        slips.wrong_direction(linear_dqn),
        *slips.ending_slips(linear_dqn),
        Mistake(
            "Takes its targets from the online weights",
            "The frozen copy is unused, or is the same array as the weights, or is refreshed at "
            "every step. The targets then move with each update.",
            altered(linear_dqn, target_every=1),
        ),
        Mistake(
            "Never refreshes the frozen copy",
            "The targets then bootstrap from the starting weights for ever.",
            altered(linear_dqn, target_every=10**6),
        ),
        Mistake(
            "Shares the weights after the first refresh",
            "Assignment gives one array a second name. From then on, an update in place changes "
            "the target network too.",
            partial(_learn, slip="shares"),
        ),
        Mistake(
            "Counts steps afresh in each episode",
            "The count runs on across episodes. Otherwise short episodes never reach a refresh.",
            partial(_learn, slip="recounts"),
        ),
        Mistake(
            "Empties the buffer between episodes",
            "Mixing transitions from many episodes is what the buffer is for.",
            partial(_learn, slip="empties"),
        ),
        Mistake(
            "Learns from the newest transition only",
            "Every transition in the buffer takes part in each update.",
            altered(linear_dqn, capacity=1),
        ),
        Mistake(
            "Sums over the batch",
            "The step follows the mean over the buffer, or it would grow as the buffer fills.",
            partial(_learn, slip="sums"),
        ),
    ],
)
