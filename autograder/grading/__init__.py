"""Grading one submission: from answers to verdicts."""
