"""The exercises of the lesson on n-step returns and λ-returns."""

from mfrl_utils.exercises.lambda_returns import mixtures, n_step

EXERCISES = [*n_step.EXERCISES, *mixtures.EXERCISES]
