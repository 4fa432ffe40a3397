"""Episodes, and the targets that every method builds from them."""

from collections.abc import Sequence

import numpy as np

from mfrl_utils.engine.generator import Random
from mfrl_utils.engine.jit import allocation_free, jitable
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.reference.policies import sample_action


@allocation_free
def one_step_target(reward: float, next_value: float, terminated: bool, gamma: float) -> float:
    """Return R + γ · next_value. Termination drops the second term; a time limit does not."""
    return reward if terminated else reward + gamma * next_value


@jitable
def discounted_returns(rewards: Sequence[float] | np.ndarray, gamma: float) -> np.ndarray:
    """Return G_t for each step of an episode, where `rewards[t]` is R_{t+1}.

    >>> discounted_returns([1, 2, 4], 0.5)
    array([3., 4., 4.])
    """
    returns, tail = np.empty(len(rewards)), 0.0
    for t in range(len(rewards) - 1, -1, -1):
        tail = returns[t] = rewards[t] + gamma * tail
    return returns


def sample_episode(
    env: GymStepper, policy: np.ndarray, rng: Random
) -> tuple[list[int], list[int], list[float], bool]:
    """Follow π(a|s) for one episode. Return S_0..S_T, A_0..A_{T-1}, R_1..R_T and `terminated`."""
    states, actions, rewards = [env.reset()], [], []
    while True:
        action = sample_action(policy[states[-1]], rng)
        state, reward, terminated, truncated = env.step(action)
        states.append(state)
        actions.append(action)
        rewards.append(reward)
        if terminated or truncated:
            return states, actions, rewards, terminated
