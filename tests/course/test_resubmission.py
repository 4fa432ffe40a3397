"""What a hand-in does to the stored record."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from autograder.batch.resubmission import chosen, decide
from autograder.gradebook.records import Grading, HandIn, Record


def sent(content, day=None, platform="blackboard", **more):
    time = datetime(2031, 3, day, tzinfo=UTC) if day else None
    return HandIn("ann", platform=platform, submitted=time, content=content, **more)


def copied(content, day=None, **more):
    return sent(content, day, "folder", **more)


def canvas(content, file_id):
    return sent(content, platform="canvas", file_id=file_id)


def graded(hand_in, *earlier, outcome=None, **more):
    outcome = outcome or Grading({}, {})
    return Record("hw", hand_in, outcome, plan="now", attempts=[*earlier, hand_in], **more)


A, B = sent("A", 2), sent("B", 5)
MOODLE_A, MOODLE_B = sent("A", platform="moodle"), sent("B", platform="moodle")
CHOSE_A = chosen(graded(B, A), A)
CRASHED = graded(A, problem="Grading failed", at_fault="grader")

# The stored record, the hand-in and where it was found; then the action and the work that counts.
TABLE = {
    "first": (Record("hw", A), A, "download", "replace", A),
    "after an unreadable one": (Record("hw", A, problem="Cut off"), B, "download", "replace", B),
    "unchanged": (graded(A), A, "download", "keep", A),
    "checks changed": (replace(graded(A), plan="old"), A, "download", "regrade", A),
    "grader failed": (CRASHED, A, "download", "regrade", A),
    "machine in doubt": (
        graded(A, outcome=Grading({}, {}, provisional=True)),
        A,
        "download",
        "regrade",
        A,
    ),
    "new helper": (
        graded(A),
        replace(A, helpers="h"),
        "download",
        "regrade",
        replace(A, helpers="h"),
    ),
    "older helper": (graded(A), sent("A", 1, helpers="h"), "download", "ignore", A),
    "later": (graded(A), B, "download", "replace", B),
    "earlier": (graded(B), A, "download", "ignore", B),
    "later on Canvas": (
        graded(canvas("A", 7)),
        canvas("B", 9),
        "download",
        "replace",
        canvas("B", 9),
    ),
    "earlier on Canvas": (
        graded(canvas("B", 9)),
        canvas("A", 7),
        "download",
        "ignore",
        canvas("B", 9),
    ),
    "a loose copy": (graded(A), copied("A"), "download", "keep", A),
    "stray and the same": (graded(A), sent("A", 9), "stray", "keep", A),
    "stray and changed": (graded(A), B, "stray", "ignore", A),
    "as filed": (graded(A), copied("A", 2), "course", "keep", A),
    "time corrected": (graded(A), copied("A", 1), "course", "regrade", sent("A", 1)),
    "collected": (graded(A), copied("B", 5), "course", "replace", copied("B", 5)),
    "mended by hand": (graded(A), copied("C", 2), "course", "replace", sent("C", 2)),
    "restored by hand": (graded(B, A), copied("A", 5), "course", "replace", A),
    "sent again, later": (graded(B, A), copied("A", 9), "course", "replace", copied("A", 9)),
    "passed over": (CHOSE_A, B, "download", "ignore", A),
    "chosen, sent again": (CHOSE_A, sent("A", 9), "download", "keep", A),
    "new after a choice": (CHOSE_A, sent("C", 9), "download", "replace", sent("C", 9)),
}


@pytest.mark.parametrize(("stored", "new", "source", "action", "counts"), TABLE.values(), ids=TABLE)
def test_the_table_of_resubmissions(stored, new, source, action, counts):
    before = repr(stored)
    decision = decide(stored, new, source, plan="now")
    assert (decision.action, decision.record.hand_in) == (action, counts)
    assert bool(decision.why_ignored) == (action == "ignore")
    assert repr(stored) == before


def test_a_replaced_file_that_comes_back_with_no_time_is_doubted_until_a_person_looks():
    back = decide(graded(MOODLE_B, MOODLE_A), MOODLE_A, "download", "now").record
    assert back.doubts
    assert decide(back, MOODLE_A, "download", "now").record.doubts == back.doubts
    assert not decide(graded(MOODLE_A), MOODLE_B, "download", "now").record.doubts


def test_a_time_that_a_person_has_corrected_survives_the_same_download():
    corrected = decide(graded(A), copied("A", 1), "course", "now").record
    assert decide(corrected, A, "download", "now").record.hand_in == sent("A", 1)


def test_a_penalty_set_by_hand_lasts_as_long_as_the_work():
    stored = graded(A, late_percent=5)
    assert decide(stored, A, "download", "new").record.late_percent == 5
    assert decide(stored, copied("C", 2), "course", "now").record.late_percent == 5
    assert decide(stored, B, "download", "now").record.late_percent is None
