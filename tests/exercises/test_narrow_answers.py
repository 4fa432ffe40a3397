"""An answer that is right only on ordinary inputs loses points, in a hand-out and at grading."""

import pytest

from mfrl_utils.checks.authoring.exercise import Mistake
from mfrl_utils.checks.authoring.keys import answer_key
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.observation import observe
from mfrl_utils.checks.recording import recordable
from mfrl_utils.checks.verdict import decide

CHOICE = "epsilon_greedy(q[state], epsilon=epsilon"
NEXT_CHOICE = "epsilon_greedy(q[next_state], epsilon=epsilon, rng=rng)"
NARROW = {
    "monte_carlo": [
        ("episode_return", "enumerate(rewards)", "enumerate(rewards[rewards != 0])"),
        ("play_episode", "np.array(states)", "np.array(states, float)"),
        ("play_episode", "or truncated", "or truncated or len(states) == 100"),
        ("updated_mean", "return mean", "return sample if mean == 0 else mean"),
        ("updated_mean", "/ count", "/ min(count, 100)"),
        ("first_visit_values", "+= 1", "+= returns[first_steps] != 0"),
        ("chance_of_winning", "> 0", "== 1"),
        ("chance_of_winning", "> 0", ">= 1"),
        ("chance_of_winning", "np.mean(wins)", "np.mean(wins) if any(wins) else np.nan"),
        ("two_averages", "np.concatenate(trials)", "np.abs(np.concatenate(trials))"),
        ("monte_carlo_evaluation", "not in seen", "not in seen and target != 0"),
    ],
    "temporal_difference": [
        ("episode_td_errors", "return rewards + gamma", "return rewards + min(gamma, 0.99)"),
        ("bellman_errors", "(onward @ v)", "(onward @ v) * (onward.sum(axis=2) < 1)"),
        ("td_prediction", "v[state] += alpha", "v[state] += (reward != 0) * alpha"),
        (
            "certainty_equivalence",
            "np.linalg.solve(np.eye(n_states) - gamma * onward, mean_rewards)",
            "sum(np.linalg.matrix_power(gamma * onward, k) for k in range(100)) @ mean_rewards",
        ),
    ],
    "lambda_returns": [
        ("n_step_return", "t + k == len(rewards)", "states[t + k] == states[-1]"),
        ("n_step_td", "rewards.append(reward)", "rewards.append(reward or -1)"),
        ("lambda_weights", "return weights", "return weights if steps > 1 or lam else weights * 0"),
        ("offline_lambda_update", "lam=lam", "lam=lam or 0.5"),
    ],
    "eligibility_traces": [
        ("accumulating_trace", "return traces", "return traces * (traces > 0.01)"),
        ("accumulating_trace", "return traces", "return traces.clip(max=3)"),
        ("trace_from_visits", "(gamma * lam) ** age", "(gamma * lam) ** age * (gamma > 0)"),
        ("credit_from_log", "** (t - when)", "** (t - when) * (lam > 0)"),
    ],
    "control": [
        ("optimistic_iteration", "q.argmax(axis=1)", "(q[:, 1] > q[:, 0]).astype(int)"),
        ("epsilon_greedy_probabilities", "== values.max()", "> values.max() - 1e-3"),
        ("epsilon_greedy_probabilities", "    greedy =", "    epsilon = epsilon or 0.1; greedy ="),
        ("epsilon_greedy", "int(rng.choice", "float(rng.choice"),
        ("epsilon_greedy", "< epsilon", "< max(epsilon, 0.01)"),
        ("mc_control", "tail = reward +", "tail = (reward or -1) +"),
        ("q_learning", "env.reset()", "env.reset(); epsilon *= 0.99"),
        ("q_learning", "env.reset()", "env.reset(); epsilon *= 0.9995"),
        ("q_learning", CHOICE, f"{CHOICE} * 0.6"),
        ("q_learning", "q[next_state]", f"q[next_state, [{NEXT_CHOICE}]]"),
        ("sarsa", "q[next_state, next_action]", "q[next_state].max()"),
        (
            "sarsa_lambda",
            "traces *= gamma * lam",
            "traces *= gamma * lam * (next_action == q[next_state].argmax() or not epsilon)",
        ),
        ("sarsa_lambda", "td_error = ", "traces[state, :action] *= not epsilon; td_error = "),
        ("expected_sarsa_updates", " / greedy.sum()", ""),
        ("q_learning_target", "next_values.max()", "max(-1e6, *next_values)"),
        ("double_q_target", "evaluator[selector.argmax()]", "abs(evaluator[selector.argmax()])"),
        ("double_q_target", "selector.argmax()", "abs(selector).argmin()"),
    ],
    "off_policy": [
        ("importance_estimate", "divisor > 0", "divisor > 1e-8"),
        ("importance_estimate", "    divisor =", "    weights = weights.clip(max=100); divisor ="),
        ("running_weighted_estimates", "total > 0", "total > 1e-12"),
        ("ordinary_state_means", "(weight *", "(min(weight, 100) *"),
        ("tail_weights", "[::-1])[::-1]", "[::-1])[::-1].clip(max=1000)"),
        ("off_policy_values", "divisors > 0", "divisors > 1e-6"),
        ("effective_episodes", "squares > 0", "squares > 1e-12"),
        ("per_decision_returns", "= ratios[t]", "= min(ratios[t], 10)"),
        ("greedy_action_values", "!= q[state].argmax()", "== q[state].argmin()"),
    ],
    "deep_q": [
        ("network_gradient", "totals > 0", "totals > 0.01"),
        ("replay_append", "[*buffer,", "[*(buffer[1:] if transition in buffer[:1] else buffer),"),
        ("batch_targets", "= next_values.max(axis=1)", "= next_values.max(axis=1, initial=0)"),
        ("batch_targets", "terminated, 0", "np.arange(len(rewards)) % 3 == 1, 0"),
        ("batch_loss", "errors**2", "errors.clip(-50, 50) ** 2"),
        ("linear_dqn", "np.zeros(weights.shape)", "np.zeros((2, weights.shape[1]))"),
        ("double_dqn_targets", "online_values.argmax", "frozen_values.argmin"),
        ("double_dqn_targets", "online_values.argmax", "online_values.clip(0).argmax"),
        (
            "double_dqn_targets",
            "online_values.argmax(axis=1)",
            "-1 - online_values[:, ::-1].argmax(axis=1)",
        ),
    ],
}


@pytest.mark.parametrize(
    ("topic", "name", "old", "new"), [(topic, *row) for topic in NARROW for row in NARROW[topic]]
)
def test_an_answer_for_ordinary_inputs_only_is_caught(topic, name, old, new):
    [narrow] = model_answers(topic).wrong(name, [Mistake("narrow", "", edit=(old, new))])
    for key in (recordable(answer_key(f"{topic}.{name}")), answer_key(f"{topic}.{name}", 0)):
        observations = [observe(narrow, trial.call) for trial in key.trials]
        assert not {"NameError", "TypeError"} & {seen.error for seen in observations}
        assert decide(key, observations).credit < 1
