"""The stored format."""

import math
from dataclasses import fields

import numpy as np
import pytest
import sqlalchemy as sql

from autograder.errors import UserError
from autograder.gradebook import records
from autograder.gradebook.ledger import open_ledger
from autograder.gradebook.tables import FORMATS, METADATA, RECORDS
from autograder.grading.grader import Outcome, Score
from mfrl_utils.checks.comparison import Difference
from mfrl_utils.checks.verdict import Diagnosis, Verdict


@pytest.mark.parametrize(
    ("live", "stored"),
    [
        (Outcome, records.Grading),
        (Verdict, records.Report),
        (Difference, records.Difference),
        (Diagnosis, records.Diagnosis),
    ],
)
def test_the_stored_form_has_a_place_for_every_field(live, stored):
    """If this fails, add the field with a default. To rename or remove one, write a migration."""
    assert {field.name for field in fields(live)} == set(stored.__struct_fields__)


def test_a_verdict_comes_back_whole_with_infinities_and_numpy_floats():
    picture = Difference("Differs", [[1.0]], [[math.inf]], [[True]])
    verdict = Verdict("f", "failed", difference=picture, diagnosis=Diagnosis("Slip", "Why"))
    outcome = Outcome({"f": Score(np.float64(0.5), verdict)}, {"f": "γ"}, [], [], [])
    with sql.create_engine("sqlite://").begin() as db:
        METADATA.create_all(db)
        record = records.Record("hw", records.HandIn("ann"), records.Grading.of(outcome))
        RECORDS.put(db, record, assignment="hw", student="ann")
        (score,) = RECORDS.get(db, assignment="hw", student="ann").outcome.scores.values()
    assert (score.points, score.verdict) == (0.5, verdict)


def test_a_gradebook_of_a_newer_version_is_refused(term):
    with open_ledger(term.course) as ledger:
        FORMATS.put(ledger.db, records.FORMAT + 1, name="records")
    with pytest.raises(UserError, match="newer version"):
        term.results()
