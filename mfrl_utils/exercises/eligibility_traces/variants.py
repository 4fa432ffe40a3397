"""The lesson's algorithms with one detail wrong. With no detail changed, they are right."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.exercises.eligibility_traces.answers import recording
from mfrl_utils.reference.returns import one_step_target


@dataclass(frozen=True)
class Variant:
    """Each method takes the arguments of the exercise that it gets wrong."""

    visited: Callable[[float, float, float], float] | None = None
    """The visited state's new trace, from its old one, γλ and α."""
    others_fade: bool = True
    shares_error: bool = True
    trace_first: bool = True
    frozen: bool = False
    clears: Callable[[bool, bool], bool] = lambda terminated, truncated: True
    """Whether traces are cleared after an episode that ends in this way."""

    def trace(
        self, traces: np.ndarray, state: int, gamma: float, lam: float, alpha: float = 0.0
    ) -> np.ndarray:
        decay = gamma * lam
        new = traces * (decay if self.others_fade else 1.0)
        visited = self.visited or (lambda old, decay, alpha: (1 - alpha) * decay * old + 1)
        new[state] = visited(traces[state], decay, alpha)
        return new

    def history(self, states: np.ndarray, n_states: int, gamma: float, lam: float) -> np.ndarray:
        rows = [np.zeros(n_states)]
        for state in states:
            rows.append(self.trace(rows[-1], state, gamma, lam))
        return np.array(rows[1:])

    def step(
        self,
        v: np.ndarray,
        traces: np.ndarray,
        state: int,
        reward: float,
        next_state: int,
        alpha: float,
        gamma: float,
        lam: float,
        terminated: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        td_error = one_step_target(reward, v[next_state], terminated, gamma) - v[state]
        new = self.trace(traces, state, gamma, lam)
        shares = new if self.trace_first else traces
        if not self.shares_error:
            shares = shares * (np.arange(len(v)) == state)
        return v + alpha * td_error * shares, new

    def play(
        self, env: gym.Env, policy: np.ndarray, v: np.ndarray, episodes: int, **rates: float
    ) -> np.ndarray:
        traces = np.zeros(len(v))
        for _ in range(episodes):
            state, start = env.reset()[0], v
            terminated = truncated = False
            while not (terminated or truncated):
                following, reward, terminated, truncated, _ = env.step(policy[state])
                seen = start if self.frozen else v
                moved, traces = self.step(
                    seen, traces, state, float(reward), following, **rates, terminated=terminated
                )
                v, state = v + (moved - seen), following
            traces = traces * (not self.clears(terminated, truncated))
        return v

    def replay(
        self, v: np.ndarray, states: np.ndarray, rewards: np.ndarray, terminated: bool, **rates: Any
    ) -> np.ndarray:
        env = recording(len(v), states, rewards, terminated)
        return self.play(env, np.zeros(len(v), int), v, 1, **rates)


def true_online(
    *, dutch: bool = True, corrects: bool = True, old_error: bool = True, saves_first: bool = True
) -> Callable[..., np.ndarray]:
    """Return true online TD(λ) on a recorded episode, less the ingredients that are turned off."""

    def update(
        v: np.ndarray,
        states: np.ndarray,
        rewards: np.ndarray,
        alpha: float,
        gamma: float,
        lam: float,
        terminated: bool,
    ) -> np.ndarray:
        traces, old = np.zeros(len(v)), v[states[0]]
        for t, (state, reward, following) in enumerate(zip(states, rewards, states[1:])):
            target = one_step_target(
                reward, v[following], terminated and t == len(rewards) - 1, gamma
            )
            traces = Variant().trace(traces, state, gamma, lam, alpha * dutch)
            new = v + alpha * (target - (old if old_error else v[state])) * traces
            new[state] -= corrects * alpha * (v[state] - old)
            v, old = new, (v if saves_first else new)[following]
        return v

    return update
