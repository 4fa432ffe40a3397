"""Early learning on the 19-state walk, against an independent simulation of 2,000 runs."""

from functools import partial

import numpy as np
import pytest

import mfrl_utils as mfrl
from mfrl_utils.experiments import sweeps
from mfrl_utils.experiments.eligibility_traces import walk_sweep

pytestmark = pytest.mark.filterwarnings("ignore::mfrl_utils.DivergenceWarning")

# λ: (best α, its score, the score's standard error, one run's standard deviation, and the lowest
# and highest α that score within 0.01 of the best).
INDEPENDENT = {
    "accumulating": {
        0.0: (0.82, 0.3461, 0.0005, 0.021, 0.68, 0.92),
        0.4: (0.7, 0.2745, 0.001, 0.044, 0.58, 0.82),
        0.8: (0.32, 0.2638, 0.0012, 0.0546, 0.26, 0.38),
        0.9: (0.19, 0.2921, 0.0012, 0.0536, 0.15, 0.24),
        0.95: (0.12, 0.3341, 0.0012, 0.0536, 0.09, 0.15),
        0.975: (0.07, 0.3803, 0.0012, 0.0516, 0.06, 0.09),
        0.99: (0.04, 0.4337, 0.0012, 0.053, 0.03, 0.05),
        1.0: (0.01, 0.5019, 0.0008, 0.0357, 0.01, 0.02),
    },
    "replacing": {
        0.0: (0.82, 0.3461, 0.0005, 0.021, 0.68, 0.92),
        0.4: (0.74, 0.2743, 0.001, 0.0439, 0.62, 0.86),
        0.8: (0.48, 0.2503, 0.0013, 0.0568, 0.4, 0.6),
        0.9: (0.4, 0.2586, 0.0013, 0.0601, 0.34, 0.5),
        0.95: (0.36, 0.2762, 0.0014, 0.0636, 0.28, 0.44),
        0.975: (0.32, 0.2984, 0.0015, 0.066, 0.26, 0.4),
        0.99: (0.28, 0.3272, 0.0015, 0.0689, 0.22, 0.36),
        1.0: (0.26, 0.3706, 0.0017, 0.0773, 0.19, 0.32),
    },
    "true online": {
        0.0: (0.82, 0.3461, 0.0005, 0.021, 0.68, 0.92),
        0.4: (0.72, 0.2744, 0.001, 0.0433, 0.6, 0.86),
        0.8: (0.4, 0.2564, 0.0013, 0.0564, 0.32, 0.52),
        0.9: (0.26, 0.2782, 0.0013, 0.0581, 0.2, 0.36),
        0.95: (0.17, 0.316, 0.0013, 0.0594, 0.12, 0.24),
        0.975: (0.11, 0.3612, 0.0014, 0.0608, 0.08, 0.16),
        0.99: (0.06, 0.4166, 0.0014, 0.0607, 0.04, 0.09),
        1.0: (0.02, 0.4893, 0.0012, 0.0558, 0.02, 0.03),
    },
    "offline": {
        0.0: (0.2, 0.475, 0.0013, 0.0594, 0.16, 0.22),
        0.4: (0.22, 0.4258, 0.0026, 0.1148, 0.19, 0.24),
        0.8: (0.17, 0.3449, 0.0019, 0.0844, 0.15, 0.19),
        0.9: (0.14, 0.331, 0.0012, 0.0555, 0.12, 0.15),
        0.95: (0.1, 0.3522, 0.0011, 0.0502, 0.08, 0.11),
        0.975: (0.06, 0.3897, 0.0011, 0.0479, 0.05, 0.08),
        0.99: (0.04, 0.4383, 0.0012, 0.0545, 0.03, 0.05),
        1.0: (0.01, 0.5024, 0.0008, 0.036, 0.01, 0.02),
    },
}
LEARNERS = {
    "accumulating": mfrl.td_lambda,
    "replacing": partial(mfrl.td_lambda, trace="replacing"),
    "true online": mfrl.true_online_td_lambda,
    "offline": partial(mfrl.td_lambda, update="offline"),
}
each_swept_kind = pytest.mark.parametrize("kind", ["accumulating", "replacing", "true online"])


def score(kind, **settings):
    result = LEARNERS[kind](sweeps.walk(), episodes=10, keep=range(1, 11), seed=0, **settings)
    return np.sqrt(((result.snapshots - sweeps.TRUE_VALUES) ** 2).mean(axis=2)).mean()


@pytest.mark.parametrize("kind", LEARNERS)
def test_the_library_scores_what_the_independent_simulation_did(kind):
    for lam, (alpha, expected, error, deviation, *_) in INDEPENDENT[kind].items():
        tolerance = 4 * np.sqrt(error**2 + deviation**2 / 1000)
        measured = score(kind, lam=lam, alpha=alpha, runs=1000)
        assert measured == pytest.approx(expected, abs=tolerance)


@each_swept_kind
def test_the_sweep_finds_the_same_best_step_sizes(kind):
    sweep = walk_sweep(kind, list(INDEPENDENT[kind]), runs=300)
    best = sweep["alphas"][np.nanargmin(sweep["mean"], axis=1)]
    for alpha, (*_, lowest, highest) in zip(best, INDEPENDENT[kind].values()):
        assert lowest <= alpha <= highest


@each_swept_kind
def test_the_sweep_is_the_library_run_at_every_step_size(kind):
    lams, alphas = [0, 0.6, 0.9], [0.05, 0.3]
    expected = [[score(kind, lam=lam, alpha=a, runs=5) for a in alphas] for lam in lams]
    swept = walk_sweep(kind, lams, alphas=alphas, runs=5, seed=0)["mean"]
    np.testing.assert_allclose(swept, expected, rtol=1e-12)
