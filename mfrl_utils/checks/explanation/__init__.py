"""Explaining a failed check, from the student's own code and the visible cases alone.

Nothing here knows an answer, so it works in a hand-out. Start reading at `explain`.
"""
