"""Gradient Monte Carlo and semi-gradient TD(0): regression of a value network on each episode."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import count, fraction, policy_table
from mfrl_utils.engine.jit import allocation_free, compiled
from mfrl_utils.engine.rates import Schedule, expand
from mfrl_utils.engine.runs import MAX_BYTES
from mfrl_utils.engine.threads import run_seeds, share_out
from mfrl_utils.engine.vectors import VectorStepper, feature_count
from mfrl_utils.envs.spaces import action_range, numbering
from mfrl_utils.envs.tabulation import time_limit
from mfrl_utils.reference.deep import network as nets
from mfrl_utils.reference.deep.network import Network, backward, forward
from mfrl_utils.reference.deep.results import ValueNetworks, diverged
from mfrl_utils.reference.policies import sample_action
from mfrl_utils.reference.returns import discounted_returns

Policy = Callable[[Any], int] | ArrayLike | None
LONGEST_EPISODE = 1_000_000
"""With no time limit, an episode of this many steps is taken to be one that cannot end."""


def gradient_mc(
    env: gym.Env,
    policy: Policy = None,
    *,
    episodes: int,
    alpha: Schedule = 0.001,
    gamma: float = 1.0,
    hidden: Sequence[int] = (64,),
    runs: int = 1,
    seed: int | None = None,
) -> ValueNetworks:
    """After each episode, for t = 0, 1, ..., add α (G_t - V(S_t)) ∇V(S_t) to the weights.

    A time limit cuts the returns short, so what is learned is the value of the limited task.

    Args:
        env: Any Gymnasium environment with discrete actions and observations of a fixed size.
        policy: A function from an observation to an action, or, if observations are discrete, a
            table π(a|s) or one action per state. None is the uniform policy.
        episodes: The number of episodes in each run.
        alpha: The step size: a constant, one value per episode, or a function of the episode.
        gamma: The discount.
        hidden: The widths of the ReLU layers. With (), the network is linear.
        runs: Independent repeats.
        seed: Fixes the result on one machine, unless `policy` draws random numbers of its own.
    """
    return _predict(env, policy, episodes, alpha, gamma, hidden, runs, seed, bootstraps=False)


def semi_gradient_td(
    env: gym.Env,
    policy: Policy = None,
    *,
    episodes: int,
    alpha: Schedule = 0.001,
    gamma: float = 1.0,
    hidden: Sequence[int] = (64,),
    runs: int = 1,
    seed: int | None = None,
) -> ValueNetworks:
    """For each step, add α (R + γ V(S') - V(S)) ∇V(S) to the weights. See `gradient_mc`.

    V(S') is left out after termination, but not after a time limit.
    """
    return _predict(env, policy, episodes, alpha, gamma, hidden, runs, seed, bootstraps=True)


def fit_episode(
    network: Network, states: np.ndarray, labels: np.ndarray, discounts: np.ndarray, alpha: float
) -> float:
    """Step V(S_t) towards labels[t] + discounts[t] V(S_{t+1}), in order. Return the largest |V|."""
    errors, gradient = np.empty_like(network.units), np.empty_like(network.weights)
    largest = 0.0
    for t in range(len(labels)):
        target = labels[t]
        if discounts[t] != 0:
            target += discounts[t] * _value(network, states[t + 1])
        value = _value(network, states[t])
        errors[-1, 0], largest = value - target, max(largest, abs(value))
        backward(network, errors, gradient)
        for k in range(len(gradient)):
            network.weights[k] -= np.float32(alpha) * gradient[k]
    return largest


@allocation_free
def _value(network: Network, state: np.ndarray) -> float:
    for k in range(len(state)):
        network.units[k, 0] = state[k]
    return network.units[forward(network), 0]


def _predict(
    env: gym.Env,
    policy: Policy,
    episodes: int,
    alpha: Schedule,
    gamma: float,
    hidden: Sequence[int],
    runs: int,
    seed: int | None,
    bootstraps: bool,
) -> ValueNetworks:
    episodes, runs, gamma = (
        count("episodes", episodes),
        count("runs", runs),
        fraction("gamma", gamma),
    )
    sizes = nets.layer_sizes(feature_count(env), hidden, 1)
    if runs * (16 * episodes + 4 * int((sizes[:-1] + 1) @ sizes[1:])) > MAX_BYTES:
        raise ValueError(
            f"The results would take over {MAX_BYTES >> 30} GB. Lower runs or episodes."
        )
    alphas, per_visit = expand("alpha", alpha, episodes)
    if per_visit:
        raise ValueError("alpha cannot be per_visit, since a network does not count visits.")
    limit, choose, seeds = time_limit(env), _chooser(env, policy), run_seeds(seed, runs)
    stepper = VectorStepper(env, limit or LONGEST_EPISODE)
    now = stepper.now
    now["episodes"] = 0
    weights = np.array([nets.initial_weights(sizes, np.random.default_rng(pair)) for pair in seeds])
    returns, lengths = np.zeros((runs, episodes)), np.zeros((runs, episodes), np.int64)
    largest = [0.0] * runs

    def work(_: int, block: slice) -> None:
        for run in range(runs)[block]:
            stepper.seed(seeds[run, 0])
            network, rng = (
                nets.with_batch(sizes, weights[run], 1),
                np.random.default_rng(seeds[run, 1]),
            )
            for k in range(episodes):
                states, rewards, terminated = _sample(stepper, choose, rng)
                if not now["limit"]:
                    return
                if limit is None and len(rewards) == LONGEST_EPISODE:
                    raise RuntimeError(
                        f"An episode ran for {LONGEST_EPISODE:,} steps without ending. Give env a "
                        "time limit, as in gym.make(..., max_episode_steps=1000)."
                    )
                labels = rewards if bootstraps else discounted_returns(rewards, gamma)
                discounts = np.full(len(rewards), gamma * bootstraps)
                discounts[-1] *= not terminated
                largest[run] = compiled(fit_episode)(network, states, labels, discounts, alphas[k])
                returns[run, k], lengths[run, k] = now["total"], now["steps"]
                now["episodes"] += 1

    with nets.one_blas_thread():
        share_out(work, runs, stepper.progress, runs * episodes)
    marked = diverged(weights, largest, list(returns), lengths.max())
    return ValueNetworks(
        list(returns), list(lengths), sizes, weights, marked, env.observation_space
    )


_Chooser = Callable[[Any, np.random.Generator], int]


def _sample(
    stepper: VectorStepper, choose: _Chooser, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, bool]:
    stepper.reset()
    states, rewards = [stepper.observation.copy()], []
    while True:
        reward, terminated, truncated = stepper.step(choose(stepper.raw, rng))
        states.append(stepper.observation.copy())
        rewards.append(reward)
        if terminated or truncated:
            return np.array(states), np.array(rewards), terminated


def _chooser(env: gym.Env, policy: Policy) -> _Chooser:
    """Return a function from an observation to the index of an action."""
    actions = action_range(env)
    if policy is None:
        return lambda observation, rng: int(rng.random() * len(actions))
    if callable(policy):

        def ask(observation: Any, rng: np.random.Generator) -> int:
            if np.ndim(action := policy(observation)) or action not in actions:
                raise ValueError(f"policy must return an action in {actions}, not {action!r}.")
            return int(action) - actions.start

        return ask
    if isinstance(env.observation_space, gym.spaces.Box):
        raise TypeError("policy must be a function of the observation, as env's are continuous.")
    states, number = numbering(env.observation_space)
    table = policy_table("policy", policy, states, len(actions))
    return lambda observation, rng: sample_action(table[number(observation)], rng)
