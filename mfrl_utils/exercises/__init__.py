"""The course's exercises: one module per lesson, each with a list `EXERCISES`."""
