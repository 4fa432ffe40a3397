"""Environments as users write and alter them: a table is used only if it is the environment."""

import functools
import sqlite3

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Discrete

import mfrl_utils as mfrl
from mfrl_utils.envs import TAXI
from mfrl_utils.envs.tabulation import proven_table


def lake(**attributes):
    env = gym.make("FrozenLake-v1", is_slippery=False)
    vars(env.unwrapped).update(attributes)
    return env


class Coin(gym.Env):
    """Action 1 ends with nothing. Action 2 pays 1, and goes on to state 8 half of the time."""

    observation_space, action_space = Discrete(2, start=7), Discrete(2, start=1)
    initial_state_distrib = (1.0, 0.0)

    def __init__(self, chance=0.5, pay=1.0, start=7):
        self.chance, self.pay, self.start = chance, pay, start
        row = {1: [(1.0, 7, 0.0, True)], 2: [(0.5, 8, 1.0, False), (0.5, 7, 1.0, True)]}
        self.P = {7: row, 8: row}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.start, {}

    def step(self, action):
        goes_on = action == 2 and self.np_random.random() < self.chance
        return 8 if goes_on else 7, self.pay * (action - 1), not goes_on, False, {}


@pytest.mark.parametrize(
    "env",
    [
        gym.make("FrozenLake8x8-v1"),
        gym.make("CliffWalking-v1", is_slippery=True),
        gym.make(TAXI, is_rainy=True),
        gym.make("FrozenLake-v1", render_mode="human"),
    ],
)
def test_gymnasiums_own_tasks_pass_their_trial_and_are_left_as_they_were(env):
    env.unwrapped.s, generator = 3, env.unwrapped.np_random.bit_generator
    before = generator.state
    assert proven_table(env) is not None
    assert (env.unwrapped.s, generator.state) == (3, before)


def test_a_state_that_is_in_p_but_not_in_the_space_is_refused():
    env = lake()
    env.unwrapped.P[16] = {action: [(1.0, 16, 0.0, True)] for action in range(4)}
    env.unwrapped.P[0][1] = [(1.0, 16, 0.0, False)]
    with pytest.raises(ValueError, match="observation 16, outside"):
        mfrl.q_learning(env, episodes=100, seed=0)
    with pytest.raises(ValueError, match="outside its 16 states"):
        mfrl.optimal_values(env, gamma=0.9)


def test_a_table_env_whose_spaces_were_shrunk_is_not_compiled():
    walk = gym.make("mfrl/RandomWalk-v0")
    walk.unwrapped.observation_space = Discrete(3)
    with pytest.raises(ValueError, match="outside"):
        mfrl.td_zero(walk, episodes=100, seed=0)


@pytest.mark.parametrize("kind", [FrozenLakeEnv, gym.wrappers.TimeLimit])
def test_a_step_that_is_patched_on_the_class_is_the_one_that_is_used(kind, monkeypatch):
    @functools.wraps(kind.step)
    def charging(self, action, step=kind.step):
        state, _, *rest = step(self, action)
        return state, -1.0, *rest

    monkeypatch.setattr(kind, "step", charging)
    result = mfrl.q_learning(lake(), episodes=20, seed=0)
    assert np.array_equal(result.returns, -result.lengths)


def test_a_patched_helper_of_step_is_noticed_by_trying_it(monkeypatch):
    monkeypatch.setattr("gymnasium.envs.toy_text.frozen_lake.categorical_sample", lambda *_: -1)
    assert proven_table(gym.make("FrozenLake-v1")) is None


def test_actions_that_start_at_1_are_the_ones_that_are_played():
    env = lake(action_space=Discrete(2, start=1))  # Only down and right.
    settings = {"episodes": 200, "gamma": 0.9, "seed": 0}
    tabled, stepped = (mfrl.q_learning(e, **settings).q for e in (env, gym.Wrapper(env)))
    assert np.array_equal(tabled, stepped)
    assert mfrl.optimal_action_values(env, gamma=0.9)[14].tolist() == [0.9, 1.0]


def test_a_tabulated_copy_keeps_the_numbering_of_its_spaces():
    copy = mfrl.tabulate(Coin())
    assert (copy.observation_space, copy.action_space) == (
        Coin.observation_space,
        Coin.action_space,
    )
    assert (copy.reset()[0], copy.step(2)[1]) == (7, 1.0)
    assert mfrl.optimal_action_values(copy, gamma=1.0)[0] == pytest.approx([0, 2])


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (Coin(pay=2.0), "the reward 2 .* a chance of 0 "),
        (Coin(chance=0.8), "a chance of 0.5 "),
        (Coin(start=8), "its reset"),
        (lake(action_space=Discrete(5)), "P lacks"),
    ],
)
def test_a_table_that_its_own_environment_contradicts_is_refused(env, message):
    for use in (mfrl.tabulate, functools.partial(mfrl.optimal_values, gamma=0.9)):
        with pytest.raises(ValueError, match=message):
            use(env)


@pytest.mark.parametrize(
    ("learn", "length"),
    [
        (mfrl.q_learning, {"episodes": 5}),
        (mfrl.dqn, {"steps": 600}),
        (mfrl.gradient_mc, {"episodes": 5}),
    ],
)
def test_an_environment_that_is_tied_to_its_thread_works(learn, length):
    class Logged(gym.Wrapper):
        def step(self, action):
            log.execute("INSERT INTO steps VALUES (1)")
            return self.env.step(action)

    log = sqlite3.connect(":memory:")
    log.execute("CREATE TABLE steps (one)")
    result = learn(Logged(Coin()), runs=3, seed=0, **length)
    assert log.execute("SELECT count(*) FROM steps").fetchone()[0] >= sum(map(sum, result.lengths))
    log.close()
