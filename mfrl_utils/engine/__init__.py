"""What runs the algorithms: compilation, random numbers, steppers, runs and threads."""
