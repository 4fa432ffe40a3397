"""Playing a public learner on a scripted case, in plain Python and with no compiler."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.generator import Random
from mfrl_utils.engine.learner import Learner
from mfrl_utils.engine.loop import Plan, Runs
from mfrl_utils.engine.python_runs import each_episode, run_episode
from mfrl_utils.engine.rates import Rate
from mfrl_utils.engine.stepping import GymStepper

Choose = Callable[[int, np.ndarray], int]
Watch = Callable[[int, np.ndarray], None]


def play(
    learn: Callable[..., Any],
    env: gym.Env,
    table: ArrayLike,
    *,
    rng: Random | None = None,
    choose: Choose | None = None,
    watch: Watch | None = None,
    **arguments: Any,
) -> np.ndarray:
    """Return what a public tabular learner, such as `sarsa`, makes of a copy of `table`.

    Args:
        learn: The learner, which is given `env` and the other `arguments`, such as `episodes`.
        rng: What it draws its choices from.
        choose: If given, `choose(state, table)` picks every action in its place.
        watch: If given, `watch(state, table)` is called before each ε-greedy choice that it makes.
    """
    wrapped = InPython(env, rng or random.Random(0), choose, watch)
    result = learn(wrapped, initial=table, **arguments)
    return (result.q if hasattr(result, "q") else result.v)[0]


def play_recorded(
    learn: Callable[..., Any],
    v: ArrayLike,
    states: Sequence[int] | np.ndarray,
    rewards: Sequence[float] | np.ndarray,
    terminated: bool,
    **arguments: Any,
) -> np.ndarray:
    """Return what a prediction learner makes of `v` from one episode: S_0..S_T and R_1..R_T."""
    env = _Recorded(np.shape(v)[0], states, rewards, terminated)
    return play(learn, env, v, episodes=1, **arguments)


class _Recorded(gym.Env):
    def __init__(self, size: int, states: Any, rewards: Any, terminated: bool) -> None:
        self.observation_space, self.action_space = gym.spaces.Discrete(size), _ONE_ACTION
        self.states, self.rewards, self.terminated, self.t = states, rewards, terminated, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        return self.states[0], {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.t += 1
        last = self.t == len(self.rewards)
        return self.states[self.t], self.rewards[self.t - 1], last and self.terminated, last, {}


_ONE_ACTION: gym.Space = gym.spaces.Discrete(1)


class InPython(gym.Wrapper):
    """Marks an environment on which the engine is to play in Python, for `play`."""

    def __init__(
        self, env: gym.Env, rng: Random, choose: Choose | None, watch: Watch | None
    ) -> None:
        super().__init__(env)
        self.rng, self.choose, self.watch = rng, choose, watch

    def play_run(self, learner: Learner[Any], plan: Plan, runs: Runs) -> None:
        """Play the first of the runs, changing only its table, its counts and its memory."""
        if choose := self.choose:
            learner = replace(learner, act=lambda agent, state: choose(state, agent.table))
        env = GymStepper(self.env)
        for agent in each_episode(learner, plan, runs, 0, self.rng):
            if self.watch:
                watched: Any = _Watched(agent.epsilon, self.watch, agent.table)
                agent = agent._replace(epsilon=watched)
            run_episode(learner, agent, env, plan.limit)


class _Watched:
    """Stands in for the rate ε, which a learner visits once for each choice."""

    def __init__(self, rate: Rate, watch: Watch, table: np.ndarray) -> None:
        self.rate, self.watch, self.table = rate, watch, table
        self.peek, self.latest = rate.peek, rate.latest

    def visit(self, state: int) -> float:
        self.watch(state, self.table)
        return self.rate.visit(state)
