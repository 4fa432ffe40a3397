"""Playing one run of a library learner in plain Python, with no compiler."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.rates import constant
from mfrl_utils.engine.stepping import GymStepper


def play(
    learn: Callable[..., Any],
    env: gym.Env,
    table: ArrayLike,
    *,
    rng: Any = None,
    choose: Callable[[int, np.ndarray], int] | None = None,
    watch: Callable[[int, np.ndarray], None] | None = None,
    **arguments: Any,
) -> np.ndarray:
    """Return what `learn(env, **arguments)`, such as `sarsa`, makes of a copy of `table`."""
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
    def __init__(self, env: gym.Env, rng: Any, choose: Any, watch: Any) -> None:
        super().__init__(env)
        self.rng, self.choose, self.watch = rng, choose, watch
        self.draws: list[float] = []

    def run(self, learner: Any, table: Any, plan: Any, constants: Any) -> Any:
        self.table, work, env = table, learner[1](table), GymStepper(self.env)
        visits, self.actions = np.zeros((plan.states, plan.actions)), plan.actions
        for alpha, self.epsilon in zip(plan.alphas, plan.epsilons):
            rate = constant(alpha)._replace(power=plan.alpha_power, visits=visits)
            learner[0](env, self, table, work, rate, self, *constants)
        return table

    def peek(self, state: int, action: int) -> float:
        return self.epsilon

    def visit(self, state: int, action: int) -> float:
        if self.choose:
            self.draws = [(self.choose(state, self.table) + 0.5) / self.actions, 0.0]
            return 1.0
        if self.watch:
            self.watch(state, self.table)
        return self.epsilon

    def random(self) -> float:
        return self.draws.pop() if self.draws else self.rng.random()
