"""The algorithms, one module per topic.

Each is the body of its loop in the textbook: a function of an `Agent`, which holds the table and
the rates, and of one `Step` or one whole `Episode`. A `Learner` names that function and the way to
act. The engine does the rest; `engine/learner.py` describes all four.
"""
