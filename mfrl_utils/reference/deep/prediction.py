"""Gradient Monte Carlo and semi-gradient TD(0): regression of a value network on each episode."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count, fraction
from mfrl_utils.engine.driver import MAX_BYTES, new_runs, plain_plan
from mfrl_utils.engine.generator import Random, run_seeds
from mfrl_utils.engine.jit import allocation_free, compiled
from mfrl_utils.engine.layers import (
    Network,
    layer_sizes,
    new_network,
    one_blas_thread,
    set_column,
    weight_count,
)
from mfrl_utils.engine.learner import Agent, Episode, Learner
from mfrl_utils.engine.python_runs import play_in_python
from mfrl_utils.engine.rates import Schedule, expand
from mfrl_utils.engine.results import warn_if_truncated
from mfrl_utils.engine.stepping import GymStepper, feature_count, vectoriser
from mfrl_utils.envs.spaces import action_range, numbering
from mfrl_utils.reference.deep.network import backward, forward
from mfrl_utils.reference.deep.results import ValueNetworks, first_weights, networks_diverged
from mfrl_utils.reference.policies import checked_policy, sample_action
from mfrl_utils.reference.returns import discounted_returns

Policy = Callable[[Any], int] | ArrayLike | None


class Seen(NamedTuple):
    """A state in two forms: the policy reads the observation, and the network the features."""

    observation: Any
    features: np.ndarray


def gradient_mc_update(agent: Agent[None], episode: Episode) -> None:
    """Fit V(S_t) to G_t."""
    returns = discounted_returns(episode.rewards, agent.gamma)
    _fit(agent, episode, returns, discounts=np.zeros(len(returns)))


def semi_gradient_td_update(agent: Agent[None], episode: Episode) -> None:
    """Fit V(S_t) to R_{t+1} + γ V(S_{t+1}). The policy does not read V, so this can wait."""
    discounts = np.full(len(episode.rewards), agent.gamma)
    if episode.terminated:
        discounts[-1] = 0.0
    _fit(agent, episode, np.array(episode.rewards), discounts)


def fit_episode(
    network: Network,
    weights: np.ndarray,
    gradient: np.ndarray,
    states: np.ndarray,
    labels: np.ndarray,
    discounts: np.ndarray,
    alpha: float,
) -> float:
    """Step V(S_t) towards labels[t] + discounts[t] V(S_{t+1}), in order. Return the largest |V|."""
    largest = 0.0
    for t in range(len(labels)):
        target = labels[t]
        if discounts[t] != 0:
            target += discounts[t] * _value(network, weights, states[t + 1])
        value = _value(network, weights, states[t])
        network.output_errors[0, 0], largest = value - target, max(largest, abs(value))
        backward(network, weights, gradient)
        for k in range(len(gradient)):
            weights[k] -= np.float32(alpha) * gradient[k]
    return largest


@allocation_free
def _value(network: Network, weights: np.ndarray, state: np.ndarray) -> float:
    set_column(network.inputs, 0, state)
    forward(network, weights)
    return network.outputs[0, 0]


def _fit(agent: Agent[None], episode: Episode, labels: np.ndarray, discounts: np.ndarray) -> None:
    network, gradient = agent.workspace
    states, fit = (
        np.array([seen.features for seen in episode.states]),
        compiled(fit_episode, _nrt=False),
    )
    agent.memory[0] = fit(
        network, agent.table, gradient, states, labels, discounts, agent.alpha.scale
    )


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
    `result.truncated` marks such episodes, and a `TruncationWarning` counts them.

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
    return _predict(gradient_mc_update, env, policy, episodes, alpha, gamma, hidden, runs, seed)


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
    return _predict(
        semi_gradient_td_update, env, policy, episodes, alpha, gamma, hidden, runs, seed
    )


def _predict(
    update: Callable[[Agent[None], Episode], None],
    env: gym.Env,
    policy: Policy,
    episodes: int,
    alpha: Schedule,
    gamma: float,
    hidden: Sequence[int],
    runs: int,
    seed: int | None,
) -> ValueNetworks:
    episodes, runs = count("episodes", episodes), count("runs", runs)
    sizes, gamma = layer_sizes(feature_count(env), hidden, 1), fraction("gamma", gamma)
    if runs * (17 * episodes + 4 * weight_count(sizes)) > MAX_BYTES:
        raise ValueError(
            f"The results would take over {MAX_BYTES >> 30} GB. Lower runs or episodes."
        )
    alphas = expand("alpha", alpha, episodes)
    if alphas.power:
        raise ValueError("alpha cannot be per_visit, since a network does not count visits.")

    choose, vector = _chooser(env, policy), vectoriser(env.observation_space)
    learner: Learner[None] = Learner(
        act=lambda agent, seen: choose(seen.observation, agent.rng),
        finish=update,
        memory=lambda weights: np.zeros(1),  # The largest |V| in the latest episode.
        workspace=lambda weights: (new_network(sizes, 1), np.zeros_like(weights)),
    )
    seeds = run_seeds(seed, runs)
    weights = first_weights(sizes, seeds, None)
    plan = plain_plan(env, episodes, gamma)._replace(alpha=alphas)
    played = new_runs(learner, plan, weights, seeds, episodes)
    with one_blas_thread():
        extremes = play_in_python(
            learner, GymStepper(env, lambda x: Seen(x, vector(x))), plan, played
        )
    if update is gradient_mc_update:
        warn_if_truncated(played.truncated)
    largest, steps = played.memory[:, 0], played.lengths.sum(axis=1)
    return ValueNetworks(
        returns=list(played.returns),
        lengths=list(played.lengths),
        sizes=sizes,
        weights=weights,
        diverged=networks_diverged(weights, largest, extremes, gamma, steps),
        observation_space=env.observation_space,
        truncated=list(played.truncated),
    )


def _chooser(env: gym.Env, policy: Policy) -> Callable[[Any, Random], int]:
    """Return a function from an observation to the index of an action."""
    actions = action_range(env)
    if policy is None:
        return lambda observation, rng: int(rng.random() * len(actions))
    if callable(policy):

        def ask(observation: Any, rng: Random) -> int:
            if np.ndim(action := policy(observation)) or action not in actions:
                raise ValueError(f"policy must return an action in {actions}, not {action!r}.")
            return int(action) - actions.start

        return ask
    if isinstance(env.observation_space, gym.spaces.Box):
        raise TypeError("policy must be a function of the observation, as env's are continuous.")
    table, number = checked_policy(policy, env), numbering(env.observation_space)[1]
    return lambda observation, rng: sample_action(table[number(observation)], rng)
