"""The exercises of the off-policy lesson."""

from mfrl_utils.exercises.off_policy import averages, learners, products

EXERCISES = [
    averages.IMPORTANCE_ESTIMATE,
    averages.RUNNING_WEIGHTED_ESTIMATES,
    averages.ORDINARY_STATE_MEANS,
    products.TAIL_WEIGHTS,
    learners.OFF_POLICY_VALUES,
    averages.EFFECTIVE_EPISODES,
    products.PER_DECISION_RETURNS,
    products.N_STEP_WEIGHTS,
    learners.GREEDY_ACTION_VALUES,
]
