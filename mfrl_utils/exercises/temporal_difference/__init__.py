"""The exercises of the temporal-difference lesson."""

from mfrl_utils.exercises.temporal_difference import batches, errors, updates

EXERCISES = [
    updates.CONSTANT_ALPHA,
    errors.TD_ERRORS,
    errors.PARTIAL_SUMS,
    updates.MC_FROM_TD_ERRORS,
    errors.BELLMAN_ERRORS,
    updates.TD_PREDICTION,
    batches.SWEEP,
    batches.FIT_MODEL,
    batches.CERTAINTY_EQUIVALENCE,
]
