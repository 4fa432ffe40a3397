"""The exercises of the lesson on eligibility traces.

Routes are fixed patterns with shuffled labels, so every seed has revisits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Script
from mfrl_utils.engine.play import play, play_recorded
from mfrl_utils.reference.td_lambda import td_lambda, true_online_td_lambda

MODEL = model_answers("eligibility_traces")
STATES = 5
# The long routes revisit a state at once and after a gap, and end in a state already visited.
SHORT, REVISIT, LONG, LONGER = [0, 1], [0, 1, 0, 1], [0, 1, 1, 2, 0, 1], [0, 0, 1, 2, 1, 0, 2, 2]
_EXTREMES = [at(lam=0.0), at(gamma=0.0), at(gamma=1.0, lam=1.0)]


def _route(rng: np.random.Generator, pattern: Sequence[int]) -> np.ndarray:
    """The last state is never visited, so a result cannot take its size from the route."""
    return rng.permutation(STATES - 1)[list(pattern)]


def _decays(rng: np.random.Generator) -> dict[str, float]:
    """Return γ and λ, different and far from 0."""
    return dict(zip(("gamma", "lam"), rng.choice([0.6, 0.7, 0.8, 0.9], 2, replace=False).tolist()))


def _rates(rng: np.random.Generator) -> dict[str, float]:
    # Larger step sizes would let estimates blow up, and float32 would then lose its accuracy.
    return {"alpha": float(rng.choice([0.15, 0.25, 0.35, 0.45]))} | _decays(rng)


def _traces(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.choice(np.arange(3, 20), size, replace=False) / 10


def _values(rng: np.random.Generator) -> np.ndarray:
    """Distinct values, so that reading the wrong state's always shows."""
    return rng.choice(np.arange(5, 51), STATES, replace=False) * rng.choice([-1, 1], STATES) / 10


_FADES_BY_LAMBDA = Mistake(
    "Fades by λ alone",
    "An error made k steps later is also discounted k times, so γ belongs in the decay.",
    edit=("gamma * lam", "lam"),
)
_FADES_BY_GAMMA = Mistake(
    "Fades by γ alone",
    "The results are those for λ = 1, so λ no longer limits how far back an error reaches.",
    edit=("gamma * lam", "gamma"),
)
_REPLACES = Mistake(
    "Forgets earlier visits to the same state",
    "Each visit has its own λ-return, so each must keep its share of later errors. Keeping only "
    "the latest gives a replacing trace, which is a different method.",
    edit=("+= 1", "= 1"),
)
_ONLY_VISITED_FADES = Mistake(
    "Fades only the visited state",
    "Every past visit is one step older now, whichever state it was to. A trace that does not fade "
    "takes as much credit for a distant error as for the next one.",
    section="How can we keep a trace without keeping the history?",
    edit=("traces = gamma * lam * traces", "traces = traces.copy(); traces[state] *= gamma * lam"),
)
_NEWEST_FADES = Mistake(
    "Fades the newest visit too",
    "The present visit is no steps old, so it counts in full. With λ = 0 this version has no trace "
    "at all, where it should give TD(0).",
    edit=("+= 1", "+= gamma * lam"),
)


def _visit_cases(rng: np.random.Generator) -> Iterator[Case]:
    for pattern in (REVISIT, LONG, LONGER):
        yield Case(states=_route(rng, pattern), n_states=STATES, **_decays(rng))
    yield Case(states=_route(rng, [0]), n_states=STATES + 1, **_decays(rng))


_THREE_VISITS = Case(states=np.array([0, 1, 0]), n_states=3, gamma=1.0, lam=0.5)

TRACE_FROM_VISITS = MODEL.exercise(
    "trace_from_visits",
    [Part("the trace", _visit_cases, [_THREE_VISITS])],
    [
        _FADES_BY_LAMBDA,
        _FADES_BY_GAMMA,
        replace(
            _REPLACES,
            edit=("+= (gamma * lam) ** age", "= max(traces[state], (gamma * lam) ** age)"),
        ),
        replace(_NEWEST_FADES, edit=("** age", "** (age + 1)")),
        Mistake(
            "Counts from the start of the episode",
            "That gives the oldest visit the most weight. What matters is a visit's age.",
            edit=("reversed(states)", "states"),
        ),
        Mistake(
            "Adds the two times in the exponent",
            "A visit's age is the difference between the present time and its own.",
            edit=("** age", "** (2 * (len(states) - 1) - age)"),
        ),
    ],
    variations=_EXTREMES,
)


def _trace_cases(rng: np.random.Generator) -> Iterator[Case]:
    for size in (3, 5):
        yield Case(traces=_traces(rng, size), state=int(rng.integers(size)), **_decays(rng))
    # Traces start at 0, and count however small they have become.
    yield Case(traces=np.array([0.0, 0.004, 7.0]), state=0, **_decays(rng))


_FADING = Case(traces=np.array([1.0, 2.0, 0.0]), state=1, gamma=1.0, lam=0.5)

ACCUMULATING_TRACE = MODEL.exercise(
    "accumulating_trace",
    [Part("the new trace", _trace_cases, [_FADING])],
    [_FADES_BY_LAMBDA, _FADES_BY_GAMMA, _REPLACES, _ONLY_VISITED_FADES, _NEWEST_FADES],
    variations=_EXTREMES,
)


def _recorded_cases(terminated: bool) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern in (SHORT, REVISIT, LONG, LONGER):
            case = Case(v=_values(rng), states=_route(rng, pattern))
            rewards = inputs.values(rng, len(pattern) - 1)
            yield Case(case, rewards=rewards, **_rates(rng), terminated=terminated)

    return cases


_EPISODE = Case(
    v=np.zeros(2),
    states=np.array([0, 1, 0, 1]),
    rewards=np.array([4.0, 0.0, 8.0]),
    alpha=0.5,
    gamma=1.0,
    lam=0.5,
    terminated=True,
)
_UPDATE_MISTAKES = [
    *slips.STEP_SIZE,
    _FADES_BY_GAMMA,
    Mistake(
        "Fades by λ alone",
        "The TD error is discounted but the trace is not. It needs γ as well as λ.",
        section="How can we keep a trace without keeping the history?",
        edit=("gamma * lam", "lam"),
    ),
    _REPLACES,
    _ONLY_VISITED_FADES,
    _NEWEST_FADES,
]
_RECORDED_ENDINGS = [
    replace(slips.IGNORES_TERMINATION, edit=("reward if ends else ", "")),
    replace(
        slips.LIMIT_AS_TERMINAL,
        why="A time limit stops the episode but not the task, so the last state still has value.",
        edit=("terminated and ", ""),
    ),
]
_ONLY_CURRENT = Mistake(
    "Updates only the current state",
    "The trace exists to pass the error back to earlier states. If only the current entry moves, "
    "none of them hears of it.",
    edit=(") * traces,", ") * traces * np.eye(len(v))[state],"),
)
_STALE_TRACE = Mistake(
    "Uses the trace before recording the visit",
    "The state just left then gets no share of its own error, and the first step of an episode "
    "teaches nothing.",
    edit=[(") * traces", ") * before"), ("target = ", "before = traces; target = ")],
)

OFFLINE_TD_LAMBDA = MODEL.exercise(
    "offline_td_lambda",
    [
        Part("episodes that terminate", _recorded_cases(terminated=True), [_EPISODE]),
        Part("episodes cut off by a time limit", _recorded_cases(terminated=False)),
    ],
    [
        *_UPDATE_MISTAKES,
        *_RECORDED_ENDINGS,
        replace(
            _ONLY_CURRENT,
            edit=[("owed += ", "owed[states[t]] += "), (") * traces", ") * traces[states[t]]")],
        ),
        _STALE_TRACE,
        Mistake(
            "Replaces V by its increment",
            "The weighted errors say how far to move. Without the old table, everything learned "
            "before this episode is lost.",
            edit=("v + alpha", "alpha"),
        ),
        Mistake(
            "Changes V during the episode",
            "Later TD errors then use a table that has moved, and they no longer add up to the "
            "λ-error. That is the online method.",
            edit=("owed += ", "v = v + alpha * "),
        ),
    ],
    expect=partial(play_recorded, td_lambda, update="offline"),
    variations=[*_EXTREMES, inputs.whole_rewards],
)


def _step_cases(terminated: bool) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern in (SHORT, [0, 0], SHORT):
            state, next_state = _route(rng, pattern).tolist()
            case = Case(v=_values(rng), traces=_traces(rng, STATES), state=state)
            step = {"reward": inputs.number(rng), "next_state": next_state}
            yield Case(case, **step, **_rates(rng), terminated=terminated)

    return cases


_STEP = Case(
    v=np.array([0.0, 1.0, 4.0]),
    traces=np.array([1.0, 0.0, 0.0]),
    state=1,
    reward=1.0,
    next_state=2,
    alpha=0.5,
    gamma=0.5,
    lam=0.8,
    terminated=False,
)

TD_LAMBDA_STEP = MODEL.exercise(
    "td_lambda_step",
    [
        Part("steps that go on", _step_cases(terminated=False), [_STEP]),
        Part("steps that terminate", _step_cases(terminated=True)),
    ],
    [
        *_UPDATE_MISTAKES,
        _ONLY_CURRENT,
        _STALE_TRACE,
        replace(slips.IGNORES_TERMINATION, edit=("reward if terminated else ", "")),
        Mistake(
            "Returns the traces faded once more",
            "The next call fades them itself, so they would fade twice a step.",
            edit=("traces, traces", "traces, gamma * lam * traces"),
        ),
    ],
    variations=[*_EXTREMES, at(reward=0, traces=np.zeros(STATES))],
)


def _learner_cases(*endings: Sequence[Ending]) -> Cases:
    """Give one case for each list of endings, which has an episode for each of them."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for flags in endings:
            episodes = [
                inputs.along(rng, _route(rng, pattern), ending)
                for ending, pattern in zip(flags, [LONG, REVISIT, LONG])
            ]
            env, policy = Script(STATES, STATES, episodes), rng.permutation(STATES)
            yield Case(env=env, policy=policy, v=_values(rng), episodes=len(flags), **_rates(rng))

    return cases


_NEVER_CLEARS = Mistake(
    "Never clears the traces",
    "States from one episode then take credit for the errors of the next, which are no part of "
    "their returns.",
    edit=("terminated[t] or truncated[t]", "False"),
)
_KEEPS_AFTER_LIMIT = Mistake(
    "Keeps the traces after a time limit",
    "A reset follows a time limit too. The next episode does not continue from the last state, so "
    "its errors say nothing about the states before the cut.",
    edit=(" or truncated[t]", ""),
)
_KEEPS_AFTER_END = Mistake(
    "Keeps the traces after termination",
    "Both ways of ending lead to a reset, and no visit may earn credit across a reset.",
    edit=("terminated[t] or ", ""),
)


def _clearing_only(condition: str) -> list[tuple[str, str]]:
    """Return the edit that clears the traces only after an episode whose flags meet `condition`."""
    return [
        ("        traces = np.zeros(len(v))\n", ""),
        ("    rates = ", "    traces = np.zeros(len(v))\n    rates = "),
        ("break", f"traces = np.zeros(len(v)) if {condition} else traces; break"),
    ]


ONLINE_TD_LAMBDA = MODEL.exercise(
    "online_td_lambda",
    [
        Part("one episode", _learner_cases([TERMINATED], [TERMINATED])),
        Part("several episodes", _learner_cases([TERMINATED] * 2, [TERMINATED] * 3)),
        Part("time limits", _learner_cases([TRUNCATED], [TRUNCATED, BOTH, TRUNCATED])),
    ],
    [
        *_UPDATE_MISTAKES,
        *slips.endings("=terminated"),
        _ONLY_CURRENT,
        _STALE_TRACE,
        replace(_NEVER_CLEARS, edit=_clearing_only("False")),
        replace(_KEEPS_AFTER_LIMIT, edit=_clearing_only("terminated")),
        replace(_KEEPS_AFTER_END, edit=_clearing_only("truncated")),
        Mistake(
            "Freezes V during the episode",
            "Each TD error should use the table as the previous step left it. Holding it still "
            "gives the offline method.",
            edit=[
                ("env.reset()", "env.reset(); start = v"),
                ("v, traces = td", "moved, traces = td"),
                ("v, traces, state", "start, traces, state"),
                ("if terminated or", "v = v + moved - start\n            if terminated or"),
            ],
        ),
    ],
    expect=lambda env, v, **arguments: play(td_lambda, env, v, **arguments),
    variations=[at(lam=0.0), at(gamma=1.0, lam=1.0), inputs.whole_rewards],
)

REPLACING_TRACE_HISTORY = MODEL.exercise(
    "replacing_trace_history",
    [Part("the traces", _visit_cases, [_THREE_VISITS])],
    [
        _FADES_BY_LAMBDA,
        _FADES_BY_GAMMA,
        replace(_NEWEST_FADES, edit=("] = 1", "] = gamma * lam")),
        Mistake(
            "Accumulates",
            "A revisit adds to what was left, so the trace can pass 1. Only the latest visit "
            "should count.",
            edit=("] = 1", "] += 1"),
        ),
        Mistake(
            "Stores the same array in every row",
            "Every row shows the last trace. A list holds the array itself, not a copy, so later "
            "changes rewrite the earlier rows.",
            edit=("traces = gamma * lam * traces", "traces *= gamma * lam"),
        ),
    ],
    variations=_EXTREMES,
)


def _log_cases(rng: np.random.Generator) -> Iterator[Case]:
    going = (False, False)
    short = [going, TRUNCATED, going, TERMINATED, going]
    long = [going, going, going, TERMINATED, going, BOTH, TRUNCATED, going, going, TRUNCATED]
    routes = [[0, 1, 2, 0, 1], [0, 1, 0, 2, 1, 3, 0, 2, 2, 1], LONG]
    for flags, pattern in zip([short, long, [going] * len(LONG)], routes):
        terminated, truncated = np.array(flags).T
        case = Case(states=_route(rng, pattern), td_errors=inputs.values(rng, len(pattern)))
        yield Case(
            case, terminated=terminated, truncated=truncated, n_states=STATES, **_decays(rng)
        )


CREDIT_FROM_LOG = MODEL.exercise(
    "credit_from_log",
    [Part("the mended function", _log_cases)],
    [_NEVER_CLEARS, _KEEPS_AFTER_LIMIT, _KEEPS_AFTER_END],
    variations=_EXTREMES,
)


def _dutch_cases(rng: np.random.Generator) -> Iterator[Case]:
    return (Case(case, **_rates(rng)) for case in _trace_cases(rng))


DUTCH_TRACE = MODEL.exercise(
    "dutch_trace",
    [Part("the new trace", _dutch_cases, [Case(_FADING, alpha=0.25)])],
    [
        _FADES_BY_LAMBDA,
        _FADES_BY_GAMMA,
        _ONLY_VISITED_FADES,
        replace(_REPLACES, edit=("(1 - alpha) * traces[state] + ", "")),
        Mistake(
            "Accumulates",
            "A new update of a state overwrites a fraction α of what its earlier updates did, so "
            "their share must shrink.",
            edit=("(1 - alpha) * ", ""),
        ),
        Mistake(
            "Shrinks the new visit too",
            "Only the earlier updates are partly overwritten. The new one counts in full.",
            edit=("traces[state] + 1", "(traces[state] + 1)"),
        ),
        Mistake(
            "Shrinks every state's trace",
            "An update overwrites part of one state's value, and leaves the others alone.",
            edit=[("(1 - alpha) * ", ""), ("= gamma", "= (1 - alpha) * gamma")],
        ),
    ],
    variations=[*_EXTREMES, at(alpha=1.0)],
)

TRUE_ONLINE_UPDATE = MODEL.exercise(
    "true_online_update",
    OFFLINE_TD_LAMBDA.parts,
    [
        *_RECORDED_ENDINGS,
        _FADES_BY_GAMMA,
        Mistake(
            "Uses an accumulating trace",
            "It ignores that each update of a state partly overwrites the earlier ones.",
            edit=("alpha=alpha", "alpha=0"),
        ),
        Mistake(
            "Leaves out the correction to the current state",
            "The shared error is measured from the state's old value, but the state's own update "
            "starts from its present one. The correction makes up the difference.",
            edit=[("v[state] -= alpha * (value - old_value)", "pass"), ("0.0", "v[states[0]]")],
        ),
        Mistake(
            "Shares out the ordinary TD error",
            "Earlier targets bootstrapped from the value that this state had one step ago, so that "
            "is the value which the new information replaces.",
            edit=[("target - old_value", "target - value"), ("0.0", "v[states[0]]")],
        ),
        Mistake(
            "Takes the old value after the update",
            "It then equals the present value, so the correction vanishes. It must be the number "
            "that the previous target bootstrapped from.",
            edit=("= next_value\n", "= v[states[t + 1]]\n"),
        ),
    ],
    expect=partial(play_recorded, true_online_td_lambda),
    variations=OFFLINE_TD_LAMBDA.variations,
)

EXERCISES = [
    TRACE_FROM_VISITS,
    ACCUMULATING_TRACE,
    OFFLINE_TD_LAMBDA,
    TD_LAMBDA_STEP,
    ONLINE_TD_LAMBDA,
    REPLACING_TRACE_HISTORY,
    CREDIT_FROM_LOG,
    DUTCH_TRACE,
    TRUE_ONLINE_UPDATE,
]
