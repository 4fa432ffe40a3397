"""Deep Q-learning, Deep Sarsa and Deep Expected Sarsa. They differ only in their targets."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.arguments import count, fraction
from mfrl_utils.engine.runs import MAX_BYTES
from mfrl_utils.engine.threads import run_seeds, thread_count
from mfrl_utils.engine.vectors import feature_count
from mfrl_utils.envs.spaces import action_range
from mfrl_utils.reference.deep.agent import Learner
from mfrl_utils.reference.deep.network import initial_weights, layer_sizes
from mfrl_utils.reference.deep.replay import empty_replay
from mfrl_utils.reference.deep.results import Agents, diverged
from mfrl_utils.reference.deep.targets import DOUBLE, EXPECTED_SARSA, Q_LEARNING, SARSA
from mfrl_utils.reference.deep.training import Plan, new_learner, play_runs


class DeepOptions(TypedDict, total=False):
    """The keyword arguments that the three learners share; `dqn` describes them."""

    steps: int
    n: int
    gamma: float
    alpha: float
    epsilon: float
    explore_steps: int
    hidden: Sequence[int]
    batch: int
    capacity: int
    warm_up: int
    update_every: int
    target_every: int | None
    runs: int
    seed: int | None
    threads: int | None


DEFAULTS: DeepOptions = {
    "steps": 80_000,
    "n": 10,
    "gamma": 0.99,
    "alpha": 7e-3,
    "epsilon": 0.3,
    "explore_steps": 5_000,
    "hidden": (64, 64),
    "batch": 64,
    "capacity": 100_000,
    "warm_up": 500,
    "update_every": 8,
    "target_every": 250,
    "runs": 1,
    "seed": None,
    "threads": None,
}


def dqn(env: gym.Env, *, double: bool = False, **options: Unpack[DeepOptions]) -> Agents:
    """Fit a network Q(s, ·) to replayed n-step targets that end in γⁿ max_a Q(S', a; θ⁻).

    The defaults solve CartPole-v1, on which the whole loop runs compiled. With n > 1 the targets
    are not corrected for exploring, so they are biased; `n=1` is textbook DQN.

    Args:
        env: Any Gymnasium environment with discrete actions and observations of a fixed size.
            Arrays are flattened, and discrete observations become one-hot vectors.
        double: Let the online network choose the action that the target network values.
        steps: Environment steps in each run, 80,000 by default.
        n: The most rewards in a target, 10.
        gamma: The discount, 0.99.
        alpha: Adam's step size at the start, 0.007. It falls linearly to 0.
        epsilon: The final chance of a uniformly random action, 0.3.
        explore_steps: The steps over which that chance falls from 1, 5,000.
        hidden: The widths of the ReLU layers, (64, 64). With (), the network is linear.
        batch: Windows in each update, 64, drawn uniformly with replacement.
        capacity: The most windows that the replay buffer keeps, 100,000.
        warm_up: Steps before learning begins, 500.
        update_every: Steps between updates, 8.
        target_every: Steps between copies to the target network, 250. None means no such network.
        runs: Independent repeats, 1.
        seed: Fixes the result on one machine. Run k is the same whatever `runs` and `threads` are.
        threads: How many cores compiled runs may use, all by default.

    >>> agent = dqn(gym.make("mfrl/ProbeAction-v0"), steps=2000, seed=0)
    >>> agent.act(1)
    1
    """
    if not isinstance(double, bool | np.bool_):
        raise TypeError(f"double must be True or False, not {double!r}.")
    return _train(env, DOUBLE if double else Q_LEARNING, options)


def deep_sarsa(env: gym.Env, **options: Unpack[DeepOptions]) -> Agents:
    """Like `dqn`, but targets end in Q(S', A'; θ⁻) for the stored action A'.

    Older policies chose most of the stored actions, so this is not on-policy.
    """
    return _train(env, SARSA, options)


def deep_expected_sarsa(env: gym.Env, **options: Unpack[DeepOptions]) -> Agents:
    """Like `dqn`, but targets end in the ε-greedy mean of Q(S', ·; θ⁻), for the present ε."""
    return _train(env, EXPECTED_SARSA, options)


def _train(env: gym.Env, rule: int, options: DeepOptions) -> Agents:
    if unknown := options.keys() - DEFAULTS.keys():
        raise TypeError(f"Unexpected argument {min(unknown)!r}.")
    given: Any = DEFAULTS | options
    plan, actions, gamma = _plan(given), action_range(env), fraction("gamma", given["gamma"])
    n, batch, runs, capacity = (count(k, given[k]) for k in ("n", "batch", "runs", "capacity"))
    n, capacity = min(n, plan.steps), min(capacity, plan.steps)
    sizes = layer_sizes(feature_count(env), given["hidden"], len(actions))
    features, size = int(sizes[0]), int((sizes[:-1] + 1) @ sizes[1:])
    each_thread = capacity * (2 * features + 8) + 3 * batch * int(sizes.sum()) + 4 * size
    if 4 * (min(runs, thread_count(given["threads"])) * each_thread + runs * size) > MAX_BYTES:
        raise ValueError(
            f"Training would take over {MAX_BYTES >> 30} GB. Lower capacity, batch, hidden or runs."
        )
    seeds = run_seeds(given["seed"], runs)
    weights = np.array([initial_weights(sizes, np.random.default_rng(pair)) for pair in seeds])
    targets: dict[int, np.ndarray] = {}

    def learner_for(run: int) -> Learner:
        replay, frozen = empty_replay(capacity, features, n, gamma), plan.target_every > 0
        learner = new_learner(
            sizes, weights[run], replay, rule=rule, batch=batch, frozen=frozen, seed=seeds[run, 1]
        )
        targets[run] = learner.targets
        return learner

    returns, lengths = play_runs(env, learner_for, plan, seeds[:, 0], given["threads"])
    largest = [np.abs(targets[run]).max() for run in range(runs)]
    longest = max(steps.max() if len(steps) else plan.steps for steps in lengths)
    marked = diverged(weights, largest, returns, longest)
    return Agents(returns, lengths, sizes, weights, marked, env.observation_space, actions)


def _plan(given: Any) -> Plan:
    plan = Plan(
        count("steps", given["steps"]),
        fraction("alpha", given["alpha"]),
        fraction("epsilon", given["epsilon"]),
        count("explore_steps", given["explore_steps"], least=0),
        count("warm_up", given["warm_up"], least=0),
        count("update_every", given["update_every"]),
        0 if given["target_every"] is None else count("target_every", given["target_every"]),
    )
    if max(plan) > 10**15:
        raise ValueError(f"{plan._fields[plan.index(max(plan))]} must be at most 10**15.")
    if plan.steps < plan.warm_up + plan.update_every:
        raise ValueError(
            f"steps must be at least warm_up + update_every = {plan.warm_up + plan.update_every}, "
            "or nothing is learned."
        )
    return plan
