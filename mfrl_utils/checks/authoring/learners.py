"""Cases and judges for a whole ε-greedy learner.

Such an exercise has the signature `(env, q, *, episodes, epsilon, rng, ...)` and returns the
learned table. Its `Loop` says how to play one episode with the library's own code.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs
from mfrl_utils.checks.authoring.choices import judge_choices, near_ties
from mfrl_utils.checks.authoring.inputs import Episodes
from mfrl_utils.checks.cases import Case, Script
from mfrl_utils.checks.comparison import Difference
from mfrl_utils.checks.observation import Observation, plain
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.verdict import Diagnosis, Finding, departure
from mfrl_utils.engine.rates import constant
from mfrl_utils.engine.runs import no_workspace
from mfrl_utils.engine.stepping import GymStepper

Learner = Callable[..., Any]


def exposes(case: Case, reference: Learner, rivals: Sequence[Learner]) -> bool:
    """Say whether the reference and its rivals all learn clearly different tables on a case."""
    packed, tables = pack(dict(case)), list[np.ndarray]()
    for learner in (reference, *rivals):
        table = learner(**unpack(packed))
        if any(np.abs(table - other).max() < 0.05 for other in tables):
            return False
        tables.append(table)
    return True


@dataclass(frozen=True)
class Loop:
    """A reference episode function, with the names of the rates that the exercise passes to it."""

    episode: Callable[..., None]
    constants: Sequence[str] = ("gamma",)
    """The case's arguments that follow `epsilon` in the episode function's signature."""
    fixed: Sequence[Any] = ()
    """Its remaining arguments."""
    workspace: Callable[[np.ndarray], Any] = no_workspace
    has_alpha: bool = True
    lookalikes: Sequence[tuple[Diagnosis, "Loop"]] = ()
    """Other learners that agree with this one at ε = 0, so that only `replay` can name them."""

    def __call__(self, **case: Any) -> np.ndarray:
        """Return what the reference learns on a case."""
        q = np.array(case["q"], dtype=float)
        self._play(case, q, case["rng"], constant(case["epsilon"]))
        return q

    def greedy_cases(
        self, rng: np.random.Generator, *shapes: Episodes, unlike: Sequence[Learner] = ()
    ) -> Iterator[Case]:
        """Yield a case for each list of episodes, with ε = 0 and no tie, so no choice is random.

        On the last of them, each learner in `unlike` goes wrong in its own way.
        """
        for k, episodes in enumerate(shapes, 1):
            while True:
                env = inputs.script(rng, episodes)
                case = self._case(rng, env, inputs.values(rng, env.states, env.actions), 0.0)
                if exposes(case, self, unlike if k == len(shapes) else ()) and self.is_clear(case):
                    yield case
                    break

    def is_clear(self, case: dict[str, Any]) -> bool:
        """Say whether no choice that the reference makes on a case is a close call."""
        copy = unpack(pack(dict(case)))
        watcher = _Watcher(copy)
        self._play(copy, watcher.q, copy["rng"], watcher)
        return not near_ties(np.array(watcher.rows)).any()

    def exploring_cases(self, rng: np.random.Generator) -> Iterator[Case]:
        """Yield cases for `replay`: one that shows how it explores, one how it breaks ties."""
        endings = [inputs.TERMINATED, inputs.TRUNCATED, inputs.BOTH]
        env = _ending_at_horizon(inputs.script(rng, [(9, e) for e in endings * 14], states=40))
        yield self._case(rng, env, _with_horizon(rng, inputs.values(rng, 40, 2)), 0.6)

        env = _ending_at_horizon(
            inputs.script(rng, [(7, e) for e in endings * 10], states=500, actions=3)
        )
        patterns = np.array([[0, 0, -1], [0, -1, 0], [-1, 0, 0], [0, 0, 0]])
        tied = inputs.values(rng, 500, 1) + rng.choice(patterns, 500)
        yield self._case(rng, env, _with_horizon(rng, tied), 0.1)

    def replay(self, case: dict[str, Any], seen: Observation) -> Finding | None:
        """Judge a learner by feeding the actions that it took through the reference."""
        env: Script = case["env"]
        total = sum(len(outcomes) for _, outcomes in env.episodes)
        if len(seen.actions) != total or not set(seen.actions) <= set(range(env.actions)):
            return Finding(Difference(f"Expected {total} steps, but it took {len(seen.actions)}."))
        echo, found = self._retrace(case, seen)
        if found:
            found.text = f"Replaying the actions that it took gives another table. {found.text}"
            alike = (named for named, loop in self.lookalikes if not loop._retrace(case, seen)[1])
            return Finding(found, next(alike, None))
        rows = np.array(echo.rows)
        # An untouched row's ties are exact in any arithmetic. Other close calls are not.
        untouched = (rows == case["q"][echo.states]).all(axis=1)
        judged = untouched | ~near_ties(rows)
        return judge_choices(rows[judged], np.array(seen.actions)[judged], case["epsilon"])

    def _retrace(
        self, case: dict[str, Any], seen: Observation
    ) -> tuple["_Echo", Difference | None]:
        copy = unpack(pack(case))
        echo = _Echo(copy, seen.actions)
        self._play(copy, echo.q, echo, echo)
        return echo, departure(case, Observation(plain(echo.q), seen.actions), seen)

    def _case(self, rng: np.random.Generator, env: Script, q: np.ndarray, epsilon: float) -> Case:
        rates = inputs.rates(rng, *["alpha"] * self.has_alpha, *self.constants)
        if epsilon and self.has_alpha:
            rates["alpha"] /= 4  # Long runs with traces stay stable, so rounding cannot grow.
        episodes, generator = len(env.episodes), inputs.generator(rng)
        return Case(env=env, q=q, episodes=episodes, **rates, epsilon=epsilon, rng=generator)

    def _play(self, case: dict[str, Any], q: np.ndarray, rng: Any, epsilon: Any) -> None:
        env, workspace = GymStepper(case["env"]), self.workspace(q)
        alpha, constants = constant(case.get("alpha", 0.0)), [case[c] for c in self.constants]
        for _ in range(case["episodes"]):
            self.episode(env, rng, q, workspace, alpha, epsilon, *constants, *self.fixed)


class _Watcher:
    """Stands in for ε, and notes the action values each time an action is chosen."""

    def __init__(self, case: dict[str, Any]) -> None:
        self.epsilon, self.q = case["epsilon"], np.array(case["q"], dtype=float)
        self.rows: list[np.ndarray] = []
        self.states: list[int] = []

    def peek(self, state: int, action: int) -> float:
        return self.epsilon

    def visit(self, state: int, action: int) -> float:
        self.rows.append(self.q[state].copy())
        self.states.append(state)
        return self.epsilon


class _Echo(_Watcher):
    """Stands in for ε and the generator, and makes every choice "explore" to the given action."""

    def __init__(self, case: dict[str, Any], actions: list[int]) -> None:
        super().__init__(case)
        self.env: Script = case["env"]
        self.actions = actions
        self.draws: list[float] = []

    def visit(self, state: int, action: int) -> float:
        chosen = 0  # A choice after a time limit is never played, and at the horizon any will do.
        if self.env.running:
            super().visit(state, action)
            chosen = self.actions[len(self.env.taken)]
        self.draws = [(chosen + 0.5) / self.env.actions, 0.0]
        return 1.0

    def random(self) -> float:
        return self.draws.pop()


def _ending_at_horizon(env: Script) -> Script:
    """Send each truncated episode to an extra state, whose actions all have the same value."""
    for _, outcomes in env.episodes:
        if outcomes[-1][2:] == inputs.TRUNCATED:
            outcomes[-1] = (env.states, *outcomes[-1][1:])
    return Script(env.states + 1, env.actions, env.episodes)


def _with_horizon(rng: np.random.Generator, q: np.ndarray) -> np.ndarray:
    return np.vstack([q, np.full(q.shape[1], inputs.number(rng))])
