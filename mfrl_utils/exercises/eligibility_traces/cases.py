"""Random cases. Routes are fixed patterns with shuffled labels, so every seed has revisits."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from mfrl_utils.checks.authoring import inputs
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending
from mfrl_utils.checks.cases import Case, Script

STATES = 5
# The long routes revisit a state at once and after a gap, and end in a state already visited.
SHORT, REVISIT, LONG, LONGER = [0, 1], [0, 1, 0, 1], [0, 1, 1, 2, 0, 1], [0, 0, 1, 2, 1, 0, 2, 2]


def _route(rng: np.random.Generator, pattern: Sequence[int]) -> np.ndarray:
    """The last state is never visited, so a result cannot take its size from the route."""
    return rng.permutation(STATES - 1)[list(pattern)]


def _decays(rng: np.random.Generator) -> Iterator[dict[str, float]]:
    """Yield γ and λ: twice different and far from 0, then with λ = 0, then with both 1."""
    for _ in range(2):
        gamma, lam = rng.choice([0.6, 0.7, 0.8, 0.9], 2, replace=False).tolist()
        yield {"gamma": gamma, "lam": lam}
    yield {"gamma": gamma, "lam": 0.0}
    yield {"gamma": 1.0, "lam": 1.0}


def _rates(rng: np.random.Generator) -> Iterator[dict[str, float]]:
    # Larger step sizes would let estimates blow up, and float32 would then lose its accuracy.
    for decays in _decays(rng):
        yield {"alpha": float(rng.choice([0.15, 0.25, 0.35, 0.45]))} | decays


def _traces(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.choice(np.arange(3, 20), size, replace=False) / 10


def visits(rng: np.random.Generator) -> Iterator[Case]:
    for pattern, decays in zip([LONG, LONGER, REVISIT, REVISIT], _decays(rng)):
        yield Case(states=_route(rng, pattern), n_states=STATES, **decays)
    yield Case(states=_route(rng, [0]), n_states=STATES + 1, **next(_decays(rng)))


def accumulating_steps(rng: np.random.Generator) -> Iterator[Case]:
    for size, decays in zip([3, 5, 4, 4], _decays(rng)):
        yield Case(traces=_traces(rng, size), state=int(rng.integers(size)), **decays)


def dutch_steps(rng: np.random.Generator) -> Iterator[Case]:
    for case, rates in zip(accumulating_steps(rng), _rates(rng)):
        yield Case(case | rates)


def transitions(terminated: bool) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern, rates in zip([SHORT, [0, 0], SHORT, SHORT], _rates(rng)):
            state, next_state = _route(rng, pattern).tolist()
            table = {"v": _values(rng), "traces": _traces(rng, STATES)}
            step = {"state": state, "reward": inputs.number(rng), "next_state": next_state}
            yield Case(**table, **step, **rates, terminated=terminated)

    return cases


def _values(rng: np.random.Generator) -> np.ndarray:
    """Distinct values, so that reading the wrong state's always shows."""
    return rng.choice(np.arange(5, 51), STATES, replace=False) * rng.choice([-1, 1], STATES) / 10


def recorded(terminated: bool) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        settings = [*_rates(rng), next(_rates(rng))]
        for pattern, rates in zip([LONG, LONGER, LONG, REVISIT, SHORT], settings):
            episode = {
                "states": _route(rng, pattern),
                "rewards": inputs.values(rng, len(pattern) - 1),
            }
            yield Case(v=_values(rng), **episode, **rates, terminated=terminated)

    return cases


def played(*endings: Sequence[Ending]) -> Cases:
    """Return one case for each list of endings, which has an episode for each of them."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for flags, rates in zip(endings, _rates(rng)):
            episodes = [
                inputs.along(rng, _route(rng, pattern), ending)
                for ending, pattern in zip(flags, [LONG, REVISIT, LONG])
            ]
            env, policy = Script(STATES, STATES, episodes), rng.permutation(STATES)
            yield Case(env=env, policy=policy, v=_values(rng), episodes=len(flags), **rates)

    return cases


def logs(rng: np.random.Generator) -> Iterator[Case]:
    going = (False, False)
    short = [going, TRUNCATED, going, TERMINATED, going]
    long = [going, going, going, TERMINATED, going, BOTH, TRUNCATED, going, going, TRUNCATED]
    routes = [[0, 1, 2, 0, 1], [0, 1, 0, 2, 1, 3, 0, 2, 2, 1]]
    for flags, pattern, decays in zip([short, long], routes, islice(_decays(rng), 2)):
        terminated, truncated = np.array(flags).T
        yield Case(
            states=_route(rng, pattern),
            td_errors=inputs.values(rng, len(pattern)),
            terminated=terminated,
            truncated=truncated,
            n_states=STATES,
            **decays,
        )
