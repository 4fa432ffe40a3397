"""What a hand-in does to the stored record: ignore, keep, regrade or replace. It writes nothing."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from autograder.gradebook.records import HandIn, Record

Source = Literal["download", "stray", "course"]
"""Given to `mfrl grade`; there, but among another assignment's work; or found in `submitted/`."""


@dataclass(frozen=True)
class Decision:
    action: Literal["ignore", "keep", "regrade", "replace"]
    record: Record
    """As it is to be stored, but with the old outcome."""
    why_ignored: str = ""


def decide(stored: Record, new: HandIn, source: Source, plan: str) -> Decision:
    """`plan` is the fingerprint of today's checks. A first hand-in has a blank `stored`."""
    if stored.outcome is None:
        was_cut_short = source == "course" and new.content == stored.hand_in.content
        return Decision("replace", _with_new_work(stored, stored.hand_in if was_cut_short else new))
    old = stored.hand_in
    if new.content == old.content and (new.helpers == old.helpers or not is_older(new, old)):
        return _same_work(stored, new, source, plan)
    if source == "course":
        return Decision("replace", _put_there(stored, new))
    if source == "stray":
        why = "came in the download of another assignment. To take it, grade with --lesson."
    elif new.content in stored.passed_over:
        why = "has been passed over for another attempt. `mfrl choose` can change that."
    elif is_older(new, old):
        why = "is older than the file already graded."
    else:
        doubts = [*new.doubts, *_doubts_about_replacing(stored, new)]
        return Decision("replace", _with_new_work(stored, replace(new, doubts=doubts)))
    return Decision("ignore", stored, f"{new.filename} {why}")


def is_older(new: HandIn, old: HandIn) -> bool:
    if new.submitted and old.submitted:
        return new.submitted < old.submitted
    return new.platform == old.platform and 0 < new.file_id < old.file_id


def chosen(stored: Record, attempt: HandIn) -> Record:
    """Return the record once a person has made this attempt count. No other displaces it."""
    others = [*stored.passed_over, *(each.content for each in (stored.hand_in, *stored.attempts))]
    record = stored if _same_moment(attempt, stored.hand_in) else _with_new_work(stored, attempt)
    passed_over = sorted(set(others) - {attempt.content})
    return replace(record, hand_in=attempt, problem="", passed_over=passed_over)


def _same_work(stored: Record, new: HandIn, source: Source, plan: str) -> Decision:
    assert stored.outcome
    old, failed = stored.hand_in, bool(stored.problem) and stored.at_fault == "grader"
    is_final = not (failed or stored.outcome.provisional)
    if source == "course":
        hand_in = replace(old, helpers=new.helpers, submitted=new.submitted or old.submitted)
        if is_older(new, old):  # A person has corrected its time, which no download may undo.
            stored = replace(stored, passed_over=[*stored.passed_over, old.content])
    elif source == "stray" or stored.passed_over:
        hand_in = old
    elif new.platform == "folder" and old.platform != "folder":  # A copy, without its history.
        hand_in = replace(old, helpers=new.helpers or old.helpers)
    else:
        # A doubt is for a person to settle, not for a second run.
        hand_in = replace(new, doubts=list(dict.fromkeys([*old.doubts, *new.doubts])))
    # Only a fresh download shows that an unreadable replacement is no longer the latest file.
    problem = "" if failed or source == "download" else stored.problem
    is_current = is_final and (hand_in, plan) == (old, stored.plan)
    return Decision(
        "keep" if is_current else "regrade", replace(stored, hand_in=hand_in, problem=problem)
    )


def _put_there(stored: Record, new: HandIn) -> Record:
    """Other files are in `submitted/`: collected there, or else put there by a person."""
    old = stored.hand_in
    for attempt in stored.attempts:
        is_restored = new.submitted in (None, old.submitted, attempt.submitted)
        if attempt.content == new.content and is_restored:
            return chosen(stored, replace(attempt, helpers=new.helpers))
    if new.submitted != old.submitted and not is_older(new, old):
        return _with_new_work(stored, new)
    history = ("name", "platform", "origin", "late", "file_id")  # The file was mended by hand.
    return chosen(stored, replace(new, **{fact: getattr(old, fact) for fact in history}))


def _with_new_work(stored: Record, new: HandIn) -> Record:
    """Forget what was decided about the old work. Marks stay, and are flagged if they go stale."""
    undecided = {"late_percent": None, "late_days": None, "roster_time": None, "yields": False}
    return replace(stored, hand_in=new, problem="", **undecided)


def _doubts_about_replacing(stored: Record, new: HandIn) -> list[str]:
    old, doubts = stored.hand_in, []
    sender, earlier_sender = (each.origin.partition("/")[0] for each in (new, old))
    if sender != earlier_sender and sender.casefold() == earlier_sender.casefold():
        doubts.append(f"{sender} was taken to be the same student as {earlier_sender}.")
    has_no_order = new.platform != "folder" and not (new.submitted or new.file_id)
    if has_no_order and any(attempt.content == new.content for attempt in stored.attempts):
        doubts.append(f"{new.filename} had been replaced, and is back. Is the download an old one?")
    return doubts


def _same_moment(one: HandIn, other: HandIn) -> bool:
    return (one.submitted, one.late) == (other.submitted, other.late)
