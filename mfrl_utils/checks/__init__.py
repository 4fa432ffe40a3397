"""Checking an answer in three separate steps: cases, observation and verdict.

This package holds no answer, so all of it may be given to students.
"""
