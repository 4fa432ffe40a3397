"""Deep Q-learning, Deep Sarsa and Deep Expected Sarsa. They differ only in their targets."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import gymnasium as gym
import numpy as np

from mfrl_utils.arguments import count, fraction, known_options
from mfrl_utils.engine.driver import MAX_BYTES
from mfrl_utils.engine.generator import run_seeds
from mfrl_utils.engine.layers import layer_sizes, weight_count
from mfrl_utils.engine.step_runs import play_steps
from mfrl_utils.engine.stepping import feature_count
from mfrl_utils.engine.threads import thread_count
from mfrl_utils.envs.spaces import action_range
from mfrl_utils.reference.deep.agent import Timetable, deep_learner
from mfrl_utils.reference.deep.results import Agents, first_weights, joined, networks_diverged
from mfrl_utils.reference.deep.targets import DOUBLE, EXPECTED_SARSA, Q_LEARNING, SARSA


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
    resume: Agents | None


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
    "resume": None,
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
        resume: Earlier agents, whose networks go on learning. The buffer and Adam start afresh,
            α falls from `alpha` again, and `explore_steps` is 0 by default.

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
    known_options(options, DeepOptions)
    given: Any = DEFAULTS | _inherited(options.get("resume")) | options
    timetable, actions = _timetable(rule, given), action_range(env)
    gamma, earlier = fraction("gamma", given["gamma"]), given["resume"]
    n, batch, runs, capacity = (count(k, given[k]) for k in ("n", "batch", "runs", "capacity"))
    n, capacity = min(n, timetable.steps), min(capacity, timetable.steps)
    sizes = layer_sizes(feature_count(env), given["hidden"], len(actions))
    threads, size = min(runs, thread_count(given["threads"])), weight_count(sizes)
    each_thread = capacity * (2 * int(sizes[0]) + 8) + 2 * batch * int(sizes.sum()) + 4 * size
    if 4 * (threads * each_thread + runs * size) > MAX_BYTES:
        raise ValueError(
            f"Training would take over {MAX_BYTES >> 30} GB. Lower capacity, batch, hidden or runs."
        )

    seeds = run_seeds(given["seed"], runs)
    weights = first_weights(sizes, seeds, earlier)
    learner = deep_learner(timetable, sizes, batch=batch, capacity=capacity, n=n, gamma=gamma)
    played = play_steps(learner, env, weights, seeds, steps=timetable.steps, threads=threads)
    lengths = joined(earlier and earlier.lengths, played.lengths)
    steps = np.array([timetable.steps + run.sum() for run in lengths])
    return Agents(
        returns=joined(earlier and earlier.returns, played.returns),
        lengths=lengths,
        sizes=sizes,
        weights=weights,
        diverged=networks_diverged(weights, played.memory[:, 0], played.extremes, gamma, steps),
        observation_space=env.observation_space,
        actions=actions,
    )


def _inherited(earlier: Agents | None) -> DeepOptions:
    """Return the defaults that resuming changes."""
    if earlier is None:
        return {}
    if not isinstance(earlier, Agents):
        raise TypeError("resume must be a result of dqn, deep_sarsa or deep_expected_sarsa.")
    return {
        "hidden": earlier.sizes[1:-1].tolist(),
        "runs": len(earlier.weights),
        "explore_steps": 0,
    }


def _timetable(rule: int, given: Any) -> Timetable:
    target_every = given["target_every"]
    timetable = Timetable(
        rule=rule,
        steps=count("steps", given["steps"]),
        alpha=fraction("alpha", given["alpha"]),
        epsilon=fraction("epsilon", given["epsilon"]),
        explore_steps=count("explore_steps", given["explore_steps"], least=0),
        warm_up=count("warm_up", given["warm_up"], least=0),
        update_every=count("update_every", given["update_every"]),
        target_every=0 if target_every is None else count("target_every", target_every),
    )
    for name, value in timetable._asdict().items():
        if value > 10**15:
            raise ValueError(f"{name} must be at most 10**15.")
    if timetable.steps < (least := timetable.warm_up + timetable.update_every):
        raise ValueError(
            f"steps must be at least warm_up + update_every = {least}, or nothing is learned."
        )
    return timetable
