"""The exercises of the control lesson."""

from mfrl_utils.exercises.control import exploring, off_policy, on_policy, traces

EXERCISES = [*exploring.EXERCISES, *on_policy.EXERCISES, *off_policy.EXERCISES, *traces.EXERCISES]
