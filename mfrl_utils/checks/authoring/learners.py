"""Cases and judges for a whole ε-greedy learner.

Such an exercise has the signature `(env, q, *, episodes, epsilon, rng, ...)` and returns the
learned table. Its `Loop` names the library's learner that gives the right results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import choices, inputs
from mfrl_utils.checks.authoring.exercise import RecordedJudge, WrongAnswers
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Ending, Episodes
from mfrl_utils.checks.branches import Branches, Tables, by_episode
from mfrl_utils.checks.cases import Call, Case, Script
from mfrl_utils.checks.observation import observe
from mfrl_utils.engine.play import play

Learner = Callable[..., Any]

GAP = 6.0
"""In an exploring case, how far the best actions lead: too far for the updates to change them."""
EPISODES_OF_A_MISTAKE = 40
"""How much of an exploring case is played with a mistake, to record what it learns."""


def exposes(
    case: Case, reference: Learner, rivals: Sequence[Learner], margin: float = 0.05
) -> bool:
    """Say whether the reference and its rivals all learn clearly different tables on a case."""
    tables: list[np.ndarray] = []
    for learner in (reference, *rivals):
        table = learner(**_rewound(case))
        if any(np.abs(table - other).max() < margin for other in tables):
            return False
        tables.append(table)
    return True


def is_clear(case: Case, learner: Learner) -> bool:
    """Say whether a case has no tie or close call that rounding could decide either way.

    Its numbers are nudged one way, then the other. Between close calls a result is smooth, so the
    two changes cancel; at one, it jumps.
    """
    cases = [_rewound(_nudged(case, size, np.random.default_rng(0))) for size in (-1e-5, 0, 1e-5)]
    low, middle, high = (learner(**nudged) for nudged in cases)
    actions = {tuple(nudged["env"].taken) for nudged in cases if "env" in nudged}
    return len(actions) <= 1 and bool(np.abs(low + high - 2 * middle).max() < 1e-6)


def _nudged(case: Case, size: float, rng: np.random.Generator) -> Case:
    def nudge(numbers: np.ndarray) -> np.ndarray:
        return numbers + size * rng.normal(size=numbers.shape)

    return inputs.with_rewards(Case(case, q=nudge(case["q"])), nudge)


def _rewound(case: Case) -> Case:
    """Return the case with an unplayed `env` and a generator of its own, if it has those."""
    fresh = Case(case)
    if "env" in case:
        fresh["env"] = Script(case["env"].states, case["env"].actions, case["env"].episodes)
    if "rng" in case:
        fresh["rng"] = np.random.default_rng(0)
    return fresh


@dataclass(frozen=True)
class Loop:
    """A learner of the library, such as `sarsa`, and the rates besides ε that an exercise sets."""

    learn: Callable[..., Any]
    rates: Sequence[str] = ("alpha", "gamma")

    def __call__(self, *, env: Script, q: np.ndarray, **arguments: Any) -> np.ndarray:
        """Return what the library learns on a case."""
        return play(self.learn, env, q, **arguments)

    def greedy_cases(
        self, rng: np.random.Generator, *shapes: Episodes, unlike: Sequence[Learner] = ()
    ) -> Iterator[Case]:
        """Yield a case for each list of episodes, with ε = 0 and no tie, so no choice is random.

        On the last of them, each learner in `unlike` goes wrong in its own way. One more case is
        like the cliff: four actions, values below 0, whole rewards and no discount.
        """

        def draw(episodes: Episodes, actions: int = 2) -> Case:
            env = inputs.script(rng, episodes, actions=actions)
            rates = inputs.rates(rng, *self.rates)
            return _case(rng, env, inputs.values(rng, env.states, actions), rates, 0.0)

        def like_the_cliff() -> Case:
            case = inputs.whole_rewards(inputs.negative("q")(draw(shapes[-1], actions=4)))
            return Case(case, gamma=1.0) if "gamma" in case else case

        def is_sharp(case: Case) -> bool:
            return exposes(case, self, unlike) and is_clear(case, self)

        for episodes in shapes[:-1]:
            yield inputs.first(partial(draw, episodes), lambda case: is_clear(case, self))
        yield inputs.first(partial(draw, shapes[-1]), is_sharp)
        yield inputs.first(like_the_cliff, lambda case: is_clear(case, self))

    def exploring_cases(self, rng: np.random.Generator) -> Iterator[Case]:
        """Yield the cases for `replay`. In each state's pattern, 1 marks the best actions."""
        # Exploring, with a second visit that may take another action.
        patterns = [[1, 0], [0, 1], [1, 0]]
        yield self._repeated(rng, [0, 1, 0, 2], TERMINATED, patterns, epsilon=0.5, times=80)
        # Ties. The choice after the time limit is never seen, so there all actions are alike.
        patterns = [[1, 1, 0], [1, 1, 1], [0, 1, 1], [1, 1, 1]]
        yield self._repeated(rng, [0, 1, 2, 3], TRUNCATED, patterns, epsilon=0.1, times=70)
        # A long run in one state, where even a slow decay of ε shows. Its row never changes,
        # so the grader can draw a stand-in's choices in batches.
        if "alpha" in self.rates:
            case = self._repeated(rng, [0, 0], BOTH, [[0, 0, 1, 0, 0, 0, 0, 0]], 1.0, times=1)
            env = Script(1, case["env"].actions, case["env"].episodes * 600)
            yield Case(case, env=env, episodes=600, alpha=1e-30)

    @property
    def replay(self) -> RecordedJudge:
        """Judges a learner by what the library learns from the same actions."""
        return RecordedJudge(self._record)

    def _repeated(
        self,
        rng: np.random.Generator,
        route: list[int],
        ending: Ending,
        patterns: list[list[int]],
        epsilon: float,
        times: int,
    ) -> Case:
        """Return a case that serves one episode many times, each time on states of its own."""
        rows = (inputs.values(rng, len(patterns), 1) + GAP * np.array(patterns)).round(1)
        rewards = inputs.values(rng, len(route) - 1).tolist()
        served = [
            inputs.scripted([k * len(rows) + state for state in route], rewards, ending)
            for k in range(times)
        ]
        rates = {name: int(rng.integers(70, 95)) / 100 for name in self.rates}
        if "alpha" in rates:
            rates["alpha"] = int(rng.integers(5, 10)) / 100
        q = np.tile(rows, (times, 1))
        return _case(rng, Script(len(q), q.shape[1], served), q, rates, epsilon)

    def _record(self, case: Case, wrong_answers: WrongAnswers) -> Branches:
        start, outcomes = case["env"].episodes[0]
        rows = case["q"][[start, *(outcome[0] for outcome in outcomes[:-1])]]
        greedy = rows == rows.max(axis=1, keepdims=True)
        judge = Branches(greedy, *choices.over_a_run(rows, case["epsilon"], case["episodes"]))
        if len(case["q"]) > 1:
            once, some = _shortened(case, 1), _shortened(case, EPISODES_OF_A_MISTAKE)
            for actions in product(range(rows.shape[1]), repeat=len(rows)):
                judge.tables[actions] = self._following(actions, once)
            judge.mistaken = [(named, _learned_by(wrong, some)) for named, wrong in wrong_answers]
        return judge

    def _following(self, actions: Sequence[int], case: Case) -> list[list[float]]:
        remaining = iter(actions)
        return self(**_rewound(case), choose=lambda state, q: next(remaining, 0)).tolist()


def _case(
    rng: np.random.Generator, env: Script, q: np.ndarray, rates: dict[str, float], epsilon: float
) -> Case:
    episodes = len(env.episodes)
    return Case(
        env=env, q=q, episodes=episodes, **rates, epsilon=epsilon, rng=inputs.generator(rng)
    )


def _shortened(case: Case, episodes: int) -> Case:
    """Return the first episodes of a case from `Loop._repeated`."""
    q = case["q"][: episodes * len(case["q"]) // case["episodes"]]
    env = Script(len(q), q.shape[1], case["env"].episodes[:episodes])
    return Case(case, env=env, q=q, episodes=episodes)


def _learned_by(wrong: Learner, case: Case) -> Tables:
    seen = observe(wrong, Call({}, dict(case)))
    return {} if seen.error else dict(by_episode(seen, case["episodes"]))
