"""The exercises of the lesson on deep Q-learning."""

from mfrl_utils.exercises.deep_q import learner, networks, targets

EXERCISES = [
    networks.VALUES,
    networks.GRADIENT,
    networks.STEP,
    learner.BUFFER,
    targets.BATCH,
    targets.LOSS,
    learner.WHOLE,
    targets.WINDOWS,
    targets.DOUBLE_DQN,
]
