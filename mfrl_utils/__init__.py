"""Everything that a lesson imports: environments, exact values, learners and checks."""

from importlib import import_module
from typing import Any

from mfrl_utils import envs as envs  # Importing it registers the course's environments.

# Names load on first use, so that importing the package costs neither Numba nor SciPy.
_EXPORTS = {
    "checks.notebook": ["check", "solved", "score", "failing_case", "reveal"],
    "envs.spaces": ["state_index"],
    "envs.tabulation": ["tabulate"],
    "exact": ["policy_values", "action_values", "optimal_values", "optimal_action_values"],
    "engine.rates": ["per_visit"],
    "reference.policies": ["epsilon_greedy_policy"],
    # Monte Carlo prediction
    "reference.monte_carlo": ["mc_prediction"],
    # Temporal differences
    "reference.temporal_difference": ["td_zero"],
    "reference.batch": ["batch_mc", "batch_td"],
    # n-step returns and λ-returns
    "reference.lambda_returns": ["n_step_td", "offline_lambda_return"],
    # Eligibility traces
    "reference.td_lambda": ["td_lambda", "true_online_td_lambda"],
    # Control
    "reference.policy_iteration": ["optimistic_policy_iteration", "mc_control"],
    "reference.off_policy_td": ["off_policy_td"],
    "reference.control": ["q_learning", "sarsa", "expected_sarsa", "double_q_learning"],
    "reference.trace_control": ["sarsa_lambda", "expected_sarsa_lambda", "watkins_q_lambda"],
    # Off-policy learning
    "reference.off_policy": [
        "off_policy_mc_prediction",
        "off_policy_mc_control",
        "effective_sample_size",
    ],
    # Function approximation
    "reference.deep.prediction": ["gradient_mc", "semi_gradient_td"],
    "reference.deep.control": ["dqn", "deep_sarsa", "deep_expected_sarsa"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
