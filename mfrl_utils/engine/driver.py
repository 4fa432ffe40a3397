"""Calling the compiled loop, a slice of time at a go, until some runs are finished."""

import time
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.cartpole import proven_cartpole
from mfrl_utils.engine.learner import Learner
from mfrl_utils.engine.loop import STATUS, Plan, Runs, Tape, loop_for
from mfrl_utils.engine.rates import Rates
from mfrl_utils.engine.relay import relay, vector_relay
from mfrl_utils.engine.tables import TableStepper, table_stepper
from mfrl_utils.envs.tabulation import proven_table, time_limit

MAX_BYTES = 8 * 2**30
"""The most memory that one call may take."""
NO_LIMIT = 2**62
FEW_ACTIONS = 8
"""Up to this many, a control learner is compiled for the exact number."""
SLICE_SECONDS = 0.03
"""A call of the loop that took less than this is given more steps next time."""


class World:
    """An environment as steppers for the compiled loop, one for each thread that may be used.

    Only compiled dynamics can be shared out. Any other environment is stepped by one thread.
    """

    def __init__(self, env: gym.Env, threads: int, *, vectors: bool) -> None:
        self.failures: list[BaseException] = []
        self.steppers: list[Any]
        if not vectors and (table := proven_table(env)):
            self.steppers = [table_stepper(table)] * threads
        elif vectors and proven_cartpole(env):
            self.steppers = [proven_cartpole(env) for _ in range(threads)]
        else:
            self.steppers = [(vector_relay if vectors else relay)(env, self.failures)]

    @property
    def extremes(self) -> np.ndarray:
        """The largest size of a reward: on a step that does not terminate, and on one that does."""
        return self.steppers[0].extremes


def endless_episode(steps: int) -> RuntimeError:
    """Return the error for an episode that seems never to end."""
    return RuntimeError(
        f"An episode ran for {steps:,} steps without ending. Give env a time limit, "
        "as in gym.make(..., max_episode_steps=1000), or explore more."
    )


def step_limit(env: gym.Env) -> int:
    """Return the most steps in an episode."""
    return min(time_limit(env) or NO_LIMIT, NO_LIMIT)


def plain_plan(env: gym.Env, episodes: int, gamma: float = 1.0) -> Plan:
    """Return a plan in which α and ε are 0, and no snapshot is taken."""
    zeros = Rates(np.zeros(episodes), 0.0)
    return Plan(zeros, zeros, gamma, step_limit(env), keep=np.zeros(1, np.int64), first_episode=0)


def new_runs(
    learner: Learner[Any], plan: Plan, tables: np.ndarray, seeds: np.ndarray, episodes: int
) -> Runs:
    """Return runs that have yet to start, and that will change `tables` in place."""
    count, shape = len(tables), (*tables.shape[1:], 1)
    status = np.zeros(count, STATUS)
    status["words"] = seeds
    make_memory = learner.memory
    return Runs(
        status=status,
        tables=tables,
        alpha_visits=np.zeros((count, shape[0] if plan.alpha.power else 0, shape[1])),
        epsilon_visits=np.zeros((count, shape[0] if plan.epsilon.power else 0, 1)),
        memory=np.array(list(map(make_memory, tables))) if make_memory else np.zeros((count, 0)),
        returns=np.zeros((count, episodes)),
        lengths=np.zeros((count, episodes), np.int64),
        truncated=np.zeros((count, episodes), bool),
        snapshots=np.zeros((count, len(plan.keep) - 1, tables[0].size)),
    )


class Driver:
    """Plays runs on one thread. Making one compiles the loop, where Ctrl-C can stop that."""

    def __init__(
        self, learner: Learner[Any], world: World, thread: int, plan: Plan, runs: Runs
    ) -> None:
        self.learner, self.plan, self.failures = learner, plan, world.failures
        self.env = world.steppers[thread]
        self.workspace = learner.workspace(runs.tables[0]) if learner.workspace else None
        self.tape = _new_tape(1024) if learner.finish else None
        self.budget = 256
        self.loop = loop_for(learner, self.env, self._fixed_actions(runs.tables))
        self._advance(runs, 0)

    def play(self, runs: Runs, most: int = 2**22) -> bool:
        """Play for a slice of time, and at `most` so many steps. Return whether the runs ended."""
        if self.tape and runs.status["t"].max() + 1 == len(self.tape.states):
            self.tape = Tape(*(np.resize(part, 2 * len(part)) for part in self.tape))
        self.budget, start = min(self.budget, most), time.perf_counter()
        finished = self._advance(runs, self.budget)
        quick = time.perf_counter() - start < SLICE_SECONDS
        self.budget = 4 * self.budget if quick else max(1, self.budget // 2)
        return finished

    def _advance(self, runs: Runs, budget: int) -> bool:
        extras = self.learner.settings, self.workspace, self.tape
        finished = self.loop(self.env, self.plan, runs, *extras, budget)
        if self.failures:
            raise self.failures[0]
        return finished

    def _fixed_actions(self, tables: np.ndarray) -> int:
        if not isinstance(self.env, TableStepper) or tables.ndim != 3 or self.learner.finish:
            return 0
        plain = not (self.plan.alpha.power or self.plan.epsilon.power or len(self.env.noise))
        return self.env.actions if plain and self.env.actions <= FEW_ACTIONS else 0


def _new_tape(length: int) -> Tape:
    return Tape(np.zeros(length, np.int64), np.zeros(length, np.int64), np.zeros(length))
