"""The deep learners through their public functions, and the environments that they step."""

import _thread
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TransformObservation, TransformReward
from pytest import approx

import mfrl_utils as mfrl
from mfrl_utils.checks.cases import Script
from mfrl_utils.engine.cartpole import proven_cartpole
from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.results import DivergenceWarning
from mfrl_utils.envs.table import Table, TableEnv

PROBES = [
    f"mfrl/Probe{k}-v0" for k in ("Constant", "Observation", "Discount", "Action", "TimeLimit")
]
SMALL = {"steps": 3000, "hidden": (16,), "warm_up": 0, "update_every": 2, "target_every": 20}
SMALL |= {"explore_steps": 0, "seed": 0}


def cartpole(**attributes):
    env = gym.make("CartPole-v1")
    vars(env.unwrapped).update(attributes)
    return env


@pytest.mark.parametrize("attributes", [{}, {"length": 0.8, "gravity": 4.0, "x_threshold": 0.1}])
def test_compiled_cartpole_is_gymnasiums_step_for_step(attributes):
    env, rng = cartpole(**attributes), np.random.default_rng(0)
    ours = proven_cartpole(env)
    for seed in range(40):
        env.reset(seed=seed)
        ours.exact[:], state, fallen = env.unwrapped.state, 0, False
        while not fallen:
            action, before = int(rng.integers(2)), ours.vectors[state].copy()
            observation, reward, fallen, *_ = env.step(action)
            state, *outcome = ours.move(state, action, None)
            assert outcome == [reward, fallen, False]
            assert ours.exact == approx(env.unwrapped.state, abs=1e-12)
            assert ours.vectors[state] == approx(observation, abs=1e-7)
            assert np.array_equal(ours.vectors[1 - state], before)


def test_compiled_cartpole_starts_uniformly_within_gymnasiums_box():
    ours, rng = proven_cartpole(cartpole()), Stream(np.zeros(1, np.uint64), 0)
    with np.errstate(over="ignore"):
        starts = [ours.vectors[ours.reset(rng, False)].copy() for _ in range(1000)]
    assert np.abs(starts).max() <= 0.05
    assert np.quantile(starts, [0, 0.25, 0.5, 1]) == approx([-0.05, -0.025, 0, 0.05], abs=0.004)


def test_an_altered_cartpole_is_not_taken_for_the_compiled_one():
    class Subclass(CartPoleEnv):
        pass

    altered = [
        TransformReward(cartpole(), lambda reward: -reward),
        Subclass(),
        cartpole(step=print),
        cartpole(action_space=gym.spaces.Discrete(3)),
        cartpole(observation_space=gym.spaces.Box(-9, 9, (2,))),
        cartpole(kinematics_integrator="semi-implicit"),
        gym.make("CartPole-v1", sutton_barto_reward=True),
    ]
    assert [proven_cartpole(env) for env in altered] == [None] * 7
    doubled = mfrl.dqn(TransformReward(cartpole(), lambda reward: 2 * reward), steps=600, seed=0)
    assert np.array_equal(doubled.returns[0], 2 * doubled.lengths[0])


def test_a_step_patched_on_cartpoles_class_is_the_one_that_is_used(monkeypatch):
    def doubled(self, action, step=CartPoleEnv.step):
        observation, reward, *rest = step(self, action)
        return observation, 2 * reward, *rest

    monkeypatch.setattr(CartPoleEnv, "step", doubled)
    agents = mfrl.dqn(cartpole(), steps=600, seed=0)
    assert np.array_equal(agents.returns[0], 2 * agents.lengths[0])


def test_every_finished_episode_is_logged_however_many_there_are():
    agents = mfrl.dqn(gym.make("mfrl/ProbeDiscount-v0"), **SMALL | {"steps": 5001})
    assert agents.lengths[0].tolist() == [2] * 2500


def test_values_far_beyond_what_the_rewards_allow_are_reported_as_divergence():
    with pytest.warns(DivergenceWarning):
        agents = mfrl.dqn(cartpole(), n=1, target_every=None, steps=30_000, runs=4, seed=0)
    assert agents.diverged.any()


def test_the_defaults_solve_gymnasiums_own_cartpole():
    env, agents, lengths = cartpole(), mfrl.dqn(cartpole(), runs=4, seed=0), []
    for run in range(4):
        observation, flags, steps = env.reset(seed=run)[0], [False], 0
        while not any(flags):
            observation, _, *flags, _ = env.step(agents.act(observation, run))
            steps += 1
        lengths.append(steps)
    assert np.median(lengths) >= 475
    assert not agents.diverged.any()
    assert np.median(agents.evaluate(env, episodes=5, seed=0)) >= 475


def test_dqn_learns_to_swing_up_the_acrobot():
    env = gym.make("Acrobot-v1")
    agent = mfrl.dqn(env, steps=30_000, update_every=4, seed=0)
    assert np.median(agent.evaluate(env, episodes=5, seed=0)) > -250  # Random play gets -500.


def test_a_run_depends_only_on_the_seed_and_its_number():
    few = mfrl.dqn(cartpole(), steps=1000, runs=2, threads=1, seed=3)
    many = mfrl.dqn(cartpole(), steps=1000, runs=5, threads=3, seed=3)
    assert np.array_equal(few.weights, many.weights[:2])
    assert len(np.unique(many.weights, axis=0)) == 5


@pytest.mark.parametrize("probe", PROBES)
def test_probes_keep_gymnasiums_rules(probe):
    check_env(gym.make(probe).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("probe", PROBES)
@pytest.mark.parametrize("options", [{"target_every": None}, {"double": True}, {"hidden": ()}])
def test_one_step_dqn_finds_a_probes_optimal_values(probe, options):
    env = gym.make(probe)
    exact = mfrl.optimal_action_values(env, gamma=0.6)
    agent = mfrl.dqn(env, n=1, gamma=0.6, **SMALL | options)
    assert np.array([agent.values(s) for s in range(len(exact))]) == approx(exact, abs=0.02)


def test_a_window_cut_by_a_time_limit_is_discounted_by_its_own_length():
    agent = mfrl.dqn(gym.make("mfrl/ProbeTimeLimit-v0"), n=5, gamma=0.8, **SMALL)
    assert agent.values(0) == approx([5], abs=0.02)


@pytest.mark.parametrize("learner", ["deep_sarsa", "deep_expected_sarsa"])
def test_with_a_fixed_epsilon_both_sarsas_value_the_epsilon_greedy_policy(learner):
    agent = getattr(mfrl, learner)(
        gym.make("mfrl/ProbeAction-v0"), n=1, gamma=1, epsilon=0.6, **SMALL
    )
    assert agent.values(0).mean() == approx(0.7, abs=0.06)


@pytest.mark.parametrize(("gamma", "action"), [(0.99, 1), (0.1, 0)])
def test_deep_sarsa_needs_no_small_discount_which_would_change_the_task(gamma, action):
    corridor = [
        [[(1.0, max(s - 1, 0), 0.1 * (s == 0), s == 0)], [(1.0, min(s + 1, 4), s // 4, s == 4)]]
        for s in range(5)
    ]
    env = TableEnv(Table.of(corridor, start=[0.2] * 5))
    agents = mfrl.deep_sarsa(env, n=1, gamma=gamma, runs=3, **SMALL | {"steps": 6000})
    assert [agents.act(1, run) for run in range(3)] == [action] * 3


def test_actions_need_not_start_at_zero_nor_observations_be_flat():
    env = gym.wrappers.TransformAction(
        gym.make("mfrl/ProbeAction-v0"), lambda a: a - 5, gym.spaces.Discrete(2, start=5)
    )
    env = TransformObservation(env, lambda s: np.full((2, 3), s), gym.spaces.Box(0, 1, (2, 3), int))
    assert mfrl.dqn(env, **SMALL).act(np.ones((2, 3))) == 6


@pytest.mark.parametrize("learner", ["gradient_mc", "semi_gradient_td"])
@pytest.mark.filterwarnings("ignore::mfrl_utils.TruncationWarning")
def test_linear_prediction_makes_the_textbook_updates_in_order(learner):
    first = [(1, 2.0, False, False), (0, -1.0, False, False), (2, 3.0, True, False)]
    episodes = [(0, first), (2, [(1, 1.0, False, False), (0, 4.0, False, True)])]

    def learn(alpha):
        env = Script(3, 1, episodes)
        options = {"episodes": 2, "alpha": alpha, "gamma": 0.5, "hidden": (), "seed": 0}
        return getattr(mfrl, learner)(env, **options).weights[0]

    weights, x = learn(0.0).astype(float), np.column_stack([np.eye(3), np.ones(3)])
    for state, steps in episodes:
        for t, (after, reward, terminated, _) in enumerate(steps):
            target = reward + 0.5 * (not terminated) * weights @ x[after]
            if learner == "gradient_mc":
                target = sum(0.5**k * later[1] for k, later in enumerate(steps[t:]))
            weights, state = weights + 0.2 * (target - weights @ x[state]) * x[state], after
    assert learn(0.2) == approx(weights, abs=1e-5)


@pytest.mark.parametrize(("policy", "value"), [(None, 0.5), ([0, 1], 1), (lambda state: 0, 0)])
def test_prediction_follows_a_uniform_tabulated_or_callable_policy(policy, value):
    env, alphas = gym.make("mfrl/ProbeAction-v0"), np.linspace(0.03, 0, 1000)
    result = mfrl.semi_gradient_td(env, policy, episodes=1000, alpha=alphas, hidden=(8,), seed=0)
    assert result.value(0) == approx(value, abs=0.12)


def test_divergence_is_reported():
    with pytest.warns(DivergenceWarning):
        result = mfrl.gradient_mc(cartpole(), episodes=200, alpha=1.0, hidden=(), seed=0)
    assert result.diverged.all()


def test_an_interrupt_stops_training():
    mfrl.dqn(cartpole(), steps=600)
    before = threading.active_count()
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        mfrl.dqn(cartpole(), steps=10**10, runs=2)
    timer.join()
    assert threading.active_count() <= before + 1  # tqdm may start a monitor.


@pytest.mark.parametrize(
    "options",
    [
        *({name: 0} for name in ("n", "batch", "capacity", "runs", "target_every", "update_every")),
        *({"gamma": 1.5}, {"alpha": -1}, {"epsilon": "x"}, {"double": "no"}, {"episodes": 5}),
        *({"hidden": 64}, {"hidden": (0,)}, {"hidden": (10**5, 10**5)}, {"batch": 10**9}),
        *({"steps": 100}, {"steps": 10**30}, {"seed": -1}),
    ],
    ids=str,
)
def test_a_bad_argument_is_named(options):
    with pytest.raises((TypeError, ValueError), match=rf"\b{next(iter(options))}\b"):
        mfrl.dqn(cartpole(), **options)


def test_unsuitable_environments_and_observations_are_refused():
    agent = mfrl.dqn(cartpole(), steps=600)
    broken = TransformObservation(cartpole(), lambda x: x * np.nan, cartpole().observation_space)
    for call, message in [
        (lambda: mfrl.dqn("CartPole-v1"), "gym.make"),
        (lambda: mfrl.dqn(gym.make("Pendulum-v1")), "Discrete action"),
        (lambda: mfrl.dqn(broken), "finite"),
        (lambda: mfrl.dqn(TransformReward(cartpole(), lambda _: np.inf)), "finite"),
        (lambda: agent.act([1, 2, 3]), "4 finite numbers"),
        (lambda: agent.act(np.zeros(4), run=1), "run must"),
        (lambda: agent.evaluate(gym.make("Acrobot-v1")), "trained on"),
        (lambda: agent.evaluate(CartPoleEnv()), "time limit"),
        (lambda: mfrl.gradient_mc(cartpole(), lambda _: 2, episodes=1), "policy must return"),
        (lambda: mfrl.gradient_mc(cartpole(), [0, 1], episodes=1), "policy must be a function"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
