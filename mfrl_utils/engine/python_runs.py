"""The engine's loop in plain Python. `loop.py` is the same loop, compiled for several runs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mfrl_utils.engine.driver import NO_LIMIT, endless_episode
from mfrl_utils.engine.generator import Random
from mfrl_utils.engine.learner import Agent, Episode, Learner, Step
from mfrl_utils.engine.loop import AGENT, ENV, Plan, Runs
from mfrl_utils.engine.progress import Progress
from mfrl_utils.engine.rates import Rate
from mfrl_utils.engine.stepping import GymStepper

LONGEST_EPISODE = 1_000_000
"""With no time limit, an episode of this many steps is taken to be one that cannot end."""


def run_episode(learner: Learner[Any], agent: Agent[Any], env: GymStepper, limit: int) -> Episode:
    """Play one episode of at most `limit` steps, calling the learner's functions in turn."""
    state = env.reset()
    states, actions, rewards, next_action = [state], [], [], 0
    if learner.start:
        learner.start(agent, state)
    for t in range(limit):
        if limit == NO_LIMIT and t == LONGEST_EPISODE:
            raise endless_episode(t)
        action = next_action if learner.chooses_ahead and t else learner.act(agent, state)
        next_state, reward, terminated, truncated = env.step(action)
        if learner.chooses_ahead:
            next_action = 0 if terminated else learner.act(agent, next_state)
        if learner.step:
            learner.step(agent, Step(state, action, reward, next_state, terminated, next_action, t))
        states.append(state := next_state)
        actions.append(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    episode = Episode(states, actions, rewards, terminated)
    if learner.finish:
        learner.finish(agent, episode)
    return episode


def each_episode(
    learner: Learner[Any], plan: Plan, runs: Runs, run: int, rng: Random
) -> Iterator[Agent[Any]]:
    """Yield one run's agent as it is in each episode."""
    table = runs.tables[run]
    workspace = learner.workspace(table) if learner.workspace else None
    scales = zip(plan.alpha.scales.tolist(), plan.epsilon.scales.tolist())
    for episode, (alpha, epsilon) in enumerate(scales):
        yield Agent(
            table=table,
            alpha=Rate(alpha, plan.alpha.power, runs.alpha_visits[run]),
            epsilon=Rate(epsilon, plan.epsilon.power, runs.epsilon_visits[run]),
            gamma=plan.gamma,
            rng=rng,
            episode=episode,
            settings=learner.settings,
            memory=runs.memory[run],
            workspace=workspace,
        )


def play_in_python(learner: Learner[Any], env: GymStepper, plan: Plan, runs: Runs) -> np.ndarray:
    """Play and log all the runs. Return the `extremes` of the rewards, as a `World` has them."""
    extremes = np.zeros(2)
    progress = Progress(lambda: int(np.count_nonzero(runs.lengths)), runs.lengths.size, "episodes")
    with progress:
        for run, seeds in enumerate(runs.status["words"]):
            env.seed(seeds[ENV])
            for agent in each_episode(
                learner, plan, runs, run, np.random.default_rng(seeds[AGENT])
            ):
                _, _, rewards, terminated = run_episode(learner, agent, env, plan.limit)
                at = run, agent.episode
                runs.returns[at], runs.lengths[at] = sum(rewards), len(rewards)
                runs.truncated[at] = not terminated
                *early, last = map(abs, rewards)
                extremes[0] = max(extremes[0], *early, 0.0 if terminated else last)
                extremes[1] = max(extremes[1], last)
                progress.show()
    return extremes
