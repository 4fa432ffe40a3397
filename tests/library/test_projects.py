"""What a project needs: tile coding, going on with training, saving, and comparing in a figure."""

import json
from dataclasses import fields
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation
from pytest import approx

import mfrl_utils as mfrl
from mfrl_utils.reference.tile_coding import Tiling, active_tile

CAR, LAKE, POLE = map(gym.make, ["MountainCar-v0", "FrozenLake-v1", "CartPole-v1"])


def test_tile_coded_sarsa_solves_mountain_car():
    agents = mfrl.tile_sarsa_lambda(CAR, episodes=500, runs=2, seed=0)
    assert (agents.evaluate(CAR, episodes=30, seed=1).mean(axis=1) >= -120).all()
    observation, steps, ended = CAR.reset(seed=0)[0], 0, [False]
    while not any(ended):
        observation, _, *ended, _ = CAR.step(agents.act(observation))
        steps += 1
    assert steps < 200


def test_one_tiling_with_a_tile_for_each_state_is_tabular_sarsa_lambda():
    cliff = gym.make("CliffWalking-v1", max_episode_steps=200)
    line = TransformObservation(cliff, lambda s: np.array([s + 0.5]), spaces.Box(0, 48, (1,)))
    settings = {"episodes": 20, "alpha": 0.3, "gamma": 0.9, "lam": 0.7, "epsilon": 0.2, "seed": 0}
    tiled = mfrl.tile_sarsa_lambda(line, tilings=1, tiles=48, **settings)
    q = mfrl.sarsa_lambda(cliff, trace="replacing", **settings).q
    assert tiled.weights[:, :48] == approx(q)
    assert tiled.values([36.5]) == approx(q[0, 36])


def test_two_points_share_tiles_in_proportion_to_their_closeness():
    grids = Tiling(np.zeros(2), np.ones(2), tilings=8, tiles=4)

    def tiles(*point):
        return {active_tile(grids, point, tiling) for tiling in range(8)}

    shared = [len(tiles(0.26, 0.51) & tiles(0.26 + k / 32, 0.51)) for k in range(10)]
    assert shared == [8, 7, 6, 5, 4, 3, 2, 1, 0, 0]
    assert tiles(-5, 9) == tiles(0, 1)
    assert max(tiles(1, 1)) < grids.total


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        (POLE, {}, "bounds="),
        (CAR, {"bounds": (0, 1)}, "bounds must"),
        (CAR, {"bounds": ([0, 1], [1, 1])}, "low below high"),
        (CAR, {"tiles": 10**6}, "Lower tiles"),
        (CAR, {"alpha": mfrl.per_visit()}, "per_visit"),
        (LAKE, {}, "Box"),
    ],
)
def test_what_tiles_cannot_cover_is_refused(env, options, message):
    with pytest.raises(ValueError, match=message):
        mfrl.tile_sarsa_lambda(env, episodes=1, **options)


@pytest.mark.parametrize(
    ("learn", "settings"),
    [
        (mfrl.q_learning, {"alpha": mfrl.per_visit(), "epsilon": lambda k: 1 / (k + 1)}),
        (mfrl.double_q_learning, {}),
        (mfrl.sarsa_lambda, {}),
        (mfrl.mc_control, {}),
    ],
)
def test_training_that_is_saved_and_resumed_is_training_that_never_stopped(
    learn, settings, tmp_path
):
    start = {"runs": 3, "seed": 0, "initial": 0.5}
    mfrl.save(learn(LAKE, episodes=30, **start, **settings), tmp_path / "lake")
    resumed = learn(LAKE, episodes=20, resume=mfrl.load(tmp_path / "lake"), **settings)
    whole = learn(LAKE, episodes=50, **start, **settings)
    assert np.array_equal(resumed.q, whole.q)
    assert np.array_equal(resumed.lengths, whole.lengths)


def test_resuming_leaves_the_earlier_result_alone_and_refuses_one_that_does_not_fit():
    first = mfrl.q_learning(LAKE, episodes=5, initial=1.0, runs=2)
    before = first.q.copy()
    assert not np.array_equal(mfrl.q_learning(LAKE, episodes=5, resume=first).q, before)
    assert np.array_equal(first.q, before)
    for call, message in [
        (lambda: mfrl.sarsa(LAKE, episodes=1, resume=first), "same learner"),
        (lambda: mfrl.q_learning(gym.make("FrozenLake8x8-v1"), episodes=1, resume=first), "shape"),
        (lambda: mfrl.q_learning(LAKE, episodes=1, resume=first, runs=3), "no initial or runs"),
        (lambda: mfrl.dqn(POLE, resume=first), "result of dqn"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_a_stored_policy_is_resumed_only_if_its_actions_exist():
    first = mfrl.optimistic_policy_iteration(LAKE, episodes=3, seed=0)
    assert mfrl.optimistic_policy_iteration(LAKE, episodes=1, resume=first).returns.shape == (1, 4)
    first.checkpoint.memory[0, 0] = 4
    with pytest.raises(ValueError, match="actions that env does not have"):
        mfrl.optimistic_policy_iteration(LAKE, episodes=1, resume=first)


def test_networks_go_on_from_their_weights_and_keep_their_history():
    first = mfrl.dqn(POLE, steps=600, hidden=(8,), runs=2, seed=0)
    still = mfrl.dqn(POLE, steps=600, alpha=0.0, resume=first)
    assert np.array_equal(still.weights, first.weights)
    for earlier, joined in zip(first.returns, still.returns):
        assert len(joined) > len(earlier) and np.array_equal(joined[: len(earlier)], earlier)
    assert not np.array_equal(mfrl.dqn(POLE, steps=600, resume=first).weights, first.weights)
    with pytest.raises(ValueError, match="layers"):
        mfrl.dqn(POLE, hidden=(9,), resume=first)


def nested_probe():
    parts = [("z", spaces.Discrete(2, start=3)), ("a", spaces.Tuple([spaces.MultiBinary(2)]))]
    return TransformObservation(
        gym.make("mfrl/ProbeAction-v0"),
        lambda state: {"z": state + 3, "a": (np.int8([state, 1]),)},
        spaces.Dict(parts),
    )


@pytest.mark.parametrize(
    ("env", "learn", "length"),
    [
        (CAR, mfrl.tile_sarsa_lambda, {"episodes": 1}),
        (POLE, mfrl.dqn, {"steps": 600}),
        (nested_probe(), mfrl.dqn, {"steps": 600}),
    ],
)
def test_a_loaded_agent_is_the_saved_one(env, learn, length, tmp_path):
    saved, observation = learn(env, runs=2, seed=0, **length), env.reset(seed=0)[0]
    mfrl.save(saved, tmp_path / "agent.npz")
    loaded = mfrl.load(str(tmp_path / "agent.npz"))
    assert np.array_equal(loaded.values(observation, 1), saved.values(observation, 1))
    assert loaded.observation_space == env.observation_space
    for name in {part.name for part in fields(saved)} - {"checkpoint"}:
        np.testing.assert_equal(getattr(loaded, name), getattr(saved, name))
    assert [path.name for path in tmp_path.iterdir()] == ["agent.npz"]


@pytest.mark.parametrize("damage", ["cut", "text", "pickle", "class", "format", "weights"])
def test_a_file_that_save_did_not_write_is_refused(damage, tmp_path):
    mfrl.save(mfrl.dqn(POLE, steps=600), path := tmp_path / "agent.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    contents = json.loads(arrays["contents"].item())
    weights = contents["result"]["arguments"]["weights"]["array"]
    arrays |= {
        "pickle": {weights: np.array([print])},
        "class": {"contents": arrays["contents"].item().replace("Agents", "Path")},
        "format": {"contents": json.dumps(contents | {"format": 99})},
        "weights": {weights: arrays[weights][:, :9]},
    }.get(damage, {})
    np.savez(path, **arrays)
    whole = path.read_bytes()
    path.write_bytes({"cut": whole[:-99], "text": b"hello"}.get(damage, whole))
    with pytest.raises(ValueError, match="not a whole file from"):
        mfrl.load(path)


def test_a_band_is_students_interval_and_a_lone_run_has_none():
    fig = mfrl.plot_returns({"two": [[0, 0, 2, 2], [2, 2, 2, 2]], "one": [5, 7]}, points=2)
    (two, one), (band,) = fig.axes[0].lines, fig.axes[0].collections
    assert two.get_xydata().tolist() == [[2, 1], [4, 2]]
    assert one.get_ydata().tolist() == [5, 7]
    assert band.get_paths()[0].vertices[:, 1].max() == approx(1 + 12.706, abs=1e-3)
    assert fig._repr_png_().startswith(b"\x89PNG")


def test_runs_with_different_numbers_of_episodes_are_plotted_against_steps():
    deep = SimpleNamespace(returns=[[1, 3, 9], [5]], lengths=[[1, 1, 2], [4]])
    ax = mfrl.plot_returns({"deep": deep}, points=2).axes[0]
    assert ax.get_xlabel() == "steps"
    assert ax.lines[0].get_xydata().tolist() == [[2, (2 + 5) / 2], [4, (9 + 5) / 2]]


@pytest.mark.parametrize("results", [{}, [[1.0]], {"a": []}, {"a": [[np.nan]]}, {"a": None}])
def test_what_cannot_be_plotted_is_named(results):
    with pytest.raises((TypeError, ValueError), match=r"results|'a'"):
        mfrl.plot_returns(results)
