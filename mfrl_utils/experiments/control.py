"""The experiments of the control lesson.

With `by_run`, an experiment returns a row for each run in place of their summary.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mfrl_utils.engine.rates import Schedule, per_visit
from mfrl_utils.engine.results import ControlResult, DivergenceWarning, TruncationWarning
from mfrl_utils.envs.table import Table, TableEnv
from mfrl_utils.exact import action_values, optimal_action_values, policy_values
from mfrl_utils.reference.control import double_q_learning, expected_sarsa, q_learning, sarsa
from mfrl_utils.reference.off_policy_td import off_policy_td
from mfrl_utils.reference.policies import epsilon_greedy_policy
from mfrl_utils.reference.policy_iteration import mc_control, optimistic_policy_iteration
from mfrl_utils.reference.trace_control import expected_sarsa_lambda, sarsa_lambda, watkins_q_lambda
from mfrl_utils.summaries import Curve, mean_and_error

Learners = dict[str, Callable[..., ControlResult]]

ONE_STEP: Learners = {"Sarsa": sarsa, "Expected Sarsa": expected_sarsa, "Q-learning": q_learning}
WITH_TRACES: Learners = {
    "Sarsa(λ)": sarsa_lambda,
    "Expected Sarsa(λ)": expected_sarsa_lambda,
    "Watkins's Q(λ)": watkins_q_lambda,
}


def _blocks(samples: np.ndarray, block: int) -> np.ndarray:
    return samples.reshape(len(samples), -1, block).mean(axis=2)


def _in_blocks(samples: np.ndarray, block: int) -> Curve:
    return mean_and_error(_blocks(samples, block))


def optimism_on_the_cliff(
    periods: Sequence[Any], *, episodes: int, runs: int, seed: int = 0
) -> list[Curve]:
    """Return the length of each episode, cut at 100 steps, for each `improve_every`."""
    cliff = gym.make("CliffWalking-v1", max_episode_steps=100)
    results = [
        optimistic_policy_iteration(cliff, episodes=episodes, improve_every=n, runs=runs, seed=seed)
        for n in periods
    ]
    return [mean_and_error(result.lengths) for result in results]


def trap(epsilons: Sequence[float], *, episodes: int, runs: int, seed: int = 0) -> list[Curve]:
    """Return the reward of a learner that keeps sample means, in blocks of 10 pulls, for each ε."""
    env = gym.make("mfrl/TwoArmedTrap-v0")
    results = (
        q_learning(env, episodes=episodes, alpha=per_visit(), epsilon=e, runs=runs, seed=seed)
        for e in epsilons
    )
    return [_in_blocks(result.returns, 10) for result in results]


def tie_breaking(*, runs: int, seed: int = 0) -> dict[str, float]:
    """Return the share of runs that reach the goal of the firm lake within 500 episodes."""
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    # A tiny head start keeps action 0 ahead until the first reward, just as first-index ties do.
    starts = {"random": np.zeros((16, 4)), "first": np.tile([0, -1e-9, -1e-9, -1e-9], (16, 1))}
    results = {
        name: q_learning(lake, episodes=500, alpha=0.5, gamma=0.99, initial=q, runs=runs, seed=seed)
        for name, q in starts.items()
    }
    return {name: float(result.returns.any(axis=1).mean()) for name, result in results.items()}


def exact_improvements(*, epsilon: float, rounds: int) -> np.ndarray:
    """Return v_π on the slippery lake for the uniform π and after each ε-greedy improvement."""
    lake = gym.make("FrozenLake-v1")
    policies = [np.full((16, 4), 0.25)]
    for _ in range(rounds):
        q = action_values(lake, policies[-1], gamma=1.0)
        policies.append(epsilon_greedy_policy(q, epsilon=epsilon))
    return np.array([policy_values(lake, policy, gamma=1.0) for policy in policies])


def monte_carlo_on_the_lake(
    *,
    episodes: int,
    runs: int,
    seed: int = 0,
    constants: Sequence[float] = (0.05,),
    epsilon: float = 0.1,
    by_run: bool = False,
) -> dict[str, Any]:
    """Return the share of episodes won, in blocks of 500, with sample means and each constant α."""
    lake = gym.make("FrozenLake-v1", max_episode_steps=1000)
    alphas: dict[str, Schedule] = {"α = 1/N(s, a)": per_visit()}
    alphas |= {f"α = {alpha}": alpha for alpha in constants}
    shared: dict[str, Any] = {"episodes": episodes, "epsilon": epsilon, "runs": runs, "seed": seed}
    # A greedy policy can circle until the limit. That episode is rightly counted as not won.
    with warnings.catch_warnings(action="ignore", category=TruncationWarning):
        wins = {
            name: _blocks(mc_control(lake, alpha=alpha, **shared).returns, 500)
            for name, alpha in alphas.items()
        }
    return wins if by_run else {name: mean_and_error(rows) for name, rows in wins.items()}


def off_policy_errors(keep: Sequence[int], *, runs: int, seed: int = 0) -> dict[str, Curve]:
    """Return the RMS distance from q_* on the slippery lake at γ = 0.9, behaving uniformly."""
    lake = gym.make("FrozenLake-v1")
    best = optimal_action_values(lake, gamma=0.9)
    shared: dict[str, Any] = {"alpha": per_visit(1, 0.7), "gamma": 0.9, "runs": runs, "seed": seed}
    shared |= {"episodes": keep[-1], "keep": keep}
    results = {
        "Sarsa": sarsa(lake, epsilon=1.0, **shared),
        "off-policy TD": off_policy_td(lake, best.argmax(axis=1), **shared),
        "Q-learning": q_learning(lake, epsilon=1.0, **shared),
    }
    return {
        name: mean_and_error(np.sqrt(((result.snapshots - best) ** 2).mean(axis=(2, 3))))
        for name, result in results.items()
    }


def cliff_returns(alphas: Sequence[float], *, runs: int, seed: int = 0) -> list[dict[str, Curve]]:
    """Return each learner's online return over 500 episodes, in blocks of 10, for each α."""
    cliff = gym.make("CliffWalking-v1")
    return [
        {
            name: _in_blocks(learn(cliff, episodes=500, alpha=a, runs=runs, seed=seed).returns, 10)
            for name, learn in ONE_STEP.items()
        }
        for a in alphas
    ]


def return_on_the_edge(*, epsilon: float) -> float:
    """Return the exact value of the cliff's start for the policy that is ε-greedy for q_*."""
    cliff = gym.make("CliffWalking-v1")
    # Rounding restores the ties between routes of equal length.
    policy = epsilon_greedy_policy(optimal_action_values(cliff, gamma=1).round(6), epsilon=epsilon)
    return float(policy_values(cliff, policy, gamma=1.0)[36])


def cliff_tables(*, runs: int, seed: int = 0, by_run: bool = False) -> dict[str, np.ndarray]:
    """Return each learner's table after 500 episodes at α = 0.5, averaged over runs."""
    cliff = gym.make("CliffWalking-v1")
    tables = {
        name: learn(cliff, episodes=500, alpha=0.5, runs=runs, seed=seed).q
        for name, learn in ONE_STEP.items()
    }
    return tables if by_run else {name: q.mean(axis=0) for name, q in tables.items()}


def step_size_errors(keep: Sequence[int], *, runs: int, seed: int = 0) -> dict[str, Curve]:
    """Return the squared error of Q for one action that pays a fair 0 or 1."""
    coin = gym.make("mfrl/TwoArmedTrap-v0", chances=[0.5])
    alphas: dict[str, Schedule] = {"α = 0.1": 0.1, "α = 1/n": per_visit()}
    alphas["α = 1/(n + 1)²"] = 1 / np.arange(2, keep[-1] + 2) ** 2
    results = {
        name: q_learning(coin, episodes=keep[-1], alpha=alpha, keep=keep, runs=runs, seed=seed)
        for name, alpha in alphas.items()
    }
    return {
        name: mean_and_error((r.snapshots[..., 0, 0] - 0.5) ** 2) for name, r in results.items()
    }


def prize_missed(keep: Sequence[int], *, runs: int, seed: int = 0) -> dict[str, Curve]:
    """Return the share of runs yet to find a prize that lies behind two non-greedy choices."""
    first = [[(1.0, 0, 2.0, True)], [(1.0, 1, 0.0, False)]]
    second = [[(1.0, 1, 1.0, True)], [(1.0, 1, 10.0, True)]]
    lock = TableEnv(Table.of([first, second], start=[1.0, 0.0]))
    schedules: dict[str, Schedule] = {
        "ε = 1/k": 1 / np.arange(1, keep[-1] + 1),
        "ε = 1/N(s)": per_visit(),
        "ε = 1/√N(s)": per_visit(1, 0.5),
    }
    shared: dict[str, Any] = {"initial": [[2, 0], [1, 0]], "keep": keep, "runs": runs, "seed": seed}
    return {
        name: mean_and_error(
            q_learning(lock, episodes=keep[-1], epsilon=epsilon, **shared).snapshots[..., 1, 1] == 0
        )
        for name, epsilon in schedules.items()
    }


def casino_visits(
    *, episodes: int, runs: int, seed: int = 0, alpha: float = 0.1
) -> dict[str, Curve]:
    """Return the share of runs that enter the casino in each episode."""
    env = gym.make("mfrl/MaximisationBias-v0")
    learners: Learners = {"Q-learning": q_learning, "Double Q-learning": double_q_learning}
    return {
        name: mean_and_error(
            learn(env, episodes=episodes, alpha=alpha, runs=runs, seed=seed).lengths == 2
        )
        for name, learn in learners.items()
    }


def first_episode_credit(lams: Sequence[float], *, seed: int = 0) -> np.ndarray:
    """Return Sarsa(λ)'s table after one episode that pays only at the goal, for each λ.

    Q stays 0 until the last step, so one seed gives every λ the same route.
    """
    env = gym.make("mfrl/WindyGridworld-v0", sparse=True)
    # Near λ = 1 a much repeated pair gets more than the reward itself, as the lesson shows.
    with warnings.catch_warnings(action="ignore", category=DivergenceWarning):
        return np.array(
            [sarsa_lambda(env, episodes=1, lam=lam, alpha=0.5, seed=seed).q[0] for lam in lams]
        )


def windy_lengths(
    *,
    episodes: int,
    runs: int,
    seed: int = 0,
    alphas: Mapping[str, float] | None = None,
    by_run: bool = False,
) -> dict[str, Any]:
    """Return the steps in each episode, with no traces and with λ = 0.9.

    `alphas` names the learners to run, with their step sizes. By default all run at 0.1.
    """
    # Without a limit, a run whose traces had diverged might never reach the goal.
    env = gym.make("mfrl/WindyGridworld-v0", max_episode_steps=20_000)
    learners = WITH_TRACES | {"one-step Sarsa": sarsa}
    steps = {
        name: learners[name](env, episodes=episodes, alpha=alpha, runs=runs, seed=seed).lengths
        for name, alpha in (alphas or dict.fromkeys(learners, 0.1)).items()
    }
    return steps if by_run else {name: mean_and_error(rows) for name, rows in steps.items()}
