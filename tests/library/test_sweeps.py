"""Sweeps on the 19-state walk, against the library's learners and an independent simulation."""

from functools import partial

import numpy as np
import pytest

import mfrl_utils as mfrl
from mfrl_utils import plots
from mfrl_utils.engine.jit import jitable
from mfrl_utils.experiments.lambda_returns import lambda_sweep, n_step_sweep
from mfrl_utils.experiments.sweeps import ALPHAS, TRUE_VALUES, sweep, walk, walk_episodes
from mfrl_utils.plots.sweeps import best_cells, sweep_curves
from mfrl_utils.reference.lambda_returns import lambda_target

# From 2,000 runs of a separate program. For each n or λ: the best α, its mean score, the standard
# deviation of one run's score, and the range of α that scores within 0.01 of the best.
N_STEP = {
    1: (0.82, 0.3461, 0.021, 0.68, 0.92),
    2: (0.58, 0.2783, 0.0423, 0.5, 0.68),
    4: (0.38, 0.2648, 0.0498, 0.3, 0.46),
    8: (0.24, 0.2779, 0.0524, 0.18, 0.3),
    16: (0.14, 0.3129, 0.0514, 0.1, 0.18),
    32: (0.08, 0.3628, 0.05, 0.06, 0.11),
    64: (0.05, 0.4164, 0.0538, 0.04, 0.07),
    128: (0.03, 0.4604, 0.0552, 0.02, 0.04),
    256: (0.02, 0.4843, 0.0524, 0.02, 0.04),
    512: (0.02, 0.4891, 0.0557, 0.02, 0.03),
}
SEQUENTIAL = {
    0: (0.8, 0.3666, 0.0179, 0.66, 0.92),
    0.4: (0.72, 0.2925, 0.0375, 0.6, 0.86),
    0.8: (0.38, 0.2642, 0.0555, 0.3, 0.48),
    0.9: (0.24, 0.286, 0.0579, 0.18, 0.32),
    0.95: (0.16, 0.3226, 0.0599, 0.11, 0.22),
    0.975: (0.1, 0.3652, 0.0593, 0.07, 0.15),
    0.99: (0.06, 0.4177, 0.061, 0.04, 0.09),
    1: (0.02, 0.4893, 0.0558, 0.02, 0.03),
}
SUMMED = {
    0: (0.2, 0.475, 0.0594, 0.16, 0.22),
    0.4: (0.22, 0.4258, 0.1148, 0.19, 0.24),
    0.8: (0.17, 0.3449, 0.0844, 0.15, 0.19),
    0.9: (0.14, 0.331, 0.0555, 0.12, 0.15),
    0.95: (0.1, 0.3522, 0.0502, 0.08, 0.11),
    0.975: (0.06, 0.3897, 0.0479, 0.05, 0.08),
    0.99: (0.04, 0.4383, 0.0545, 0.03, 0.05),
    1: (0.01, 0.5024, 0.036, 0.01, 0.02),
}
RECOMPUTED = {
    0: (0.82, 0.3461, 0.021, 0.68, 0.92),
    0.4: (0.76, 0.2742, 0.0434, 0.62, 0.9),
    0.8: (0.38, 0.2598, 0.0558, 0.3, 0.48),
    0.9: (0.24, 0.2845, 0.0576, 0.18, 0.32),
    0.95: (0.15, 0.3244, 0.058, 0.11, 0.2),
    0.975: (0.09, 0.3701, 0.0572, 0.07, 0.13),
    0.99: (0.05, 0.4236, 0.0571, 0.04, 0.08),
    1: (0.02, 0.4893, 0.0558, 0.02, 0.03),
}


@jitable
def recomputing_columns(v, states, rewards, alphas, lam):
    """The offline λ-return algorithm that takes each target from the latest table."""
    for t in range(len(rewards)):
        targets = np.zeros(len(alphas))
        for k in range(len(rewards) - 1, t - 1, -1):
            for column in range(len(alphas)):
                ahead = v[states[k + 1], column]
                targets[column] = lambda_target(rewards[k], ahead, targets[column], 1.0, lam)
        for column in range(len(alphas)):
            v[states[t], column] += alphas[column] * (targets[column] - v[states[t], column])


def test_the_walk_has_even_values_and_episodes_of_100_steps():
    assert mfrl.policy_values(walk(), gamma=1.0) == pytest.approx(TRUE_VALUES, abs=1e-9)
    lengths = np.diff(walk_episodes(1000, seed=0)[2]) - 1
    assert lengths.mean() == pytest.approx(100, abs=4 * lengths.std() / np.sqrt(len(lengths)))


@pytest.mark.parametrize(
    ("run", "runs", "known"),
    [
        (n_step_sweep, 1000, N_STEP),
        (lambda_sweep, 1000, SEQUENTIAL),
        (partial(lambda_sweep, summed=True), 1000, SUMMED),
        (partial(sweep, recomputing_columns), 100, RECOMPUTED),
    ],
    ids=["n-step", "sequential", "summed", "recomputed"],
)
def test_best_step_sizes_and_scores_match_an_independent_simulation(run, runs, known):
    result = run(list(known), runs=runs)
    assert result["mean"][:, 0] == pytest.approx(0.5477225575051661)
    for means, (alpha, score, deviation, low, high) in zip(result["mean"], known.values()):
        margin = 4 * deviation * np.sqrt(1 / 2000 + 1 / runs)
        assert means[ALPHAS.tolist().index(alpha)] == pytest.approx(score, abs=margin)
        assert low <= ALPHAS[np.nanargmin(means)] <= high


@pytest.mark.parametrize(
    ("run", "learn", "setting"),
    [
        (n_step_sweep, mfrl.n_step_td, {"n": 6}),
        (lambda_sweep, mfrl.offline_lambda_return, {"lam": 0.7}),
        (
            partial(lambda_sweep, summed=True),
            partial(mfrl.offline_lambda_return, update="summed"),
            {"lam": 0.7},
        ),
    ],
)
def test_each_cell_is_what_the_library_learns_with_that_seed(run, learn, setting):
    result = run(list(setting.values()), runs=5, seed=3)
    for column in (1, 15):
        options = {"alpha": ALPHAS[column], "runs": 5, "seed": 3, "keep": range(1, 11)}
        tables = learn(walk(), episodes=10, **setting, **options).snapshots
        scores = np.sqrt(((tables - TRUE_VALUES) ** 2).mean(axis=2)).mean(axis=1)
        assert result["mean"][0, column] == pytest.approx(scores.mean())
        assert result["error"][0, column] == pytest.approx(scores.std(ddof=1) / np.sqrt(5))


def test_a_diverged_run_is_counted_and_marked_and_never_averaged():
    result = lambda_sweep([0.9], summed=True, runs=20)
    assert result["diverged"][0, -1] == 20
    assert (np.isnan(result["mean"]) == (result["diverged"] > 0)).all()
    assert "nan" not in best_cells(result, "λ")

    _, ax = plots.figure()
    sweep_curves(ax, result, "λ")
    curve, cross = ax.lines[:2]
    assert curve.get_xdata().max() < cross.get_xdata()[0] == ALPHAS[result["diverged"][0] > 0][0]
