"""Mistakes that several of the lesson's exercises can show."""

from collections.abc import Callable
from typing import Any

from mfrl_utils.checks.authoring import slips
from mfrl_utils.checks.authoring.exercise import Mistake, altered
from mfrl_utils.exercises.eligibility_traces.variants import Variant

BACKWARD = "Which earlier states should a TD error change?"
RECURSION = "How can we keep a trace without keeping the history?"
AGREEMENT = "When do the forward and backward views agree?"
ONLINE = "Why wait for the end of the episode?"
REPLACING = "Should every visit add to the trace?"
TRUE_ONLINE = "Can an online method match a forward view exactly?"

Act = Callable[..., Any]
Runner = Callable[..., Act]
"""Given the fields of a `Variant`, returns it in the form of one exercise."""


def runner(method: str, **always: Any) -> Runner:
    return lambda **changes: getattr(Variant(**always | changes), method)


def decay_slips(reference: Act) -> list[Mistake]:
    """For a function in which γ has no other use than to fade the traces."""
    return [
        Mistake(
            "Fades by λ alone",
            "An error made k steps later is also discounted k times, so γ belongs in the decay.",
            altered(reference, gamma=1.0),
        ),
        fades_by_gamma(reference),
    ]


def fades_by_gamma(reference: Act) -> Mistake:
    return Mistake(
        "Fades by γ alone",
        "The results are those for λ = 1, so λ no longer limits how far back an error reaches.",
        altered(reference, lam=1.0),
    )


def replaces(act: Act) -> Mistake:
    return Mistake(
        "Forgets earlier visits to the same state",
        "Each visit has its own λ-return, so each must keep its share of later errors. Keeping "
        "only the latest gives a replacing trace, which is a different method.",
        act,
    )


def only_visited_fades(run: Runner) -> Mistake:
    return Mistake(
        "Fades only the visited state",
        "Every past visit is one step older now, whichever state it was to. A trace that does not "
        "fade takes as much credit for a distant error as for the next one.",
        run(others_fade=False),
        RECURSION,
    )


def fades_new_visit(act: Act) -> Mistake:
    return Mistake(
        "Fades the newest visit too",
        "The present visit is no steps old, so it counts in full. With λ = 0 this version has no "
        "trace at all, where it should give TD(0).",
        act,
    )


def trace_slips(run: Runner) -> list[Mistake]:
    """For any function that keeps an accumulating trace."""
    return [
        replaces(run(visited=lambda old, decay, alpha: 1.0)),
        only_visited_fades(run),
        fades_new_visit(run(visited=lambda old, decay, alpha: decay * (old + 1))),
    ]


def update_slips(reference: Act, run: Runner) -> list[Mistake]:
    """For any function that shares TD errors out by an accumulating trace."""
    return [
        slips.no_step_size(reference),
        slips.wrong_direction(reference),
        fades_by_gamma(reference),
        Mistake(
            "Fades by λ alone",
            "The TD error is discounted but the trace is not. It needs γ as well as λ.",
            lambda **case: run()(**case | {"lam": case["lam"] / case["gamma"]}),
            RECURSION,
        ),
        Mistake(
            "Updates only the current state",
            "The trace exists to pass the error back to earlier states. If only the current "
            "entry moves, none of them hears of it.",
            run(shares_error=False),
        ),
        Mistake(
            "Uses the trace before recording the visit",
            "The state just left then gets no share of its own error, and the first step of an "
            "episode teaches nothing.",
            run(trace_first=False),
        ),
        *trace_slips(run),
    ]


def recorded_ending_slips(reference: Act) -> list[Mistake]:
    """For a function of one recorded episode and its `terminated` flag."""
    return [
        slips.ignores_termination(reference),
        slips.always_terminates(
            reference,
            "A time limit stops the episode but not the task, so the last state still has value.",
        ),
    ]


def clearing_slips(clearing: Callable[[Callable[..., Any]], Act]) -> list[Mistake]:
    """`clearing` makes a wrong answer from a rule that says which endings clear the traces."""
    return [
        Mistake(
            "Never clears the traces",
            "States from one episode then take credit for the errors of the next, which are no "
            "part of their returns.",
            clearing(lambda terminated, truncated: terminated & False),
        ),
        Mistake(
            "Keeps the traces after a time limit",
            "A reset follows a time limit too. The next episode does not continue from the last "
            "state, so its errors say nothing about the states before the cut.",
            clearing(lambda terminated, truncated: terminated),
        ),
        Mistake(
            "Keeps the traces after termination",
            "Both ways of ending lead to a reset, and no visit may earn credit across a reset.",
            clearing(lambda terminated, truncated: truncated),
        ),
    ]
