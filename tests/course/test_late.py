from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.late import LatePolicy, late_penalty
from autograder.errors import UserError

OSLO = ZoneInfo("Europe/Oslo")
DUE = datetime(2031, 3, 4, 12, tzinfo=OSLO)
POLICY = LatePolicy(percent_per_day=10, grace_minutes=15, max_percent=35)


def lost(submitted, *, policy=POLICY, due=DUE, flagged=False, extension=None):
    return late_penalty(
        policy,
        due=due,
        submitted=submitted,
        flagged_late=flagged,
        extension=extension,
        timezone=OSLO,
    ).fraction


@pytest.mark.parametrize(
    ("minutes", "fraction"),
    [(-5, 0), (0, 0), (15, 0), (16, 0.1), (1440, 0.1), (1441, 0.2), (99999, 0.35)],
)
def test_each_started_day_costs_its_share_up_to_the_cap(minutes, fraction):
    assert lost((DUE + timedelta(minutes=minutes)).astimezone(UTC)) == fraction


@pytest.mark.parametrize("stored_in", [OSLO, UTC])
def test_a_clock_change_never_costs_a_student(stored_in):
    def lost_between(due, submitted):
        due, submitted = (datetime(2031, *time, tzinfo=OSLO) for time in (due, submitted))
        return lost(submitted.astimezone(stored_in), due=due.astimezone(stored_in))

    assert lost_between((3, 29, 12, 0), (3, 30, 12, 30)) == 0.1  # 23.5 hours passed.
    assert lost_between((10, 25, 23, 59), (10, 26, 23, 30)) == 0.1  # 24.5 hours passed.
    assert lost_between((10, 25, 23, 59), (10, 27, 0, 0)) == 0.2


@pytest.mark.parametrize(("seconds", "fraction"), [(59, 0), (60, 0.1), (86459, 0.1), (86460, 0.2)])
def test_the_deadlines_minute_counts_on_every_day(seconds, fraction):
    assert lost(DUE + timedelta(seconds=seconds), policy=LatePolicy(percent_per_day=10)) == fraction


@given(st.integers(-9000, 9000), st.integers(-9000, 9000))
def test_an_extension_moves_the_deadline_but_never_forward(delay, extra):
    submitted, extension = (DUE + timedelta(minutes=minutes) for minutes in (delay, extra))
    same_delay = submitted - timedelta(minutes=max(extra, 0))
    assert lost(submitted, extension=extension, flagged=True) == lost(same_delay)


def test_a_flag_without_times_is_left_to_a_person_only_if_it_could_cost():
    assert lost(None, flagged=True) is None
    assert lost(DUE, due=None, flagged=True) is None
    assert lost(None, flagged=True, policy=LatePolicy()) == 0
    assert lost(None) == 0


def test_the_note_gives_the_delay_and_the_cost():
    submitted = DUE + timedelta(days=1, minutes=5)
    late = late_penalty(
        POLICY, due=DUE, submitted=submitted, flagged_late=False, extension=None, timezone=OSLO
    )
    assert late.note == "1 d 5 min late: 20% off."


@pytest.mark.parametrize("name", ["percent_per_day", "grace_minutes", "max_percent"])
@pytest.mark.parametrize("value", [-1, 1e9, float("nan"), "10%", True])
def test_a_senseless_policy_is_refused_by_name(name, value):
    with pytest.raises(UserError, match=name):
        LatePolicy(**{name: value})


def test_a_time_without_a_zone_is_refused():
    with pytest.raises(UserError, match="time zone"):
        lost(datetime(2031, 3, 5))
