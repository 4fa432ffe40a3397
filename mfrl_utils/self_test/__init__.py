"""Problems to work on paper: choosing one, and marking an answer. This needs only Python itself.

The generators, in `mfrl_utils.problems`, are withheld. Without them a recorded bank stands in.
"""
