"""Hand-outs: an assignment, with a copy of `mfrl_utils` that works but holds no answer."""
