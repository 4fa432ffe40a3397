"""The exercises of the Monte Carlo lesson."""

from mfrl_utils.exercises.monte_carlo import averages, episodes, learner, tables

EXERCISES = [
    episodes.EPISODE_RETURN,
    episodes.PLAY_EPISODE,
    averages.UPDATED_MEAN,
    episodes.RETURNS_TO_GO,
    tables.FIRST_VISIT_VALUES,
    averages.CHANCE_OF_WINNING,
    tables.EVERY_VISIT_VALUES,
    averages.TWO_AVERAGES,
    learner.MONTE_CARLO_EVALUATION,
]
