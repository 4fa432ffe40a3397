"""The experiments of the lesson on deep Q-learning."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.results import DivergenceWarning
from mfrl_utils.exact import optimal_action_values, policy_values
from mfrl_utils.reference.deep.control import deep_expected_sarsa, deep_sarsa, dqn
from mfrl_utils.reference.deep.prediction import gradient_mc, semi_gradient_td
from mfrl_utils.summaries import mean_and_error

_LEARNERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "deep Q-learning": (dqn, {"n": 1}),
    "Deep Sarsa": (deep_sarsa, {"n": 1}),
    "Deep Expected Sarsa": (deep_expected_sarsa, {"n": 1}),
    "2-step deep Q-learning": (dqn, {"n": 2}),
    "10-step deep Q-learning": (dqn, {"n": 10}),
    "Double DQN": (dqn, {"n": 1, "double": True}),
    "refresh every 25": (dqn, {"n": 1, "target_every": 25}),
    "no target network": (dqn, {"n": 1, "target_every": None}),
}
_PROBING = {"steps": 4000, "explore_steps": 2000, "epsilon": 0.1, "hidden": (16,), "warm_up": 0}
_PROBING |= {"update_every": 2, "target_every": 20}


def walk_values(*, episodes: int, runs: int, seed: int) -> dict[str, Any]:
    """Return the five-state walk's values: exact, and (mean, error) for each learner's network."""
    env = gym.make("mfrl/RandomWalk-v0")
    alphas, learned = np.linspace(0.015, 0, episodes), {}
    for name, learner in (("gradient MC", gradient_mc), ("semi-gradient TD", semi_gradient_td)):
        result = learner(env, episodes=episodes, alpha=alphas, hidden=(16,), runs=runs, seed=seed)
        learned[name] = mean_and_error(
            [[result.value(s, k) for s in range(5)] for k in range(runs)]
        )
    return {"exact": policy_values(env, None, gamma=1.0), "learned": learned}


def aggregated_walk(*, group_sizes: Sequence[int]) -> dict[str, Any]:
    """Return where each method settles when neighbours on a walk that pays ±1 share a weight.

    "errors" holds their RMS errors, with states weighted by how often they are visited.
    """
    features = np.repeat(np.eye(len(group_sizes)), group_sizes, axis=0)
    states = len(features)
    truth = policy_values(gym.make("mfrl/RandomWalk-v0", states=states, left_reward=-1.0), gamma=1)
    # The Bellman equation of the walk is `bellman @ v = mean_rewards`.
    bellman = np.eye(states) - (np.eye(states, k=1) + np.eye(states, k=-1)) / 2
    mean_rewards, visits = bellman @ truth, np.linalg.inv(bellman)[states // 2]
    weighted = features.T * visits
    limits = {
        "gradient MC": np.linalg.solve(weighted @ features, weighted @ truth),
        "semi-gradient TD": np.linalg.solve(weighted @ bellman @ features, weighted @ mean_rewards),
    }
    values = {name: features @ weights for name, weights in limits.items()}
    errors = {
        name: float(np.sqrt(np.average((v - truth) ** 2, weights=visits)))
        for name, v in values.items()
    }
    return {"exact": truth, "values": values, "errors": errors}


def fork_values(*, residual: bool) -> np.ndarray:
    """Return (V(A), V(B), V(C)) at which the expected update over an episode of the fork is 0."""
    a, b, c, end = np.eye(4, 3)
    steps = [(a, 0.0, b), (b, 1.0, end), (a, 0.0, c), (c, 0.0, end)]
    here, rewards, there = map(np.array, zip(*steps))
    directions = here - there if residual else here
    return np.linalg.solve(directions.T @ (here - there), directions.T @ rewards)


def baird_problem() -> tuple[np.ndarray, np.ndarray]:
    """Return the features of Baird's seven states, shape (7, 8), and the starting weights."""
    features = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
    return features, np.array([1.0] * 6 + [10.0, 1.0])


def baird_errors(*, gamma: float, alpha: float, sweeps: int, table: bool = False) -> np.ndarray:
    """Return the RMS value error after 0 to `sweeps` synchronous semi-gradient sweeps."""
    features, weights = baird_problem()
    if table:
        features, weights = np.eye(7), features @ weights
    sweep = np.eye(len(weights)) + alpha * features.T @ (gamma * features[-1] - features) / 7
    history = [weights]
    for _ in range(sweeps):
        history.append(sweep @ history[-1])
    return np.sqrt(np.mean((np.array(history) @ features.T) ** 2, axis=1))


def probe_values(probe: str, *, gamma: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a probe's action values as one-step DQN learns them, and as they truly are."""
    env = gym.make(probe)
    exact = optimal_action_values(env, gamma=gamma)
    agent = dqn(env, n=1, gamma=gamma, seed=seed, **_PROBING)  # type: ignore[arg-type]
    return np.array([agent.values(state) for state in range(len(exact))]), exact


def first_step_value(learner: str, *, runs: int, seed: int) -> tuple[float, float]:
    """Return the mean and error of what a learner makes of the action probe's free step, γ = 1."""
    agents = _train_on_action_probe(learner, runs, seed)
    mean, error = mean_and_error([agents.values(0, run).mean() for run in range(runs)])
    return float(mean), float(error)


def stored_reward(*, runs: int, seed: int) -> float:
    """Return the mean reward of the second actions that Deep Sarsa stores on the action probe."""
    return float(np.concatenate(_train_on_action_probe("Deep Sarsa", runs, seed).returns).mean())


@cache
def _train_on_action_probe(learner: str, runs: int, seed: int) -> Any:
    train, options = _LEARNERS[learner]
    env = gym.make("mfrl/ProbeAction-v0")
    return train(env, gamma=1.0, runs=runs, seed=seed, **_PROBING, **options)


@cache
def cartpole(learner: str, *, runs: int, seed: int, alpha: float = 0.007) -> dict[str, Any]:
    """Train on CartPole-v1, and return the training curve.

    For each run, "greedy" has its mean greedy return, and "values" its mean max_a Q(S_0, a).
    """
    train, options = _LEARNERS[learner]
    env = gym.make("CartPole-v1")
    with warnings.catch_warnings(action="ignore", category=DivergenceWarning):  # See "values".
        agents = train(env, alpha=alpha, runs=runs, seed=seed, **options)
    starts = [env.reset(seed=k)[0] for k in range(10)]
    values = [[agents.values(start, run).max() for start in starts] for run in range(runs)]
    curves, width = [], 4000
    for returns, lengths in zip(agents.returns, agents.lengths):
        stretch = (lengths.cumsum() - 1) // width
        curves.append(np.bincount(stretch, returns) / np.bincount(stretch))
    mean, error = mean_and_error(curves)
    greedy = agents.evaluate(env, episodes=20, seed=seed + 1).mean(axis=1)
    return {
        "steps": width * np.arange(1, len(mean) + 1),
        "mean": mean,
        "error": error,
        "greedy": greedy,
        "values": np.mean(values, axis=1, dtype=float),
    }


def greedy_episode(*, seed: int) -> np.ndarray:
    """Train `dqn` with its defaults. Return the observations of one greedy episode, (T + 1, 4)."""
    env = gym.make("CartPole-v1")
    agent, observations = dqn(env, seed=seed), [env.reset(seed=seed)[0]]
    while True:
        observation, _, terminated, truncated, _ = env.step(agent.act(observations[-1]))
        observations.append(observation)
        if terminated or truncated:
            return np.array(observations)
