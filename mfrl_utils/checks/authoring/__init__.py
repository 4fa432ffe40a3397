"""What an exercise is written with. The answers themselves are in `mfrl_utils.exercises`."""
