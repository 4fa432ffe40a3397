"""The training loop: compiled whole on CartPole, and elsewhere Python around compiled steps."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.jit import compiled
from mfrl_utils.engine.stepping import new_stream
from mfrl_utils.engine.threads import share_out, thread_count
from mfrl_utils.engine.vectors import CartPole, VectorStepper, proven_cartpole
from mfrl_utils.envs.tabulation import time_limit
from mfrl_utils.reference.deep.agent import Actor, Learner
from mfrl_utils.reference.deep.network import one_blas_thread, with_batch
from mfrl_utils.reference.deep.replay import Replay, empty_replay


class Plan(NamedTuple):
    """When to do what. All times count environment steps."""

    steps: int
    alpha: float
    epsilon: float
    explore_steps: int
    warm_up: int
    update_every: int
    target_every: int
    """0 if there is no target network."""


def play_episode(
    env: CartPole, actor: Actor, replay: Replay, learner: Learner, plan: Plan, step: int
) -> bool:
    """Play and learn from the run's step number `step`. Return whether the episode was finished."""
    env.reset()
    first = step
    action = -1
    while step < plan.steps:
        exploring = 1 - step / plan.explore_steps if step < plan.explore_steps else 0.0
        epsilon = plan.epsilon + (1 - plan.epsilon) * exploring
        if step == first:
            action = actor.act(env.observation, epsilon)
        reward, terminated, truncated = env.step(action)
        state, next_state = env.previous, env.observation
        next_action = actor.act(next_state, epsilon)
        replay.remember(
            step, step - first, state, action, reward, next_state, next_action, terminated
        )
        step, action = step + 1, next_action
        if step > plan.warm_up and (step - plan.warm_up) % plan.update_every == 0:
            updates = (step - plan.warm_up) // plan.update_every
            learner.learn(step, updates, plan.alpha * (1 - (step - 1) / plan.steps), epsilon)
        if plan.target_every and step % plan.target_every == 0:
            learner.copy_to_target()
        if terminated or truncated:
            return True
    return False


def new_learner(
    sizes: np.ndarray,
    weights: np.ndarray,
    replay: Replay,
    *,
    rule: int,
    batch: int,
    frozen: bool,
    seed: np.uint64,
) -> Learner:
    """Return a learner that trains `weights` in place, against a copy of them if `frozen`."""
    return Learner(
        online=with_batch(sizes, weights, batch),
        target=with_batch(sizes, weights.copy() if frozen else weights, batch),
        replay=replay,
        rule=rule,
        slots=np.zeros(batch, np.int64),
        targets=np.zeros(batch),
        errors=with_batch(sizes, weights, batch).units,
        gradient=np.zeros_like(weights),
        moments=np.zeros((2, len(weights)), np.float32),
        rng=new_stream(seed),
    )


def idle_learner(sizes: np.ndarray, weights: np.ndarray) -> Learner:
    """Return the smallest learner, for a plan that never updates."""
    replay = empty_replay(1, sizes[0], 1, 1.0)
    return new_learner(sizes, weights, replay, rule=0, batch=1, frozen=False, seed=np.uint64(0))


def play_runs(
    env: gym.Env,
    learner_for: Callable[[int], Learner],
    plan: Plan,
    seeds: np.ndarray,
    threads: int | None,
    episodes: int | None = None,
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Follow the plan once per seed, or only for `episodes`. Give returns and lengths by run."""
    limit, runs = time_limit(env) or plan.steps + 1, len(seeds)
    cartpoles = [proven_cartpole(env, limit) for _ in range(min(runs, thread_count(threads)))]
    steppers: list[Any] = cartpoles if cartpoles[0] else [VectorStepper(env, limit)]
    logs: list[list[tuple[float, int]]] = [[] for _ in seeds]

    def work(player: int, block: slice) -> None:
        stepper = steppers[player]
        now = stepper.progress[0]
        if block.stop == 0:
            _compile(stepper, learner_for(0), plan)
        for run in range(runs)[block]:
            stepper.seed(seeds[run])
            play, step = _player(stepper, learner_for(run)), 0
            while now["limit"] and len(logs[run]) != episodes and play(plan, step):
                logs[run].append((now["total"], now["steps"]))
                step += int(now["steps"])

    progress = [stepper.progress[0] for stepper in steppers]
    with one_blas_thread():
        share_out(work, runs, progress, runs * plan.steps, "transitions")
    returns = [np.array([total for total, _ in log], float) for log in logs]
    return returns, [np.array([length for _, length in log], np.int64) for log in logs]


def _player(stepper: Any, learner: Learner) -> Callable[[Plan, int], bool]:
    actor = Actor(with_batch(learner.online.sizes, learner.online.weights, 1), learner.rng)
    parts = actor, learner.replay, learner
    if isinstance(stepper, CartPole):
        return partial(compiled(play_episode), stepper, *parts)
    return partial(play_episode, stepper, *map(_with_compiled_methods, parts))


def _with_compiled_methods(part: Any) -> Any:
    names = vars(type(part)).keys() & {"act", "remember", "learn", "copy_to_target"}
    return SimpleNamespace(**{n: partial(compiled(getattr(type(part), n)), part) for n in names})


def _compile(stepper: Any, learner: Learner, plan: Plan) -> None:
    """Compile on the calling thread, where Ctrl-C works, by playing no steps."""
    if isinstance(stepper, CartPole):
        _player(stepper, learner)(plan, plan.steps)
