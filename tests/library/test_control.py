"""The control learners and their tasks, against exact values and independent simulations."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import mfrl_utils as mfrl
from mfrl_utils.checks.authoring import inputs
from mfrl_utils.checks.authoring.learners import Loop
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Script
from mfrl_utils.engine.learner import Agent
from mfrl_utils.engine.python_runs import run_episode
from mfrl_utils.engine.rates import Rate
from mfrl_utils.engine.stepping import GymStepper
from mfrl_utils.experiments.control import tie_breaking
from mfrl_utils.plots.control import greedy_route
from mfrl_utils.reference.control import DOUBLE_Q, Q_LEARNING
from mfrl_utils.reference.policies import epsilon_greedy_value

CLIFF, LAKE = gym.make("CliffWalking-v1"), gym.make("FrozenLake-v1")
TRAP = gym.make("mfrl/TwoArmedTrap-v0")
TRACED = [mfrl.sarsa_lambda, mfrl.expected_sarsa_lambda, mfrl.watkins_q_lambda]
ONE_STEP = [mfrl.sarsa, mfrl.expected_sarsa, mfrl.q_learning, mfrl.double_q_learning]


def agrees(samples, expected, error=0.0):
    """Say whether the mean over runs is within four standard errors of a figure."""
    variance = np.var(samples, axis=0, ddof=1) / len(samples) + np.square(error)
    return np.all(np.abs(np.mean(samples, axis=0) - expected) <= 4 * np.sqrt(variance) + 1e-9)


def free_step_then_choice():
    """Return a task with a free step, then a choice between the rewards 0 and 1."""
    env = gym.Env()
    env.P = [[[(1.0, 1, 0.0, False)]] * 2, [[(1.0, 1, reward, True)] for reward in (0.0, 1.0)]]
    env.initial_state_distrib = [1.0, 0.0]
    return mfrl.tabulate(env)


@pytest.mark.parametrize("name", ["TwoArmedTrap", "MaximisationBias", "WindyGridworld"])
def test_each_task_keeps_gymnasiums_contract(name):
    check_env(gym.make(f"mfrl/{name}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize(("king_moves", "steps"), [(False, 15), (True, 7)])
def test_the_windy_gridworld_has_the_textbooks_shortest_route(king_moves, steps):
    costly = gym.make("mfrl/WindyGridworld-v0", king_moves=king_moves)
    sparse = gym.make("mfrl/WindyGridworld-v0", king_moves=king_moves, sparse=True)
    assert mfrl.optimal_values(costly, gamma=1)[30] == pytest.approx(-steps)
    assert mfrl.optimal_values(sparse, gamma=0.9)[30] == pytest.approx(0.9 ** (steps - 1))


def test_every_way_into_the_casino_loses_a_tenth():
    q = mfrl.optimal_action_values(gym.make("mfrl/MaximisationBias-v0", actions=4), gamma=1)
    assert q == pytest.approx(np.array([[-0.1, 0, -0.1, 0], [-0.1] * 4]))


@pytest.mark.parametrize(
    ("learn", "mean", "error", "early"),
    [(mfrl.sarsa, -26.778, 0.143, -71.14), (mfrl.q_learning, -50.035, 0.162, -80.62)],
)
def test_online_returns_on_the_cliff_match_a_separate_simulation(learn, mean, error, early):
    returns = learn(CLIFF, episodes=500, alpha=0.5, runs=1000, seed=0).returns
    assert agrees(returns[:, 400:].mean(axis=1), mean, error)
    assert agrees(returns[:, :100].mean(axis=1), early, error)


def test_on_the_cliff_q_learning_always_finds_the_edge_and_sarsa_sometimes_no_route():
    def steps(learn):
        tables = learn(CLIFF, episodes=500, alpha=0.5, runs=300, seed=0).q
        return np.array([len(greedy_route(CLIFF, q)) - 1 for q in tables])

    assert (steps(mfrl.q_learning) == 13).all()
    routes = steps(mfrl.sarsa)
    assert agrees(routes == 17, 0.767, 0.01)
    assert agrees(routes == 50, 0.162, 0.01)


class Ragged:
    """A table with two actions in state 0 and ten in state 1, as in the textbook's example."""

    def __init__(self):
        self.rows = [[0.0] * 2, [0.0] * 10]

    def __getitem__(self, key):
        return self.rows[key[0]][key[1]] if isinstance(key, tuple) else self.rows[key]

    def __setitem__(self, key, value):
        self.rows[key[0]][key[1]] = value


@pytest.mark.parametrize(
    ("learner", "shares"),
    [
        (Q_LEARNING, [0.4924, 0.93415, 0.8223, 0.4596, 0.1205]),
        (DOUBLE_Q, [0.50535, 0.24075, 0.13895, 0.09135, 0.06805]),
    ],
)
def test_the_textbooks_maximisation_bias_curves_match_a_separate_simulation(learner, shares):
    counted = gym.wrappers.RecordEpisodeStatistics(gym.make("mfrl/MaximisationBias-v0").unwrapped)
    env, rng = GymStepper(counted), random.Random(0)
    env.seed(0)
    entered, rate = np.zeros((500, 300)), Rate(0.1, 0.0, None)
    for run in entered:
        agent = Agent(Ragged(), rate, rate, 1.0, rng, 0, None, [Ragged(), Ragged()], None)
        for k in range(300):
            run_episode(learner, agent, env, 2)
            run[k] = counted.episode_lengths == 2
    assert agrees(entered[:, [0, 24, 49, 99, 299]], shares, 0.0035)


def test_random_ties_find_the_lakes_goal_and_first_index_ties_do_not():
    assert tie_breaking(runs=1000) == pytest.approx({"random": 1.0, "first": 0.005}, abs=0.015)


@pytest.mark.parametrize("learn", [*ONE_STEP, *TRACED, mfrl.mc_control])
@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "python"])
def test_each_learner_reaches_the_values_of_its_own_target_policy(learn, wrap):
    env = free_step_then_choice()
    greedy = learn in (mfrl.q_learning, mfrl.double_q_learning, mfrl.watkins_q_lambda)
    exact = mfrl.optimal_action_values(env, gamma=0.8, epsilon=0 if greedy else 0.5)
    result = learn(wrap(env), episodes=1500, alpha=0.05, gamma=0.8, epsilon=0.5, runs=12, seed=0)
    assert agrees(result.q, exact, 0.001)


def test_a_greedy_learner_is_trapped_one_time_in_three():
    q = mfrl.mc_control(TRAP, episodes=50, epsilon=0, runs=20_000, seed=0).q
    assert agrees(q[:, 0].argmax(axis=1), 1 / 3)


def test_monte_carlo_control_averages_first_visit_returns():
    looping = [(0, 2.0, False, False), (0, 4.0, True, False)]
    env = Script(1, 1, [(0, looping), (0, [(0, 1.0, False, True)])])
    with pytest.warns(mfrl.TruncationWarning, match="1 of 2 episodes"):
        result = mfrl.mc_control(env, episodes=2, gamma=0.25)
    assert result.q.item() == pytest.approx((3 + 1) / 2)
    assert result.truncated.tolist() == [[False, True]]


def test_improving_after_every_step_never_underrates_an_action_and_ends_optimal():
    result = mfrl.optimistic_policy_iteration(CLIFF, episodes=100, keep=[1, 10], runs=50, seed=0)
    assert (result.snapshots >= mfrl.optimal_action_values(CLIFF, gamma=1) - 1e-9).all()
    assert (result.returns[:, -1] == -13).all()


@pytest.mark.parametrize("improve_every", ["step", 1, 3])
def test_optimistic_iteration_never_tries_a_better_action_that_looks_worse(improve_every):
    result = mfrl.optimistic_policy_iteration(
        free_step_then_choice(), episodes=9, improve_every=improve_every, initial=[[0, 0], [0, -1]]
    )
    assert result.q[0, 1].tolist() == [0, -1]


def test_optimistic_iteration_keeps_its_policy_for_a_whole_round():
    result = mfrl.optimistic_policy_iteration(
        free_step_then_choice(), episodes=6, improve_every=3, initial=[[0, 0], [9, 5]]
    )
    assert result.returns[0].tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "python"])
def test_off_policy_td_learns_the_targets_values_and_not_the_behaviours(wrap):
    target, behaviour = [[0.5, 0.5], [0.1, 0.9]], [[0.5, 0.5], [0.7, 0.3]]
    env = wrap(free_step_then_choice())
    result = mfrl.off_policy_td(env, target, behaviour, episodes=400, alpha=0.5, gamma=0.5, seed=0)
    assert result.q[0] == pytest.approx(np.array([[0.45, 0.45], [0, 1]]))


def test_off_policy_td_is_unbiased_in_the_long_run_on_a_slippery_task():
    target = np.random.default_rng(0).dirichlet(np.ones(4), 16)
    result = mfrl.off_policy_td(LAKE, target, episodes=30_000, gamma=0.9, runs=30, seed=0)
    assert agrees(result.q[:, 14], mfrl.action_values(LAKE, target, gamma=0.9)[14])


@pytest.mark.parametrize(
    ("learn", "totals"), [(mfrl.sarsa_lambda, {0, 1}), (mfrl.expected_sarsa_lambda, {5, -4})]
)
def test_only_sarsa_lambdas_errors_telescope_to_the_return(learn, totals):
    settings = {"lam": 1, "alpha": 1, "epsilon": 1, "initial": [[0, 0], [0, 10]]}
    q = learn(free_step_then_choice(), episodes=1, runs=100, seed=0, **settings).q
    assert set(q[:, 0].sum(axis=1)) == totals


def test_sarsa_lambda_at_zero_is_sarsa():
    settings = {"episodes": 50, "gamma": 0.9, "runs": 3, "seed": 0}
    assert mfrl.sarsa_lambda(CLIFF, lam=0, **settings).q == pytest.approx(
        mfrl.sarsa(CLIFF, **settings).q
    )


@pytest.mark.parametrize(("trace", "value"), [("accumulating", 0.75), ("replacing", 0.5)])
def test_a_revisit_adds_to_an_accumulating_trace_only(trace, value):
    env = Script(1, 1, [(0, [(0, 0.0, False, False), (0, 1.0, True, False)])])
    q = mfrl.sarsa_lambda(env, episodes=1, lam=0.5, alpha=0.5, trace=trace).q
    assert q.item() == pytest.approx(value)


@given(st.integers(0, 10**6), st.sampled_from([inputs.TERMINATED, inputs.TRUNCATED]))
def test_the_sparse_watkins_learner_agrees_with_the_dense_rule_on_its_own_actions(seed, ending):
    rng = np.random.default_rng(seed)
    env, q = inputs.script(rng, [(12, ending)]), rng.normal(size=(3, 2))
    rates = inputs.rates(rng, "alpha", "gamma", "lam")
    loop = Loop(mfrl.watkins_q_lambda)
    learned = loop(env=env, q=q, episodes=1, epsilon=0.6, rng=rng, **rates)
    states, actions, rewards, next_states, *_ = zip(*env.steps(env.taken))
    route = [*states, next_states[-1]]
    watkins_updates = model_answers("control")["watkins_updates"]
    dense = watkins_updates(q, route, actions, rewards, **rates, terminated=ending[0])
    assert learned == pytest.approx(dense)


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=6), st.floats(0, 1))
def test_an_epsilon_greedy_policy_is_a_soft_distribution_with_the_stated_mean(values, epsilon):
    policy = mfrl.epsilon_greedy_policy(values, epsilon=epsilon)
    assert policy.sum() == pytest.approx(1)
    assert (policy >= epsilon / len(values)).all()
    assert policy @ values == pytest.approx(epsilon_greedy_value(np.array(values), epsilon))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mfrl.off_policy_td(TRAP, [1], [0], episodes=1), "behaviour lacks coverage"),
        (lambda: mfrl.off_policy_td(TRAP, [[0.5, 0.6]], episodes=1), "row of target"),
        (lambda: mfrl.off_policy_td(TRAP, [0], [0, 1], episodes=1), "behaviour must have shape"),
        (lambda: mfrl.optimistic_policy_iteration(TRAP, episodes=1, improve_every=0), "improve_e"),
        (lambda: mfrl.optimistic_policy_iteration(TRAP, episodes=1, improve_every=""), "improve_e"),
        (lambda: mfrl.mc_control(TRAP, episodes=1, gamma=1.5), "gamma"),
        (lambda: mfrl.watkins_q_lambda(TRAP, episodes=1, lam=-1), "lam"),
        (lambda: mfrl.sarsa_lambda(TRAP, episodes=1, trace="dutch"), "trace"),
        (lambda: gym.make("mfrl/TwoArmedTrap-v0", chances=[0.5, 2]), "chances"),
        (lambda: gym.make("mfrl/TwoArmedTrap-v0", chances=[]), "chances"),
        (lambda: gym.make("mfrl/MaximisationBias-v0", actions=3), "actions"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
