"""Grading a class: which work is whose, what has changed, the workers and the summary."""
