"""What all tabular learners share: seeds, schedules, errors and interruption."""

import _thread
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import mfrl_utils as mfrl
from mfrl_utils.engine import progress
from mfrl_utils.engine.generator import Stream, run_seeds
from mfrl_utils.engine.play import play
from mfrl_utils.envs import TAXI
from mfrl_utils.envs.table import Table, TableEnv

LEARNERS = [mfrl.q_learning, mfrl.sarsa, mfrl.expected_sarsa, mfrl.sarsa_lambda]
each_learner = pytest.mark.parametrize("learn", LEARNERS)
CLIFF, LAKE = gym.make("CliffWalking-v1"), gym.make("FrozenLake-v1")
both_speeds = pytest.mark.parametrize(
    "wrap", [lambda env: env, gym.Wrapper], ids=["table", "no table"]
)


def one_state(terminates, limit=1):
    return gym.wrappers.TimeLimit(TableEnv(Table.of([[[(1, 0, 1, terminates)]]], [1])), limit)


@pytest.mark.parametrize("learn", [*LEARNERS, mfrl.double_q_learning, mfrl.mc_control])
@pytest.mark.parametrize("rate", [0.3, mfrl.per_visit(0.5, 0.5)], ids=["constant", "per visit"])
@pytest.mark.filterwarnings("ignore::mfrl_utils.TruncationWarning")
def test_runs_that_go_together_learn_what_each_learns_alone_in_python(learn, rate):
    env = gym.make("CliffWalking-v1", max_episode_steps=40)
    settings = {"episodes": 6, "alpha": rate, "epsilon": rate, "gamma": 0.9}
    together = learn(env, runs=11, seed=3, **settings).q
    for run in (0, 10):
        rng = Stream(run_seeds(3, 11)[run], 1)
        with np.errstate(over="ignore"):
            alone = play(learn, env, np.zeros((48, 4)), rng=rng, **settings)
        assert together[run] == pytest.approx(alone, rel=1e-12)


@each_learner
@both_speeds
def test_a_seed_fixes_each_run_at_any_thread_count(learn, wrap):
    def returns(**options):
        return learn(wrap(gym.make(TAXI)), episodes=3, **options).returns

    one = returns(runs=5, seed=1, threads=1)
    assert np.array_equal(one, returns(runs=9, seed=1, threads=3)[:5])
    assert not np.array_equal(one, returns(runs=5, seed=2))
    assert len({tuple(run) for run in one}) == 5


@each_learner
@both_speeds
def test_termination_stops_the_bootstrap_and_truncation_does_not(learn, wrap):
    settings = {"episodes": 1, "alpha": 1, "gamma": 0.5, "initial": 10}
    assert learn(wrap(one_state(True)), **settings).q.item() == 1
    assert learn(wrap(one_state(False)), **settings).q.item() == 6


@both_speeds
def test_schedules_follow_episodes_or_visits(wrap):
    def estimate(alpha):
        return mfrl.q_learning(wrap(one_state(True)), episodes=3, alpha=alpha, keep=[1, 2, 3])

    assert estimate([0.5, 0, 0.5]).snapshots.ravel().tolist() == [0.5, 0.5, 0.75]
    assert estimate(lambda k: k / 4).snapshots.ravel().tolist() == [0, 0.25, 0.625]
    assert estimate(mfrl.per_visit(0.5)).q.item() == pytest.approx(1 - 1 / 2 * 3 / 4 * 5 / 6)


def test_blackjacks_tuples_are_learned_without_a_table():
    env = gym.make("Blackjack-v1")
    q = mfrl.q_learning(env, episodes=8000, alpha=mfrl.per_visit(), epsilon=1.0, seed=0).q[0]
    stick, hit = q[mfrl.state_index(env, (20, 10, 0))]
    # Over 100 sticks of standard deviation under 1 put the error below 0.1.
    assert stick == pytest.approx(0.435, abs=0.4)
    assert hit < stick


@each_learner
@pytest.mark.filterwarnings("ignore::mfrl_utils.DivergenceWarning")
def test_a_deterministic_task_is_learned_identically_with_and_without_its_table(learn):
    settings = {"episodes": 20, "alpha": mfrl.per_visit(0.5), "gamma": 0.9, "runs": 3, "seed": 5}
    env = gym.make("CliffWalking-v1", max_episode_steps=300)
    tabled, stepped = learn(env, **settings), learn(gym.Wrapper(env), **settings)
    for field in ("q", "returns", "lengths"):
        assert np.array_equal(getattr(tabled, field), getattr(stepped, field))


class Faulty(gym.Wrapper):
    """Raises at one of its calls, counting `reset` and `step` together."""

    def __init__(self, fails_at, error):
        super().__init__(gym.make("CliffWalking-v1", max_episode_steps=3))
        self.calls, self.fails_at, self.error = 0, fails_at, error

    def call(self, method, *args, **kwargs):
        self.calls += 1
        if self.calls == self.fails_at:
            raise self.error
        return method(*args, **kwargs)

    def reset(self, **options):
        return self.call(self.env.reset, **options)

    def step(self, action):
        return self.call(self.env.step, action)


@pytest.mark.parametrize("fails_at", [1, 2, 4, 5, 24])
@pytest.mark.parametrize("error", [KeyError("mine"), SystemExit(3)], ids=repr)
def test_an_environments_own_error_reaches_the_caller_and_ends_the_play(fails_at, error):
    env = Faulty(fails_at, error)
    with pytest.raises(type(error)) as caught:
        mfrl.sarsa(env, episodes=2, runs=3)
    assert caught.value is error
    assert env.calls == fails_at


@pytest.mark.parametrize("observation", [-1, 48, 2**40])
def test_an_observation_outside_the_table_is_refused(observation):
    env = gym.wrappers.TransformObservation(CLIFF, lambda _: observation, None)
    with pytest.raises(ValueError, match=f"observation {observation}"):
        mfrl.q_learning(env, episodes=1)


@each_learner
@pytest.mark.parametrize(
    "bad",
    [
        {"gamma": 1.5},
        {"gamma": np.nan},
        {"alpha": np.nan},
        {"alpha": [0.1, 0.2]},
        {"epsilon": -0.1},
        {"episodes": -1},
        {"episodes": 2.5},
        {"runs": 0},
        {"runs": 10**12},
        {"seed": -1},
        {"threads": 0},
        {"initial": np.zeros((2, 2))},
        {"keep": [9]},
        {"env": gym.make("CartPole-v1")},
        {"env": gym.make("Pendulum-v1")},
        {"env": "CliffWalking-v1"},
        {"epsilom": 0.1},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(learn, bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        learn(**{"env": CLIFF, "episodes": 3} | bad)


STUCK = {"episodes": 5, "alpha": 0, "epsilon": 0, "initial": np.tile([1.0, 0, 0, 0], (48, 1))}


def test_an_episode_that_cannot_end_is_reported():
    with pytest.raises(RuntimeError, match="max_episode_steps"):
        mfrl.q_learning(CLIFF, runs=50, **STUCK)


@both_speeds
@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_can_be_interrupted_and_shows_progress_only_on_a_terminal(
    wrap, terminal, monkeypatch, capsys
):
    def interrupt_soon(find=progress._screen):
        if not timer.ident:
            timer.start()
        return find()

    timer = threading.Timer(0.1, _thread.interrupt_main)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    monkeypatch.setattr(progress, "_screen", interrupt_soon)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    endless = wrap(gym.make("CliffWalking-v1", max_episode_steps=10**15))
    with pytest.raises(KeyboardInterrupt):
        mfrl.q_learning(endless, runs=4, **STUCK)
    assert ("episodes" in capsys.readouterr().err) == terminal


def test_divergence_is_reported():
    with pytest.warns(mfrl.DivergenceWarning):
        assert mfrl.sarsa_lambda(
            CLIFF, episodes=1, lam=1, alpha=1, epsilon=1, runs=20, seed=0
        ).diverged.any()


def test_values_over_twice_what_the_rewards_allow_have_diverged_however_modest_they_look():
    # Offline, each of three visits adds α times its error, so V = 3α where 1 is the most.
    loop = gym.make("mfrl/Loop-v0", p=0, max_episode_steps=3)
    learn = partial(mfrl.td_lambda, loop, episodes=1, gamma=0.0, update="offline")
    assert not learn(alpha=0.6).diverged.any()
    with pytest.warns(mfrl.DivergenceWarning, match=r"reached 2\.1 in size") as caught:
        assert learn(alpha=0.7).diverged.all()
    assert caught[0].filename == __file__


def test_an_edit_to_a_callee_in_another_file_invalidates_compiled_code(tmp_path, monkeypatch):
    shutil.copytree(Path(mfrl.__file__).parent, tmp_path / "mfrl_utils")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    program = (
        "import gymnasium as gym, mfrl_utils as m;"
        "print(m.q_learning(gym.make('mfrl/Loop-v0', p=1), episodes=1, alpha=1).q.item())"
    )

    def learned():
        return float(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))

    assert learned() == 1
    assert list((tmp_path / "cache").rglob("*.nbc"))
    callee = tmp_path / "mfrl_utils" / "reference" / "returns.py"
    callee.write_text(
        callee.read_text("utf-8").replace("return reward if", "return 7 * reward if"), "utf-8"
    )
    assert learned() == 7


def test_importing_the_package_or_checking_an_answer_loads_no_compiler():
    program = (
        "import sys, mfrl_utils as m; m.check('control.q_learning'); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("False\n")
