"""The exercises of the lesson on eligibility traces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.eligibility_traces import answers, cases, mistakes
from mfrl_utils.exercises.eligibility_traces.variants import Variant, true_online

_ABA = Case(states=np.array([0, 1, 0]), n_states=3, gamma=1.0, lam=0.5)
_FADING = Case(traces=np.array([1.0, 2.0, 0.0]), state=1, gamma=1.0, lam=0.5)
_EPISODE = Case(
    v=np.zeros(2),
    states=np.array([0, 1, 0, 1]),
    rewards=np.array([4.0, 0.0, 8.0]),
    alpha=0.5,
    gamma=1.0,
    lam=0.5,
    terminated=True,
)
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
_RECORDED_PARTS = [
    Part("episodes that terminate", cases.recorded(terminated=True), [_EPISODE]),
    Part("episodes cut off by a time limit", cases.recorded(terminated=False)),
]


def _with_exponents(exponents: Callable[[np.ndarray], np.ndarray]) -> Callable[..., np.ndarray]:
    """Return the trace with other powers of γλ, given as a function of the times 0..t."""

    def act(states: np.ndarray, n_states: int, gamma: float, lam: float) -> np.ndarray:
        return np.bincount(states, (gamma * lam) ** exponents(np.arange(len(states))), n_states)

    return act


def _log_cleared_by(rule: Callable[..., Any]) -> Callable[..., np.ndarray]:
    def ends(case: Case) -> np.ndarray:
        return rule(case["terminated"], case["truncated"])

    return altered(answers.credit_from_log, terminated=ends, truncated=ends)


def _returns_faded_traces(**case: Any) -> tuple[np.ndarray, np.ndarray]:
    v, traces = answers.td_lambda_step(**case)
    return v, case["gamma"] * case["lam"] * traces


def _repeats_last_row(**case: Any) -> np.ndarray:
    return answers.replacing_trace_history(**case)[[-1] * len(case["states"])]


EXERCISES = [
    Exercise(
        answers.trace_from_visits,
        mistakes.BACKWARD,
        [Part("the trace", cases.visits, [_ABA])],
        [
            *mistakes.decay_slips(answers.trace_from_visits),
            mistakes.replaces(lambda **case: answers.replacing_trace_history(**case)[-1]),
            mistakes.fades_new_visit(_with_exponents(lambda k: k[-1] - k + 1)),
            Mistake(
                "Counts from the start of the episode",
                "That gives the oldest visit the most weight. What matters is a visit's age.",
                _with_exponents(lambda k: k),
            ),
            Mistake(
                "Adds the two times in the exponent",
                "A visit's age is the difference between the present time and its own.",
                _with_exponents(lambda k: k[-1] + k),
            ),
        ],
    ),
    Exercise(
        answers.accumulating_trace,
        mistakes.RECURSION,
        [Part("the new trace", cases.accumulating_steps, [_FADING])],
        [
            *mistakes.decay_slips(answers.accumulating_trace),
            *mistakes.trace_slips(mistakes.runner("trace")),
        ],
    ),
    Exercise(
        answers.offline_td_lambda,
        mistakes.AGREEMENT,
        _RECORDED_PARTS,
        [
            *mistakes.update_slips(
                answers.offline_td_lambda, mistakes.runner("replay", frozen=True)
            ),
            *mistakes.recorded_ending_slips(answers.offline_td_lambda),
            Mistake(
                "Replaces V by its increment",
                "The weighted errors say how far to move. Without the old table, everything "
                "learned before this episode is lost.",
                lambda **case: answers.offline_td_lambda(**case) - case["v"],
            ),
            Mistake(
                "Changes V during the episode",
                "Later TD errors then use a table that has moved, and they no longer add up to "
                "the λ-error. That is the online method.",
                Variant().replay,
            ),
        ],
    ),
    Exercise(
        answers.td_lambda_step,
        mistakes.ONLINE,
        [
            Part("steps that go on", cases.transitions(terminated=False), [_STEP]),
            Part("steps that terminate", cases.transitions(terminated=True)),
        ],
        [
            *mistakes.update_slips(answers.td_lambda_step, mistakes.runner("step")),
            slips.ignores_termination(answers.td_lambda_step),
            Mistake(
                "Returns the traces faded once more",
                "The next call fades them itself, so they would fade twice a step.",
                _returns_faded_traces,
            ),
        ],
    ),
    Exercise(
        answers.online_td_lambda,
        mistakes.ONLINE,
        [
            Part("one episode", cases.played([TERMINATED], [TERMINATED])),
            Part("several episodes", cases.played([TERMINATED] * 2, [TERMINATED] * 3)),
            Part("time limits", cases.played([TRUNCATED], [TRUNCATED, BOTH, TRUNCATED])),
        ],
        [
            *mistakes.update_slips(answers.online_td_lambda, mistakes.runner("play")),
            *slips.ending_slips(answers.online_td_lambda),
            *mistakes.clearing_slips(lambda rule: Variant(clears=rule).play),
            Mistake(
                "Freezes V during the episode",
                "Each TD error should use the table as the previous step left it. Holding it "
                "still gives the offline method.",
                Variant(frozen=True).play,
            ),
        ],
    ),
    Exercise(
        answers.replacing_trace_history,
        mistakes.REPLACING,
        [Part("the traces", cases.visits, [_ABA])],
        [
            *mistakes.decay_slips(answers.replacing_trace_history),
            mistakes.fades_new_visit(Variant(lambda old, decay, alpha: decay).history),
            Mistake(
                "Accumulates",
                "A revisit adds to what was left, so the trace can pass 1. Only the latest visit "
                "should count.",
                Variant().history,
            ),
            Mistake(
                "Stores the same array in every row",
                "Every row shows the last trace. A list holds the array itself, not a copy, so "
                "later changes rewrite the earlier rows.",
                _repeats_last_row,
            ),
        ],
    ),
    Exercise(
        answers.credit_from_log,
        mistakes.ONLINE,
        [Part("the mended function", cases.logs)],
        mistakes.clearing_slips(_log_cleared_by),
    ),
    Exercise(
        answers.dutch_trace,
        mistakes.TRUE_ONLINE,
        [Part("the new trace", cases.dutch_steps, [Case(_FADING, alpha=0.25)])],
        [
            *mistakes.decay_slips(answers.dutch_trace),
            mistakes.only_visited_fades(mistakes.runner("trace")),
            mistakes.replaces(altered(answers.dutch_trace, alpha=1.0)),
            Mistake(
                "Accumulates",
                "A new update of a state overwrites a fraction α of what its earlier updates "
                "did, so their share must shrink.",
                altered(answers.dutch_trace, alpha=0.0),
            ),
            Mistake(
                "Shrinks the new visit too",
                "Only the earlier updates are partly overwritten. The new one counts in full.",
                Variant(lambda old, decay, alpha: (1 - alpha) * (decay * old + 1)).trace,
            ),
            Mistake(
                "Shrinks every state's trace",
                "An update overwrites part of one state's value, and leaves the others alone.",
                altered(answers.dutch_trace, alpha=0.0, lam=lambda c: (1 - c["alpha"]) * c["lam"]),
            ),
        ],
    ),
    Exercise(
        answers.true_online_update,
        mistakes.TRUE_ONLINE,
        _RECORDED_PARTS,
        [
            *mistakes.recorded_ending_slips(answers.true_online_update),
            mistakes.fades_by_gamma(answers.true_online_update),
            Mistake(
                "Uses an accumulating trace",
                "It ignores that each update of a state partly overwrites the earlier ones.",
                true_online(dutch=False),
            ),
            Mistake(
                "Leaves out the correction to the current state",
                "The shared error is measured from the state's old value, but the state's own "
                "update starts from its present one. The correction makes up the difference.",
                true_online(corrects=False),
            ),
            Mistake(
                "Shares out the ordinary TD error",
                "Earlier targets bootstrapped from the value that this state had one step ago, "
                "so that is the value which the new information replaces.",
                true_online(old_error=False),
            ),
            Mistake(
                "Takes the old value after the update",
                "It then equals the present value, so the correction vanishes. It must be the "
                "number that the previous target bootstrapped from.",
                true_online(saves_first=False),
            ),
        ],
    ),
]
