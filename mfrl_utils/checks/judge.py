"""The one judge: which earlier answers stand in, and what the verdict is.

The notebook, the grader and the book differ only in the `Runner` that they pass. A part of an
exercise is earned if it passes with the student's own earlier answers, or with right ones
standing in for them. So one mistake costs points once, and a stand-in never costs any.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from mfrl_utils.checks.observation import Observation
from mfrl_utils.checks.verdict import Key, Trial, Verdict, decide, fault


@dataclass
class Run:
    """What an answer did on some trials."""

    observations: list[Observation]
    """One for each trial, in order. If the run was cut short, the last one says why."""
    uses: list[str] = field(default_factory=list)
    """The earlier exercises that the answer may call, from `stand_ins.earlier_used`."""


Runner = Callable[[Sequence[Trial], Sequence[str]], Run]
"""Runs the answer on these trials, with right answers in place of the exercises named."""


@dataclass
class Judgement:
    verdict: Verdict
    observations: list[Observation]
    """What the verdict rests on, in the order of the key's trials."""
    stand_ins: list[str] = field(default_factory=list)
    """The earlier exercises that were replaced to reach it."""


def judge(
    key: Key,
    run: Runner,
    *,
    has_stand_ins: bool = True,
    passed: Collection[str] = (),
    endless: Collection[str] = (),
) -> Judgement:
    """Judge an answer. A hand-out holds no right answers, so it `has_stand_ins=False`.

    A caller that has judged the earlier exercises saves time by naming those that `passed`,
    and those that are `endless`: their time ran out, as it would again in every caller.
    """
    replaced = [name for name in key.earlier if name in endless]
    first = run(key.trials, replaced)
    used = [name for name in key.earlier if name in first.uses]
    replaced = [name for name in replaced if name in used]
    own = Judgement(decide(key, first.observations), first.observations, replaced)
    if own.verdict.status == "passed" or used == replaced:
        return _with_note(own)
    if not has_stand_ins:
        own.verdict.notes.append(
            f"It calls your {' and '.join(used)}, so check that first. When this is graded, "
            "a fault there costs nothing here."
        )
        return own
    # An answer that passed may still return another type than the right one, such as a list.
    if all(name in passed for name in used) and not _stand_ins_matter(key, run, own, used):
        return own
    helped = _retry_failed_parts(key, run, own, used)
    return _with_note(helped if _is_better(helped.verdict, own.verdict) else own)


def _stand_ins_matter(key: Key, run: Runner, own: Judgement, used: list[str]) -> bool:
    """Try just the first failure of each part, as a whole run with stand-ins can be slow."""
    failures: dict[str, Trial] = {}
    for trial, seen in zip(key.trials, own.observations):
        if trial.part in failures or own.verdict.parts.get(trial.part):
            continue
        if fault(trial, seen):
            failures[trial.part] = trial
    trials = list(failures.values())
    retried = run(trials, used).observations
    return any(not fault(trial, seen) for trial, seen in zip(trials, retried))


def _retry_failed_parts(key: Key, run: Runner, own: Judgement, used: list[str]) -> Judgement:
    failed = [k for k, trial in enumerate(key.trials) if not own.verdict.parts.get(trial.part)]
    retried = run([key.trials[k] for k in failed], used).observations
    by_trial = {k: seen for k, seen in enumerate(own.observations) if k not in failed}
    by_trial.update(zip(failed, retried))
    observations: list[Observation] = []
    while len(observations) in by_trial:
        observations.append(by_trial[len(observations)])
    return Judgement(decide(key, observations), observations, used)


def _is_better(helped: Verdict, own: Verdict) -> bool:
    """At equal credit, prefer the verdict that is about this answer's own fault."""
    if helped.credit != own.credit:
        return helped.credit > own.credit
    broken_by_stand_ins = helped.status in ("error", "limit") and own.status == "failed"
    return helped != own and not broken_by_stand_ins


def _with_note(judgement: Judgement) -> Judgement:
    if judgement.stand_ins:
        names = " and ".join(judgement.stand_ins)
        judgement.verdict.notes.append(f"Judged with a right {names} in place of yours.")
    return judgement
