"""Everything that a lesson imports: environments, exact values, learners and checks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mfrl_utils import envs as envs  # Importing it registers the course's environments.
from mfrl_utils.engine.results import DivergenceWarning as DivergenceWarning
from mfrl_utils.engine.results import TruncationWarning as TruncationWarning

if TYPE_CHECKING:  # For editors and mypy. A test holds this list to the one below.
    from mfrl_utils.checks.notebook import check, failing_case, reveal, score, solved
    from mfrl_utils.engine.rates import per_visit
    from mfrl_utils.envs.spaces import state_index
    from mfrl_utils.envs.tabulation import tabulate
    from mfrl_utils.exact import action_values, optimal_action_values, optimal_values, policy_values
    from mfrl_utils.plots.learning_curves import plot_returns
    from mfrl_utils.reference.batch import batch_mc, batch_td
    from mfrl_utils.reference.control import double_q_learning, expected_sarsa, q_learning, sarsa
    from mfrl_utils.reference.deep.control import deep_expected_sarsa, deep_sarsa, dqn
    from mfrl_utils.reference.deep.prediction import gradient_mc, semi_gradient_td
    from mfrl_utils.reference.lambda_returns import n_step_td, offline_lambda_return
    from mfrl_utils.reference.monte_carlo import mc_prediction
    from mfrl_utils.reference.off_policy import (
        effective_sample_size,
        off_policy_mc_control,
        off_policy_mc_prediction,
    )
    from mfrl_utils.reference.off_policy_td import off_policy_td
    from mfrl_utils.reference.policies import epsilon_greedy_policy
    from mfrl_utils.reference.policy_iteration import mc_control, optimistic_policy_iteration
    from mfrl_utils.reference.td_lambda import td_lambda, true_online_td_lambda
    from mfrl_utils.reference.temporal_difference import td_zero
    from mfrl_utils.reference.tile_coding import tile_sarsa_lambda
    from mfrl_utils.reference.trace_control import (
        expected_sarsa_lambda,
        sarsa_lambda,
        watkins_q_lambda,
    )
    from mfrl_utils.saving import load, save
    from mfrl_utils.self_test.session import practice

# Names load on first use, so that importing the package costs neither Numba nor SciPy.
_EXPORTS = {
    "checks.notebook": ["check", "solved", "score", "failing_case", "reveal"],
    "envs.spaces": ["state_index"],
    "envs.tabulation": ["tabulate"],
    "exact": ["policy_values", "action_values", "optimal_values", "optimal_action_values"],
    "engine.rates": ["per_visit"],
    "reference.policies": ["epsilon_greedy_policy"],
    "reference.monte_carlo": ["mc_prediction"],
    "reference.temporal_difference": ["td_zero"],
    "reference.batch": ["batch_mc", "batch_td"],
    "reference.lambda_returns": ["n_step_td", "offline_lambda_return"],
    "reference.td_lambda": ["td_lambda", "true_online_td_lambda"],
    "reference.policy_iteration": ["optimistic_policy_iteration", "mc_control"],
    "reference.off_policy_td": ["off_policy_td"],
    "reference.control": ["q_learning", "sarsa", "expected_sarsa", "double_q_learning"],
    "reference.trace_control": ["sarsa_lambda", "expected_sarsa_lambda", "watkins_q_lambda"],
    "reference.off_policy": [
        "off_policy_mc_prediction",
        "off_policy_mc_control",
        "effective_sample_size",
    ],
    "reference.deep.prediction": ["gradient_mc", "semi_gradient_td"],
    "reference.deep.control": ["dqn", "deep_sarsa", "deep_expected_sarsa"],
    "reference.tile_coding": ["tile_sarsa_lambda"],
    "saving": ["save", "load"],
    "self_test.session": ["practice"],
    "plots.learning_curves": ["plot_returns"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
