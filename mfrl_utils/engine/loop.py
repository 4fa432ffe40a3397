"""The one compiled loop, which advances several runs of a learner together.

Each step of a run has to wait for the step before it. Taking half a step of each of `LANES` runs in
turn gives the processor other work to do meanwhile. Runs share nothing, so no result depends on
which of them go together. All their state is in arrays, so the loop can return at any step, to let
Python see Ctrl-C or show progress, and then go on.

`python_runs.run_episode` is the same loop for one episode, and is the one to read first.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.jit import allocation_free, compiled, signed
from mfrl_utils.engine.learner import Agent, Episode, Learner, Step
from mfrl_utils.engine.rates import Rate, Rates
from mfrl_utils.engine.tables import TableStepper

LANES = 8
ENV, AGENT = range(2)
# Indices are unsigned, so that compiled code need not allow for counting from the end.
STATUS = np.dtype(
    [
        ("words", "u8", 2),  # The states of the generators `ENV` and `AGENT`.
        ("state", "u4"),
        ("action", "u4"),
        ("next_state", "u4"),
        ("next_action", "u4"),
        ("terminated", "?"),
        ("truncated", "?"),
        ("reward", "f8"),
        ("t", "i8"),  # Steps in the present episode.
        ("total", "f8"),  # Its undiscounted return so far.
        ("episodes", "i8"),  # Episodes finished.
        ("alpha", "f8"),
        ("epsilon", "f8"),
        ("earlier", "i8"),  # Steps in the finished episodes.
        ("kept", "i8"),  # Snapshots taken.
        ("row", "u8"),  # Its place among the runs that the loop was given.
        ("padding", "i8", 2),  # Keeps two threads' records off one cache line.
    ],
    align=True,
)
Outcome = tuple[Any, float, bool, bool]
"""(next_state, reward, terminated, truncated)."""


class Stepper(Protocol):
    """An environment, as the compiled loop sees it. States and actions count from 0.

    If it has `vectors`, a state is a row of that array, and the row is what a learner sees.
    """

    def reset(self, rng: Stream, first: bool) -> int:
        """Start an episode, which may be a run's `first`."""

    def move(self, state: int, action: int, rng: Stream) -> Outcome:
        """Take an action in the present state."""


class Plan(NamedTuple):
    """What all runs have in common."""

    alpha: Rates
    epsilon: Rates
    gamma: float
    limit: int
    """The most steps in an episode."""
    keep: np.ndarray
    """The numbers of episodes after which to take snapshots, and then a 0."""
    first_episode: int
    """How many episodes came before these, in runs that are resumed."""


class Runs(NamedTuple):
    """All that changes during some runs. Each array has one row for each."""

    status: np.ndarray
    tables: np.ndarray
    alpha_visits: np.ndarray
    epsilon_visits: np.ndarray
    memory: np.ndarray
    returns: np.ndarray
    lengths: np.ndarray
    truncated: np.ndarray
    snapshots: np.ndarray

    def part(self, block: slice) -> "Runs":
        return Runs(*(array[block] for array in self))


class Tape(NamedTuple):
    """Room for the episode under way, for a learner that waits for its end."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray


def loop_for(learner: Learner[Any], env: Stepper, actions: int = 0) -> Callable[..., bool]:
    """Return `advance(env, plan, runs, settings, workspace, tape, budget)` for a learner.

    It plays until `runs.returns` is full, and then returns True. It returns False sooner if the
    tape is full, or after `budget` steps.

    An `actions` other than 0 promises a table with that many and no noise, and no rate that counts
    visits. The loop then has no inner loop and no call.
    """
    # Runs that share a workspace, a tape or the state of an environment must go one at a time.
    together = isinstance(env, TableStepper) and not (learner.workspace or learner.finish)
    form = _Form(
        name=f"{learner.name}_{type(env).__name__}_{actions}",
        ahead=learner.chooses_ahead,
        lanes=LANES if together else 1,
        actions=actions,
        vectors=getattr(env, "vectors", None) is not None,
        calls_python=hasattr(env, "call"),
    )
    return _loop(learner.act, learner.step, learner.finish, learner.start, form)


class _Form(NamedTuple):
    """What is fixed when a loop is compiled."""

    name: str
    ahead: bool
    lanes: int
    actions: int
    vectors: bool
    calls_python: bool


@cache
def _loop(act: Any, learn: Any, finish: Any, start: Any, form: _Form) -> Callable[..., bool]:
    # Numba drops the code that a constant rules out only if that is a plain variable.
    name, ahead, lanes, actions, vectors, calls_python = form
    learns, finishes, starts = learn is not None, finish is not None, start is not None
    # Sarsa's next move can end the step before, which evens out the halves when runs go together.
    moves_early = ahead and lanes > 1

    def advance(
        env: Any, plan: Plan, runs: Runs, settings: Any, workspace: Any, tape: Any, budget: int
    ) -> bool:
        # Past this test, the compiler knows it too.
        if actions and not _is_plain(env, plan, runs.tables.shape[-1], actions):
            raise AssertionError
        count, episodes = runs.returns.shape
        for first in range(0, count, lanes):
            group, playing = range(np.uint64(first), np.uint64(min(first + lanes, count))), True
            while playing:
                if budget <= 0 or (finishes and runs.status[first]["t"] + 1 == len(tape.states)):
                    return False

                playing = False
                for k in group:  # The first half of a step chooses: A, or in Sarsa A'.
                    now = runs.status[k]
                    if now["t"] == 0:
                        if now["episodes"] == episodes:
                            continue
                        _begin_episode(env, plan, now, k)
                    playing, agent = True, _agent(plan, runs, k, settings, workspace)
                    seen = env.vectors[now["state"]] if vectors else signed(now["state"])
                    if starts and now["t"] == 0:
                        start(agent, seen)
                    if not ahead or now["t"] == 0:
                        now["action"] = act(agent, seen)
                    if ahead:
                        if not moves_early or now["t"] == 0:
                            _note_outcome(now, _move(env, now))
                        after = signed(now["next_state"])
                        seen = env.vectors[after] if vectors else after
                        now["next_action"] = 0 if now["terminated"] else act(agent, seen)
                if playing:
                    budget -= lanes

                for k in group:  # The second half moves and learns.
                    now = runs.status[k]
                    if now["episodes"] == episodes:
                        continue
                    agent = _agent(plan, runs, k, settings, workspace)
                    state, action, t = signed(now["state"]), signed(now["action"]), now["t"]
                    after, reward, terminated, truncated = _noted(now) if ahead else _move(env, now)
                    seen = env.vectors[state] if vectors else state
                    next_seen = env.vectors[after] if vectors else after
                    next_action = signed(now["next_action"]) if ahead else 0
                    if learns:
                        step = Step(seen, action, reward, next_seen, terminated, next_action, t)
                        learn(agent, step)
                    if finishes:
                        tape.states[t], tape.states[t + 1] = state, after
                        tape.actions[t], tape.rewards[t] = action, reward
                    now["state"], now["t"], now["total"] = after, t + 1, now["total"] + reward
                    if ahead:
                        now["action"] = next_action
                    if terminated or truncated or t + 1 >= plan.limit:
                        if finishes:
                            finish(agent, _episode(tape, t + 1, terminated))
                        _end_episode(plan, runs, now, terminated)
                    elif moves_early:
                        _note_outcome(now, _move(env, now))
        return True

    # Numba names its cache files after the function, so each loop needs a name of its own.
    advance.__qualname__ = name
    # Taking the GIL back for each call to Python would cost more than the learner does.
    return compiled(advance, _nrt=False, nogil=not calls_python)


@allocation_free
def _is_plain(env: TableStepper, plan: Plan, columns: int, actions: int) -> bool:
    uncounted = plan.alpha.power == 0 and plan.epsilon.power == 0
    return uncounted and len(env.noise) == 0 and columns == actions and env.actions == actions


@allocation_free
def _agent(plan: Plan, runs: Runs, k: int, settings: Any, workspace: Any) -> Agent[Any]:
    now = runs.status[k]
    return Agent(
        runs.tables[k],
        Rate(now["alpha"], plan.alpha.power, runs.alpha_visits[k]),
        Rate(now["epsilon"], plan.epsilon.power, runs.epsilon_visits[k]),
        plan.gamma,
        Stream(now["words"], AGENT),
        plan.first_episode + now["episodes"],
        settings,
        runs.memory[k],
        workspace,
    )


@allocation_free
def _begin_episode(env: Stepper, plan: Plan, now: Any, k: int) -> None:
    now["row"], episode = k, np.uint64(now["episodes"])
    now["alpha"], now["epsilon"] = plan.alpha.scales[episode], plan.epsilon.scales[episode]
    now["state"], now["total"] = env.reset(Stream(now["words"], ENV), now["earlier"] == 0), 0.0


@allocation_free
def _move(env: Stepper, now: Any) -> Outcome:
    return env.move(signed(now["state"]), signed(now["action"]), Stream(now["words"], ENV))


@allocation_free
def _note_outcome(now: Any, outcome: Outcome) -> None:
    now["next_state"], now["reward"], now["terminated"], now["truncated"] = outcome


@allocation_free
def _noted(now: Any) -> Outcome:
    return signed(now["next_state"]), now["reward"], now["terminated"], now["truncated"]


@allocation_free
def _episode(tape: Tape, steps: int, terminated: bool) -> Episode:
    return Episode(tape.states[: steps + 1], tape.actions[:steps], tape.rewards[:steps], terminated)


@allocation_free
def _end_episode(plan: Plan, runs: Runs, now: Any, terminated: bool) -> None:
    # Given k itself, the compiler would update an address in each of these arrays at every step.
    k, episode = now["row"], np.uint64(now["episodes"])
    runs.returns[k, episode], runs.lengths[k, episode] = now["total"], now["t"]
    runs.truncated[k, episode] = not terminated
    now["episodes"], now["earlier"], now["t"] = now["episodes"] + 1, now["earlier"] + now["t"], 0
    if plan.keep[now["kept"]] == now["episodes"]:
        # Slice assignment would add seconds to every compilation.
        table, snapshot = runs.tables[k].flat, runs.snapshots[k, now["kept"]]
        for entry in range(len(snapshot)):
            snapshot[entry] = table[entry]
        now["kept"] += 1
